/**
 * How other operating systems differ from Linux, which the stock records are written for.
 *
 * @module
 */

import { refuse } from "../../core/support/refusal.ts";
import { amended } from "../../core/target/features.ts";
import type { Abi, Target } from "../../core/target/target.ts";
import type { System, Triple } from "../../core/target/triple.ts";

/** The parts of a record that one architecture replaces, for each system on which it has any to replace. */
export type SystemDifferences = Partial<Record<System, (target: Target) => Partial<Target>>>;

/** Before this level, Android's loader has no thread-local storage. */
const FIRST_ANDROID_WITH_THREAD_LOCALS = 29;

/** An amendment that replaces some fields of the ABI. */
export function withAbi(fields: Partial<Abi>): (target: Target) => Partial<Target> {
  return ({ abi }) => ({ abi: { ...abi, ...fields } });
}

const withoutThreadLocals = withAbi({
  lowerThreadLocal: (b) =>
    refuse(
      "Cannot reach a thread-local variable: this system emulates them (as Android does before level 29), which is not supported",
      b.position,
    ),
});

const withoutGuard = withAbi({
  loadStackGuard: (b) => refuse("Cannot compile a stack protector for OpenBSD: not supported", b.position),
});

function emulatesThreadLocals({ system, apiLevel }: Triple): boolean {
  if (system === "android") return apiLevel < FIRST_ANDROID_WITH_THREAD_LOCALS;
  return system === "openbsd" || system === "openharmony";
}

export function forSystem(base: Target, triple: Triple, differences: SystemDifferences = {}): Target {
  const { system } = triple;
  const changes = [
    system === "openbsd" && withoutGuard,
    emulatesThreadLocals(triple) && withoutThreadLocals,
    differences[system],
  ];
  return changes.reduce((target, change) => change ? amended(target, change) : target, base);
}
