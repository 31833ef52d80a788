/**
 * What x86-64's own passes know of a form, besides the traits that all targets share.
 *
 * @module
 */

import type { Form, Traits } from "../../../core/machine/form.ts";

export interface X86Traits {
  /** For a call through a register: the same call through an address, which goes after its other operands. */
  readonly throughMemory?: Form;
  /** A slower form with the same operands, for a function that asks to be small. */
  readonly shorter?: Form;
  /** Its template under AVX, if adding a `v` and the tied source to each vector instruction would not give that. */
  readonly vexTemplate?: string;
  /** A shorter form with the same operands, for when no vector register is above the sixteenth. */
  readonly inLowRegisters?: Form;
  /** It is a tail call that is one `jmp` to a symbol. */
  readonly jumpsToSymbol?: boolean;
  /** It leaves values in the x87's registers. */
  readonly usesX87?: boolean;
}

const NONE: X86Traits = {};

export function x86Traits(targetTraits: X86Traits): Traits {
  return { targetTraits };
}

/** The traits of a form that is written so under AVX. */
export function underAvx(vexTemplate: string): Traits {
  return x86Traits({ vexTemplate });
}

export function x86TraitsOf({ targetTraits }: Form): X86Traits {
  return targetTraits ?? NONE;
}
