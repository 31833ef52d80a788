/**
 * The operations on whole registers that take some other instruction, or several.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import { INTEGER_CONDITIONS, isSignedCondition, unsignedCondition } from "../../../core/dag/condition.ts";
import { constantLanes, constantOf, type Node } from "../../../core/dag/dag.ts";
import { Op, OPS } from "../../../core/dag/op.ts";
import { i32 } from "../../../core/dag/value_type.ts";
import { groupBy } from "../../../core/support/collections.ts";
import type { CustomLowering } from "../../../core/target/legality.ts";
import { listOf, picking } from "../../kit/pieces.ts";
import { prefixOf } from "../types.ts";
import { applied, extended, HIGH, inLanesOf, SHIFTS, SHUFFLE, SIGNED } from "./ops.ts";

const UNIFORM_DEPTH = 4;

/** Whether all lanes are known to be equal. */
function isUniform({ op, type, operands }: Node, depth = UNIFORM_DEPTH): boolean {
  if (type.lanes === 0 || op === Op.constant || op === Op.splat) return true;
  const keepsLanes = OPS[op].isLanewise && op !== Op.bitcast || [...SHIFTS.values()].includes(op);
  return depth > 0 && keepsLanes && operands.every((operand) => isUniform(operand, depth - 1));
}

/** The instructions shift all lanes by one count. */
export const lowerShift: CustomLowering = ({ op, type, operands: [value, counts] }, b) => {
  const shiftBy = (count: Node): Node => b.node(SHIFTS.get(op)!, type, [value, b.resize(count, i32)]);
  const known = constantOf(counts);
  if (known !== undefined) return shiftBy(b.constant(i32, known));
  if (counts.op === Op.splat) return shiftBy(counts.operands[0]);
  if (isUniform(counts)) {
    return shiftBy(b.node(Op.extractElement, type.bits < 32 ? i32 : type.element, [counts, b.constant(i32, 0)]));
  }
  const lanes = op === Op.shl ? constantLanes(counts) : undefined;
  const factors = lanes?.map((count) => 1n << (count & BigInt(type.bits - 1)));
  return factors ? b.binary(Op.mul, value, b.vectorConstant(type, factors)) : "expand";
};

export const lowerShuffle: CustomLowering = ({ type, operands: [first, second], data }, b) => {
  const step = type.bits / 8;
  const mask = data as readonly number[];
  const bytes = listOf(16, (i) => BigInt(Math.max(0, mask[Math.floor(i / step)]) * step + i % step));
  const needsSecond = second.op !== Op.undef && mask.some((lane) => lane >= type.lanes);
  return b.node(SHUFFLE, type, [first, needsSecond ? second : first, b.vectorConstant(inLanesOf(8), bytes)]);
};

/** About what the instructions take. */
const CONSTANT_BYTES = 18;
const REPLACEMENT_BYTES = 5;

/** Starts from whichever leaves less to replace: the constant lanes, or the commonest value. */
export const lowerBuild: CustomLowering = ({ type, operands }, b) => {
  const defined = operands.filter(({ op }) => op !== Op.undef);
  if (defined.length === 0) return b.leaf(Op.undef, type);
  const commonest = [...groupBy(defined, (lane) => lane).values()].reduce((best, each) =>
    each.length > best.length ? each : best
  );
  const constants = defined.filter(({ op }) => op === Op.constant);
  const isConstant = constants.length === defined.length ||
    (constants.length - commonest.length + 1) * REPLACEMENT_BYTES > CONSTANT_BYTES;
  const [start, present] = isConstant
    ? [b.vectorConstant(type, operands.map((lane) => constantOf(lane) ?? 0n)), constants]
    : [b.node(Op.splat, type, [commonest[0]]), commonest];
  return operands.reduce(
    (vector, lane, i) =>
      lane.op === Op.undef || present.includes(lane)
        ? vector
        : b.node(Op.insertElement, type, [vector, lane, b.constant(i32, i)]),
    start,
  );
};

/** Takes one half of each full product. */
export const lowerProduct: CustomLowering = ({ op, type, operands }, b) => {
  const [low, high] = [0, HIGH].map((half) => {
    const [x, y] = operands.map((factor) => extended(b, factor, half + (op === Op.mulhs ? SIGNED : 0)));
    return b.reinterpret(b.binary(Op.mul, x, y), type);
  });
  return picking(b, low, high, listOf(type.lanes, (i) => 2 * i + (op === Op.mul ? 0 : 1)));
};

export function sumOfPairs(b: DagBuilder, value: Node, letter: "s" | "u"): Node {
  const wide = inLanesOf(2 * value.type.bits);
  return applied(b, `${prefixOf(wide)}.extadd_pairwise_${prefixOf(value.type)}_${letter}`, wide, value);
}

export const lowerPopulation: CustomLowering = ({ type, operands: [value] }, b) => {
  const narrow = inLanesOf(type.bits / 2);
  const counts = b.node(Op.ctpop, narrow, [b.reinterpret(value, narrow)]);
  if (type.bits < 64) return sumOfPairs(b, counts, "u");
  const pairs = b.reinterpret(counts, type);
  return b.binary(Op.lshr, b.binary(Op.add, pairs, b.binary(Op.shl, pairs, 32)), 32);
};

export const lowerByteSwap: CustomLowering = ({ type, operands: [value] }, b) => {
  const bytes = b.reinterpret(value, inLanesOf(8));
  return b.reinterpret(picking(b, bytes, bytes, listOf(16, (i) => i ^ type.bits / 8 - 1)), type);
};

/** Lanes of 64 bits are only compared as signed. */
export const lowerUnsignedTest: CustomLowering = ({ op, type, operands, attribute }, b) => {
  const signed = INTEGER_CONDITIONS.find((each) => isSignedCondition(each) && unsignedCondition(each) === attribute);
  return b.node(op, type, operands.map((operand) => b.binary(Op.xor, operand, 1n << 63n)), signed);
};
