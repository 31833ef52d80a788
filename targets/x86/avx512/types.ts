/**
 * The vectors that fill a 512-bit register, and the vectors of booleans that a mask register holds.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { i1, totalBits, type ValueType, vector } from "../../../core/dag/value_type.ts";
import { nextPowerOfTwo } from "../../../core/support/bits.ts";
import type { CustomLowering } from "../../../core/target/legality.ts";
import type { Has } from "../features.ts";
import { type Site, VECTORS } from "../vectors/types.ts";

/** The vector of `type`'s element that has so many bits. */
export function sized({ element, bits }: ValueType, total: number): ValueType {
  return vector(total / bits, element);
}

export const FULL_VECTORS: readonly ValueType[] = VECTORS.map((type) => sized(type, 512));

export function isFull(type: ValueType): boolean {
  return totalBits(type) === 512;
}

export function isMask({ lanes, element }: ValueType): boolean {
  return lanes > 0 && element === i1;
}

export function maskFor({ lanes }: ValueType): ValueType {
  return vector(lanes, i1);
}

/** In a register, the bits beyond a mask's lanes may be anything. */
export function maskTypes(has: Has): ValueType[] {
  const most = has("avx512bw") ? 64 : has("no-512-bit") ? 8 : 16;
  return [2, 4, 8, 16, 32, 64].filter((lanes) => lanes <= most).map((lanes) => vector(lanes, i1));
}

export function fullTypes(has: Has): readonly ValueType[] {
  return has("no-512-bit") ? [] : FULL_VECTORS;
}

/** Whether EVEX instructions exist for vectors of this size. */
export function hasSize(type: ValueType, has: Has): boolean {
  return isFull(type) || has("avx512vl");
}

/** Whether they exist for lanes of this width. */
export function hasLanes({ bits }: ValueType, has: Has): boolean {
  return bits >= 32 || has("avx512bw");
}

/** Whether a vector of this type can be compared into a mask, and written under one. */
export function isMaskable(type: ValueType, has: Has): boolean {
  return hasSize(type, has) && hasLanes(type, has);
}

/** How many lanes of so many bits one instruction takes, of a vector that has `lanes`. */
export function stepFor(has: Has, lanes: number, bits: number): number {
  const wanted = has("avx512vl") ? Math.max(128, nextPowerOfTwo(lanes) * bits) : 512;
  return Math.min(wanted, has("no-512-bit") ? 256 : 512) / bits;
}

const { eq, ne, ult, ule, uge, ugt, slt, sle, sge, sgt } = Condition;

/** The conditions, at their numbers in `vpcmp` and in `vcmp`. */
// deno-fmt-ignore
const PREDICATES: readonly (readonly (Condition | undefined)[])[] = [
  [eq, ult, ule, undefined, ne, uge, ugt],
  [eq, slt, sle, undefined, ne, sge, sgt],
  [
    Condition.foeq, Condition.folt, Condition.fole, Condition.funo, Condition.fune, Condition.fuge, Condition.fugt,
    Condition.ford, Condition.fueq, Condition.fult, Condition.fule, Condition.ffalse, Condition.fone, Condition.foge,
    Condition.fogt, Condition.ftrue,
  ],
];

export function predicateFor(condition: Condition): number {
  return Math.max(...PREDICATES.map((list) => list.indexOf(condition)));
}

export type Outcome = ReturnType<CustomLowering>;

/** What a lowering works with, and the way to ask what AVX2 would do. */
export interface FullSite extends Site {
  readonly usual: (node: Node) => Outcome;
}
