/**
 * Changes of lane width. The legalizer spells them as shuffles, or lane by lane for floats; as operations of their
 * own they fold into NEON's widening and narrowing arithmetic.
 *
 * @module
 */

import type { DagBuilder } from "../../core/dag/builder.ts";
import { Condition } from "../../core/dag/condition.ts";
import { constantOf, type Node } from "../../core/dag/dag.ts";
import { evaluateScalar } from "../../core/dag/evaluate.ts";
import { defineOp, Op } from "../../core/dag/op.ts";
import { f32, f64, integer, type ValueType, vector } from "../../core/dag/value_type.ts";
import type { CustomLowering } from "../../core/target/legality.ts";

const HALF = 64;

/** Converts the lanes that are 64 bits in all on their narrow side. */
function convertLanes(op: Op, to: ValueType, from: ValueType, packed: bigint): bigint {
  let result = 0n;
  for (let lane = 0; lane < HALF / Math.min(to.bits, from.bits); lane++) {
    const value = evaluateScalar(op, to, from, 0, [BigInt.asIntN(from.bits, packed >> BigInt(lane * from.bits))])!;
    result |= BigInt.asUintN(to.bits, value) << BigInt(lane * to.bits);
  }
  return result;
}

/** Attribute: 0 to widen the operand's lower half, or 1 for the upper. */
function widening(name: string, op: Op, element: (bits: number) => ValueType): Op {
  return defineOp(`aarch64.${name}`, {
    evaluate: ([source], bits, half) =>
      convertLanes(op, element(bits), element(bits / 2), source >> BigInt(half * HALF)),
  });
}

/** The first fills the lower half and clears the upper. The second keeps a lower half, and fills the upper. */
function narrowing(name: string, op: Op, element: (bits: number) => ValueType): readonly [low: Op, high: Op] {
  const narrow = (source: bigint, bits: number): bigint => convertLanes(op, element(bits), element(bits * 2), source);
  return [
    defineOp(`aarch64.${name}`, { evaluate: ([source], bits) => narrow(source, bits) }),
    defineOp(`aarch64.${name}High`, {
      evaluate: ([low, source], bits) => BigInt.asUintN(HALF, low) | narrow(source, bits) << BigInt(HALF),
    }),
  ];
}

const float = (bits: number): ValueType => bits === 32 ? f32 : f64;

export const ZERO_EXTEND: Op = widening("zeroExtend", Op.zext, integer);
export const SIGN_EXTEND: Op = widening("signExtend", Op.sext, integer);
export const FLOAT_EXTEND: Op = widening("floatExtend", Op.fpext, float);
export const [NARROW, NARROW_HIGH] = narrowing("narrow", Op.trunc, integer);
export const [FLOAT_NARROW, FLOAT_NARROW_HIGH] = narrowing("floatNarrow", Op.fptrunc, float);

/** The extension whose upper halves are `upper`'s lanes. */
function extensionBy(upper: Node, lower: Node): Op | undefined {
  if (constantOf(upper) === 0n) return ZERO_EXTEND;
  const { op, attribute, operands } = upper;
  const isSigns = op === Op.setcc && attribute === Condition.slt && operands[0] === lower &&
    constantOf(operands[1]) === 0n;
  return isSigns ? SIGN_EXTEND : undefined;
}

/** `whole` is given if the first operand's lower half is its upper one. */
export function resizingShuffle(
  { type, operands: [first, second], data }: Node,
  b: DagBuilder,
  whole?: Node,
): Node | undefined {
  const { lanes, bits } = type;
  const mask = data as readonly number[];
  if (type.kind !== "integer" || bits === HALF) return undefined;
  const wide = vector(lanes / 2, integer(bits * 2));
  const follows = (source: (lane: number) => number): boolean =>
    mask.every((from, lane) => from < 0 || from === source(lane));
  const extension = extensionBy(second, first);
  const half = [0, 1].find((half) => follows((lane) => (lane >> 1) + lane % 2 * lanes + half * lanes / 2));
  if (extension !== undefined && half !== undefined) {
    const [source, part] = whole && half === 0 ? [b.reinterpret(whole, type), 1] : [first, half];
    return b.reinterpret(b.node(extension, wide, [source], part), type);
  }
  if (mask[1] < 0 || !follows((lane) => lane * 2)) return undefined;
  const low = b.node(NARROW, type, [b.reinterpret(first, wide)]);
  return mask.every((from) => from < lanes) ? low : b.node(NARROW_HIGH, type, [low, b.reinterpret(second, wide)]);
}

/** Lanes that are narrowed only to become an upper half can be put there at once. */
export function joiningNarrowed({ type, operands: [low, high], data }: Node, b: DagBuilder): Node | undefined {
  const half = type.lanes / 2;
  const isJoin = (data as readonly number[]).every((from, lane) =>
    from < 0 || from === (lane < half ? lane : lane + half)
  );
  const op = high.op === NARROW ? NARROW_HIGH : high.op === FLOAT_NARROW ? FLOAT_NARROW_HIGH : undefined;
  return isJoin && op !== undefined ? b.node(op, type, [low, high.operands[0]]) : undefined;
}

/** The vector of which these are the conversions, by `op`, of lanes `start` and the next. */
function convertedPair(op: Op, pair: readonly Node[], start: number): Node | undefined {
  const [first, second] = pair.map((lane, i) => {
    const source = lane.op === op ? lane.operands[0] : undefined;
    const isInPlace = source?.op === Op.extractElement && constantOf(source.operands[1]) === BigInt(start + i);
    return isInPlace ? source.operands[0] : undefined;
  });
  return first === second ? first : undefined;
}

export function resizingBuild({ type, operands }: Node, b: DagBuilder): Node | undefined {
  if (type.element === f64) {
    const sources = [0, 2].map((start) => convertedPair(Op.fpext, operands, start));
    const half = sources.findIndex(Boolean);
    return half < 0 ? undefined : b.node(FLOAT_EXTEND, type, [sources[half]!], half);
  }
  if (type.element !== f32) return undefined;
  const rest = operands.slice(2);
  const [low, high] = [operands.slice(0, 2), rest].map((pair) => convertedPair(Op.fptrunc, pair, 0));
  if (!low || !high && rest.some(({ op }) => op !== Op.undef)) return undefined;
  const narrowed = b.node(FLOAT_NARROW, type, [low]);
  return high ? b.node(FLOAT_NARROW_HIGH, type, [narrowed, high]) : narrowed;
}

/** A small constant factor of an extended vector becomes an extension too, so that the product is a long one. */
export const lowerMultiply: CustomLowering = ({ type, operands: [left, right] }, b) => {
  let extended = left;
  while (extended.op === Op.bitcast) extended = extended.operands[0];
  const { op, attribute, operands } = extended;
  const factor = constantOf(right);
  if (factor === undefined || extended.type !== type || op !== ZERO_EXTEND && op !== SIGN_EXTEND) return "legal";
  if ((op === ZERO_EXTEND ? BigInt.asUintN : BigInt.asIntN)(type.bits / 2, factor) !== factor) return "legal";
  return b.binary(Op.mul, extended, b.node(op, type, [b.constant(operands[0].type, factor)], attribute));
};
