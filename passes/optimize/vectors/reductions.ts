/**
 * Reductions that are spelled out in shuffles, and those of floats that are known to be numbers.
 *
 * @module
 */

import type { Node } from "../../../core/dag/dag.ts";
import { Flag } from "../../../core/dag/flags.ts";
import { Op } from "../../../core/dag/op.ts";
import type { VectorContext } from "./context.ts";
import { ANY, laneNamed, type Mask, pieceFor, shuffled, sliced } from "./lane_sets.ts";

const FOLDS = [Op.add, Op.mul, Op.and, Op.or, Op.xor, Op.smin, Op.smax, Op.umin, Op.umax];

/** One lane of a vector that has been folded with shuffles of itself, until it holds each of the first lanes once. */
export function recognizeReduction(node: Node, { b }: VectorContext): Node | undefined {
  let [value] = node.operands;
  const { op } = value;
  let lanes = [laneNamed(node) ?? ANY];
  if (!FOLDS.includes(op) || node.type !== value.type.element || b.usesOf(value) > 1) return undefined;
  while (value.op === op && !lanes.includes(ANY) && lanes.length < value.type.lanes) {
    const { operands } = value;
    const side = operands.findIndex((each, i) => each.op === Op.shuffle && each.operands[0] === operands[1 - i]);
    if (side < 0) break;
    lanes = [...lanes, ...lanes.map((lane) => (operands[side].data as Mask)[lane])];
    value = operands[1 - side];
  }
  const count = lanes.length;
  const isWhole = count >= 4 && count <= value.type.lanes &&
    lanes.toSorted((x, y) => x - y).every((lane, i) => lane === i);
  return isWhole ? b.node(Op.reduce, node.type, [sliced(b, value, 0, count)], op) : undefined;
}

/** The usual expansion comes too late to know that there is no NaN. */
export function reduceNumbers({ type, operands, attribute, flags }: Node, context: VectorContext): Node | undefined {
  const { b, lowering } = context;
  let [value] = operands;
  const piece = pieceFor(lowering.target.legality, value.type);
  const isExtreme = attribute === Op.minnum || attribute === Op.maxnum;
  if (!isExtreme || !(flags & Flag.nnan) || !piece || lowering.target.legality.vectors?.shuffleCost === undefined) {
    return undefined;
  }
  for (let count = value.type.lanes; count > 1; count = count + 1 >> 1) {
    // With an odd number of lanes, the middle one meets itself.
    const mask = Array.from({ length: value.type.lanes }, (_, i) => i < count + 1 >> 1 ? i + (count >> 1) : ANY);
    value = b.binary(attribute, value, shuffled(b, value, undefined, mask), flags);
  }
  return b.node(Op.extractElement, type, [value, b.constant(lowering.pointer, 0)]);
}
