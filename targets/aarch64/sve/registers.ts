/**
 * SVE's registers, and how they hold each type.
 *
 * A z register is a v register made longer, to `vscale` times 128 bits. Its lanes divide it evenly, so each lies at the
 * bottom of a _container_ of 128 bits over the type's least lanes. A type that fills its containers is _packed_; in any
 * other, the spare bits may be anything. A predicate has a bit for each byte, of which only a container's lowest counts.
 *
 * @module
 */

import {
  bf16,
  f16,
  f32,
  f64,
  i1,
  i16,
  i32,
  i64,
  i8,
  integer,
  scalable,
  type ValueType,
} from "../../../core/dag/value_type.ts";
import { physical, type Register, type RegisterClass } from "../../../core/machine/register.ts";
import { VECTOR_BANK, vRegisters } from "../registers.ts";

const PREDICATE_BANK = 2;
const MOST_VSCALE = 16;

/** Of a z register and of a predicate, for each unit of `vscale`. */
export const VECTOR_BYTES = 16, PREDICATE_BYTES = 2;

export function pRegisters(first: number, last: number): readonly Register[] {
  return Array.from({ length: last - first + 1 }, (_, i) => physical(PREDICATE_BANK, first + i));
}

function scaledClass(name: string, bank: number, registers: readonly Register[], scaledBytes: number): RegisterClass {
  return { name, bank, registers, bytes: scaledBytes * MOST_VSCALE, scaledBytes };
}

/** As with fixed vectors, v8 to v15 are left to floats. A function with scalable arguments must keep z16 to z23. */
export const SCALABLE: RegisterClass = scaledClass("scalable", VECTOR_BANK, [
  ...vRegisters(0, 7),
  ...vRegisters(24, 31),
  ...vRegisters(16, 23),
], VECTOR_BYTES);
export const PREDICATE: RegisterClass = scaledClass("predicate", PREDICATE_BANK, pRegisters(0, 15), PREDICATE_BYTES);
/** Most instructions have only three bits for the predicate that governs them. */
export const GOVERNING: RegisterClass = scaledClass("governing", PREDICATE_BANK, pRegisters(0, 7), PREDICATE_BYTES);

const LANES = [1, 2, 4, 8, 16];

export const MASK_TYPES: readonly ValueType[] = LANES.map((lanes) => scalable(lanes, i1));
export const DATA_TYPES: readonly ValueType[] = [i8, i16, i32, i64, f16, bf16, f32, f64]
  .flatMap((element) => LANES.filter((lanes) => lanes * element.bits <= 128).map((lanes) => scalable(lanes, element)));

export function containerBits({ leastLanes }: ValueType): number {
  return 128 / leastLanes;
}

export function isPacked(type: ValueType): boolean {
  return type.element.bits === containerBits(type);
}

/** The integers that fill the type's containers. */
export function packedLike(type: ValueType): ValueType {
  return scalable(type.leastLanes, integer(containerBits(type)));
}

export function maskLike({ leastLanes }: ValueType): ValueType {
  return scalable(leastLanes, i1);
}

/** How assembly says that lanes have so many bits. */
export function letterOf(bits: number): string {
  return "bhsd"[Math.log2(bits / 8)];
}

export function containerLetter(type: ValueType): string {
  return letterOf(containerBits(type));
}

/** DWARF's numbers for the predicates start at 48. */
export function predicateNumber(register: Register): number | undefined {
  const index = pRegisters(0, 15).indexOf(register);
  return index < 0 ? undefined : 48 + index;
}
