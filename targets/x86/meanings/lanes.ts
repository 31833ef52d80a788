/**
 * What SSE and AVX do to lanes, on vectors of 128 or 256 bits. The instructions and the DAG's own operations both mean
 * these, and tests hold the former against the processor and the latter against constant folding.
 *
 * @module
 */

import type { Op } from "../../../core/dag/op.ts";
import { type Bits, bits as v } from "../../kit/meanings.ts";
import { listOf } from "../../kit/pieces.ts";

/** From one or two vectors, and the byte that controls the instruction. */
export type VectorFunction = (a: Bits, b: Bits, control: number) => Bits;

type Extension = (value: Bits, width: number) => Bits;

export const HALF_BITS = 128;

export function eachLane(bits: number, apply: (a: Bits, b: Bits) => Bits): VectorFunction {
  return (a, b) => v.lanewise(bits, [a, b], apply);
}

/** Most instructions treat the halves of a wide vector apart. */
function eachHalf(bits: number, apply: (a: Bits[], b: Bits[], control: number) => Bits[]): VectorFunction {
  return (a, b, control) =>
    v.lanewise(HALF_BITS, [a, b], (p, q) => v.packed(apply(v.lanesOf(p, bits), v.lanesOf(q, bits), control)));
}

const zerosLike = (lane: Bits): Bits => v.literal(0, v.widthOf(lane));
const twoBits = (control: number, field: number): number => control >> 2 * field & 3;

function saturated(value: Bits, bits: number, isSigned: boolean): Bits {
  const least = isSigned ? -(2 ** (bits - 1)) : 0;
  const most = least + 2 ** bits - 1;
  const bounded = v.select(v.sle(value, most), v.low(value, bits), most);
  return v.select(v.slt(value, least), v.literal(least, bits), bounded);
}

export function unpack(bits: number, isHigh: boolean): VectorFunction {
  const count = HALF_BITS / bits;
  return eachHalf(bits, (a, b) => listOf(count, (i) => (i & 1 ? b : a)[(isHigh ? count + i : i) >> 1]));
}

/** To lanes of `bits`, from signed ones of twice that. */
export function pack(bits: number, isSigned: boolean): VectorFunction {
  return eachHalf(2 * bits, (a, b) => [...a, ...b].map((lane) => saturated(lane, bits, isSigned)));
}

/** Of the four lanes from `first` on. */
function permuted(lanes: readonly Bits[], control: number, first: number): Bits[] {
  return lanes.toSpliced(first, 4, ...listOf(4, (i) => lanes[first + twoBits(control, i)]));
}

export function permute(bits: number, first = 0): VectorFunction {
  return eachHalf(bits, (a, _, control) => permuted(a, control, first));
}

export const permuteQuads: VectorFunction = (a, _, control) => v.packed(permuted(v.lanesOf(a, 64), control, 0));

export const permuteHalves: VectorFunction = (a, b, control) => {
  const halves = [a, b].flatMap((each) => v.lanesOf(each, HALF_BITS));
  return v.packed([control, control >> 4].map((field) => field & 8 ? zerosLike(halves[0]) : halves[field & 3]));
};

export const permuteBy: VectorFunction = (indices, table) =>
  v.lanewise(32, [indices], (index) => v.chosen(v.low(index, 3), v.lanesOf(table, 32)));

export const lookUp: VectorFunction = eachHalf(
  8,
  (table, indices) => indices.map((index) => v.select(v.not(v.sign(index)), v.chosen(v.low(index, 4), table), 0)),
);

export const permutePair: VectorFunction = eachHalf(
  32,
  (a, b, control) => listOf(4, (i) => (i < 2 ? a : b)[twoBits(control, i)]),
);

export const permuteWithin: VectorFunction = eachHalf(
  32,
  (table, indices) => indices.map((index) => v.chosen(v.low(index, 2), table)),
);

export const permuteDoubles: VectorFunction = (a, b, control) =>
  v.packed(listOf(v.widthOf(a) / 64, (i) => v.slice(i & 1 ? b : a, 64 * (i & 2 | control >> i & 1), 64)));

