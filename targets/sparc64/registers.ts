/**
 * The registers, by their names within an open window. An `i32` is the low half of its register, with anything above it.
 * A `double` is two of the 32 registers for a `float`.
 *
 * @module
 */

import {
  address,
  bankOf,
  def,
  form,
  indexOf,
  type Moves,
  type OffsetRange,
  physical,
  type Register,
  type RegisterClass,
  type RegisterFile,
  use,
  widthOf,
} from "../kit/mod.ts";

/** The groups of eight general registers: global, outgoing, local and incoming. */
const GROUPS = "goli";

/** The general registers of one group, such as `"o"`, that have these digits. */
export function group(letter: string, digits = "012345"): Register[] {
  return Array.from(digits, (digit) => 8 * GROUPS.indexOf(letter) + Number(digit));
}

/** Reads as zero, and forgets what is written to it. */
export const ZERO: Register = 0;
/** g1 is never allocated, so any form may use it. Nor are g6 and g7, which are the system's. */
export const SCRATCH: Register = 1;
export const THREAD_POINTER: Register = 7;
export const STACK_POINTER: Register = 14;
/** o7, where a call leaves its own address. */
export const LINK: Register = 15;
export const BASE_POINTER: Register = 22;
/** l7 is withheld from the allocator. It holds the address of the GOT. */
export const GLOBAL_BASE: Register = 23;
export const FRAME_POINTER: Register = 30;

/** How much the stack pointer and the frame pointer hold less than the addresses that they stand for. */
export const STACK_BIAS = 2047;

/** A callee's name for one of its caller's registers. */
export function inWindow(register: Register): Register {
  return register >= 8 && register < 16 ? register + 16 : register;
}

export const GLOBALS: readonly Register[] = group("g", "4523");

/** Those that a leaf has without a window come first. */
export const GENERAL: RegisterClass = {
  name: "general",
  bank: 0,
  registers: [...GLOBALS, ...group("i", "543210"), ...group("o", "5432107"), ...group("l", "01234567")],
  bytes: 8,
};

export const SINGLES: readonly Register[] = Array.from({ length: 32 }, (_, index) => physical(1, index));
export const DOUBLES: readonly Register[] = Array.from({ length: 16 }, (_, index) => physical(1, index, 2));

// Arguments fill the registers from the first on, and singles keep out of the doubles' way.
export const SINGLE: RegisterClass = { name: "single", bank: 1, registers: SINGLES.toReversed(), bytes: 4 };
export const DOUBLE: RegisterClass = { name: "double", bank: 1, registers: DOUBLES, bytes: 8 };

/** A register's number in an instruction. That of a `double` is its first half's. */
export function numberOf(register: Register): number {
  return indexOf(register) * widthOf(register);
}

export function nameOf(register: Register): string {
  if (register === STACK_POINTER || register === FRAME_POINTER) return register === STACK_POINTER ? "%sp" : "%fp";
  return bankOf(register) === GENERAL.bank ? `%${GROUPS[register >> 3]}${register & 7}` : `%f${numberOf(register)}`;
}

/** The general register of this name, which has no `%`. */
export function generalNamed(name: string): Register | undefined {
  if (name === "sp" || name === "fp") return name === "sp" ? STACK_POINTER : FRAME_POINTER;
  if (/^r([12]?\d|3[01])$/.test(name)) return Number(name.slice(1));
  return /^[goli][0-7]$/.test(name) ? group(name[0], name[1])[0] : undefined;
}

export function dwarfNumber(register: Register): number {
  return 32 * bankOf(register) + numberOf(register);
}

export const OFFSETS: OffsetRange = { least: -4096, most: 4095 };

function moves(registers: RegisterClass, copy: string, load: string, store: string): [RegisterClass, Moves] {
  const { bytes } = registers;
  const place = address(GENERAL);
  return [registers, {
    copy: form(`${copy} {1}, {0}`, [def(registers), use(registers)], { isCopy: true }),
    load: form(`${load} {1}, {0}`, [def(registers), place], { offsets: OFFSETS, memory: { kind: "load", bytes } }),
    store: form(`${store} {0}, {1}`, [use(registers), place], { offsets: OFFSETS, memory: { kind: "store", bytes } }),
  }];
}

const MOVES = new Map([
  moves(GENERAL, "mov", "ldx", "stx"),
  moves(SINGLE, "fmovs", "ld", "st"),
  moves(DOUBLE, "fmovd", "ldd", "std"),
]);

export const REGISTERS: RegisterFile = {
  movesFor: (registers) => MOVES.get(registers)!,
  calleeSaved: [...group("l", "0123456"), ...group("i")],
  savesForFree: true,
  stackPointer: STACK_POINTER,
  framePointer: FRAME_POINTER,
  basePointer: BASE_POINTER,
  nameOf,
};
