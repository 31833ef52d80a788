/**
 * Conditions. One number says all that a branch or a conditional move asks: its low four bits are the machine's own, of
 * which the top one gives the opposite, and the bits above say what is tested and how a branch behaves.
 *
 * @module
 */

import { Condition } from "../kit/mod.ts";

/** What a condition is about: the flags of a result's low half, of all of it, or of floats; or a register's sign. */
export enum Tested {
  icc = 0,
  xcc = 16,
  fcc0 = 32,
  register = 48,
}

export const OPPOSITE = 8;
/** The branch runs its delay slot only if it is taken. */
export const ANNULS = 64;
/** The branch is predicted not to be taken. */
export const UNLIKELY = 128;

/** The suffixes of mnemonics, by their conditions' encodings. */
export const INTEGER_SUFFIXES: readonly string[] = "n e le l leu cs neg vs a ne g ge gu cc pos vc".split(" ");
export const FLOAT_SUFFIXES: readonly string[] = "n ne lg ul l ug g u a e ue ge uge le ule o".split(" ");
export const REGISTER_SUFFIXES: readonly string[] = ["", "z", "lez", "lz", "", "nz", "gz", "gez"];

function codes(names: string, suffixes: readonly string[]): Record<number, number> {
  return Object.fromEntries(
    names.split(" ").map((pair) => pair.split(":")).map((
      [condition, suffix],
    ) => [Condition[condition as keyof typeof Condition], suffixes.indexOf(suffix)]),
  );
}

/** By `Condition`. */
export const INTEGER_CODES: Readonly<Record<number, number>> = codes(
  "eq:e ne:ne slt:l sle:le sgt:g sge:ge ult:cs ule:leu ugt:gu uge:cc",
  INTEGER_SUFFIXES,
);
export const FLOAT_CODES: Readonly<Record<number, number>> = codes(
  "foeq:e fogt:g foge:ge folt:l fole:le fone:lg ford:o funo:u fueq:ue fugt:ug fuge:uge fult:ul fule:ule fune:ne",
  FLOAT_SUFFIXES,
);
export const CARRY: number = INTEGER_SUFFIXES.indexOf("cs");
export const OVERFLOW: number = INTEGER_SUFFIXES.indexOf("vs");

export function testedBy(code: number): Tested {
  return code & Tested.register;
}

function suffixOf(code: number): string {
  if (testedBy(code) === Tested.register) return `r${REGISTER_SUFFIXES[code & 3 | (code & OPPOSITE) >> 1]}`;
  return (testedBy(code) === Tested.fcc0 ? FLOAT_SUFFIXES : INTEGER_SUFFIXES)[code & 15];
}

/** A move's suffix, or with a modifier: that for the opposite condition, a branch's whole mnemonic, or the flags' name. */
export function conditionText(code: number, modifier: string): string {
  if (modifier === "flags") return `%${Tested[testedBy(code)]}`;
  if (modifier !== "branch") return suffixOf(modifier === "not" ? code ^ OPPOSITE : code);
  const stem = testedBy(code) === Tested.fcc0 ? "fb" : "b";
  return `${stem}${suffixOf(code)}${code & ANNULS ? ",a" : ""}${code & UNLIKELY ? ",pn" : ""}`;
}