export const insertFloat: VectorFunction = eachHalf(
  32,
  (a, b, control) =>
    a.with(twoBits(control, 2), b[twoBits(control, 3)]).map((lane, i) => control >> i & 1 ? zerosLike(lane) : lane),
);

export function blend(bits: number): VectorFunction {
  return (a, b, control) =>
    v.packed(listOf(v.widthOf(a) / bits, (i) => v.slice(control >> i % 8 & 1 ? b : a, i * bits, bits)));
}

export function moveLow(bits: number): VectorFunction {
  return (a, b) => v.inserted(a, v.low(b, bits));
}

/** Sixteen of these bytes, from `start` on. Beyond either end lie zeros. */
const window = (bytes: readonly Bits[], start: number): Bits[] =>
  listOf(16, (i) => bytes[start + i] ?? zerosLike(bytes[0]));

export const bytesUp: VectorFunction = eachHalf(8, (a, _, count) => window(a, -count));
export const bytesDown: VectorFunction = eachHalf(8, (a, _, count) => window(a, count));
export const align: VectorFunction = eachHalf(8, (low, high, count) => window([...low, ...high], count));

/** The count is a scalar, or a vector's low 64 bits. */
export function shiftAll(bits: number, shift: v.Binary): VectorFunction {
  return (a, given) => {
    const count = v.zext(given, 64);
    const near = v.zext(v.low(count, Math.log2(bits)), bits);
    return v.lanewise(bits, [a], (lane) => v.select(v.ult(count, bits), shift(lane, near), shift(lane, bits)));
  };
}

/** A vector of `width`, with lanes of `to` bits that were the source's first, of `from` bits. */
export function extended(source: Bits, from: number, to: number, width: number, extend: Extension): Bits {
  return v.packed(listOf(width / to, (i) => extend(v.slice(source, i * from, from), to)));
}

export function repeated(source: Bits, bits: number, width: number): Bits {
  return v.packed(listOf(width / bits, () => v.low(source, bits)));
}

export function signBits(source: Bits, bits: number): Bits {
  return v.zext(v.lanewise(bits, [source], v.sign), 32);
}

export function horizontal(bits: number, op: Op): VectorFunction {
  return eachHalf(
    2 * bits,
    (a, b) => [...a, ...b].map((pair) => v.operation(op, v.lanesOf(pair, bits) as [Bits, Bits])),
  );
}

export function average(bits: number): VectorFunction {
  return eachLane(bits, (a, b) => v.slice(v.add(v.add(v.zext(a, bits + 1), v.zext(b, bits + 1)), 1), 1, bits));
}

/** The sum, in `width` bits, of what `apply` makes of each pair of parts. */
function sumOfParts(a: Bits, b: Bits, bits: number, width: number, apply: (a: Bits, b: Bits) => Bits): Bits {
  return v.lanesOf(v.lanewise(bits, [a, b], apply), width).reduce(v.add);
}

export const multiplyAddPairs: VectorFunction = eachLane(
  32,
  (a, b) => sumOfParts(a, b, 16, 32, (p, q) => v.mul(v.sext(p, 32), v.sext(q, 32))),
);

export const multiplyAddBytes: VectorFunction = eachLane(
  16,
  (a, b) => saturated(sumOfParts(a, b, 8, 32, (p, q) => v.sext(v.mul(v.zext(p, 16), v.sext(q, 16)), 32)), 16, true),
);

export const sumDistances: VectorFunction = eachLane(
  64,
  (a, b) => v.zext(sumOfParts(a, b, 8, 16, (p, q) => v.zext(v.select(v.ult(p, q), v.sub(q, p), v.sub(p, q)), 16)), 64),
);

export function multiplyHalves(extend: Extension): VectorFunction {
  return eachLane(64, (a, b) => v.mul(extend(v.low(a, 32), 64), extend(v.low(b, 32), 64)));
}
