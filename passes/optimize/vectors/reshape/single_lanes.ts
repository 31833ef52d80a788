/**
 * Keeps a vector of one lane in a vector register if it comes from one, as arguments and intrinsics' results do. The
 * legalizer would make it a scalar.
 *
 * @module
 */

import type { DagBuilder } from "../../../../core/dag/builder.ts";
import type { Node } from "../../../../core/dag/dag.ts";
import { Op, OPS } from "../../../../core/dag/op.ts";
import { vector } from "../../../../core/dag/value_type.ts";

/** These are one instruction on any vector unit, and a spare lane does them no harm. */
const CHEAP = [Op.add, Op.sub, Op.and, Op.or, Op.xor, Op.setcc, Op.select, Op.sext];

function isFirstLane({ op, operands, data }: Node): boolean {
  return op === Op.shuffle && operands[0].type.lanes > 1 && (data as readonly number[])[0] === 0;
}

export function withSpareLane({ op, type, operands, attribute }: Node, b: DagBuilder): Node | undefined {
  if (type.lanes !== 1 || !CHEAP.includes(op) && !(OPS[op].shifts && operands[1].op === Op.constant)) return undefined;
  if (!operands.some(isFirstLane) || !operands.every((each) => each.op === Op.constant || isFirstLane(each))) {
    return undefined;
  }
  const pairs = operands.map(({ op, type: { element }, operands: [source], data }) => {
    const pair = vector(2, element);
    if (op === Op.constant) return b.constant(pair, data as bigint);
    return source.type === pair ? source : b.node(Op.shuffle, pair, [source, source], 0, [0, -1]);
  });
  const both = b.node(op, vector(2, type.element), pairs, attribute);
  return b.node(Op.shuffle, type, [both, both], 0, [0]);
}
