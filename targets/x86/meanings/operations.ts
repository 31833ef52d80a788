/**
 * What the target's own operations on lanes mean, and the shapes in which the lowerings up to AVX2 make them.
 *
 * The lowerings pass a vector on under whatever type it has, so an operand may be any vector of its size.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { f32, f64, i32, i64, totalBits, type ValueType } from "../../../core/dag/value_type.ts";
import { bits as v, type OperationMeaning, type Shape } from "../../kit/meanings.ts";
import { listOf } from "../../kit/pieces.ts";
import { isWide, narrow, v2i64, v4f32, v8i16, VECTORS, WIDE_VECTORS } from "../vectors/types.ts";
import * as lanes from "./lanes.ts";

const ALL = [...VECTORS, ...WIDE_VECTORS];
const SCALARS = [i32, i64, f32, f64];
const BYTE_VALUES = listOf(256, (i) => i);
const BYTE_PLACES = listOf(16, (i) => i);
const WORD_PLACES = listOf(8, (i) => i);
const HALF_CHOICES = [0, 1, 2, 3, 8].flatMap((low, _, choices) => choices.map((high) => low | high << 4));

const ofLanes = (...widths: number[]): ValueType[] => ALL.filter(({ bits }) => widths.includes(bits));
const integers = (...widths: number[]): ValueType[] => ofLanes(...widths).filter(({ kind }) => kind === "integer");
const floats = (bits: number): ValueType[] => ofLanes(bits).filter(({ kind }) => kind === "float");
const viewsOf = (type: ValueType): readonly ValueType[] => isWide(type) ? WIDE_VECTORS : VECTORS;

/** A shape for each choice of one type from each operand's list. */
function shapesOf(type: ValueType, choices: readonly (readonly ValueType[])[], attributes?: number[]): Shape[] {
  return choices
    .reduce<ValueType[][]>((lists, types) => lists.flatMap((list) => types.map((each) => [...list, each])), [[]])
    .map((operands) => ({ type, operands, attributes }));
}

/** Its operands are as large as its result, whose type gives the width of the lanes. */
function sameSize(
  arity: number,
  types: readonly ValueType[],
  meaning: (bits: number) => lanes.VectorFunction,
  attributes?: number[],
): OperationMeaning {
  return {
    shapes: types.flatMap((type) => shapesOf(type, listOf(arity, () => viewsOf(type)), attributes)),
    apply: ([a, b = a], { type, attribute }) => meaning(type.bits)(a, b, attribute),
  };
}

function shift(types: readonly ValueType[], apply: v.Binary): OperationMeaning {
  return {
    shapes: types.flatMap((type) => shapesOf(type, [viewsOf(type), [i32, ...VECTORS]])),
    apply: ([a, count], { type }) => lanes.shiftAll(type.bits, apply)(a, count, 0),
  };
}

function extension(extend: typeof v.zext): OperationMeaning {
  return {
    shapes: integers(16, 32, 64).flatMap((type) =>
      shapesOf(type, [VECTORS], [8, 16, 32].filter((bits) => bits < type.bits))
    ),
    apply: ([a], { type, attribute }) => lanes.extended(a, attribute, type.bits, totalBits(type), extend),
  };
}

/** The operand's low bits, with zeros above them. */
function resizing(types: readonly ValueType[], sources: readonly ValueType[]): OperationMeaning {
  return {
    shapes: types.flatMap((type) => shapesOf(type, [sources])),
    apply: ([a], { type }) => v.zext(a, totalBits(type)),
  };
}

