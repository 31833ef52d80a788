/**
 * IEEE 754 arithmetic on bits, for every float format.
 *
 * An operand is unpacked into an exact `significand * 2 ** exponent`, the operation is done on
 * integers, and the result is rounded once, to nearest with ties to even. A NaN operand comes out
 * quiet with its payload, and an invalid operation gives the positive quiet NaN.
 *
 * Bits may come in signed or unsigned, and go out unsigned. A vector type stands for its element.
 *
 * @module
 */

import type { Outcome } from "../dag/condition.ts";
import { f64, type ValueType } from "../dag/value_type.ts";
import { bitLength, lowMask } from "./bits.ts";

export interface FloatFormat {
  readonly exponentBits: number;
  /** The significand's bits after the point. */
  readonly fractionBits: number;
  readonly bias: number;
}

const FORMATS: Readonly<Record<string, FloatFormat>> = {
  f16: { exponentBits: 5, fractionBits: 10, bias: 15 },
  bf16: { exponentBits: 8, fractionBits: 7, bias: 127 },
  f32: { exponentBits: 8, fractionBits: 23, bias: 127 },
  f64: { exponentBits: 11, fractionBits: 52, bias: 1023 },
  f80: { exponentBits: 15, fractionBits: 63, bias: 16383 },
  f128: { exponentBits: 15, fractionBits: 112, bias: 16383 },
};

export function formatOf(type: ValueType): FloatFormat {
  return FORMATS[type.element.name];
}

/** A NaN's payload is scaled like a fraction, so that it keeps its top bits in another format. */
interface Unpacked {
  readonly kind: "finite" | "infinite" | "nan";
  readonly negative: boolean;
  readonly significand: bigint;
  readonly exponent: number;
}

export type Rounding = "down" | "up" | "towardZero" | "nearestEven" | "nearestAway";

const INVALID: Unpacked = { kind: "nan", negative: false, significand: 0n, exponent: 0 };

function finite(negative: boolean, significand: bigint, exponent: number): Unpacked {
  return { kind: "finite", negative, significand, exponent };
}

function infinite(negative: boolean): Unpacked {
  return { kind: "infinite", negative, significand: 0n, exponent: 0 };
}

function isZero(value: Unpacked): boolean {
  return value.kind === "finite" && value.significand === 0n;
}

function unpack(type: ValueType, bits: bigint): Unpacked {
  const { exponentBits, fractionBits, bias } = formatOf(type);
  const storedBits = type.bits - 1 - exponentBits;
  const negative = BigInt.asIntN(type.bits, bits) < 0n;
  const biased = Number(bits >> BigInt(storedBits) & lowMask(exponentBits));
  const fraction = bits & lowMask(fractionBits);
  const one = 1n << BigInt(fractionBits);
  if (biased === 0) return finite(negative, bits & lowMask(storedBits), 1 - bias - fractionBits);
  // x87 stores the leading one, and rejects a number that lacks it.
  if (storedBits > fractionBits && (bits & one) === 0n) return INVALID;
  if (biased <= 2 * bias) return finite(negative, one | fraction, biased - bias - fractionBits);
  return fraction === 0n
    ? infinite(negative)
    : { kind: "nan", negative, significand: fraction, exponent: -fractionBits };
}

function pack(type: ValueType, { kind, negative, significand, exponent }: Unpacked): bigint {
  const { exponentBits, fractionBits, bias } = formatOf(type);
  const storedBits = type.bits - 1 - exponentBits;
  const one = 1n << BigInt(fractionBits);
  const top = 2 * bias + 1;
  const assemble = (biased: number, digits: bigint): bigint =>
    (negative ? 1n << BigInt(type.bits - 1) : 0n) | BigInt(biased) << BigInt(storedBits) | digits & lowMask(storedBits);
  if (kind === "infinite") return assemble(top, one);
  if (kind === "nan") return assemble(top, one | one >> 1n | significand << BigInt(exponent + fractionBits));
  if (significand === 0n) return assemble(0, 0n);

  let biased = Math.max(bitLength(significand) - 1 + exponent + bias, 1);
  let digits = dropBits(significand, biased - bias - fractionBits - exponent, "nearestEven", negative);
  if (digits === one << 1n) [biased, digits] = [biased + 1, one];
  return biased >= top ? assemble(top, one) : assemble(digits < one ? 0 : biased, digits);
}

