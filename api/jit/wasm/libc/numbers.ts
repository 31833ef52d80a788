/**
 * Reads numbers, for `scanf` and for `strtol` and its relatives. Both first take the longest run of bytes that may start
 * a number, looking one byte ahead, and then find the longest number at the start of that run.
 *
 * @module
 */

import { EOF } from "./functions.ts";
import type { Memory } from "./memory.ts";

export interface Input {
  /** The next byte, or `EOF`. */
  get(): number;
  unget(byte: number): void;
}

export interface Parsed<Value> {
  readonly value: Value;
  /** How many bytes it takes. Zero if there is no number. */
  readonly length: number;
  readonly isOutOfRange: boolean;
}

export function isSpace(byte: number): boolean {
  return byte === 32 || byte >= 9 && byte <= 13;
}

/** Reads up to the NUL. */
export function stringInput(memory: Memory, address: number): Input {
  return { get: () => memory.bytes[address] ? memory.bytes[address++] : EOF, unget: () => void address-- };
}

/** Takes at most `width` bytes, for as long as `accepts` does. */
export function takeWhile(input: Input, width: number, accepts: (byte: number, taken: string) => boolean): string {
  let taken = "";
  while (taken.length < width) {
    const byte = input.get();
    if (byte === EOF) break;
    if (!accepts(byte, taken)) {
      input.unget(byte);
      break;
    }
    taken += String.fromCharCode(byte);
  }
  return taken;
}

/** A `radix` of zero goes by the prefix, as C's literals do. The range is that of an integer of so many `bits`. */
export function readInteger(
  input: Input,
  width: number,
  radix: number,
  bits: number,
  isSigned: boolean,
): Parsed<bigint> {
  const oneOf = (letters: string, used: number): string =>
    takeWhile(input, Math.min(1, width - used), (byte) => letters.includes(String.fromCharCode(byte)));
  const sign = oneOf("+-", 0);
  const zero = oneOf("0", sign.length);
  const mark = zero && (radix === 0 || radix === 16) ? oneOf("xX", sign.length + 1) : "";
  const base = mark ? 16 : radix || (zero ? 8 : 10);
  const prefix = sign + zero + mark;
  const digits = takeWhile(input, width - prefix.length, (byte) => parseInt(String.fromCharCode(byte), base) >= 0);
  const most = isSigned ? (1n << BigInt(bits - 1)) - (sign === "-" ? 0n : 1n) : (1n << BigInt(bits)) - 1n;
  let magnitude = 0n;
  for (const digit of digits) {
    if (magnitude <= most) magnitude = magnitude * BigInt(base) + BigInt(parseInt(digit, base));
  }
  const isOutOfRange = magnitude > most;
  if (isOutOfRange) magnitude = most;
  return {
    value: sign === "-" && (isSigned || !isOutOfRange) ? -magnitude : magnitude,
    length: digits ? prefix.length + digits.length : zero ? sign.length + 1 : 0,
    isOutOfRange,
  };
}

/** The bits of precision, and the exponent of the least number above zero. */
const FORMATS = { float: [24, -149], double: [53, -1074] } as const;

export type FloatFormat = keyof typeof FORMATS;

/** The quotient, rounded once with ties to even, and whether it has underflowed. */
function nearest(dividend: bigint, divisor: bigint, format: FloatFormat): [number, boolean] {
  const [precision, least] = FORMATS[format];
  const estimate = dividend.toString(2).length - divisor.toString(2).length - precision;
  for (let exponent = Math.max(estimate, least);; exponent++) {
    const above = dividend << BigInt(Math.max(-exponent, 0));
    const below = divisor << BigInt(Math.max(exponent, 0));
    const quotient = above / below;
    if (quotient >> BigInt(precision)) continue;
    const twiceRest = above % below * 2n;
    const roundsUp = twiceRest > below || twiceRest === below && quotient % 2n === 1n;
    const value = (Number(quotient) + Number(roundsUp)) * 2 ** exponent;
    return [
      format === "float" ? Math.fround(value) : value,
      twiceRest > 0n && quotient >> BigInt(precision - 1) === 0n,
    ];
  }
}

const FLOAT_START =
  /^[-+]?(?:0x[\da-f]*(?:\.[\da-f]*)?(?:p[-+]?\d*)?|\.|(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d*)?|i|in|inf|infi|infin|infinit?|infinity|n|na|nan)?$/i;
const HEXADECIMAL = /^[-+]?0x(?=\.?[\da-f])([\da-f]*)\.?([\da-f]*)(?:p([-+]?\d+))?/i;
const DECIMAL = /^[-+]?(?=\.?\d)(\d*)\.?(\d*)(?:e([-+]?\d+))?/i;
const NAMED = /^[-+]?(?:infinity|inf|(nan))/i;

/** Beyond this power of two or ten, any number is zero or infinite. */
const WIDEST_EXPONENT = 1200;

export function readFloat(input: Input, width: number, format: FloatFormat): Parsed<number> {
  let digitsInARow = 0;
  const text = takeWhile(input, width, (byte, taken) => {
    const letter = String.fromCharCode(byte);
    digitsInARow = /\d/.test(letter) ? digitsInARow + 1 : 0;
    return digitsInARow > 1 || FLOAT_START.test(taken + letter);
  });
  const sign = text[0] === "-" ? -1 : 1;
  const named = NAMED.exec(text);
  if (named) return { value: named[1] ? NaN : sign * Infinity, length: named[0].length, isOutOfRange: false };
  const hexadecimal = HEXADECIMAL.exec(text);
  const match = hexadecimal ?? DECIMAL.exec(text);
  if (!match) return { value: 0, length: 0, isOutOfRange: false };
  const [{ length }, whole, fraction, written = 0] = match;
  const digits = BigInt(`${hexadecimal ? "0x" : ""}${whole}${fraction}`);
  const bound = WIDEST_EXPONENT + 4 * length;
  const exponent = Math.max(-bound, Math.min(Number(written), bound)) - fraction.length * (hexadecimal ? 4 : 1);
  const scale = (hexadecimal ? 2n : 10n) ** BigInt(Math.abs(exponent));
  const [value, underflows] = digits === 0n
    ? [0, false]
    : exponent < 0
    ? nearest(digits, scale, format)
    : nearest(digits * scale, 1n, format);
  return { value: sign * value, length, isOutOfRange: underflows || value === Infinity };
}
