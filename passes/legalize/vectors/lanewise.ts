/**
 * Operations that treat each lane alone: piece by piece where the pieces line up, else lane by lane.
 *
 * @module
 */

import { constantOf, type Node } from "../../../core/dag/dag.ts";
import { isTest, Op, OPS } from "../../../core/dag/op.ts";
import { i1 } from "../../../core/dag/value_type.ts";
import { lanesIn, times, type Vectors } from "./vectors.ts";

export function lanewise(node: Node, v: Vectors): Node {
  const { op, type, operands, attribute } = node;
  const piece = v.pieceType(type);
  const linesUp = (operand: Node): boolean => !operand.type.lanes || v.pieceType(operand.type).lanes === piece.lanes;
  const hasSpareLanes = type.lanes % lanesIn(piece) !== 0;
  if (!piece.lanes || !operands.every(linesUp) || hasSpareLanes && mindsSpareLanes(node)) return unroll(node, v);
  const lists = operands.map((operand) => v.piecesOf(operand));
  const pieceAt = (i: number): Node => v.b.node(op, piece, lists.map((list) => list[i] ?? list[0]), attribute);
  return v.fromPieces(type, times(v.pieceCount(type), pieceAt));
}

/** Whether a spare lane could trap, or would cost a call. */
function mindsSpareLanes({ op, operands }: Node): boolean {
  return op === Op.frem || OPS[op].divides && (constantOf(operands[1]) ?? 0n) <= 0n;
}

export function unroll({ op, type, operands, attribute }: Node, v: Vectors): Node {
  const { b } = v;
  const lists = operands.map((operand) => operand.type.lanes ? v.lanesOf(operand) : [operand]);
  const laneAt = (i: number): Node => {
    const scalars = lists.map((list) => list[i] ?? list[0]);
    if (isTest(op)) return b.resize(b.node(op, i1, scalars, attribute), type.element, Op.sext);
    if (op === Op.select) scalars[0] = b.resize(scalars[0], i1);
    return b.node(op, type.element, scalars, attribute);
  };
  return v.fromLanes(type, times(type.lanes, laneAt));
}
