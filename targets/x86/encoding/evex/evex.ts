/**
 * AVX-512 as bytes. This reads the lines of templates, and has what the assembler needs for its own.
 *
 * @module
 */

import type { LineEncoder } from "../../../../core/machine/encoding.ts";
import { holeIn, type Token, type Tokens, wordOf } from "../../../../core/machine/line.ts";
import { indexOf, type Register } from "../../../../core/machine/register.ts";
import { misfit } from "../../../../core/machine/variants.ts";
import { isInBraces, readerOf, sizeOf } from "../arguments.ts";
import { choicesFor, type Decorations, ROUNDINGS } from "./choose.ts";
import { writeEvex } from "./write.ts";

export { choicesFor, isKnown } from "./choose.ts";
export { writeEvex };

/** What a word in braces means, unless it is a mask. */
export function decorationNamed(word: string): Decorations | undefined {
  if (word === "z") return { zeroes: true };
  if (ROUNDINGS.includes(word)) return { rounding: word };
  return /^1to[1-9]\d?$/.test(word) ? { broadcast: Number(word.slice(3)) } : undefined;
}

function contentsOf(token: Token): Tokens[] {
  return isInBraces(token) ? [token.operands[0]] : [];
}

export function encoderFor(mnemonic: string, written: readonly Tokens[]): LineEncoder | undefined {
  const inBraces = written.flat().flatMap(contentsOf);
  const mask = inBraces.map(holeIn).find(Boolean);
  const named = inBraces.filter((tokens) => !holeIn(tokens)).map((tokens) =>
    decorationNamed(tokens.map(wordOf).join(""))
  );
  if (named.includes(undefined) || inBraces.some((tokens) => holeIn(tokens) && tokens.length > 1)) return undefined;
  const operands = written.map((tokens) => tokens.filter((token) => !isInBraces(token))).filter(({ length }) => length);
  const readers = operands.map(readerOf);
  const sizes = readers.map(({ shape }, i) => ({ shape, bytes: sizeOf(operands[i], shape) }));
  const choices = choicesFor(mnemonic, sizes, Object.assign({ isMasked: mask !== undefined }, ...named));
  if (choices.length !== 1) return undefined;
  return (all, out) => {
    const number = mask === undefined ? 0 : indexOf(all[mask.index] as Register) || misfit();
    writeEvex(out, choices[0], readers.map(({ read }) => read(all, out)), number);
  };
}
