/**
 * The registers, and the instructions that move them.
 *
 * VFP's bank has 32 units. Each is a single register, and each pair of them is a double one: d1 is s2 and s3. Four
 * are one of NEON's quads. d16 to d31 have no singles, and are a bank of their own that only NEON uses.
 *
 * @module
 */

import { address, def, form, type OffsetRange, use } from "../../core/machine/form.ts";
import type { Moves, RegisterFile } from "../../core/machine/machine.ts";
import {
  bankOf,
  indexOf,
  NO_REGISTER,
  physical,
  placeInBank,
  type Register,
  type RegisterClass,
  UNITS_PER_BANK,
  widthOf,
  widthOfClass,
} from "../../core/machine/register.ts";
import { having, type Piece, type RegisterView, viewOf } from "../kit/asm.ts";
import type { InstructionSet } from "./instruction_set.ts";

/** ip is never allocated, so any form may use it as scratch. */
export const SCRATCH: Register = 12;
export const STACK_POINTER: Register = 13;
export const LINK: Register = 14;
export const COUNTER: Register = 15;

/** lr holds values too. Calls destroy it, and a function that changes it saves it. */
export const GENERAL: RegisterClass = {
  name: "general",
  bank: 0,
  registers: [0, 1, 2, 3, LINK, 4, 5, 6, 7, 8, 9, 10, 11],
  bytes: 4,
};
export const SINGLE: RegisterClass = {
  name: "single",
  bank: 1,
  registers: Array.from({ length: 32 }, (_, i) => physical(1, i)),
  bytes: 4,
};
export const DOUBLE: RegisterClass = {
  name: "double",
  bank: 1,
  registers: Array.from({ length: 16 }, (_, i) => physical(1, i, 2)),
  bytes: 8,
};
export const QUAD: RegisterClass = {
  name: "quad",
  bank: 1,
  registers: Array.from({ length: 8 }, (_, i) => physical(1, i, 4)),
  bytes: 16,
};
export const UPPER_DOUBLE: RegisterClass = inUpperBank(DOUBLE);
export const UPPER_QUAD: RegisterClass = inUpperBank(QUAD);

function inUpperBank({ name, registers, bytes }: RegisterClass): RegisterClass {
  return {
    name: `upper ${name}`,
    bank: 2,
    registers: registers.map((each) => physical(2, indexOf(each), widthOf(each))),
    bytes,
  };
}

/** What the passes over parts of registers know of an instruction. */
export interface OwnTraits {
  /** It copies out the part with this index, counted in registers of its result's width. */
  readonly readsPart?: number;
  /** It copies its last operands into the parts with these indices. */
  readonly writesParts?: readonly number[];
  /** It stands for `vbsl`, `vbit` or `vbif`. */
  readonly selectsBits?: true;
  /** No part of a wider register can stand for one of its singles or doubles, as when its template has modifiers for those. */
  readonly spellsItself?: true;
  /** None of its operands can be in the upper bank. */
  readonly staysLow?: true;
}

export const SPELLS_ITSELF: Piece = having({ targetTraits: { spellsItself: true } satisfies OwnTraits });
export const STAYS_LOW: Piece = having({ targetTraits: { spellsItself: true, staysLow: true } satisfies OwnTraits });

export const R: RegisterView = viewOf(GENERAL);
export const D: RegisterView = viewOf(DOUBLE);
export const S: RegisterView = viewOf(SINGLE);

/** The offsets of floats. */
export const ALIGNED: OffsetRange = { least: -1020, most: 1020, step: 4 };

function floatMoves(registers: RegisterClass, copy: string): Moves {
  return {
    copy: form(copy, [def(registers), use(registers)], { isCopy: true }),
    load: form("vldr {0}, {1}", [def(registers), address(GENERAL)], { offsets: ALIGNED }),
    store: form("vstr {0}, {1}", [use(registers), address(GENERAL)], { offsets: ALIGNED }),
  };
}

