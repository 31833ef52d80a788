/**
 * What the tables of instructions on vectors are written with. A _signature_ is an instruction's operands'
 * arrangements, with commas between them: `4s,4s,.s`.
 *
 * @module
 */

import { type Encoder, vectors } from "../encoding/fields.ts";
import { eitherSign, integers, type Words } from "../encoding/vector.ts";

/** A mnemonic and a signature, with a space between; and its encoder, unless that is the compiler's own. */
export type Entry = readonly [key: string, encode: Encoder | undefined];

export const BYTES = ["8b", "16b"];
export const MIDDLE = ["4h", "8h", "2s", "4s"];
export const NARROW = [...BYTES, ...MIDDLE];
export const ALL = [...NARROW, "2d"];
export const FLOATS = [...MIDDLE, "2d"];
/** Each arrangement of 64 bits, that of 128 with the same lanes, and that with lanes twice as wide. */
export const WIDENINGS = [["8b", "16b", "8h"], ["4h", "8h", "4s"], ["2s", "4s", "2d"]];
/** Makes a vector's instruction the one on a lone value. */
const SCALAR = 0x50000000;

/** In `pattern`, `A` stands for the arrangement and `L` for the letter of its lanes. */
export function over(arrangements: readonly string[], pattern: string): string[] {
  return arrangements.map((each) => pattern.replaceAll("A", each).replaceAll("L", each.at(-1)!));
}

/** Instructions that the compiler encodes too. A `%` in a name is either `s` or `u`. */
export function known(names: string, signatures: readonly string[]): Entry[] {
  const each = Object.keys(eitherSign(Object.fromEntries(names.trim().split(/\s+/).map((name) => [name, 0]))));
  return each.flatMap((name) => signatures.map((signature): Entry => [`${name} ${signature}`, undefined]));
}

export function added(words: Words, signatures: readonly string[], encoder: (word: number) => Encoder): Entry[] {
  return Object.entries(words).flatMap(([name, word]) =>
    signatures.map((signature): Entry => [`${name} ${signature}`, encoder(word)])
  );
}

/**
 * Instructions between narrow and wide lanes, each with its twin for the upper half. In `pattern`, `W` stands for the
 * wide arrangement.
 */
export function inHalves(pattern: string, entries: (signatures: string[]) => Entry[], widenings = WIDENINGS): Entry[] {
  const ofHalf = (half: number): string[] =>
    widenings.flatMap((row) => over([row[half]], pattern.replaceAll("W", row[2])));
  return [...entries(ofHalf(0)), ...entries(ofHalf(1)).map(([key, encode]): Entry => [key.replace(" ", "2 "), encode])];
}

// Each of these takes the size of the lanes from another operand.
export const byFirst = (word: number): Encoder => (d, n, m) => word | integers(d) | vectors(d, n, m);
export const byLast = (word: number): Encoder => (d, n, m) => word | integers(m) | vectors(d, n, m);
export const fromSource = (word: number): Encoder => (d, n) => word | integers(n) | vectors(d, n);

export function scalar(encoder: (word: number) => Encoder): (word: number) => Encoder {
  return (word) => encoder(word | SCALAR);
}
