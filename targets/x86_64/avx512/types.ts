/**
 * The vectors that fill a 512-bit register, and the vectors of booleans that a mask register holds.
 *
 * @module
 */

import { i1, totalBits, type ValueType, vector } from "../../../core/dag/value_type.ts";
import type { Has } from "../features.ts";
import { VECTORS } from "../vectors/types.ts";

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
  return [2, 4, 8, 16, ...has("avx512bw") ? [32, 64] : []].map((lanes) => vector(lanes, i1));
}

export function fullTypes(has: Has): readonly ValueType[] {
  return has("no-512-bit") ? [] : FULL_VECTORS;
}
