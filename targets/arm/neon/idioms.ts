/**
 * Shapes that are best seen before types are legal.
 *
 * @module
 */

import { type Access, isPlain } from "../../../core/dag/access.ts";
import type { DagBuilder } from "../../../core/dag/builder.ts";
import { constantOf, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { asInteger, f16, f32, i16, i64, i8, type ValueType, vector } from "../../../core/dag/value_type.ts";
import type { Features } from "../../../core/target/features.ts";
import type { Idiom } from "../../../core/target/legality.ts";
import { highProduct, inNarrowLanes } from "../../kit/idioms.ts";
import { hasPieces, listOf, picking, piecewise, window } from "../../kit/pieces.ts";
import { laneIndex } from "./parts.ts";
import { neon } from "./views.ts";

const DOUBLEWORD = vector(1, i64);

const NARROWING: Idiom = {
  ops: [Op.trunc],
  suits: ({ type }) => hasPieces(type),
  apply: (node, b) => (node.type.bits < 64 ? highProduct(b, node) : undefined) ?? inNarrowLanes(b, node),
};

function isLane(index: Node, { lanes }: ValueType): boolean {
  const lane = constantOf(index) ?? -1n;
  return lane >= 0n && lane < lanes;
}

function isLongLane({ op, type, operands }: Node): boolean {
  return op === Op.extractElement && type === i64 && isLane(operands[1], operands[0].type);
}

/** An `i64` in a double register. One that comes from a lane or from memory is never split into words. */
function inDouble(b: DagBuilder, value: Node): Node {
  const { op, operands, data, chain, block } = value;
  if (isLongLane(value)) return window(b, operands[0], Number(constantOf(operands[1])), 1);
  const isFresh = op === Op.load && isPlain(data as Access) && block === b.block && chain === b.chain;
  return isFresh ? b.load(DOUBLEWORD, operands[0], data as Access) : b.reinterpret(value, DOUBLEWORD);
}

const LONG_INSERT: Idiom = {
  ops: [Op.insertElement],
  suits: ({ type, operands }) => type.element === i64 && isLane(operands[2], type),
  apply({ type: { lanes }, operands: [rest, value, index] }, b): Node {
    const mask = listOf(lanes, (lane) => lane === Number(constantOf(index)) ? lanes : lane);
    return picking(b, rest, window(b, inDouble(b, value), 0, lanes), mask);
  },
};

const LONG_BUILD: Idiom = {
  ops: [Op.buildVector, Op.splat],
  suits: ({ type }) => type.element === i64 && type.lanes <= 4,
  apply: ({ type, operands }, b) =>
    piecewise(b, type.lanes, 1, (lane) => {
      const value = operands[lane] ?? operands[0];
      return value.op === Op.undef ? b.leaf(Op.undef, DOUBLEWORD) : inDouble(b, value);
    }),
};

const LONG_STORE: Idiom = {
  ops: [Op.store],
  suits: ({ operands, data }) => isLongLane(operands[0]) && isPlain(data as Access),
  apply: ({ operands: [value, address], data }, b) => b.store(inDouble(b, value), address, data as Access),
};

/** These keep subnormal halves, and a subnormal `float` rounds to zero anyway. */
const HALF_CONVERSION: Idiom = {
  ops: [Op.fpext, Op.fptrunc],
  suits: ({ type, operands: [value] }) =>
    hasPieces(asInteger(type)) && [f16, f32].every((each) => type.element === each || value.type.element === each),
  apply({ op, type, operands: [value] }, b): Node {
    const [text, source, result] = op === Op.fpext
      ? ["vcvt.f32.f16 {0}, {1}", b.reinterpret(value, asInteger(value.type)), vector(4, f32)]
      : ["vcvt.f16.f32 {0}, {1}", value, vector(4, i16)];
    return b.reinterpret(
      piecewise(b, type.lanes, 4, (start) => neon(b, text, result, [window(b, source, start, 4)])),
      type,
    );
  },
};

export function idiomsFor(features: Features): Idiom[][] {
  const convertsHalves = features.has("fp16") && !features.has("strictfp");
  return [[NARROWING, LONG_INSERT, LONG_BUILD, LONG_STORE, ...convertsHalves ? [HALF_CONVERSION] : []]];
}

/** Each of sixteen bytes keeps a bit of its own, and neighbours are summed until each eight are one. */
export function packMask(b: DagBuilder, mask: Node): Node | undefined {
  if (mask.type.lanes !== 16) return undefined;
  const bytes = vector(16, i8);
  const weights = b.vectorConstant(bytes, listOf(16, (lane) => 1n << BigInt(lane % 8)));
  const bits = b.binary(Op.and, b.resize(mask, bytes), weights);
  const summed = (low: Node, high = low): Node => neon(b, "vpadd.i8 {0}, {1}, {2}", low.type, [low, high]);
  const sums = summed(summed(summed(window(b, bits, 0, 8), window(b, bits, 8, 8))));
  return b.node(Op.extractElement, i16, [b.reinterpret(sums, vector(4, i16)), laneIndex(b, 0)]);
}
