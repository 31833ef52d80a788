/**
 * Follows lanes through the operations that only move them.
 *
 * Once types are legal an integer lane may travel in a wider scalar, whose extra bits are dropped on
 * the way in and zero on the way out.
 *
 * @module
 */

import { constantLanes, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { lowMask } from "../../../core/support/bits.ts";
import { constantFrom, isConstant } from "./constants.ts";
import type { Context, Transform } from "./context.ts";

/** How many inserts and shuffles one lane is followed through. */
const STEP_LIMIT = 32;

export const LANE_TRANSFORMS: readonly Transform[] = [
  { ops: [Op.extractElement], apply: extractFromSource },
  { ops: [Op.insertElement], apply: insertIntoConstant },
  { ops: [Op.insertElement], apply: skipIdleInsert },
  { ops: [Op.splat, Op.buildVector], apply: simplifyBuild },
  { ops: [Op.shuffle], apply: simplifyShuffle },
  { ops: [Op.shuffle], apply: mergeShuffles, stage: "early" },
];

/** A constant index within the vector, or else -1. */
function laneNumber(index: Node, vector: Node): number {
  const lane = index.op === Op.constant ? Number(index.data) : -1;
  return lane >= 0 && lane < vector.type.lanes ? lane : -1;
}

/** Where a lane was last seen: a scalar, or a lane of a vector. */
function trace(vector: Node, lane: number): { readonly source: Node; readonly lane: number } {
  for (let steps = 0; steps < STEP_LIMIT; steps++) {
    const { op, operands } = vector;
    if (op === Op.splat || op === Op.buildVector) return { source: operands[op === Op.splat ? 0 : lane], lane: 0 };
    if (op === Op.insertElement) {
      const inserted = laneNumber(operands[2], vector);
      if (inserted < 0) break;
      if (inserted === lane) return { source: operands[1], lane: 0 };
      vector = operands[0];
    } else if (op === Op.shuffle) {
      const index = (vector.data as readonly number[])[lane];
      const { lanes } = operands[0].type;
      if (index < 0) break;
      vector = operands[index < lanes ? 0 : 1];
      lane = index % lanes;
    } else break;
  }
  return { source: vector, lane };
}

function extractFromSource({ type, operands: [vector, index] }: Node, context: Context): Node | undefined {
  const { b } = context;
  const wanted = laneNumber(index, vector);
  const mask = lowMask(vector.type.bits);
  if (wanted < 0) return undefined;
  const { source, lane } = trace(vector, wanted);
  if (isConstant(source)) return constantFrom([constantLanes(source)![lane] & mask], type, context);
  if (source.type.lanes !== 0) {
    if (source === vector || source.op === Op.undef || !context.allows(Op.extractElement, type, source.type)) {
      return undefined;
    }
    return b.node(Op.extractElement, type, [source, b.constant(index.type, lane)]);
  }
  if (source.type !== type || source.op === Op.undef) return undefined;
  if (type === vector.type.element) return source;
  return context.allows(Op.and, type, type) && context.allows(Op.constant, type)
    ? b.binary(Op.and, source, mask)
    : undefined;
}

function insertIntoConstant({ type, operands: [vector, value, index] }: Node, context: Context): Node | undefined {
  const lane = laneNumber(index, vector);
  if (lane < 0 || value.op !== Op.constant || !isConstant(vector)) return undefined;
  return constantFrom(constantLanes(vector)!.with(lane, value.data as bigint), type, context);
}

/** One that puts a lane back where it was, or whose lane the next overwrites. */
function skipIdleInsert({ type, operands: [vector, value, index] }: Node, { b }: Context): Node | undefined {
  if (laneNumber(index, vector) < 0) return undefined;
  if (value.op === Op.extractElement && value.operands[0] === vector && value.operands[1] === index) return vector;
  const overwrites = vector.op === Op.insertElement && vector.operands[2] === index;
  return overwrites ? b.node(Op.insertElement, type, [vector.operands[0], value, index]) : undefined;
}

function splatOf(value: Node, { type }: Node, context: Context): Node | undefined {
  return context.allows(Op.splat, type, value.type) ? context.b.node(Op.splat, type, [value]) : undefined;
}

function simplifyBuild(node: Node, context: Context): Node | undefined {
  const { op, type, operands } = node;
  const defined = operands.filter((operand) => operand.op !== Op.undef);
  const [first] = defined;
  if (first === undefined) return undefined;
  if (defined.every(isConstant)) {
    return constantFrom(operands.map((operand) => (operand.data ?? first.data) as bigint), type, context);
  }
  if (op === Op.splat) return undefined;
  if (defined.length > 1 && defined.every((operand) => operand === first)) return splatOf(first, node, context);
  const source = first.operands[0];
  const isOwnLane = (operand: Node, lane: number): boolean =>
    operand.op === Op.extractElement && operand.operands[0] === source &&
    laneNumber(operand.operands[1], source) === lane;
  return source?.type === type && operands.every(isOwnLane) ? source : undefined;
}

function simplifyShuffle(node: Node, context: Context): Node | undefined {
  const { type, operands } = node;
  const mask = node.data as readonly number[];
  const { lanes } = operands[0].type;
  for (const side of [0, 1]) {
    if (operands[side].type === type && mask.every((index, i) => index < 0 || index === side * lanes + i)) {
      return operands[side];
    }
  }
  const first = mask.find((index) => index >= 0);
  if (first === undefined) return undefined;
  const origin = (index: number): ReturnType<typeof trace> => trace(operands[index < lanes ? 0 : 1], index % lanes);
  if (operands.every(isConstant)) {
    const values = operands.flatMap((operand) => constantLanes(operand)!);
    return constantFrom(mask.map((index) => values[index < 0 ? first : index]), type, context);
  }
  if (!mask.every((index) => index < 0 || index === first)) return undefined;
  const { source } = origin(first);
  return source.type.lanes === 0 ? splatOf(source, node, context) : undefined;
}

/** A shuffle of one other shuffle reads that one's operands. */
function mergeShuffles({ type, operands: [inner], data }: Node, { b }: Context): Node | undefined {
  if (inner.op !== Op.shuffle || inner.type !== type || inner.operands[0].type !== type) return undefined;
  const outerMask = data as readonly number[];
  const innerMask = inner.data as readonly number[];
  if (outerMask.some((index) => index >= type.lanes)) return undefined;
  const mask = outerMask.map((index) => index < 0 ? -1 : innerMask[index]);
  // A mask that mixes two vectors may cost more than two simple shuffles.
  const isOneSided = mask.every((index) => index < type.lanes) ||
    mask.every((index) => index < 0 || index >= type.lanes);
  return isOneSided && mask.some((index) => index >= 0) ? b.node(Op.shuffle, type, inner.operands, 0, mask) : undefined;
}
