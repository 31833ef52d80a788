/**
 * What SSE, AVX and AVX-512 do to lanes, on vectors of any size. The instructions and the DAG's own operations both mean
 * these, and tests hold the former against the processor and the latter against constant folding.
 *
 * @module
 */

import type { Op } from "../../../core/dag/op.ts";
import { type Bits, bits as v } from "../../kit/meanings.ts";
import { listOf } from "../../kit/pieces.ts";

/** From one or two vectors, and the byte that controls the instruction. */
export type VectorFunction = (a: Bits, b: Bits, control: Bits) => Bits;

type Extension = (value: Bits, width: number) => Bits;

export const HALF_BITS = 128;

export function eachLane(bits: number, apply: (a: Bits, b: Bits) => Bits): VectorFunction {
  return (a, b) => v.lanewise(bits, [a, b], apply);
}

/** Most instructions treat the halves of a wide vector apart. */
function eachHalf(bits: number, apply: (a: Bits[], b: Bits[], control: Bits) => Bits[]): VectorFunction {
  return (a, b, control) =>
    v.lanewise(HALF_BITS, [a, b], (p, q) => v.packed(apply(v.lanesOf(p, bits), v.lanesOf(q, bits), control)));
}

const zerosLike = (lane: Bits): Bits => v.literal(0, v.widthOf(lane));
const twoBits = (control: Bits, field: number): Bits => v.slice(control, 2 * field, 2);
const numberIn = (control: Bits): number => v.knownNumber(v.zext(control, 16));

/** A signed value, brought within the range of so many bits. */
export function saturated(value: Bits, bits: number, isSigned: boolean): Bits {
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

/** Within each span, of the four lanes from `first` on. */
export function permute(bits: number, first = 0): VectorFunction {
  return (a, _, control) =>
    v.lanewise(Math.max(HALF_BITS, 4 * bits), [a], (span) => {
      const lanes = v.lanesOf(span, bits);
      const four = lanes.slice(first, first + 4);
      return v.packed(lanes.toSpliced(first, 4, ...listOf(4, (i) => v.chosen(twoBits(control, i), four))));
    });
}

export const permuteHalves: VectorFunction = (a, b, control) => {
  const halves = [a, b].flatMap((each) => v.lanesOf(each, HALF_BITS));
  return v.lanewise(4, [control], (field) => v.select(v.not(v.sign(field)), v.chosen(v.low(field, 2), halves), 0));
};

/** The table's lanes that the indices' low bits number. */
export function permuteBy(bits: number): VectorFunction {
  return (indices, table) => {
    const choices = v.lanesOf(table, bits);
    return v.lanewise(bits, [indices], (index) => v.chosen(v.low(index, Math.log2(choices.length)), choices));
  };
}

/** Two of the first's four parts, and then two of the second's. */
export const pickFour: VectorFunction = (a, b, control) =>
  v.packed(listOf(4, (i) => v.chosen(twoBits(control, i), v.lanesOf(i < 2 ? a : b, v.widthOf(a) / 4))));

export const lookUp: VectorFunction = eachHalf(
  8,
  (table, indices) => indices.map((index) => v.select(v.not(v.sign(index)), v.chosen(v.low(index, 4), table), 0)),
);

export const permutePair: VectorFunction = (a, b, control) =>
  v.lanewise(HALF_BITS, [a, b], (p, q) => pickFour(p, q, control));

export const permuteWithin: VectorFunction = eachHalf(
  32,
  (table, indices) => indices.map((index) => v.chosen(v.low(index, 2), table)),
);

export const permuteDoubles: VectorFunction = (a, b, control) =>
  v.packed(listOf(v.widthOf(a) / 64, (i) => {
    const pair = v.slice(i & 1 ? b : a, HALF_BITS * (i >> 1), HALF_BITS);
    return v.chosen(v.bit(control, i), v.lanesOf(pair, 64));
  }));

export const insertFloat: VectorFunction = eachHalf(32, (a, b, control) =>
  a.map((lane, i) => {
    const placed = v.select(v.eq(twoBits(control, 2), i), v.chosen(twoBits(control, 3), b), lane);
    return v.select(v.not(v.bit(control, i)), placed, 0);
  }));

/** The second's lanes where the mask has its bits set. Those start again when they run out. */
export function blend(bits: number): VectorFunction {
  return (a, b, mask) => {
    const [others, chosen] = [a, b].map((each) => v.lanesOf(each, bits));
    return v.packed(chosen.map((lane, i) => v.select(v.bit(mask, i % v.widthOf(mask)), lane, others[i])));
  };
}

export function moveLow(bits: number): VectorFunction {
  return (a, b) => v.inserted(a, v.low(b, bits));
}

/** Sixteen of these bytes, from `start` on. Beyond either end lie zeros. */
const window = (bytes: readonly Bits[], start: number): Bits[] =>
  listOf(16, (i) => bytes[start + i] ?? zerosLike(bytes[0]));

export const bytesUp: VectorFunction = eachHalf(8, (a, _, count) => window(a, -numberIn(count)));
export const bytesDown: VectorFunction = eachHalf(8, (a, _, count) => window(a, numberIn(count)));
export const align: VectorFunction = eachHalf(8, (low, high, count) => window([...low, ...high], numberIn(count)));

/** The first's lanes from the one that the count's low bits number, and then the second's. */
export function alignLanes(bits: number): VectorFunction {
  return (low, high, count) => v.slice(v.join(high, low), bits * numberIn(count) % v.widthOf(low), v.widthOf(low));
}

/** Each bit is the table's that the operands' bits number, the first operand's being the highest. */
export function ternary(operands: readonly Bits[], table: Bits): Bits {
  if (operands.length === 0) return table;
  const [chooser, ...rest] = operands;
  const [ifClear, ifSet] = v.lanesOf(table, v.widthOf(table) / 2)
    .map((half) => v.sext(ternary(rest, half), v.widthOf(chooser)));
  return v.or(v.and(chooser, ifSet), v.and(v.not(chooser), ifClear));
}

/** The ways to cut a lane down to so many bits, by what their instructions have between `vpmov` and the widths. */
export const NARROWINGS: Readonly<Record<string, (lane: Bits, bits: number) => Bits>> = {
  "": v.low,
  s: (lane, bits) => saturated(lane, bits, true),
  us: (lane, bits) => v.select(v.ult(lane, 2 ** bits), v.low(lane, bits), -1),
};

/** The count is a scalar, or a vector's low 64 bits. */
export function shiftAll(bits: number, shift: v.Binary): (a: Bits, count: Bits) => Bits {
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