/** `magnitude / 2 ** count`, rounded. The count may be negative. */
function dropBits(magnitude: bigint, count: number, rounding: Rounding, negative: boolean): bigint {
  const shift = BigInt(count);
  const kept = magnitude >> shift;
  if (count <= 0) return kept;
  const rest = magnitude - (kept << shift);
  const half = 1n << shift - 1n;
  if (rest === 0n || rounding === "towardZero") return kept;
  if (rounding === "down" || rounding === "up") return negative === (rounding === "down") ? kept + 1n : kept;
  if (rest === half && rounding === "nearestEven") return kept + (kept & 1n);
  return rest >= half ? kept + 1n : kept;
}

/** A finite value as a signed multiple of `2 ** exponent`, which is no coarser than its own. */
function scaled(value: Unpacked, exponent: number): bigint {
  return (value.negative ? -value.significand : value.significand) << BigInt(value.exponent - exponent);
}

function sum(a: Unpacked, b: Unpacked): Unpacked {
  if (a.kind === "nan" || b.kind === "nan") return a.kind === "nan" ? a : b;
  if (a.kind === "infinite") return b.kind === "infinite" && a.negative !== b.negative ? INVALID : a;
  if (b.kind === "infinite") return b;
  const exponent = Math.min(a.exponent, b.exponent);
  const total = scaled(a, exponent) + scaled(b, exponent);
  return finite(total === 0n ? a.negative && b.negative : total < 0n, total < 0n ? -total : total, exponent);
}

function product(a: Unpacked, b: Unpacked): Unpacked {
  if (a.kind === "nan" || b.kind === "nan") return a.kind === "nan" ? a : b;
  const negative = a.negative !== b.negative;
  if (a.kind === "infinite" || b.kind === "infinite") return isZero(a) || isZero(b) ? INVALID : infinite(negative);
  return finite(negative, a.significand * b.significand, a.exponent + b.exponent);
}

export function addFloats(type: ValueType, left: bigint, right: bigint): bigint {
  return pack(type, sum(unpack(type, left), unpack(type, right)));
}

export function subtractFloats(type: ValueType, left: bigint, right: bigint): bigint {
  return addFloats(type, left, isNaNBits(type, right) ? right : right ^ signMask(type));
}

export function multiplyFloats(type: ValueType, left: bigint, right: bigint): bigint {
  return pack(type, product(unpack(type, left), unpack(type, right)));
}

export function fusedMultiplyAdd(type: ValueType, left: bigint, right: bigint, addend: bigint): bigint {
  return pack(type, sum(product(unpack(type, left), unpack(type, right)), unpack(type, addend)));
}

/** Enough extra bits for a quotient or a root to round as the exact one would, given a last bit that says "inexact". */
function guardBits(type: ValueType): number {
  return 2 * formatOf(type).fractionBits + 8;
}

export function divideFloats(type: ValueType, left: bigint, right: bigint): bigint {
  const a = unpack(type, left);
  const b = unpack(type, right);
  const negative = a.negative !== b.negative;
  if (a.kind === "nan" || b.kind === "nan") return pack(type, a.kind === "nan" ? a : b);
  if (a.kind === "infinite") return pack(type, b.kind === "infinite" ? INVALID : infinite(negative));
  if (b.kind === "infinite") return pack(type, finite(negative, 0n, 0));
  if (isZero(b)) return pack(type, isZero(a) ? INVALID : infinite(negative));
  const extra = guardBits(type);
  const dividend = a.significand << BigInt(extra);
  const quotient = dividend / b.significand | (dividend % b.significand === 0n ? 0n : 1n);
  return pack(type, finite(negative, quotient, a.exponent - b.exponent - extra));
}

