/**
 * An instruction as it was written, once either syntax has been read. Operands are in AT&T's order, and have the
 * encoder's shapes, with four more for registers: `p` for MMX, `g` for segments, `c` for control and `d` for debugging.
 *
 * @module
 */

import { mistake } from "../../../core/assembler/cursor.ts";
import type { Expression } from "../../../core/assembler/expression.ts";
import type { Encoder } from "../encoding/formats.ts";
import { GPR, registerName, RSP } from "../registers.ts";

export interface NamedRegister {
  /** `ip` is the instruction pointer, which only an address can name. */
  readonly shape: "r" | "x" | "k" | "s" | "p" | "g" | "c" | "d" | "ip";
  readonly number: number;
  readonly bytes: number;
  /** One of ah, ch, dh and bh. */
  readonly isHigh?: boolean;
}

export interface Immediate {
  readonly shape: "i";
  readonly value: Expression;
}

export interface Memory {
  readonly shape: "m";
  readonly segment?: NamedRegister;
  readonly displacement?: Expression;
  readonly base?: NamedRegister;
  readonly index?: NamedRegister;
  readonly scale: number;
  /** What Intel's `ptr` says, or 0. */
  readonly bytes: number;
  /** It is only an expression, so that a jump takes it for its target. */
  readonly isBare: boolean;
}

export type WrittenOperand = NamedRegister | Immediate | Memory;

export interface Written {
  readonly mnemonic: string;
  readonly operands: readonly WrittenOperand[];
  /** AVX-512's masks, broadcasts and rounding modes. */
  readonly inBraces?: readonly string[];
}

/** An instruction under the tables' name for it. */
export interface Match extends Written {
  /** The size of the operation, or 0 if it has none. */
  readonly bytes: number;
  /** A segment for an operand that is implied. */
  readonly segment?: Memory["segment"];
  /** Takes the place of the one that the tables have for the name. */
  readonly encoder?: Encoder;
}

/** In the order of their numbers. */
export const SEGMENT_NAMES = ["es", "cs", "ss", "ds", "fs", "gs"];

function listRegisters(): Map<string, NamedRegister> {
  const bank = (stem: string, count: number, shape: NamedRegister["shape"], bytes: number): [string, NamedRegister][] =>
    Array.from({ length: count }, (_, number) => [stem + number, { shape, number, bytes }]);
  const general = [...GPR.registers, RSP].flatMap((number) =>
    ["b", "w", "k", "q"].map((view, i): [string, NamedRegister] => [
      registerName(number, view).slice(1),
      { shape: "r", number, bytes: 1 << i },
    ])
  );
  return new Map([
    ...general,
    ...["ah", "ch", "dh", "bh"].map((name, i) =>
      [name, { shape: "r", number: 4 + i, bytes: 1, isHigh: true }] as const
    ),
    ...SEGMENT_NAMES.map((name, number) => [name, { shape: "g", number, bytes: 2 }] as const),
    ...bank("xmm", 32, "x", 16),
    ...bank("ymm", 32, "x", 32),
    ...bank("zmm", 32, "x", 64),
    ...bank("k", 8, "k", 8),
    ...bank("mm", 8, "p", 8),
    ...bank("cr", 16, "c", 8),
    ...bank("dr", 16, "d", 8),
    ...bank("db", 16, "d", 8),
    ...bank("st", 8, "s", 10),
    ["rip", { shape: "ip", number: 0, bytes: 8 }],
    ["eip", { shape: "ip", number: 0, bytes: 4 }],
  ]);
}

const REGISTERS: ReadonlyMap<string, NamedRegister> = listRegisters();
const BEYOND = /^(tmm[0-7]|r(1[6-9]|2\d|3[01])[bwd]?)$/;

/** The register of this name, which has no `%`. One of the x87's may be `st`, or have its number in parentheses. */
export function registerNamed(written: string): NamedRegister | undefined {
  const name = written.toLowerCase();
  if (BEYOND.test(name)) mistake(`"${written}" belongs to AMX or APX, which the built-in assembler lacks`);
  if (/^st\d/.test(name)) return undefined;
  return REGISTERS.get(name === "st" ? "st0" : name.replace(/[\s()]/g, ""));
}

/** A sticky pattern's source for what `registerNamed` takes. */
export const REGISTER_NAME = String.raw`st\s*\(\s*\d\s*\)|[a-z]\w*(?![\w.$])`;

/** Gives up on operands that the instruction has no form for. */
export function unsuitable(): never {
  return mistake("the instruction takes no such operands");
}

/** The size that a general register has, or that an operand in memory is said to have. Otherwise 0. */
export function sizeOf(operand: WrittenOperand): number {
  return operand.shape === "r" || operand.shape === "m" ? operand.bytes : 0;
}

export function wrongSize(): never {
  return mistake("the sizes of its operands do not suit it");
}

export function noSize(): never {
  return mistake('its size is ambiguous: give it a suffix, or in Intel\'s syntax a "ptr"');
}

export const SUFFIXES: Readonly<Record<number, string | undefined>> = { 1: "b", 2: "w", 4: "l", 8: "q" };

/** The size that a suffix stands for, or 0 for none. */
export function suffixBytes(suffix: string): number {
  return suffix === "" ? 0 : 1 << "bwlq".indexOf(suffix);
}
