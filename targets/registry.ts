/**
 * The stock targets, by triple. Each builds its tables when it is first asked for.
 *
 * @module
 */

import type { Target } from "../core/exported.ts";
import { subtargetFor } from "../core/features.ts";
import type { CompileOptions } from "../core/options.ts";
import { NO_POSITION, type Position, refuse } from "../core/refusal.ts";
import { apple, appleOnElf } from "./aarch64/apple.ts";
import { aarch64 } from "./aarch64/target.ts";
import { arm } from "./arm/target.ts";
import { msp430 } from "./msp430/target.ts";
import { nvptx64 } from "./nvptx/target.ts";
import { riscv64 } from "./riscv64/target.ts";
import { s390x } from "./s390x/target.ts";
import { wasm32 } from "./wasm/target.ts";
import { x86_64 } from "./x86_64/target.ts";

interface Registration {
  /** How a triple may spell the architecture; the usual way first. */
  readonly architectures: readonly string[];
  readonly target: () => Target;
  /** What a triple that names a system must match, and what that means. */
  readonly needs?: readonly [RegExp, string];
  /** For Apple's systems, and for their calling convention with ELF. */
  readonly apple?: { readonly machO: () => Target; readonly elf: () => Target };
}

const REGISTRY: readonly Registration[] = [
  { architectures: ["x86_64", "amd64", "x86-64"], target: x86_64 },
  { architectures: ["aarch64", "arm64"], target: aarch64, apple: { machO: apple, elf: appleOnElf } },
  { architectures: ["riscv64", "riscv64gc"], target: riscv64 },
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

const APPLE = /-(darwin|macosx?|ios)[\d.]*(-(elf|macho|simulator|macabi))?$/;
/** Other systems and environments with an object format or a calling convention that we do not have. */
const FOREIGN =
  /-(apple|darwin|macos|ios|tvos|watchos|xros|windows|win32|mingw|cygwin|uefi|zos)|(x32|ilp32|macho|coff)$/;

export const ARCHITECTURES: readonly string[] = REGISTRY.map(({ architectures }) => architectures[0]);

/** The architecture's usual name, if we have it. */
export function architectureOf(triple: string): string | undefined {
  return registrationOf(triple)?.architectures[0];
}

/** Whether front ends apply the same calling convention and type sizes for both triples. */
export function haveSameAbi(one: string, other: string): boolean {
  const [needed] = registrationOf(one)?.needs ?? [];
  return architectureOf(one) === architectureOf(other) && APPLE.test(one) === APPLE.test(other) &&
    needed?.test(one) !== false;
}

function registrationOf(triple: string): Registration | undefined {
  return REGISTRY.find(({ architectures }) => architectures.some((name) => `${triple}-`.startsWith(`${name}-`)));
}

export function targetFor(triple: string, position: Position): Target {
  const registration = registrationOf(triple) ??
    refuse(
      `Cannot compile for ${JSON.stringify(triple)}: the architectures are ${ARCHITECTURES.join(", ")}`,
      position,
    );
  if (registration.apple && APPLE.test(triple)) return registration.apple[triple.endsWith("-elf") ? "elf" : "machO"]();
  if (FOREIGN.test(triple)) {
    refuse(
      `Cannot compile for ${
        JSON.stringify(triple)
      }: only ELF systems with their usual pointers, such as Linux, and macOS and iOS on arm64 are supported`,
      position,
    );
  }
  const [pattern, meaning] = registration.needs ?? [];
  if (triple.includes("-") && pattern?.test(triple) === false) {
    refuse(`Cannot compile for ${JSON.stringify(triple)}: only for ${meaning}`, position);
  }
  return registration.target();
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