/** C's `fmod`. */
export function floatRemainder(type: ValueType, left: bigint, right: bigint): bigint {
  const a = unpack(type, left);
  const b = unpack(type, right);
  if (a.kind === "nan" || b.kind === "nan") return pack(type, a.kind === "nan" ? a : b);
  if (a.kind === "infinite" || isZero(b)) return pack(type, INVALID);
  if (b.kind === "infinite") return pack(type, a);
  const exponent = Math.min(a.exponent, b.exponent);
  const rest = scaled(a, exponent) % scaled(b, exponent);
  return pack(type, finite(a.negative, a.negative ? -rest : rest, exponent));
}

export function squareRoot(type: ValueType, bits: bigint): bigint {
  const a = unpack(type, bits);
  if (a.kind === "nan" || isZero(a)) return pack(type, a);
  if (a.negative || a.kind === "infinite") return pack(type, a.negative ? INVALID : a);
  const extra = guardBits(type) + (a.exponent & 1);
  const square = a.significand << BigInt(extra);
  // Newton's method falls from above to the root, rounded down.
  let root = 1n << BigInt(bitLength(square) + 1 >> 1);
  while (root * root > square) root = root + square / root >> 1n;
  return pack(type, finite(false, root | (root * root === square ? 0n : 1n), (a.exponent - extra) / 2));
}

export function roundToIntegral(type: ValueType, bits: bigint, rounding: Rounding): bigint {
  const a = unpack(type, bits);
  if (a.kind !== "finite" || a.exponent >= 0) return pack(type, a);
  return pack(type, finite(a.negative, dropBits(a.significand, -a.exponent, rounding, a.negative), 0));
}

export function compareFloats(type: ValueType, left: bigint, right: bigint): Outcome {
  const a = unpack(type, left);
  const b = unpack(type, right);
  if (a.kind === "nan" || b.kind === "nan") return "unordered";
  const difference = sum(a, { ...b, negative: !b.negative });
  // Only equal infinities have no difference.
  return difference.kind === "nan" || isZero(difference) ? "equal" : difference.negative ? "less" : "greater";
}

export function isNaNBits(type: ValueType, bits: bigint): boolean {
  return unpack(type, bits).kind === "nan";
}

export function signMask(type: ValueType): bigint {
  return 1n << BigInt(type.bits - 1);
}

export function convertFloat(from: ValueType, to: ValueType, bits: bigint): bigint {
  return pack(to, unpack(from, bits));
}

export function floatFromInteger(type: ValueType, value: bigint): bigint {
  return pack(type, finite(value < 0n, value < 0n ? -value : value, 0));
}

/** For writing constants such as 0.5. */
export function floatFromNumber(type: ValueType, value: number): bigint {
  return convertFloat(f64, type, new BigUint64Array(Float64Array.of(value).buffer)[0]);
}

/** Rounds toward zero. NaN and the infinities have no integer. */
export function floatToInteger(type: ValueType, bits: bigint): bigint | undefined {
  const { kind, negative, significand, exponent } = unpack(type, bits);
  if (kind !== "finite") return undefined;
  const magnitude = significand << BigInt(exponent);
  return negative ? -magnitude : magnitude;
}

/** The reciprocal of a power of two, if both are normal numbers. */
export function exactReciprocal(type: ValueType, bits: bigint): bigint | undefined {
  const { kind, negative, significand, exponent } = unpack(type, bits);
  const { fractionBits, bias } = formatOf(type);
  const power = exponent + fractionBits;
  if (kind !== "finite" || significand !== 1n << BigInt(fractionBits) || power >= bias) return undefined;
  return pack(type, finite(negative, 1n, -power));
}
