/**
 * Wide vectors as two halves: the way to do whatever has no 256-bit instruction.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import { constantLanes, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import type { ValueType } from "../../../core/dag/value_type.ts";
import { BROADCAST, HALF, JOIN, REPEAT_HALF, WIDEN } from "./ops.ts";
import { narrow, type Site, unviewed, viewAs } from "./types.ts";

/** Whether both halves are at hand without an instruction. */
export function isJoined(value: Node): boolean {
  return [JOIN, REPEAT_HALF, WIDEN].includes(unviewed(value).op);
}

export function half(b: DagBuilder, value: Node, which: number): Node {
  const type = narrow(value.type);
  const lanes = constantLanes(value);
  if (lanes) return b.vectorConstant(type, lanes.slice(which * type.lanes, (which + 1) * type.lanes));
  const source = unviewed(value);
  if (source.op === BROADCAST) return viewAs(b, type, b.node(BROADCAST, narrow(source.type), source.operands));
  if (value.op !== Op.undef && !isJoined(value)) return b.node(HALF, type, [value], which);
  const { op, operands } = unviewed(value);
  return viewAs(b, type, operands[op === REPEAT_HALF ? 0 : which] ?? b.leaf(Op.undef, type));
}

export function join(b: DagBuilder, type: ValueType, first: Node, second: Node): Node {
  const low = unviewed(first);
  const high = unviewed(second);
  const [whole] = low.operands;
  const isFront = low.op === HALF && low.attribute === 0;
  if (high.op === Op.undef) {
    return isFront ? viewAs(b, type, whole) : low.op === Op.undef ? b.leaf(Op.undef, type) : b.node(WIDEN, type, [low]);
  }
  if (low === high) return b.node(REPEAT_HALF, type, [low]);
  const isWhole = isFront && high.op === HALF && high.attribute === 1 && high.operands[0] === whole;
  return isWhole ? viewAs(b, type, whole) : b.node(JOIN, type, [low, high]);
}

/** For an operation whose operands and result are all wide. */
export function lowerByHalves({ op, type, operands, attribute }: Node, { b }: Site): Node {
  const on = (which: number): Node => b.node(op, narrow(type), operands.map((each) => half(b, each, which)), attribute);
  return join(b, type, on(0), on(1));
}

/** Without AVX2, logic between two steps on halves had better stay on halves. */
export function isBetweenHalves({ operands }: Node): boolean {
  return operands.every((each) => each.type.lanes && (isJoined(each) || each.op === Op.constant)) &&
    operands.some(isJoined);
}

export function lowerWideReduce({ op, type, operands: [value], attribute }: Node, { b }: Site): Node {
  return b.node(op, type, [b.binary(attribute, half(b, value, 0), half(b, value, 1))], attribute);
}
