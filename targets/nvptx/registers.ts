/**
 * PTX has as many registers as a function declares. They are typed by width alone, and each instruction says how
 * it reads their bits, so a bitcast costs nothing.
 *
 * @module
 */

import { bf16, f16, f32, f64, i1, i16, i32, i64, type ValueType, vector } from "../../core/dag/value_type.ts";
import { physical, type RegisterClass } from "../../core/machine/register.ts";

export const v2i16: ValueType = vector(2, i16);
export const v2f16: ValueType = vector(2, f16);
export const v2bf16: ValueType = vector(2, bf16);

/** Nothing is allocated. `registers` only tells code motion how many values a loop may keep. */
function classOf(name: string, bank: number, bytes: number): RegisterClass {
  return { name, bank, bytes, registers: Array.from({ length: 32 }, (_, index) => physical(bank, index)) };
}

/** Each is named as `.reg` declares it. */
export const PREDICATES: RegisterClass = classOf("pred", 0, 1);
export const B16: RegisterClass = classOf("b16", 1, 2);
export const B32: RegisterClass = classOf("b32", 2, 4);
export const B64: RegisterClass = classOf("b64", 3, 8);

/** The legal types. An `i8` travels in 16 bits. */
export const CLASSES: ReadonlyMap<ValueType, RegisterClass> = new Map([
  [i1, PREDICATES],
  ...[i16, f16, bf16].map((type) => [type, B16] as const),
  ...[i32, f32, v2i16, v2f16, v2bf16].map((type) => [type, B32] as const),
  ...[i64, f64].map((type) => [type, B64] as const),
]);

export const INTEGERS: readonly ValueType[] = [i16, i32, i64];
export const PAIRS: readonly ValueType[] = [v2i16, v2f16, v2bf16];
