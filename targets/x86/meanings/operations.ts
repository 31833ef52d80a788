/**
 * What the target's own operations on lanes mean, and the shapes in which the lowerings make them.
 *
 * The lowerings pass a vector on under whatever type it has, so an operand may be any vector of its size.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { asInteger, f32, f64, i1, i32, i64, totalBits, type ValueType, vector } from "../../../core/dag/value_type.ts";
import {
  type Bits,
  bits as v,
  NotExpressible,
  type Occurrence,
  type OperationMeaning,
  type Shape,
} from "../../kit/meanings.ts";
import { listOf } from "../../kit/pieces.ts";
import { FULL_VECTORS, isFull, sized } from "../avx512/types.ts";
import { isWide, narrow, v2f64, v2i64, v4f32, v8i16, VECTORS, wide, WIDE_VECTORS } from "../vectors/types.ts";
import * as lanes from "./lanes.ts";

const ALL = [...VECTORS, ...WIDE_VECTORS, ...FULL_VECTORS];
const SHORT = [...VECTORS, ...WIDE_VECTORS];
const MASKS = [2, 4, 8, 16, 32, 64].map((lanes) => vector(lanes, i1));
const SCALARS = [i32, i64, f32, f64];
const BYTES = listOf(256, (i) => i);

const ofLanes = (...widths: number[]): ValueType[] => ALL.filter(({ bits }) => widths.includes(bits));
const integers = (...widths: number[]): ValueType[] => ofLanes(...widths).filter(({ kind }) => kind === "integer");
const floats = (bits: number): ValueType[] => ofLanes(bits).filter(({ kind }) => kind === "float");
const ofSize = (bits: number): ValueType[] => ALL.filter((type) => totalBits(type) === Math.max(bits, 128));
const viewsOf = (type: ValueType): ValueType[] => ofSize(totalBits(type));
const isShort = (type: ValueType): boolean => !isFull(type);
const places = (count: number): number[] => listOf(count, (i) => i);
const holderOf = ({ lanes }: ValueType): ValueType => lanes > 32 ? i64 : i32;

function controlOf({ attribute, anyAttribute }: Occurrence): Bits {
  return anyAttribute ?? v.literal(attribute, 8);
}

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
  attributes: (type: ValueType) => number[] = () => [0],
): OperationMeaning {
  return {
    shapes: types.flatMap((type) => shapesOf(type, listOf(arity, () => viewsOf(type)), attributes(type))),
    apply: ([a, b = a], node) => meaning(node.type.bits)(a, b, controlOf(node)),
  };
}

/** The same, with any byte for its attribute. */
function byByte(
  arity: number,
  types: readonly ValueType[],
  meaning: (bits: number) => lanes.VectorFunction,
): OperationMeaning {
  return { ...sameSize(arity, types, meaning, () => BYTES), attributeBits: 8 };
}

function shift(types: readonly ValueType[], apply: v.Binary): OperationMeaning {
  return {
    shapes: types.flatMap((type) => shapesOf(type, [viewsOf(type), [i32, ...VECTORS]])),
    apply: ([a, count], { type }) => lanes.shiftAll(type.bits, apply)(a, count),
  };
}

