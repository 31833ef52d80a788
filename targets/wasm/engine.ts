/**
 * Which proposals the engine that runs seldag lacks. Node 20 has all that we use but these.
 *
 * @module
 */

import { NO_POSITION, refuse } from "../../core/support/refusal.ts";
import type { Unit } from "../../core/target/target.ts";
import { emittedFunctions } from "../../passes/emit/globals.ts";
import { featuresIn } from "./features.ts";

const END = 0x0b;

/** Instructions that are valid only with each proposal. */
const SAMPLES: Readonly<Record<string, readonly number[]>> = {
  // An empty `try_table`.
  "exception-handling": [0x1f, 0x40, 0, END],
  // `unreachable`, `i8x16.relaxed_swizzle` and `drop`.
  "relaxed-simd": [0x00, 0xfd, 0x80, 0x02, 0x1a],
};

/** A module of one function, which takes and gives nothing. */
function moduleWith(instructions: readonly number[]): Uint8Array<ArrayBuffer> {
  const header = [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
  const types = [1, 4, 1, 0x60, 0, 0];
  const functions = [3, 2, 1, 0];
  const body = [0, ...instructions, END];
  const code = [10, body.length + 2, 1, body.length, ...body];
  return Uint8Array.of(...header, ...types, ...functions, ...code);
}

let lacking: readonly string[] | undefined;

/** The proposals that the unit may use, and this engine does not know. */
export function unknownProposals(unit: Unit): string[] {
  lacking ??= Object.keys(SAMPLES).filter((name) => !WebAssembly.validate(moduleWith(SAMPLES[name])));
  return lacking.filter((name) =>
    emittedFunctions(unit.module).some((owner) => featuresIn(unit, owner).includes(name))
  );
}

/** Refuses the unit's `bytes` if this engine is too old to run them. */
export function checkEngine(unit: Unit, bytes: Uint8Array<ArrayBuffer>): void {
  const unknown = unknownProposals(unit);
  if (unknown.length === 0 || WebAssembly.validate(bytes)) return;
  const features = unknown.map((name) => `+${name}`).join(" and ");
  refuse(`Cannot run WebAssembly with ${features} in this engine: use Deno, Bun, or Node 24 or later`, NO_POSITION);
}
