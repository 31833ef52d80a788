/**
 * The registers, by the names that the ABI gives them.
 *
 * @module
 */

import {
  address,
  def,
  type Features,
  form,
  i32,
  i64,
  type Moves,
  type OffsetRange,
  physical,
  type Register,
  type RegisterClass,
  type RegisterFile,
  use,
  type ValueType,
} from "../kit/mod.ts";

// deno-fmt-ignore
export const NAMES: readonly string[] = `
  zero ra sp gp tp t0 t1 t2 s0 s1 a0 a1 a2 a3 a4 a5 a6 a7 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t3 t4 t5 t6
  ft0 ft1 ft2 ft3 ft4 ft5 ft6 ft7 fs0 fs1 fa0 fa1 fa2 fa3 fa4 fa5 fa6 fa7 fs2 fs3 fs4 fs5 fs6 fs7 fs8 fs9 fs10 fs11
  ft8 ft9 ft10 ft11`.trim().split(/\s+/);

/** The registers whose names match, in the order of their numbers. */
export function named(pattern: RegExp): Register[] {
  return NAMES.flatMap((name, register) => pattern.test(name) ? [register] : []);
}

/** By the ABI's name for it, or by its bank and number. */
export function registerNamed(name: string): number | undefined {
  const [, bank, number] = /^([xf])([12]?\d|3[01])$/.exec(name === "fp" ? "x8" : name) ?? [];
  return bank ? Number(number) + (bank === "f" ? 32 : 0) : NAMES.includes(name) ? NAMES.indexOf(name) : undefined;
}

/** v0 to v31, and their groups. */
export const VECTOR_BANK = 2;

export function vectorRegisterNamed(name: string): Register | undefined {
  return /^v([12]?\d|3[01])$/.test(name) ? physical(VECTOR_BANK, Number(name.slice(1))) : undefined;
}

/** A group of vector registers goes by its first. */
export function nameOf(register: Register): string {
  return register < NAMES.length ? NAMES[register] : `v${register % 32}`;
}

/** The modifier `plus2` names the third register of a group. */
export function stepsIn(modifier: string): number {
  return modifier === "" ? 0 : Number(modifier.slice("plus".length));
}

export const LINK: Register = 1;
export const STACK_POINTER: Register = 2;
export const FRAME_POINTER: Register = 8;
/** t6 is never allocated, so any form may use it as scratch. */
export const SCRATCH: Register = 31;

/** The registers that compressed instructions can name come first. */
const INTEGERS = [...named(/^a[0-5]$/).toReversed(), ...named(/^a[67]$/), ...named(/^t[0-5]$/), ...named(/^s\d/)];

const FLOATS = [...named(/^fa/).toReversed(), ...named(/^ft/), ...named(/^fs/)];
const SINGLE: RegisterClass = { name: "single", bank: 1, registers: FLOATS, bytes: 4 };
const DOUBLE: RegisterClass = { name: "double", bank: 1, registers: FLOATS, bytes: 8 };

/** The one class for all floats. */
export function floatClass(features: Features): RegisterClass {
  return features.has("d") ? DOUBLE : SINGLE;
}

export const OFFSETS: OffsetRange = { least: -2048, most: 2047 };

/** What follows from the size of the integer registers. */
export interface Word {
  readonly type: ValueType;
  readonly bits: number;
  readonly bytes: number;
  /** It is RV64's. */
  readonly isWide: boolean;
  /** The letter for a word in loads and stores. */
  readonly size: "w" | "d";
  readonly general: RegisterClass;
  readonly registers: RegisterFile;
}

function wordOf(type: ValueType, size: Word["size"]): Word {
  const bytes = type.bits / 8;
  const general: RegisterClass = { name: "general", bank: 0, registers: INTEGERS, bytes };
  const moves = (own: RegisterClass, copy: string, load: string, store: string): [RegisterClass, Moves] => [own, {
    copy: form(`${copy} {0}, {1}`, [def(own), use(own)], { isCopy: true }),
    load: form(`${load} {0}, {1}`, [def(own), address(general)], { offsets: OFFSETS }),
    store: form(`${store} {0}, {1}`, [use(own), address(general)], { offsets: OFFSETS }),
  }];
  const byClass = new Map([
    moves(general, "mv", `l${size}`, `s${size}`),
    moves(SINGLE, "fmv.s", "flw", "fsw"),
    moves(DOUBLE, "fmv.d", "fld", "fsd"),
  ]);
  const registers: RegisterFile = {
    movesFor: (own) => byClass.get(own)!,
    calleeSaved: named(/^f?s\d/),
    stackPointer: STACK_POINTER,
    framePointer: FRAME_POINTER,
    basePointer: 9,
    nameOf,
  };
  return { type, bits: type.bits, bytes, isWide: type === i64, size, general, registers };
}

export const RV32: Word = wordOf(i32, "w");
export const RV64: Word = wordOf(i64, "d");
