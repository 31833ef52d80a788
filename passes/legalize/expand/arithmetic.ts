/**
 * Expansions of integer arithmetic.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { integer, withElement } from "../../../core/dag/value_type.ts";
import { type Expander, type Expansion, signBit } from "./expander.ts";

export const ARITHMETIC: Partial<Record<Op, Expansion>> = {
  [Op.freeze]: ({ operands }) => operands[0],
  [Op.sub]: ({ type, operands: [left, right] }, x) =>
    x.isLegal(Op.add, type) ? x.not(x.b.binary(Op.add, x.not(left), right)) : undefined,
  [Op.srem]: (node, x) => remainder(node, x, Op.sdiv),
  [Op.urem]: (node, x) => remainder(node, x, Op.udiv),
  [Op.mulhs]: multiplyHigh,
  [Op.mulhu]: multiplyHigh,
  [Op.smin]: (node, x) => extremum(node, x, Condition.slt),
  [Op.smax]: (node, x) => extremum(node, x, Condition.sgt),
  [Op.umin]: (node, x) => extremum(node, x, Condition.ult),
  [Op.umax]: (node, x) => extremum(node, x, Condition.ugt),
  [Op.abs]: absolute,
  [Op.uaddSat]: saturateUnsigned,
  [Op.usubSat]: saturateUnsigned,
  [Op.saddSat]: (node, x) => saturateSigned(node, x, Op.add, Op.saddOverflow),
  [Op.ssubSat]: (node, x) => saturateSigned(node, x, Op.sub, Op.ssubOverflow),
  [Op.saddOverflow]: overflow,
  [Op.uaddOverflow]: overflow,
  [Op.ssubOverflow]: overflow,
  [Op.usubOverflow]: overflow,
  [Op.smulOverflow]: overflow,
  [Op.umulOverflow]: overflow,
};

function remainder({ type, operands: [left, right] }: Node, x: Expander, divide: Op): Node | undefined {
  if (!x.has(divide, type)) return undefined;
  return x.b.binary(Op.sub, left, x.b.binary(Op.mul, x.b.binary(divide, left, right), right));
}

function multiplyHigh({ op, type, operands: [left, right] }: Node, x: Expander): Node | undefined {
  const { b } = x;
  const isSigned = op === Op.mulhs;
  const wide = withElement(type, integer(type.bits * 2));
  if (x.has(Op.mul, wide) || type.bits % 2 === 1 && x.mayUse(wide)) {
    const extension = isSigned ? Op.sext : Op.zext;
    const product = b.binary(Op.mul, b.resize(left, wide, extension), b.resize(right, wide, extension));
    return b.resize(b.binary(Op.lshr, product, type.bits), type);
  }
  const other = isSigned ? Op.mulhu : Op.mulhs;
  if (type.lanes && !x.isLegal(other, type)) return undefined;
  if (!isSigned && !x.isLegal(other, type)) return multiplyHighByHalves(left, right, x);
  // Reading a negative factor as unsigned adds the other factor to the high half.
  const excess = b.binary(Op.add, b.binary(Op.and, x.signMask(left), right), b.binary(Op.and, x.signMask(right), left));
  return b.binary(isSigned ? Op.sub : Op.add, b.binary(other, left, right), excess);
}

/** Long multiplication of two-digit numbers. No partial sum overflows. */
function multiplyHighByHalves(left: Node, right: Node, x: Expander): Node {
  const { b } = x;
  const half = left.type.bits / 2;
  const low = (value: Node): Node => x.zeroExtendFrom(value, half);
  const high = (value: Node): Node => b.binary(Op.lshr, value, half);
  const multiplyAdd = (p: Node, q: Node, sum: Node): Node => b.binary(Op.add, b.binary(Op.mul, p, q), sum);
  const first = multiplyAdd(high(left), low(right), high(b.binary(Op.mul, low(left), low(right))));
  const second = multiplyAdd(low(left), high(right), low(first));
  return b.binary(Op.add, multiplyAdd(high(left), high(right), high(first)), high(second));
}

function extremum({ op, type, operands: [left, right] }: Node, x: Expander, keepsLeft: Condition): Node {
  if ((op === Op.umin || op === Op.umax) && x.isLegal(Op.usubSat, type)) {
    const lead = x.b.binary(Op.usubSat, left, right);
    return op === Op.umin ? x.b.binary(Op.sub, left, lead) : x.b.binary(Op.add, right, lead);
  }
  return x.choose(x.compare(keepsLeft, left, right), left, right);
}

function absolute({ type, operands: [value] }: Node, x: Expander): Node {
  if (x.isLegal(Op.smax, type)) return x.b.binary(Op.smax, value, x.negate(value));
  if (x.isLegal(Op.umin, type)) return x.b.binary(Op.umin, value, x.negate(value));
  const sign = x.signMask(value);
  return x.b.binary(Op.sub, x.b.binary(Op.xor, value, sign), sign);
}

function saturateUnsigned({ op, type, operands: [left, right] }: Node, x: Expander): Node {
  const { b } = x;
  if (op === Op.usubSat) {
    if (x.isLegal(Op.umax, type)) return b.binary(Op.sub, b.binary(Op.umax, left, right), right);
    return x.choose(x.compare(Condition.ugt, left, right), b.binary(Op.sub, left, right), 0);
  }
  if (x.isLegal(Op.umin, type)) return b.binary(Op.add, b.binary(Op.umin, left, x.not(right)), right);
  const sum = b.binary(Op.add, left, right);
  return x.choose(x.compare(Condition.ult, sum, left), -1, sum);
}

function saturateSigned({ type, operands }: Node, x: Expander, arithmetic: Op, test: Op): Node {
  const wrapped = x.b.node(arithmetic, type, operands);
  // A result that wrapped has the wrong sign.
  const limit = x.b.binary(Op.xor, x.signMask(wrapped), signBit(type.bits));
  return x.choose(x.b.node(test, x.booleanFor(type), operands), limit, wrapped);
}

function overflow({ op, type, operands: [left, right] }: Node, x: Expander): Node {
  return x.asBoolean(overflows(op, left, right, x), type);
}

function overflows(op: Op, left: Node, right: Node, x: Expander): Node {
  const { b } = x;
  const differsFromBoth = (value: Node, first: Node, second: Node): Node =>
    x.isNegative(b.binary(Op.and, b.binary(Op.xor, value, first), b.binary(Op.xor, value, second)));
  switch (op) {
    case Op.uaddOverflow:
      return x.compare(Condition.ult, b.binary(Op.add, left, right), left);
    case Op.usubOverflow:
      return x.compare(Condition.ult, left, right);
    case Op.saddOverflow:
      return differsFromBoth(b.binary(Op.add, left, right), left, right);
    case Op.ssubOverflow:
      return differsFromBoth(left, right, b.binary(Op.sub, left, right));
    case Op.umulOverflow:
      return x.compare(Condition.ne, b.binary(Op.mulhu, left, right), 0);
    default:
      return x.compare(Condition.ne, b.binary(Op.mulhs, left, right), x.signMask(b.binary(Op.mul, left, right)));
  }
}
