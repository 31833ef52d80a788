/**
 * The registers, and which of them the allocator may have.
 *
 * @module
 */

import { bankOf, indexOf, physical, type Register, type RegisterClass } from "../../core/machine/register.ts";

export const GENERAL_BANK = 0;
export const VECTOR_BANK = 1;

function span(bank: number, first: number, last: number): readonly Register[] {
  return Array.from({ length: last - first + 1 }, (_, i) => physical(bank, first + i));
}

export const xRegisters = (first: number, last: number): readonly Register[] => span(GENERAL_BANK, first, last);
export const vRegisters = (first: number, last: number): readonly Register[] => span(VECTOR_BANK, first, last);

/** x16 and x17 are never allocated, so any form may use them as scratch, and so may the peephole between such forms. */
export const SCRATCH: Register = 16;
export const SCRATCHES: readonly Register[] = xRegisters(16, 17);
export const BASE_POINTER: Register = 19;
export const FRAME_POINTER: Register = 29;
export const LINK: Register = 30;
export const STACK_POINTER: Register = 31;

export const CALLEE_SAVED: readonly Register[] = [...xRegisters(19, 29), ...vRegisters(8, 15)];

export const GENERAL: RegisterClass = {
  name: "general",
  bank: GENERAL_BANK,
  registers: [...xRegisters(8, 15), 18, ...xRegisters(0, 7).toReversed(), ...xRegisters(19, 29)],
  bytes: 8,
};

/** Calls keep only the low halves of v8 to v15, so whole vectors stay out of them. */
export const VECTOR: RegisterClass = {
  name: "vector",
  bank: VECTOR_BANK,
  registers: [...vRegisters(0, 7), ...vRegisters(16, 31)],
  bytes: 16,
};

/** A product by one lane of halfwords has four bits for the register, and whole vectors stay out of v8 to v15. */
export const LOW_VECTOR: RegisterClass = { ...VECTOR, name: "lowVector", registers: vRegisters(0, 7) };

export const FLOAT: RegisterClass = {
  name: "float",
  bank: VECTOR_BANK,
  registers: [...VECTOR.registers, ...vRegisters(8, 15)],
  bytes: 8,
};

/** x18, which some systems keep for themselves. */
export const PLATFORM_REGISTER: Register = 18;

/** In DWARF, the vector registers start at 64. */
export function dwarfNumber(register: Register): number {
  return bankOf(register) === GENERAL_BANK ? register : 64 + indexOf(register);
}
