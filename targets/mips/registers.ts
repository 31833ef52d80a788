/**
 * The registers. `$at` is our scratch register, `$gp` points into the GOT, and `$ra` takes a call's return address, so
 * none of them is allocated. HI, LO and the float condition together count as the flags.
 *
 * A `double` lives in an even float register. With 32-bit float registers it has the odd one after that too, and with
 * 64-bit ones it does not. FPXX code must be right either way.
 *
 * @module
 */

import {
  address,
  def,
  type Features,
  form,
  type Moves,
  physical,
  type Register,
  type RegisterClass,
  type RegisterFile,
  use,
} from "../kit/mod.ts";

const NAMES = "zero at v0 v1 a0 a1 a2 a3 t0 t1 t2 t3 t4 t5 t6 t7 s0 s1 s2 s3 s4 s5 s6 s7 t8 t9 k0 k1 gp sp fp ra"
  .split(" ");

/** The general registers whose names match, in the order of their numbers. */
export function named(pattern: RegExp): Register[] {
  return NAMES.flatMap((name, register) => pattern.test(name) ? [register] : []);
}

/** By its number or the ABI's name for it, after a `$`. A float register is given as a single one. */
export function registerNamed(name: string): Register | undefined {
  const [, bank, number] = /^\$(f?)([12]?\d|3[01])$/.exec(name) ?? [];
  if (number !== undefined) return physical(bank === "f" ? 1 : 0, Number(number));
  const index = name[0] === "$" ? NAMES.indexOf(name === "$s8" ? "fp" : name.slice(1)) : -1;
  return index < 0 ? undefined : index;
}

/** The float registers follow the general ones, and a pair goes by its first. */
export function dwarfNumber(register: Register): number {
  return register % 64;
}

export function nameOf(register: Register): string {
  const number = dwarfNumber(register);
  return number < 32 ? `$${NAMES[number]}` : `$f${number - 32}`;
}

export const SCRATCH: Register = 1;
/** A function that is called through a register may count on finding its own address in this one. */
export const CALLEE: Register = 25;
export const GLOBAL_POINTER: Register = 28;
export const STACK_POINTER: Register = 29;
export const FRAME_POINTER: Register = 30;
export const LINK: Register = 31;

const KEPT = named(/^(s\d|fp)$/);

export const GENERAL: RegisterClass = {
  name: "general",
  bank: 0,
  registers: [...named(/^[vat]\d$/), ...KEPT],
  bytes: 4,
};

/** Calls keep the float registers from this one on. */
export const FIRST_KEPT_FLOAT = 20;

/** The classes of floats, and the whole file with them. */
export interface Floats {
  readonly single: RegisterClass;
  readonly double: RegisterClass;
  /** The register for a `double` that starts at this even number. */
  readonly doubleAt: (number: number) => Register;
  readonly file: RegisterFile;
}

function movesOf(registers: RegisterClass, copy: string, load: string, store: string): Moves {
  const { bytes } = registers;
  return {
    copy: form(`${copy} {0}, {1}`, [def(registers), use(registers)], { isCopy: true }),
    load: form(`${load} {0}, {1}`, [def(registers), address(GENERAL)], { memory: { kind: "load", bytes } }),
    store: form(`${store} {0}, {1}`, [use(registers), address(GENERAL)], { memory: { kind: "store", bytes } }),
  };
}

/** Whether a call keeps an odd register depends on the processor's mode, so only those that no call keeps are used. */
function floatsWith(hasOddSingles: boolean): Floats {
  const numbers = Array.from({ length: 32 }, (_, number) => number);
  const evens = numbers.filter((number) => number % 2 === 0);
  const singles = numbers.filter((number) => number % 2 === 0 || hasOddSingles && number < FIRST_KEPT_FLOAT);
  const doubleAt = (number: number): Register => hasOddSingles ? physical(1, number / 2, 2) : physical(1, number);
  const single = { name: "single", bank: 1, registers: singles.map((number) => physical(1, number)), bytes: 4 };
  const double = { name: "double", bank: 1, registers: evens.map(doubleAt), bytes: 8 };
  const moves = new Map([
    [GENERAL, movesOf(GENERAL, "move", "lw", "sw")],
    [single, movesOf(single, "mov.s", "lwc1", "swc1")],
    [double, movesOf(double, "mov.d", "ldc1", "sdc1")],
  ]);
  const file: RegisterFile = {
    movesFor: (registers) => moves.get(registers)!,
    calleeSaved: [...KEPT, ...evens.filter((number) => number >= FIRST_KEPT_FLOAT).map(doubleAt)],
    stackPointer: STACK_POINTER,
    framePointer: FRAME_POINTER,
    basePointer: named(/^s7/)[0],
    nameOf,
  };
  return { single, double, doubleAt, file };
}

export function floatsFor(features: Features): Floats {
  return floatsWith(!features.has("nooddspreg") && !features.has("soft-float"));
}
