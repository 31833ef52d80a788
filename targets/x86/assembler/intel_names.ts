/**
 * Where the two syntaxes name an instruction differently.
 *
 * @module
 */

import type { WrittenOperand } from "./operands.ts";

/** AT&T's names for Intel's, which its syntax takes too. */
export const EXTENSIONS: Readonly<Record<string, string>> = {
  cbw: "cbtw",
  cwde: "cwtl",
  cdqe: "cltq",
  cwd: "cwtd",
  cdq: "cltd",
  cqo: "cqto",
};

/** AT&T's suffixes for the x87's memory operands, by their size. */
export function x87Suffixes(stem: string): Readonly<Record<number, string | undefined>> | undefined {
  if (/^fi(ld|st|stp|sttp|add|mul|com|comp|subr?|divr?)$/.test(stem)) return { 2: "s", 4: "l", 8: "ll" };
  return /^f(ld|st|stp|add|mul|com|comp|subr?|divr?)$/.test(stem) ? { 4: "s", 8: "l", 10: "t" } : undefined;
}

/**
 * The other syntax's name for an instruction of the x87. Where the result goes anywhere but to the top of the stack, the
 * two disagree on which subtraction and which division is the reversed one.
 */
export function intelX87Name(name: string, operands: readonly (WrittenOperand | undefined)[]): string {
  const [, stem, reversed, pops] = /^(fsub|fdiv)(r?)(p?)$/.exec(name) ?? [];
  if (stem === undefined) return name;
  const target = operands[1];
  const isSwapped = pops !== "" || operands.length === 0 || target?.shape === "s" && target.number !== 0;
  return isSwapped ? `${stem}${reversed ? "" : "r"}${pops}` : name;
}
