/**
 * What hardening adds while a function is built: the calls of `-pg` and `-finstrument-functions`, and the calls that
 * differ where branches are tracked.
 *
 * @module
 */

import type { DagBuilder } from "../../core/dag/builder.ts";
import type { Node } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";
import type { Call } from "../../core/ir/instruction.ts";
import { refuse } from "../../core/support/refusal.ts";
import type { CallTracking, Hardening } from "../../core/target/hardening.ts";
import { callNamed } from "../../core/target/runtime_call.ts";
import type { FunctionEntry, Lowering } from "../../core/target/target.ts";
import { hasAttribute } from "../lower/build/calls.ts";

/** These take the function's address and its return address. */
const TRACERS = ["__cyg_profile_func_enter", "__cyg_profile_func_exit"];
const COUNTERS = ["mcount", ".mcount", "_mcount", "__mcount", "\x01mcount", "\x01_mcount"];
const BARE_TRACER = "__cyg_profile_func_enter_bare";

function hooksOf({ function: { signature } }: Lowering, attributes: readonly string[]): string[] {
  return attributes.flatMap((attribute) => signature.attributes.get(attribute) || []);
}

/** The functions to call on entry, in order. Those that are meant for after inlining are the outermost. */
export function entryHooksOf(lowering: Lowering): string[] {
  return hooksOf(lowering, ["instrument-function-entry-inlined", "instrument-function-entry"]);
}

function callHook(b: DagBuilder, name: string, hardening: Hardening, lowering: Lowering): void {
  const { pointer, function: owner } = lowering;
  const caller = (): Node => {
    const address = b.node(Op.returnAddress, pointer, []);
    return lowering.target.abi.stripSignature?.(b, address) ?? address;
  };
  let operands: Node[] = [];
  if (TRACERS.includes(name)) operands = [b.leaf(Op.symbol, pointer, 0, owner), caller()];
  else if (COUNTERS.includes(name)) operands = hardening.mcountTakesCaller ? [caller()] : [];
  else if (name !== BARE_TRACER) {
    refuse(`Cannot instrument a function with "${name}": its arguments are not known`, owner.position);
  }
  callNamed(b, lowering, name, operands, []);
}

function trackingOf(call: Call): CallTracking | undefined {
  const isExempt = hasAttribute(call, "nocf_check");
  const isJumpedBackTo = hasAttribute(call, "returns_twice");
  return isExempt || isJumpedBackTo ? { isExempt, isJumpedBackTo } : undefined;
}

/** Calls the hooks for the function's entry, and gives a record whose returns call those for its exit. */
export function addHooks(b: DagBuilder, plain: FunctionEntry, lowering: Lowering): FunctionEntry {
  const { abi } = lowering.target;
  const hardening = lowering.target.hardening?.(lowering) ?? {};
  for (const name of entryHooksOf(lowering)) {
    if (!hardening.earlyProfiling?.(name)) callHook(b, name, hardening, lowering);
  }
  const entry = hardening.tracking ? { ...plain, trackingOf } : plain;
  const exitHooks = hooksOf(lowering, ["instrument-function-exit", "instrument-function-exit-inlined"]);
  if (exitHooks.length === 0) return entry;

  const leave = (): void => exitHooks.forEach((name) => callHook(b, name, hardening, lowering));
  return {
    ...entry,
    lowerReturn(members): void {
      leave();
      plain.lowerReturn(members);
    },
    lowerTailCall(site): readonly Node[] | undefined {
      if (!site.mustJump) return abi.lowerCall(b, { ...site, tail: false }, lowering);
      leave();
      return plain.lowerTailCall ? plain.lowerTailCall(site) : abi.lowerCall(b, site, lowering);
    },
  };
}
