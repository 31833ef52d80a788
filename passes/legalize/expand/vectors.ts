/**
 * Expansions of the operations that move lanes. Their last resort is a frame slot.
 *
 * @module
 */

import { constantOf, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { nextPowerOfTwo } from "../../../core/support/bits.ts";
import type { Expander, Expansion } from "./expander.ts";
import { Temporary } from "./temporary.ts";
import { laneReader, laneType } from "./unroll.ts";

export const VECTORS: Partial<Record<Op, Expansion>> = {
  [Op.splat]: ({ type, operands: [value] }, x) => x.b.node(Op.buildVector, type, new Array(type.lanes).fill(value)),
  [Op.buildVector]: build,
  [Op.extractElement]: extract,
  [Op.insertElement]: insert,
  [Op.shuffle]: shuffle,
  [Op.reduce]: reduce,
};

function build({ type, operands }: Node, x: Expander): Node | undefined {
  const { b } = x;
  const defined = operands.filter((lane) => lane.op !== Op.undef);
  if (defined.length === 0) return b.leaf(Op.undef, type);
  if (defined.every((lane) => lane.op === Op.constant)) {
    return b.vectorConstant(type, operands.map((lane) => constantOf(lane) ?? 0n));
  }
  const canSplat = x.isLegal(Op.splat, type, defined[0].type);
  if (x.isLegal(Op.insertElement, type) || canSplat && defined.every((lane) => lane === defined[0])) {
    const isPresent = (lane: Node): boolean => lane.op === Op.undef || canSplat && lane === defined[0];
    return operands.reduce(
      (vector, lane, i) =>
        isPresent(lane) ? vector : b.node(Op.insertElement, type, [vector, lane, b.constant(x.lowering.pointer, i)]),
      canSplat ? b.node(Op.splat, type, [defined[0]]) : b.leaf(Op.undef, type),
    );
  }
  if (type.bits % 8 !== 0) return undefined;
  const copy = new Temporary(type, x);
  operands.forEach((lane, i) => lane.op === Op.undef || copy.write(lane, i * type.bits / 8, type.bits));
  return copy.read(type);
}

function extract({ type, operands: [vector, index] }: Node, x: Expander): Node | undefined {
  if (vector.type.bits % 8 !== 0) return undefined;
  const copy = Temporary.holding(vector, x);
  return copy.read(type, copy.laneOffset(index), vector.type.bits);
}

function insert({ type, operands: [vector, value, index] }: Node, x: Expander): Node | undefined {
  if (type.bits % 8 !== 0) return undefined;
  const copy = Temporary.holding(vector, x);
  copy.write(value, copy.laneOffset(index), type.bits);
  return copy.read(type);
}

function shuffle({ type, operands, data }: Node, x: Expander): Node {
  const readers = operands.map((operand) => laneReader(operand, x));
  const { lanes } = operands[0].type;
  const pick = (source: number): Node =>
    source < 0 ? x.b.leaf(Op.undef, laneType(type, x)) : readers[source < lanes ? 0 : 1](source % lanes);
  return x.b.node(Op.buildVector, type, (data as readonly number[]).map(pick));
}

function reduce({ type, operands, attribute: op }: Node, x: Expander): Node {
  const { b } = x;
  const whole = operands[0].type;
  let vector = operands[0];
  let count = whole.lanes;
  if (nextPowerOfTwo(count) === count && x.has(Op.shuffle, whole) && (x.has(op, whole) || whole.lanes > 4)) {
    // Each step folds the upper half of the lanes that still matter onto the lower.
    for (; count > 1; count /= 2) {
      const mask = Array.from({ length: whole.lanes }, (_, i) => i < count / 2 ? i + count / 2 : -1);
      vector = b.binary(op, vector, b.node(Op.shuffle, whole, [vector, vector], 0, mask));
    }
  }
  const read = laneReader(vector, x);
  const isSigned = count > 1 && (op === Op.smin || op === Op.smax);
  const lanes = Array.from({ length: count }, (_, i) => isSigned ? x.signExtendFrom(read(i), whole.bits) : read(i));
  return b.resize(lanes.reduce((left, right) => b.binary(op, left, right)), type);
}
