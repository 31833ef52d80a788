/**
 * The fields that most instructions share. Number 31 is the zero register in some and the stack pointer in others.
 *
 * @module
 */

import type { CodeBuffer } from "../../../core/machine/encoding.ts";
import { NO_REGISTER } from "../../../core/machine/register.ts";
import { misfit, unsignedField, type Variant } from "../../../core/machine/variants.ts";
import { STACK_POINTER } from "../registers.ts";
import { type Argument, argument } from "./arguments.ts";

/** Gives the instruction's word, from the operands in the order in which they are written. Missing ones are `ZERO`. */
export type Encoder = (a: Argument, b: Argument, c: Argument, d: Argument, out: CodeBuffer) => number;
export type Variants = Variant<Encoder>[];

/** The zero register, the number zero, and no shift. */
export const ZERO: Argument = argument({});

export function orZero({ register }: Argument): number {
  return register === STACK_POINTER ? misfit() : register & 31;
}

export function orStack({ register }: Argument): number {
  return register === NO_REGISTER ? misfit() : register;
}

/** The bit that selects 64 bits. */
export function width({ isWide }: Argument): number {
  return isWide ? 1 << 31 : 0;
}

/** Rd, Rn and Rm, where they are general registers. */
export function general(d: Argument, n: Argument, m?: Argument): number {
  return orZero(d) | orZero(n) << 5 | (m ? orZero(m) << 16 : 0);
}

/** Rd, Rn and Rm, where they are float or vector registers. */
export function vectors(d: Argument, n: Argument, m?: Argument): number {
  return d.register | n.register << 5 | (m ? m.register << 16 : 0);
}

export function immediate({ value }: Argument, bits: number): number {
  return unsignedField(Number(value), bits);
}

/** Leaves the label's field to a relocation, which is chosen by the part of the address that is asked for. */
export function relocated(
  { label, word, offset }: Argument,
  types: Readonly<Record<string, number>>,
  out: CodeBuffer,
): number {
  out.fixup(types[word] ?? misfit(), label!, offset);
  return 0;
}
