/**
 * The registers, and the instructions that move them.
 *
 * Each of VFP's sixteen double registers is also two single ones. A `float` gets a whole double register and lives in
 * its lower half, so the allocator sees no overlap. Only arguments and results use the upper halves.
 *
 * @module
 */

import { address, def, form, type OffsetRange, use } from "../../core/machine/form.ts";
import type { Moves, RegisterFile } from "../../core/machine/machine.ts";
import { bankOf, indexOf, physical, type Register, type RegisterClass } from "../../core/machine/register.ts";
import { type RegisterView, viewOf } from "../kit/asm.ts";

/** ip is never allocated, so any form may use it as scratch. */
export const FRAME_POINTER: Register = 11,
  SCRATCH: Register = 12,
  STACK_POINTER: Register = 13,
  LINK: Register = 14,
  COUNTER: Register = 15;

/** lr holds values too. Calls destroy it, and a function that changes it saves it. */
export const GENERAL: RegisterClass = {
  name: "general",
  bank: 0,
  registers: [0, 1, 2, 3, LINK, 4, 5, 6, 7, 8, 9, 10, 11],
  bytes: 4,
};
export const FLOAT: RegisterClass = {
  name: "float",
  bank: 1,
  registers: Array.from({ length: 16 }, (_, i) => physical(1, i)),
  bytes: 8,
};

export const R: RegisterView = viewOf(GENERAL);
export const D: RegisterView = viewOf(FLOAT);
export const S: RegisterView = D.as("lower");

/** For words and unsigned bytes, for the other integers, and for floats. */
export const FAR: OffsetRange = { least: -4095, most: 4095, withStep: true };
export const NEAR: OffsetRange = { least: -255, most: 255, withStep: true };
export const ALIGNED: OffsetRange = { least: -1020, most: 1020, step: 4 };

function moves(registers: RegisterClass, copy: string, prefix: string, offsets: OffsetRange): Moves {
  return {
    copy: form(`${copy} {0}, {1}`, [def(registers), use(registers)], { isCopy: true }),
    load: form(`${prefix}ldr {0}, {1}`, [def(registers), address(GENERAL)], { offsets }),
    store: form(`${prefix}str {0}, {1}`, [use(registers), address(GENERAL)], { offsets }),
  };
}

const MOVES = [moves(GENERAL, "mov", "", FAR), moves(FLOAT, "vmov.f64", "v", ALIGNED)];

/** The modifiers `lower` and `upper` name a half of a double register. */
export function registerName(register: Register, modifier = ""): string {
  const index = indexOf(register);
  if (bankOf(register) === 0) return ["ip", "sp", "lr", "pc"][index - SCRATCH] ?? `r${index}`;
  return modifier ? `s${2 * index + (modifier === "upper" ? 1 : 0)}` : `d${index}`;
}

export const REGISTERS: RegisterFile = {
  movesFor: ({ bank }) => MOVES[bank],
  calleeSaved: [4, 5, 6, 7, 8, 9, 10, 11, LINK, ...FLOAT.registers.slice(8)],
  stackPointer: STACK_POINTER,
  framePointer: FRAME_POINTER,
  basePointer: 6,
  nameOf: registerName,
};