function generalMoves({ isThumb, far: { offsets }, accessingWord }: InstructionSet): Moves {
  return {
    copy: form("mov {0}, {1}", [def(GENERAL), use(GENERAL)], { isCopy: true, size: isThumb ? 2 : 4 }),
    load: form("ldr {0}, {1}", [def(GENERAL), address(GENERAL)], { offsets, ...accessingWord("load") }),
    store: form("str {0}, {1}", [use(GENERAL), address(GENERAL)], { offsets, ...accessingWord("store") }),
  };
}

function quadMoves(registers: RegisterClass): Moves {
  const traits = { offsets: { ...ALIGNED, most: ALIGNED.most - 8 } };
  return {
    copy: form("vmov {0}, {1}", [def(registers), use(registers)], { isCopy: true }),
    load: form("vldr {0:d0}, {1}\nvldr {0:d1}, {1:next}", [def(registers), address(GENERAL)], traits),
    store: form("vstr {0:d0}, {1}\nvstr {0:d1}, {1:next}", [use(registers), address(GENERAL)], traits),
  };
}

const SINGLE_MOVES = floatMoves(SINGLE, "vmov.f32 {0}, {1}");
/** For the lower bank, and the upper. */
const DOUBLE_MOVES = [DOUBLE, UPPER_DOUBLE].map((registers) => floatMoves(registers, "vmov.f64 {0}, {1}"));
const QUAD_MOVES = [QUAD, UPPER_QUAD].map(quadMoves);
/** A unit that has no double precision copies a double as its two singles. */
const PAIR_MOVES = floatMoves(DOUBLE, "vmov.f32 {0:s0}, {1:s0}\nvmov.f32 {0:s1}, {1:s1}");

export function floatMovesFor(registers: RegisterClass): Moves {
  const width = widthOfClass(registers);
  return width === 1 ? SINGLE_MOVES : (width === 2 ? DOUBLE_MOVES : QUAD_MOVES)[registers.bank - DOUBLE.bank];
}

/** Where a float register starts, counted in singles through both banks. */
function placeOf(register: Register): number {
  return (bankOf(register) - SINGLE.bank) * UNITS_PER_BANK + placeInBank(register);
}

/**
 * A modifier such as `s2` or `d1` names a part of the register, and `lane` names a single as a lane of its double.
 * `number` gives the number of a single, or of the first double.
 */
export function registerName(register: Register, modifier = ""): string {
  if (bankOf(register) === 0) return ["ip", "sp", "lr", "pc"][register - SCRATCH] ?? `r${register}`;
  const place = placeOf(register);
  const width = widthOf(register);
  if (modifier === "") return "sdq"[width >> 1] + place / width;
  if (modifier === "number") return String(place / Math.min(width, 2));
  if (modifier === "lane") return `d${place >> 1}[${place & 1}]`;
  return modifier[0] + (place / (modifier[0] === "s" ? 1 : 2) + Number(modifier[1]));
}

/** A quad has none. */
export function dwarfNumber(register: Register): number {
  if (bankOf(register) === GENERAL.bank) return register;
  if (widthOf(register) === 4) return NO_REGISTER;
  return widthOf(register) === 1 ? 64 + placeOf(register) : 256 + placeOf(register) / 2;
}

export const CALLEE_SAVED: readonly Register[] = [4, 5, 6, 7, 8, 9, 10, 11, LINK, ...DOUBLE.registers.slice(8)];

export function registersFor(set: InstructionSet, hasDoubles: boolean): RegisterFile {
  const general = generalMoves(set);
  return {
    movesFor(registers): Moves {
      if (registers.bank === GENERAL.bank) return general;
      return widthOfClass(registers) === 2 && !hasDoubles ? PAIR_MOVES : floatMovesFor(registers);
    },
    calleeSaved: CALLEE_SAVED,
    lengthening: set.isThumb ? [8, 9, 10, 11, LINK] : undefined,
    stackPointer: STACK_POINTER,
    framePointer: set.framePointer,
    basePointer: 6,
    nameOf: registerName,
  };
}
