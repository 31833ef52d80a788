/**
 * The registers, and the instructions that move them. An `i32` is the low half of its register, with anything above it,
 * and a `float` is the high half of its own. Each float register is in turn the high half of a vector register.
 *
 * @module
 */

import { address, def, form, type OffsetRange, use } from "../../core/machine/form.ts";
import type { Moves, RegisterFile } from "../../core/machine/machine.ts";
import { bankOf, indexOf, physical, type Register, type RegisterClass } from "../../core/machine/register.ts";
import { type RegisterView, viewOf } from "../kit/asm.ts";

/** r0 and r1 are never allocated: r0 cannot be an address, and the two are the pair that division needs. */
export const SCRATCH: Register = 1;
export const FRAME_POINTER: Register = 11;
export const LINK: Register = 14;
export const STACK_POINTER: Register = 15;

export const float = (index: number): Register => physical(1, index);

export const GENERAL: RegisterClass = {
  name: "general",
  bank: 0,
  registers: [2, 3, 4, 5, LINK, 13, 12, 11, 10, 9, 8, 7, 6],
  bytes: 8,
};
export const FLOAT: RegisterClass = {
  name: "float",
  bank: 1,
  registers: Array.from({ length: 16 }, (_, i) => float(i)),
  bytes: 8,
  fillsFromTop: true,
};
/** Calls keep only the high halves of v8 to v15, so whole vectors stay out of them. */
export const VECTOR: RegisterClass = {
  name: "vector",
  bank: 1,
  registers: [...FLOAT.registers.slice(0, 8), ...Array.from({ length: 16 }, (_, i) => float(16 + i))],
  bytes: 16,
  fillsFromTop: true,
};

export const R: RegisterView = viewOf(GENERAL);
export const F: RegisterView = viewOf(FLOAT);

/** Many instructions have a short spelling, and another with a `y` for long offsets. The modifier `y` prints that letter. */
export const SHORT: OffsetRange = { least: 0, most: 4095, withIndex: true };
export const LONG: OffsetRange = { least: -(2 ** 19), most: 2 ** 19 - 1, withIndex: true };

function moves(registers: RegisterClass, copy: string, load: string, store: string): Moves {
  return {
    copy: form(`${copy} {0}, {1}`, [def(registers), use(registers)], { isCopy: true }),
    load: form(`${load} {0}, {1}`, [def(registers), address(GENERAL)], { offsets: LONG }),
    store: form(`${store} {0}, {1}`, [use(registers), address(GENERAL)], { offsets: LONG }),
  };
}

const MOVES = [moves(GENERAL, "lgr", "lg", "stg"), moves(FLOAT, "ldr", "ld{1:y}", "std{1:y}")];
const VECTOR_MOVES: Moves = {
  copy: form("vlr {0:v}, {1:v}", [def(VECTOR), use(VECTOR)], { isCopy: true }),
  load: form("vl {0:v}, {1}", [def(VECTOR), address(GENERAL)], { offsets: SHORT }),
  store: form("vst {0:v}, {1}", [use(VECTOR), address(GENERAL)], { offsets: SHORT }),
};

export const REGISTERS: RegisterFile = {
  movesFor: (registers) => registers === VECTOR ? VECTOR_MOVES : MOVES[registers.bank],
  calleeSaved: [6, 7, 8, 9, 10, 11, 12, 13, LINK, ...FLOAT.registers.slice(8)],
  stackPointer: STACK_POINTER,
  framePointer: FRAME_POINTER,
  basePointer: 13,
  nameOf: (register) => `%${bankOf(register) === 0 ? "r" : indexOf(register) < 16 ? "f" : "v"}${indexOf(register)}`,
};

/** DWARF has each eight floats in the order 0, 2, 4, 6, 1, 3, 5, 7. It numbers v16 and the rest in the same way, from 68. */
export function dwarfNumber(register: Register): number {
  const index = indexOf(register);
  if (bankOf(register) === GENERAL.bank) return index;
  return (index < 16 ? 16 : 68) + (index & 8) + (index >> 1 & 3) + 4 * (index & 1);
}
