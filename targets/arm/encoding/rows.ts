/**
 * What the tables of encodings are written with.
 *
 * A row is one encoding: an opcode, and a field for each operand. The instruction is the sum of them all. A field that
 * cannot hold its operand gives `UNFIT`, which spoils the sum, and the next row of the same mnemonic is then tried. So
 * 16-bit encodings come first, and `mov r0, #-1` falls through to a row that has `mvn`'s opcode.
 *
 * Opcodes are written as the manual has them: A32's with the condition "always", and T32's with the first halfword high.
 *
 * @module
 */

import type { FixupKind } from "../../../core/object/fixup.ts";
import { COUNTER, STACK_POINTER } from "../registers.ts";
import { type Argument, Shift } from "./argument.ts";

export const UNFIT = NaN;

export type Bits = (operand: Argument, all: readonly Argument[]) => number;

export interface Field {
  /** The letters of the shapes that it takes. */
  readonly shapes: string;
  readonly bits: Bits;
}

export interface Details {
  /** In T32, it is only for instructions inside an IT block, or only for those outside. */
  readonly block?: "inside" | "outside";
  /** It cannot have a condition. Nor can any A32 opcode whose top four bits are all set. */
  readonly isUnconditional?: boolean;
  /** Where a T32 branch holds a condition of its own. */
  readonly conditionAt?: number;
  /** For its last operand, if that has a label. */
  readonly fixup?: (operand: Argument) => FixupKind;
  /** It counts from the program counter rounded down to a word. */
  readonly roundsCounter?: boolean;
  /** It is one of NEON's, whose opcode is written for A32 and has other top bits in T32. */
  readonly isNeon?: boolean;
}

export interface Row extends Details {
  /** The mnemonic, with any data types. `.*` stands for every type, and for none. */
  readonly name: string;
  /** One that is below 2^16 has 16 bits. */
  readonly opcode: number;
  readonly fields: readonly Field[];
}

/** Chooses between what A32 has and what T32 has. */
export type Either = <Choice>(arm: Choice, thumb: Choice) => Choice;

/** Instructions that differ only in their opcodes. A key may list several names, and an `UNFIT` opcode gives no row. */
export function rows(
  opcodes: Readonly<Record<string, number>>,
  fields: readonly Field[],
  details: Details = {},
): Row[] {
  return Object.entries(opcodes).flatMap(([names, opcode]) =>
    Number.isNaN(opcode) ? [] : names.split(" ").map((name) => ({ name, opcode, fields, ...details }))
  );
}

export function field(shapes: string, bits: Bits): Field {
  return { shapes, bits };
}

/** The bits, if the condition holds. */
export function provided(holds: boolean, bits = 0): number {
  return holds ? bits : UNFIT;
}

/** The field, for only some operands. */
export function only({ shapes, bits }: Field, holds: (operand: Argument, all: readonly Argument[]) => boolean): Field {
  return field(shapes, (operand, all) => holds(operand, all) ? bits(operand, all) : UNFIT);
}

/** The value, as a field of so many bits that starts at a bit. */
export function placed(value: number, bits: number, at = 0): number {
  return provided(Number.isInteger(value) && value >= 0 && value < 2 ** bits, value * 2 ** at);
}

/** The value in several fields, the one for its lowest bits first. */
export function scattered(value: number, ...pieces: readonly (readonly [bits: number, at: number])[]): number {
  let sum = provided(Number.isInteger(value));
  for (const [bits, at] of pieces) {
    sum += (value & 2 ** bits - 1) * 2 ** at;
    value = Math.floor(value / 2 ** bits);
  }
  return provided(value === 0, sum);
}

export function unsigned(bits: number, at = 0, step = 1): Field {
  return field("i", ({ value }) => placed(value / step, bits, at));
}

/** An immediate that has one value. A float may have it too. */
export function exactly(wanted: number, shapes = "i"): Field {
  return field(shapes, ({ value }) => provided(value === wanted));
}

/** One of some words, each of which has its own bits. */
export function oneOf(words: Readonly<Record<string, number>>, at = 0): Field {
  return field("k", ({ word }) => Object.hasOwn(words, word) ? words[word] * 2 ** at : UNFIT);
}

/** A label, which the row's fixup fills in. */
export const LABEL: Field = field("l", () => 0);

/** Any core register. */
export function core(at: number): Field {
  return field("r", ({ register }) => register << at);
}

export function notCounter(at: number): Field {
  return only(core(at), ({ register }) => register !== COUNTER);
}

export function isGeneral({ register }: Argument): boolean {
  return register !== COUNTER && register !== STACK_POINTER;
}

/** Neither sp nor pc, as most of T32 asks. */
export function general(at: number): Field {
  return only(core(at), isGeneral);
}

/** One of r0 to r7. */
export function low(at: number): Field {
  return field("r", ({ register }) => placed(register, 3, at));
}

/** A register that the opcode implies. */
export function implied(wanted: number): Field {
  return field("r", ({ register }) => provided(register === wanted));
}

/** The register of another operand, or the one so many after it. */
export function sameAs(index: number, step = 0, shape = "r"): Field {
  return field(shape, ({ register }, all) => provided(register === all[index].register + step));
}

/** The field, for any register but that of another operand. */
export function unlike(plain: Field, index: number): Field {
  return only(plain, ({ register }, all) => register !== all[index].register);
}

/** A shift's kind, and its amount as five bits. A shift by nothing is none, and one by 32 is written as 0. */
export function shiftFields(shift: Shift, amount: number): readonly [kind: number, amount: number] {
  if (shift === Shift.rrx) return [Shift.ror, 0];
  if (amount === 0) return [Shift.lsl, 0];
  return [shift, amount === 32 && (shift === Shift.lsr || shift === Shift.asr) ? 0 : placed(amount, 5)];
}

/** Where T32 keeps the amount of a shift, or the number of a bit. */
export function thumbAmount(amount: number): number {
  return scattered(amount, [2, 6], [3, 12]);
}

export function armShift(shift: Shift, amount: number): number {
  const [kind, bits] = shiftFields(shift, amount);
  return bits * 2 ** 7 + (kind << 5);
}

export function thumbShift(shift: Shift, amount: number): number {
  const [kind, bits] = shiftFields(shift, amount);
  return thumbAmount(bits) + (kind << 4);
}
