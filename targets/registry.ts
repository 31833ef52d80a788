/**
 * The stock targets, by triple. Each builds its tables when it is first asked for.
 *
 * @module
 */

import { type Position, refuse } from "../core/refusal.ts";
import type { Target } from "../core/target.ts";
import { apple, appleOnElf } from "./aarch64/apple.ts";
import { aarch64 } from "./aarch64/target.ts";
import { nvptx64 } from "./nvptx/target.ts";
import { wasm32 } from "./wasm/target.ts";
import { x86_64 } from "./x86_64/target.ts";

interface Registration {
  /** How a triple may spell the architecture; the usual way first. */
  readonly architectures: readonly string[];
  readonly target: () => Target;
  /** For Apple's systems, and for their calling convention with ELF. */
  readonly apple?: { readonly machO: () => Target; readonly elf: () => Target };
}

const REGISTRY: readonly Registration[] = [
  { architectures: ["x86_64", "amd64", "x86-64"], target: x86_64 },
  { architectures: ["aarch64", "arm64"], target: aarch64, apple: { machO: apple, elf: appleOnElf } },
  { architectures: ["nvptx64"], target: nvptx64 },
  { architectures: ["wasm32"], target: wasm32 },
];

const APPLE = /-(darwin|macosx?|ios)[\d.]*(-(elf|macho|simulator|macabi))?$/;
/** Other systems and environments with an object format or a calling convention that we do not have. */
const FOREIGN = /-(apple|darwin|macos|ios|tvos|watchos|xros|windows|win32|mingw|cygwin|uefi)|(x32|ilp32|macho|coff)$/;

export const ARCHITECTURES: readonly string[] = REGISTRY.map(({ architectures }) => architectures[0]);

/** The architecture's usual name, if we have it. */
export function architectureOf(triple: string): string | undefined {
  return registrationOf(triple)?.architectures[0];
}

/** Whether front ends apply the same calling convention and type sizes for both triples. */
export function haveSameAbi(one: string, other: string): boolean {
  return architectureOf(one) === architectureOf(other) && APPLE.test(one) === APPLE.test(other);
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
      }: only ELF systems with 64-bit pointers, such as Linux, and macOS and iOS on arm64 are supported`,
      position,
    );
  }
  return registration.target();
}