function extension(extend: typeof v.zext): OperationMeaning {
  return {
    shapes: integers(16, 32, 64).flatMap((type) =>
      [8, 16, 32].filter((bits) => bits < type.bits).flatMap((bits) =>
        shapesOf(type, [ofSize(type.lanes * bits)], [bits])
      )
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

/** The operand's low bits, with anything above them. */
function loosely(shapes: readonly Shape[]): OperationMeaning {
  return {
    shapes,
    apply: ([a], { type }, open) => v.widthOf(a) < totalBits(type) ? v.inserted(open(), a) : v.low(a, totalBits(type)),
  };
}

function narrowing(kind: string): OperationMeaning {
  return {
    shapes: integers(16, 32, 64).flatMap((from) =>
      integers(8, 16, 32).filter((type) => type.bits < from.bits && ofSize(from.lanes * type.bits).includes(type))
        .map((type) => ({ type, operands: [from] }))
    ),
    ignoresLanes: false,
    apply([a], { type, operands: [from] }, open): Bits {
      const narrowed = v.lanewise(from.bits, [a], (lane) => lanes.NARROWINGS[kind](lane, type.bits));
      return from.lanes === type.lanes ? narrowed : v.inserted(open(), narrowed);
    },
  };
}

/** Its shapes only say that its patterns are about floats. */
const FROM_FLOATS: OperationMeaning = {
  shapes: [
    ...integers(64).map((type) => ({ type, operands: [sized(f32, Math.max(128, 32 * type.lanes))] })),
    ...floats(64).map((from) => ({ type: sized(i32, Math.max(128, 32 * from.lanes)), operands: [from] })),
  ],
  apply(): Bits {
    throw new NotExpressible("a conversion of floats");
  },
};

const UP_TO_AVX2: Readonly<Record<string, OperationMeaning>> = {
  unpackLow: sameSize(2, ALL, (bits) => lanes.unpack(bits, false)),
  unpackHigh: sameSize(2, ALL, (bits) => lanes.unpack(bits, true)),
  packSigned: sameSize(2, integers(8, 16), (bits) => lanes.pack(bits, true)),
  packUnsigned: sameSize(2, integers(8, 16), (bits) => lanes.pack(bits, false)),
  permute: byByte(1, ofLanes(32), lanes.permute),
  permuteLow: byByte(1, integers(16), lanes.permute),
  permuteHigh: byByte(1, integers(16), (bits) => lanes.permute(bits, 4)),
  permuteQuads: byByte(1, ofLanes(64).filter(isWide), lanes.permute),
  permuteHalves: byByte(2, WIDE_VECTORS, () => lanes.permuteHalves),
  permuteBy: sameSize(2, integers(32).filter(isWide), lanes.permuteBy),
  permutePair: byByte(2, floats(32), () => lanes.permutePair),
  permuteWithin: sameSize(2, floats(32).filter(isShort), () => lanes.permuteWithin),
  permuteDoubles: sameSize(2, [wide(v2f64)], () => lanes.permuteDoubles, () => places(16)),
  insertFloat: byByte(2, [v4f32], () => lanes.insertFloat),
  lookUp: sameSize(2, integers(8), () => lanes.lookUp),
  blend: byByte(2, ofLanes(16, 32).filter(isShort), lanes.blend),
  moveLow: sameSize(2, VECTORS.filter(({ bits }) => bits >= 32), lanes.moveLow),
  keepLow: sameSize(1, [v2i64], (bits) => (a) => v.zext(v.low(a, bits), lanes.HALF_BITS)),
  bytesUp: sameSize(1, integers(8), () => lanes.bytesUp, () => places(16)),
  bytesDown: sameSize(1, integers(8), () => lanes.bytesDown, () => places(16)),
  align: sameSize(2, integers(8), () => lanes.align, () => places(16)),

  shiftLeft: shift(integers(16, 32, 64), v.shl),
  shiftRight: shift(integers(16, 32, 64), v.lshr),
  shiftSigned: shift(integers(16, 32, 64), v.ashr),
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
    apply: ([a], { type }) => v.repeated(v.low(a, type.bits), totalBits(type)),
  },
  half: {
    shapes: WIDE_VECTORS.map((type) => ({ type: narrow(type), operands: [type], attributes: [0, 1] })),
    apply: ([a], { attribute }) => v.lanesOf(a, lanes.HALF_BITS)[attribute],
  },
  join: { shapes: WIDE_VECTORS.flatMap((type) => shapesOf(type, [VECTORS, VECTORS])), apply: v.packed },
  repeatHalf: { shapes: WIDE_VECTORS.flatMap((type) => shapesOf(type, [VECTORS])), apply: ([a]) => v.join(a, a) },
  widen: loosely(WIDE_VECTORS.flatMap((type) => shapesOf(type, [VECTORS]))),
  fromScalar: loosely(VECTORS.flatMap((type) => shapesOf(type, [SCALARS]))),
  scalarAndZeros: resizing(VECTORS, SCALARS),
  toScalar: resizing(SCALARS, VECTORS),
  signBits: {
    shapes: ofLanes(8, 32, 64).filter(isShort).map((type) => ({
      type: i32,
      operands: [type],
      attributes: [type.bits],
    })),
    apply: ([a], { attribute }) => lanes.signBits(a, attribute),
  },
  insertWord: {
    shapes: shapesOf(v8i16, [VECTORS, [i32, i64]], places(8)),
    apply: ([a, word], { attribute }) => v.inserted(a, v.low(word, 16), 16 * attribute),
  },
  extractWord: {
    shapes: shapesOf(i32, [VECTORS], places(8)),
    apply: ([a], { attribute }) => v.zext(v.slice(a, 16 * attribute, 16), 32),
  },
};

const OF_AVX512: Readonly<Record<string, OperationMeaning>> = {
  resized: loosely(
    [...ALL, ...MASKS].flatMap((type) =>
      shapesOf(type, [[...ALL, ...MASKS].filter((from) => from.element === type.element && from !== type)])
    ),
  ),
  zeroFilled: resizing(FULL_VECTORS, SHORT),
  extractPart: {
    shapes: SHORT.flatMap((type) => shapesOf(type, [FULL_VECTORS], places(512 / totalBits(type)))),
    apply: ([a], { type, attribute }) => v.lanesOf(a, totalBits(type))[attribute],
  },
  insertPart: {
    shapes: FULL_VECTORS.flatMap((type) =>
      [128, 256].flatMap((bits) => shapesOf(type, [FULL_VECTORS, ofSize(bits)], places(512 / bits)))
    ),
    apply: ([whole, part], { attribute }) => v.inserted(whole, part, attribute * v.widthOf(part)),
  },
  repeatPart: { shapes: FULL_VECTORS.flatMap((type) => shapesOf(type, [SHORT])), apply: ([a]) => v.repeated(a, 512) },
  pickQuarters: byByte(2, FULL_VECTORS, () => lanes.pickFour),
  pickDoubles: byByte(2, floats(64), () => lanes.permuteDoubles),
  alignLanes: sameSize(2, ofLanes(32, 64), lanes.alignLanes, ({ lanes }) => places(lanes)),
  permuteOne: sameSize(2, ALL.filter((type) => type.bits < 32 || isWide(type)), lanes.permuteBy),
  permuteTwo: {
    shapes: ALL.flatMap((type) => shapesOf(type, [viewsOf(type), [asInteger(type)], viewsOf(type)])),
    apply: ([low, indices, high], node) => lanes.permuteBy(node.type.bits)(indices, v.join(high, low), controlOf(node)),
  },
  ternary: {
    shapes: ALL.map((type) => ({ type, operands: [type, type, type], attributes: BYTES })),
    attributeBits: 8,
    apply: (operands, node) => lanes.ternary(operands, controlOf(node)),
  },
  truncate: narrowing(""),
  saturateSigned: narrowing("s"),
  saturateUnsigned: narrowing("us"),
  toSigned: FROM_FLOATS,
  toUnsigned: FROM_FLOATS,
  maskFromBits: loosely(MASKS.map((type) => ({ type, operands: [holderOf(type)] }))),
  maskToBits: loosely(MASKS.map((mask) => ({ type: holderOf(mask), operands: [mask] }))),
  laterLanes: {
    shapes: MASKS.flatMap((from, i) =>
      MASKS.slice(0, i).map((type) => ({ type, operands: [from], attributes: places(from.lanes - type.lanes + 1) }))
    ),
    apply: ([a], { type, attribute }) => v.slice(a, attribute, type.lanes),
  },
  joinMasks: { shapes: MASKS.slice(1).map((type, i) => ({ type, operands: [MASKS[i], MASKS[i]] })), apply: v.packed },
};

export const OPERATIONS: Readonly<Record<string, OperationMeaning>> = Object.fromEntries(
  Object.entries({ ...UP_TO_AVX2, ...OF_AVX512 }).map((
    [name, meaning],
  ) => [`x86.${name}`, { ignoresLanes: true, ...meaning }]),
);
