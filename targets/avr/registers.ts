/**
 * The registers. An integer of up to eight bytes lies in a run of them, the lowest byte first.
 *
 * Units count from r2, so that aligned runs are those that calls use: r22 to r25 for a `long`, and r18 to r25 for a
 * `long long`. Four registers are never allocated: r0 is for any one instruction to use, r1 holds zero, and Y points to
 * the frame.
 *
 * @module
 */

import {
  firstUnitOf,
  i16,
  i32,
  i64,
  i8,
  physical,
  type Register,
  type RegisterClass,
  type ValueType,
  widthOf,
} from "../kit/mod.ts";

export type Width = 1 | 2 | 4 | 8;

/** The run of so many registers that starts with this one. */
export function r(number: number, width: Width = 1): Register {
  return physical(0, (number + 30) % 32 / width, width);
}

/** The machine's number for a run's first register. */
export function numberOf(register: Register): number {
  return (firstUnitOf(register) + 2) % 32;
}

/** A run's registers, the lowest first. */
export function bytesOf(register: Register): Register[] {
  return Array.from({ length: widthOf(register) }, (_, i) => r(numberOf(register) + i));
}

export function isUpper(register: Register): boolean {
  return numberOf(register) >= 16;
}

/** Whether `adiw` and `sbiw` take the pair that starts here. */
export function takesWords(register: Register): boolean {
  return numberOf(register) >= 24 && numberOf(register) % 2 === 0;
}

export function numbersFrom(first: number, last: number): number[] {
  return Array.from({ length: last - first + 1 }, (_, i) => first + i);
}

export const TEMPORARY = r(0);
export const ZERO = r(1);
export const X = r(26, 2);
export const Y = r(28, 2);
export const Z = r(30, 2);

/** What slots' addresses count from. None of these is a register that an access can name, so `frame.ts` gets there by Y. */
export const STACK_POINTER = physical(1, 0);
export const FRAME_POINTER = physical(1, 1);
export const BASE_POINTER = physical(1, 2);

export const CALLER_SAVED: readonly Register[] = [24, 25, 22, 23, 20, 21, 18, 19, 26, 27, 30, 31].map((n) => r(n));
export const CALLEE_SAVED: readonly Register[] = numbersFrom(2, 17).map((n) => r(n));

export function classOf(name: string, width: Width, numbers: readonly number[]): RegisterClass {
  return { name, bank: 0, registers: numbers.map((number) => r(number, width)), bytes: width };
}

/** Bytes keep out of the pointers' way, and fill one pair before they start on the next. */
export const BYTE = classOf("byte", 1, [
  24,
  25,
  18,
  19,
  20,
  21,
  22,
  23,
  26,
  27,
  30,
  31,
  ...numbersFrom(2, 17).reverse(),
]);
export const PAIR = classOf("pair", 2, [24, 18, 20, 22, 26, 30, 16, 14, 12, 10, 8, 6, 4, 2]);
const QUAD = classOf("quad", 4, [22, 18, 14, 10, 6, 2]);
const OCTET = classOf("octet", 8, [18, 10, 2]);

export const CLASSES: ReadonlyMap<ValueType, RegisterClass> = new Map([[i8, BYTE], [i16, PAIR], [i32, QUAD], [
  i64,
  OCTET,
]]);
export const INTEGERS: readonly ValueType[] = [...CLASSES.keys()];

export function nameOf(register: Register): string {
  return register >= STACK_POINTER && register <= BASE_POINTER ? "SP" : `r${numberOf(register)}`;
}
