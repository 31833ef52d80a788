/**
 * The vectors that fill NEON's registers. Conventions name them whether or not a function has NEON.
 *
 * @module
 */

import { bf16, f16, f32, f64, i16, i32, i64, i8, type ValueType, vector } from "../../core/dag/value_type.ts";

function filling(bits: number, elements: readonly ValueType[]): ValueType[] {
  return elements.map((element) => vector(bits / element.bits, element));
}

export const D_VECTORS: readonly ValueType[] = filling(64, [i8, i16, i32, i64, f32]);
export const Q_VECTORS: readonly ValueType[] = filling(128, [i8, i16, i32, i64, f32, f64]);
export const VECTORS: readonly ValueType[] = [...D_VECTORS, ...Q_VECTORS];

/** By the feature under which they are passed whole. We compute with their lanes one by one. */
export const NARROW_FLOAT_VECTORS: Readonly<Record<string, readonly ValueType[]>> = {
  fullfp16: [vector(4, f16), vector(8, f16)],
  bf16: [vector(4, bf16), vector(8, bf16)],
};
