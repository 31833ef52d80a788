/**
 * What PTX lacks for predicates, `bfloat` and pairs, in terms of what it has.
 *
 * @module
 */

import type { Access } from "../../core/dag/access.ts";
import type { DagBuilder } from "../../core/dag/builder.ts";
import { Condition } from "../../core/dag/condition.ts";
import { constantOf, type Node } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";
import { bf16, f32, f64, i1, i16, i32, i64, none, type ValueType } from "../../core/dag/value_type.ts";
import { floatFromNumber, signMask } from "../../core/support/float.ts";
import type { CustomLowering } from "../../core/target/legality.ts";
import { TOWARD_ZERO } from "./ops.ts";

function convert(b: DagBuilder, op: Op, value: Node, type: ValueType): Node {
  return b.node(op, type, [value]);
}

function compare(b: DagBuilder, condition: Condition, left: Node, right: Node): Node {
  return b.node(Op.setcc, i1, [left, right], condition);
}

/** In memory, a predicate is a byte. */
export const accessPredicate: CustomLowering = ({ op, operands, data }, b) =>
  op === Op.load
    ? b.resize(b.node(Op.zextLoad, i16, operands, 8, data as Access), i1)
    : b.node(Op.truncStore, none, [b.resize(operands[0], i16), operands[1]], 8, data as Access);

export const selectPredicate: CustomLowering = ({ operands: [condition, yes, no] }, b) => {
  const opposite = b.binary(Op.xor, condition, -1);
  return b.binary(Op.or, b.binary(Op.and, condition, yes), b.binary(Op.and, opposite, no));
};

/** Adding a whole half would round some sums up that lie just below it. */
export const roundAway: CustomLowering = ({ type, operands: [value] }, b) => {
  const almostHalf = b.constant(type, floatFromNumber(type, 0.5) - 1n);
  return convert(b, Op.ftrunc, b.binary(Op.fadd, value, b.binary(Op.copysign, almostHalf, value)), type);
};

/** The upper half of a `float` is a `bfloat`. */
export const widenBfloat: CustomLowering = ({ type, operands: [value] }, b) => {
  const bits = b.binary(Op.shl, b.resize(convert(b, Op.bitcast, value, i16), i32), 16);
  const single = convert(b, Op.bitcast, bits, f32);
  return type === f32 ? single : convert(b, Op.fpext, single, type);
};

export const bfloatToInteger: CustomLowering = ({ op, type, operands: [value] }, b) =>
  convert(b, op, convert(b, Op.fpext, value, f32), type);

/** Goes by way of a `float` that is rounded to odd, which leaves the second rounding as if it were the only one. */
export const narrowToBfloat: CustomLowering = ({ op, operands: [given] }, b) => {
  const isFloat = op === Op.fptrunc;
  const isUnsigned = op === Op.uitofp;
  const value = isFloat ? given : b.resize(given, i64, isUnsigned ? Op.zext : Op.sext);
  const cut = b.node(TOWARD_ZERO, f32, [value], Number(isUnsigned));
  const back = convert(b, isFloat ? Op.fpext : isUnsigned ? Op.fptoui : Op.fptosi, cut, value.type);
  const isInexact = compare(b, isFloat ? Condition.fune : Condition.ne, back, value);
  const odd = b.binary(Op.or, convert(b, Op.bitcast, cut, i32), b.resize(isInexact, i32));
  return convert(b, Op.fptrunc, convert(b, Op.bitcast, odd, f32), bf16);
};

/** From a `float`, for processors with no instruction for it. */
export const roundToBfloat: CustomLowering = ({ operands: [value] }, b) => {
  const bits = convert(b, Op.bitcast, value, i32);
  const odd = b.binary(Op.and, b.binary(Op.lshr, bits, 16), 1);
  const rounded = b.binary(Op.add, b.binary(Op.add, bits, odd), 0x7fff);
  const quiet = b.binary(Op.or, bits, 1 << 22);
  const chosen = b.node(Op.select, i32, [compare(b, Condition.funo, value, value), quiet, rounded]);
  return convert(b, Op.bitcast, b.resize(b.binary(Op.lshr, chosen, 16), i16), bf16);
};

export const bfloatFmaInDouble: CustomLowering = ({ operands }, b) =>
  convert(b, Op.fptrunc, b.node(Op.fma, f64, operands.map((each) => convert(b, Op.fpext, each, f64))), bf16);

/** `fma` is the first arithmetic that processors have for `bfloat`. */
export const bfloatByFma: CustomLowering = ({ op, type, operands: [left, right] }, b) => {
  if (op === Op.fmul) return b.node(Op.fma, type, [left, right, b.constant(type, signMask(bf16))]);
  return b.node(Op.fma, type, [right, b.constant(type, floatFromNumber(bf16, op === Op.fadd ? 1 : -1)), left]);
};

/** A lane that is not known is chosen from the two. */
export const laneOfPair: CustomLowering = ({ op, type, operands }, b) => {
  const index = operands.at(-1)!;
  const known = constantOf(index);
  const first = b.constant(index.type, 0);
  if (known === 0n || known === 1n) return "legal";
  const at = (lane: number): Node => b.node(op, type, operands.with(-1, b.constant(index.type, lane)));
  return b.node(Op.select, type, [compare(b, Condition.eq, index, first), at(0), at(1)]);
};

export const packConstant: CustomLowering = ({ type, data }, b) =>
  convert(b, Op.bitcast, b.constant(i32, data as bigint), type);
