/**
 * The registers. Assembly names each by its bare number.
 *
 * The vector-scalar registers (VSRs) 0 to 31 have the floats in their upper halves, and 32 to 63 are the vector registers.
 * We keep vectors only in those, so no two banks overlap.
 *
 * Never allocated are r1, r2 (the TOC pointer), r13 (the thread pointer), and the scratch registers r0, r12 and f0.
 * As a base or as the first operand of `addi` and `isel`, 0 means zero and not r0. Comparisons all use the field cr0.
 *
 * @module
 */

import {
  address,
  bankOf,
  def,
  form,
  type Moves,
  type OffsetRange,
  physical,
  type Register,
  type RegisterClass,
  type RegisterFile,
  use,
} from "../kit/mod.ts";

const FLOAT_BANK = 1;
export const VECTOR_BANK = 2;
/** The condition register's eight fields, and then the link register. */
export const SPECIAL_BANK = 3;

function run(bank: number, first: number, last: number): Register[] {
  return Array.from({ length: last - first + 1 }, (_, i) => physical(bank, first + i));
}

export const generals = (first: number, last: number): Register[] => run(0, first, last);
export const floats = (first: number, last: number): Register[] => run(FLOAT_BANK, first, last);
export const vectors = (first: number, last: number): Register[] => run(VECTOR_BANK, first, last);

export const STACK_POINTER: Register = 1;
export const FRAME_POINTER: Register = 31;
export const BASE_POINTER: Register = 30;
/** The scratch register that can be a base. */
export const SCRATCH: Register = 12;
export const LINK: Register = physical(SPECIAL_BANK, 8);

export const GENERAL: RegisterClass = {
  name: "general",
  bank: 0,
  registers: [...generals(3, 11), ...generals(14, 31)],
  bytes: 8,
};

/** A `float` has a double's format in a register, and its own in memory. */
export const SINGLE: RegisterClass = { name: "single", bank: FLOAT_BANK, registers: floats(1, 31), bytes: 4 };
export const DOUBLE: RegisterClass = { ...SINGLE, name: "double", bytes: 8 };

export const VECTOR: RegisterClass = {
  name: "vector",
  bank: VECTOR_BANK,
  registers: [...vectors(2, 19), ...vectors(0, 1), ...vectors(20, 31)],
  bytes: 16,
};

/** The fields that a callee keeps. Only inline assembly writes them. */
export const KEPT_FIELDS: RegisterClass = {
  name: "field",
  bank: SPECIAL_BANK,
  registers: run(SPECIAL_BANK, 2, 4),
  bytes: 4,
};

/** A register's number in an instruction. With the modifier `vs`, it is its number among the VSRs. */
export function numberOf(register: Register, modifier = ""): number {
  return register % 32 + (modifier === "vs" && bankOf(register) === VECTOR_BANK ? 32 : 0);
}

const PREFIXES = ["r", "f", "v", "cr"];

function nameOf(register: Register): string {
  return register === LINK ? "lr" : PREFIXES[bankOf(register)] + numberOf(register);
}

/** The names that constraints, clobbers and `.cfi` directives use. */
export function registerNamed(name: string): Register | undefined {
  if (name === "lr") return LINK;
  const [, prefix, digits] = /^(r|x|fr?|vs?|cr)(0|[1-9]\d?)$/.exec(name) ?? [];
  const number = Number(digits);
  if (prefix === "vs") return number < 64 ? physical(FLOAT_BANK, 0) + number : undefined;
  if (prefix === undefined || number >= (prefix === "cr" ? 8 : 32)) return undefined;
  return physical(PREFIXES.indexOf({ x: "r", fr: "f" }[prefix] ?? prefix), number);
}

/** By bank: DWARF's number for its first register. */
const DWARF_STARTS = [0, 32, 77, 68];
export const DWARF_LINK = 65;

export function dwarfNumber(register: Register): number {
  return register === LINK ? DWARF_LINK : DWARF_STARTS[bankOf(register)] + numberOf(register);
}

/** The offsets of the D form, of the DS form, and of the X form, which has an index instead. */
export const ANY_OFFSET: OffsetRange = { least: -0x8000, most: 0x7fff };
export const WORD_OFFSET: OffsetRange = { ...ANY_OFFSET, step: 4 };
export const NO_OFFSET: OffsetRange = { least: 0, most: 0 };

function moves(own: RegisterClass, copy: string, load: string, store: string, offsets: OffsetRange): Moves {
  const place = offsets === NO_OFFSET ? "{1:x}" : "{1}";
  return {
    copy: form(`${copy} {0}, {1}`, [def(own), use(own)], { isCopy: true }),
    load: form(`${load} {0}, ${place}`, [def(own), address(GENERAL)], { offsets }),
    store: form(`${store} {0}, ${place}`, [use(own), address(GENERAL)], { offsets }),
  };
}

const MOVES = new Map([
  [GENERAL, moves(GENERAL, "mr", "ld", "std", WORD_OFFSET)],
  [SINGLE, moves(SINGLE, "fmr", "lfs", "stfs", ANY_OFFSET)],
  [DOUBLE, moves(DOUBLE, "fmr", "lfd", "stfd", ANY_OFFSET)],
  [VECTOR, moves(VECTOR, "vmr", "lvx", "stvx", NO_OFFSET)],
]);

export const REGISTERS: RegisterFile = {
  movesFor: (registers) => MOVES.get(registers)!,
  calleeSaved: [...floats(14, 31), ...generals(14, 31), ...vectors(20, 31), ...KEPT_FIELDS.registers],
  savesWholeVectors: true,
  stackPointer: STACK_POINTER,
  framePointer: FRAME_POINTER,
  basePointer: BASE_POINTER,
  nameOf,
};
