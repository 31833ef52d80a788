/**
 * The V extension as bytes. The assembler shares its fields.
 *
 * @module
 */

import {
  type Displacement,
  holeIn,
  type Line,
  type LineEncoder,
  misfit,
  numberIn,
  type Operand,
  signedField,
  type Tokens,
  unsignedField,
  wordOf,
} from "../../kit/mod.ts";
import { registerNamed, stepsIn, VECTOR_BANK, vectorRegisterNamed } from "../registers.ts";
import type { Opcode } from "./opcodes.ts";
import { UNMASKED, VECTOR_OPCODES } from "./vector_opcodes.ts";

/** Each width of register numbers all four banks again. */
function inBank(bank: number, at: number): (register: number) => number {
  return (register) => unsignedField(register % 128 - 32 * bank, 5) << at;
}

/** By the letters of `vector_opcodes.ts`: the bits that an operand flips. */
export const VECTOR_FIELDS: Readonly<Record<string, (value: number) => number>> = {
  D: inBank(VECTOR_BANK, 7),
  S: inBank(VECTOR_BANK, 15),
  T: inBank(VECTOR_BANK, 20),
  d: inBank(0, 7),
  s: inBank(0, 15),
  a: inBank(0, 15),
  t: inBank(0, 20),
  F: inBank(1, 7),
  f: inBank(1, 15),
  i: (value) => (signedField(value, 5) & 31) << 15,
  u: (value) => unsignedField(value, 5) << 15,
  r: (value) => unsignedField(value, 6) >> 5 << 26 | (value & 31) << 15,
  0: (register) => register === 32 * VECTOR_BANK ? 0 : misfit(),
  m: (register) => register === 32 * VECTOR_BANK ? UNMASKED : misfit(),
  c: (control) => control << 20,
  y: (type) => unsignedField(type, 10) << 20,
};

const WIDTHS = ["e8", "e16", "e32", "e64"];
const MULTIPLIERS = ["m1", "m2", "m4", "m8", undefined, "mf8", "mf4", "mf2"];

/** The bits of a `vtype` that is written as `e32, m2, ta, ma`. */
export function typeBits(words: readonly string[]): number {
  const [, width, multiplier = "m1", tail, mask] = /^(e\d+)(?: (mf?\d))?(?: t([au]))?(?: m([au]))?$/
    .exec(words.join(" ")) ?? misfit();
  if (!WIDTHS.includes(width) || !MULTIPLIERS.includes(multiplier)) misfit();
  const policy = Number(mask === "a") << 1 | Number(tail === "a");
  return policy << 6 | WIDTHS.indexOf(width) << 3 | MULTIPLIERS.indexOf(multiplier);
}

/** The control registers that only code for vectors reads or sets. */
const CONTROL_OPCODES: ReadonlyMap<string, Opcode> = new Map([
  ["csrr", [0x00002073, "dc"]],
  ["fsrm", [0x00201073, "s"]],
  ["fsrmi", [0x00205073, "du"]],
]);
const VLENB = 0xc22;

function readerOf(tokens: Tokens): (operands: readonly Operand[]) => number {
  const [first] = tokens;
  if (first.kind === "group") return readerOf(first.operands[0]);
  const hole = holeIn(tokens);
  if (hole?.holds === "address") {
    return (operands) =>
      (operands[hole.index + 2] as Displacement).offset === 0 ? Number(operands[hole.index]) : misfit();
  }
  if (hole) return (operands) => Number(operands[hole.index]) + stepsIn(hole.modifier);
  const name = wordOf(first)!.replace(/\.t$/, "");
  const value = name === "vlenb" ? VLENB : vectorRegisterNamed(name) ?? registerNamed(name) ?? Number(numberIn(tokens));
  return () => value;
}

export function vectorEncoder({ mnemonic, operands }: Line): LineEncoder | undefined {
  const [bits, letters] = VECTOR_OPCODES.get(mnemonic) ?? CONTROL_OPCODES.get(mnemonic) ?? [];
  if (bits === undefined || letters === undefined) return undefined;
  const setsType = letters.endsWith("y");
  const fixed = setsType ? bits | VECTOR_FIELDS.y(typeBits(operands.slice(2).map(([word]) => wordOf(word)!))) : bits;
  const readers = (setsType ? operands.slice(0, 2) : operands).map(readerOf);
  if (readers.length !== letters.length && readers.length !== letters.replace(/[my]$/, "").length) return undefined;
  return (all, out) =>
    out.number(4, readers.reduce((word, read, i) => word ^ VECTOR_FIELDS[letters[i]](read(all)), fixed));
}
