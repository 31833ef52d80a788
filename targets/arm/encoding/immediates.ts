/**
 * The immediates of data-processing instructions, as bits. Each function gives `UNFIT` for a value that has none.
 *
 * @module
 */

import { scattered, UNFIT } from "./rows.ts";

function rotatedLeft(word: number, count: number): number {
  return (word << count | word >>> 32 - count) >>> 0;
}

function isWord(value: number): boolean {
  return value >= -(2 ** 31) && value < 2 ** 32;
}

/** The negative of a word, which may be written as unsigned. */
export function negate(value: number): number {
  return isWord(value) ? -(value | 0) : UNFIT;
}

/** A byte, rotated to the right by the least even count that gives the value. */
export function armImmediate(value: number): number {
  if (!isWord(value)) return UNFIT;
  for (let count = 0; count < 32; count += 2) {
    const byte = rotatedLeft(value, count);
    if (byte <= 0xff) return count << 7 | byte;
  }
  return UNFIT;
}

/** Where T32 keeps twelve bits. */
export function thumbTwelve(value: number): number {
  return scattered(value, [8, 0], [3, 12], [1, 26]);
}

const REPEATS = [1, 0x00010001, 0x01000100, 0x01010101];

/** A byte that is repeated in one of four ways, or one with its top bit set that is rotated. */
export function thumbImmediate(value: number): number {
  if (!isWord(value)) return UNFIT;
  const word = value >>> 0;
  for (let way = 0; way < REPEATS.length; way++) {
    const byte = word / REPEATS[way];
    if (Number.isInteger(byte) && byte <= 0xff) return thumbTwelve(way << 8 | byte);
  }
  const count = Math.clz32(word) + 8;
  const byte = rotatedLeft(word, count);
  return byte <= 0xff ? thumbTwelve(count << 7 | byte & 0x7f) : UNFIT;
}

/** Where `movw` and `movt` keep their sixteen bits. */
export function armSixteen(value: number): number {
  return scattered(value, [12, 0], [4, 16]);
}

export function thumbSixteen(value: number): number {
  return scattered(value, [8, 0], [3, 12], [1, 26], [4, 16]);
}

/** The eight bits that stand for a float: a sign, three of exponent and four of fraction. */
export function floatByte(value: number): number {
  const exponent = Math.floor(Math.log2(Math.abs(value)));
  const fraction = Math.abs(value) / 2 ** exponent * 16 - 16;
  if (!Number.isInteger(fraction) || exponent < -3 || exponent > 4) return UNFIT;
  return (value < 0 ? 0x80 : 0) | (exponent + 3 ^ 4) << 4 | fraction;
}
