/**
 * The stock targets, by triple. Each builds its tables when it is first asked for.
 *
 * @module
 */

import type { Target } from "../core/support/exported.ts";
import { NO_POSITION, type Position, refuse } from "../core/support/refusal.ts";
import { subtargetFor } from "../core/target/features.ts";
import type { CompileOptions } from "../core/target/options.ts";
import { apple, appleOnElf } from "./aarch64/apple.ts";
import { aarch64, AARCH64_SYSTEMS } from "./aarch64/target.ts";
import { arm } from "./arm/target.ts";
import { msp430 } from "./msp430/target.ts";
import { nvptx64 } from "./nvptx/target.ts";
import { riscv64, RISCV64_SYSTEMS } from "./riscv64/target.ts";
import { s390x } from "./s390x/target.ts";
import { forSystem, type SystemDifferences } from "./systems.ts";
import { parseTriple, type Triple } from "./triple.ts";
import { wasm32 } from "./wasm/target.ts";
import { x86_64, X86_64_SYSTEMS } from "./x86_64/target.ts";

interface Registration {
  /** How a triple may spell the architecture; the usual way first. */
  readonly architectures: readonly string[];
  readonly target: (triple: Triple) => Target;
  readonly systems?: SystemDifferences;
  /** What a triple's environment must match if it has one, and what that means. */
  readonly needs?: readonly [RegExp, string];
  /** For Apple's systems, and for their calling convention with ELF. */
  readonly apple?: { readonly machO: () => Target; readonly elf: () => Target };
}

const REGISTRY: readonly Registration[] = [
  { architectures: ["x86_64", "amd64"], target: x86_64, systems: X86_64_SYSTEMS },
  {
    architectures: ["aarch64", "arm64"],
    target: aarch64,
    systems: AARCH64_SYSTEMS,
    apple: { machO: apple, elf: appleOnElf },
  },
  { architectures: ["riscv64", "riscv64gc"], target: riscv64, systems: RISCV64_SYSTEMS },
  {
    architectures: ["arm", "armv7", "armv7a", "armv7l", "thumbv7"],
    target: arm,
    needs: [/hf$/, "the hard-float ABI, as in arm-linux-gnueabihf"],
  },
  { architectures: ["s390x"], target: s390x },
  { architectures: ["msp430"], target: msp430 },
  { architectures: ["nvptx64"], target: nvptx64 },
  { architectures: ["wasm32"], target: wasm32 },
];

export const ARCHITECTURES: readonly string[] = REGISTRY.map(({ architectures }) => architectures[0]);

/** The architecture's usual name, if we have it. */
export function architectureOf(triple: string): string | undefined {
  return registrationOf(parseTriple(triple))?.architectures[0];
}

function registrationOf({ architecture }: Triple): Registration | undefined {
  return REGISTRY.find(({ architectures }) => architectures.includes(architecture));
}

/** Equal for triples for which front ends apply the same calling convention and type sizes. */
function abiOf(triple: Triple): string {
  const { system, environment, hasOtherPointers } = triple;
  const registration = registrationOf(triple);
  // Apple's own convention is only for arm64. On x86-64 it follows System V.
  const hasOwnRules = system === "apple" ? registration?.apple : system === "windows" || system === "foreign";
  const meetsNeeds = environment === "" || registration?.needs?.[0].test(environment) !== false;
  return [registration?.architectures[0], hasOwnRules ? system : "", hasOtherPointers, meetsNeeds].join();
}

/** Whether IR that was made for one triple is right for the other. */
export function haveSameAbi(one: string, other: string): boolean {
  return abiOf(parseTriple(one)) === abiOf(parseTriple(other));
}

export function targetFor(text: string, position: Position): Target {
  const cannot = (reason: string): never => refuse(`Cannot compile for ${JSON.stringify(text)}: ${reason}`, position);
  const triple = parseTriple(text);
  const { system, environment, hasOtherPointers } = triple;
  const registration = registrationOf(triple) ?? cannot(`the architectures are ${ARCHITECTURES.join(", ")}`);
  if (registration.apple && system === "apple" && !hasOtherPointers) {
    return environment === "elf" ? registration.apple.elf() : registration.apple.machO();
  }
  if (system === "apple" || system === "windows" || system === "foreign" || hasOtherPointers) {
    cannot("only ELF systems with their usual pointers, such as Linux, and macOS and iOS on arm64 are supported");
  }
  const [pattern, meaning] = registration.needs ?? [];
  if (environment !== "" && pattern?.test(environment) === false) cannot(`only for ${meaning}`);
  return forSystem(registration.target(triple), triple, registration.systems);
}

/**
 * The record of a stock target, to check or to vary. It is fixed for one processor, so functions' features no longer
 * change it. It throws if there is none for the triple.
 *
 * @example Doing without division
 * ```ts
 * import assert from "node:assert/strict";
 * import { compile, kit, stockTarget, unwrap } from "../mod.ts";
 *
 * const target = kit.produce(stockTarget("aarch64"), (draft) => {
 *   draft.legality.actions.push(kit.castDraft(kit.actions("expand", [kit.Op.sdiv], [kit.i64])));
 * });
 * const source = "define i64 @f(i64 %a, i64 %b) { %q = sdiv i64 %a, %b  ret i64 %q }";
 * assert(unwrap(compile(source, { target })).includes("__divdi3"));
 * ```
 */
export function stockTarget(triple: string, processor?: Pick<CompileOptions, "cpu" | "features">): Target {
  const { extensions: _, ...fixed } = subtargetFor(targetFor(triple, NO_POSITION), { options: processor ?? {} });
  return fixed;
}
