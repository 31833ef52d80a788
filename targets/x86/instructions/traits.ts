/**
 * What x86's own passes know of a form, besides the traits that all targets share.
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
  /** In 32-bit mode: its template names one more operand, the address of so many bytes that it may overwrite. */
  readonly scratchBytes?: number;
  /** In 32-bit mode, for a call or a return with results on the x87's stack: the same without their operands. */
  readonly withoutX87?: Form;
  /** In 32-bit mode, for a direct call: the same through the PLT, with the GOT's address as its last operand. */
  readonly throughStub?: Form;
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