const BY_NAME: Readonly<Record<string, OperationMeaning>> = {
  unpackLow: sameSize(2, ALL, (bits) => lanes.unpack(bits, false)),
  unpackHigh: sameSize(2, ALL, (bits) => lanes.unpack(bits, true)),
  packSigned: sameSize(2, integers(8, 16), (bits) => lanes.pack(bits, true)),
  packUnsigned: sameSize(2, integers(8, 16), (bits) => lanes.pack(bits, false)),
  permute: sameSize(1, integers(32), lanes.permute, BYTE_VALUES),
  permuteLow: sameSize(1, integers(16), lanes.permute, BYTE_VALUES),
  permuteHigh: sameSize(1, integers(16), (bits) => lanes.permute(bits, 4), BYTE_VALUES),
  permuteQuads: sameSize(1, integers(64).filter(isWide), () => lanes.permuteQuads, BYTE_VALUES),
  permuteHalves: sameSize(2, WIDE_VECTORS, () => lanes.permuteHalves, HALF_CHOICES),
  permuteBy: sameSize(2, integers(32).filter(isWide), () => lanes.permuteBy),
  permutePair: sameSize(2, floats(32), () => lanes.permutePair, BYTE_VALUES),
  permuteWithin: sameSize(2, floats(32), () => lanes.permuteWithin),
  permuteDoubles: sameSize(2, floats(64).filter(isWide), () => lanes.permuteDoubles, BYTE_PLACES),
  insertFloat: sameSize(2, [v4f32], () => lanes.insertFloat, BYTE_VALUES),
  lookUp: sameSize(2, integers(8), () => lanes.lookUp),
  blend: sameSize(2, ofLanes(16, 32), lanes.blend, BYTE_VALUES),
  moveLow: sameSize(2, VECTORS.filter(({ bits }) => bits >= 32), lanes.moveLow),
  keepLow: sameSize(1, [v2i64], (bits) => (a) => v.zext(v.low(a, bits), lanes.HALF_BITS)),
  bytesUp: sameSize(1, integers(8), () => lanes.bytesUp, BYTE_PLACES),
  bytesDown: sameSize(1, integers(8), () => lanes.bytesDown, BYTE_PLACES),
  align: sameSize(2, integers(8), () => lanes.align, BYTE_PLACES),

  shiftLeft: shift(integers(16, 32, 64), v.shl),
  shiftRight: shift(integers(16, 32, 64), v.lshr),
  shiftSigned: shift(integers(16, 32), v.ashr),
  addNeighbours: sameSize(2, integers(16, 32), (bits) => lanes.horizontal(bits, Op.add)),
  subtractNeighbours: sameSize(2, integers(16, 32), (bits) => lanes.horizontal(bits, Op.sub)),
  average: sameSize(2, integers(8, 16), lanes.average),
  multiplyAddBytes: sameSize(2, integers(16), () => lanes.multiplyAddBytes),
  multiplyAddPairs: sameSize(2, integers(32), () => lanes.multiplyAddPairs),
  multiplyLowHalves: sameSize(2, integers(64), () => lanes.multiplyHalves(v.zext)),
  multiplySignedHalves: sameSize(2, integers(64), () => lanes.multiplyHalves(v.sext)),
  sumDistances: sameSize(2, integers(64), () => lanes.sumDistances),

  extendZero: extension(v.zext),
  extendSign: extension(v.sext),
  broadcast: {
    shapes: ALL.flatMap((type) => shapesOf(type, [VECTORS])),
    apply: ([a], { type }) => lanes.repeated(a, type.bits, totalBits(type)),
  },
  half: {
    shapes: WIDE_VECTORS.map((type) => ({ type: narrow(type), operands: [type], attributes: [0, 1] })),
    apply: ([a], { attribute }) => v.lanesOf(a, lanes.HALF_BITS)[attribute],
  },
  join: { shapes: WIDE_VECTORS.flatMap((type) => shapesOf(type, [VECTORS, VECTORS])), apply: v.packed },
  repeatHalf: { shapes: WIDE_VECTORS.flatMap((type) => shapesOf(type, [VECTORS])), apply: ([a]) => v.join(a, a) },
  // Nothing may look at the upper bits of these two, but they fold to zeros, and the integer patterns give those.
  widen: resizing(WIDE_VECTORS, VECTORS),
  fromScalar: resizing(VECTORS, SCALARS),
  scalarAndZeros: resizing(VECTORS, SCALARS),
  toScalar: resizing(SCALARS, VECTORS),
  signBits: {
    shapes: ofLanes(8, 32, 64).map((type) => ({ type: i32, operands: [type], attributes: [type.bits] })),
    apply: ([a], { attribute }) => lanes.signBits(a, attribute),
  },
  insertWord: {
    shapes: shapesOf(v8i16, [VECTORS, [i32, i64]], WORD_PLACES),
    apply: ([a, word], { attribute }) => v.inserted(a, v.low(word, 16), 16 * attribute),
  },
  extractWord: {
    shapes: shapesOf(i32, [VECTORS], WORD_PLACES),
    apply: ([a], { attribute }) => v.zext(v.slice(a, 16 * attribute, 16), 32),
  },
};

export const OPERATIONS: Readonly<Record<string, OperationMeaning>> = Object.fromEntries(
  Object.entries(BY_NAME).map(([name, meaning]) => [`x86.${name}`, { ...meaning, ignoresLanes: true }]),
);
