/**
 * Does an operation in another type than its own: a wider one, or a vector with other lanes.
 *
 * @module
 */

import { isSignedCondition } from "../../../core/dag/condition.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Family, isTest, Op, OPS } from "../../../core/dag/op.ts";
import { totalBits, type ValueType } from "../../../core/dag/value_type.ts";
import { listedType } from "../actions.ts";
import type { Expander } from "./expander.ts";
import { funnelByShifts } from "./shifts.ts";

/** Carries out the action `{ promoteTo: to }`, or gives `undefined` if that would change the result. */
export function promote(node: Node, x: Expander, to: ValueType): Node | undefined {
  const { b } = x;
  const { op, type, operands, attribute, data } = node;
  const from = listedType(node);
  if (totalBits(to) === totalBits(from)) {
    const isChoice = op === Op.select && !operands[0].type.lanes;
    if (op === Op.load) return x.bitcast(b.node(op, to, operands, attribute, data), type);
    if (op === Op.store) return b.node(op, type, [x.bitcast(operands[0], to), operands[1]], attribute, data);
    if (op !== Op.and && op !== Op.or && op !== Op.xor && !isChoice) return undefined;
    return x.bitcast(
      b.node(op, to, operands.map((value, i) => isChoice && i === 0 ? value : x.bitcast(value, to))),
      type,
    );
  }
  if (op === Op.fptosi || op === Op.fptoui) return b.resize(x.convert(Op.fptosi, operands[0], to), type);
  const { isLanewise, family } = OPS[op];
  if (!isLanewise || family === Family.conversion || op === Op.freeze || op === Op.fma) return undefined;
  const widen = (value: Node): Node => x.convert(to.kind === "float" ? Op.fpext : Op.zext, value, to);
  const narrow = (value: Node): Node => x.convert(to.kind === "float" ? Op.fptrunc : Op.trunc, value, type);
  if (op === Op.select) return narrow(x.choose(operands[0], widen(operands[1]), widen(operands[2])));
  const result = computeNarrow(op, operands.map(widen), attribute, to.kind === "float" ? to.bits : from.bits, x);
  return result && (isTest(op) ? x.asBoolean(result, type) : narrow(result));
}

/**
 * Does `op` at a width of `bits`, on operands that are zero-extended from it. The result's other bits
 * may be anything.
 */
export function computeNarrow(
  op: Op,
  operands: readonly Node[],
  attribute: number,
  bits: number,
  x: Expander,
): Node | undefined {
  const { b } = x;
  const [first, second] = operands;
  const { type } = first;
  const spare = type.bits - bits;
  const apply = (...values: readonly Node[]): Node =>
    b.node(op, isTest(op) ? x.booleanFor(type) : type, values, attribute);
  const signed = (value: Node): Node => x.signExtendFrom(value, bits);
  const atTop = (value: Node): Node => b.binary(Op.shl, value, spare);
  if (spare === 0) return apply(...operands);
  // deno-fmt-ignore
  switch (op) {
    case Op.add: case Op.sub: case Op.mul: case Op.and: case Op.or: case Op.xor: case Op.shl: case Op.lshr:
    case Op.udiv: case Op.urem: case Op.umin: case Op.umax: case Op.usubSat: case Op.usubOverflow: case Op.ctpop:
    case Op.sextInReg:
      return apply(...operands);
    case Op.sdiv: case Op.srem: case Op.smin: case Op.smax: case Op.abs:
      return apply(...operands.map(signed));
    case Op.ashr:
      return apply(signed(first), second);
    case Op.setcc:
      return isSignedCondition(attribute) ? apply(signed(first), signed(second)) : apply(first, second);
    case Op.rotl: case Op.rotr:
      return funnelByShifts(op === Op.rotl, first, first, second, bits, x);
    case Op.fshl: case Op.fshr:
      return funnelByShifts(op === Op.fshl, first, second, operands[2], bits, x);
    case Op.mulhs: case Op.mulhu: {
      const extend = op === Op.mulhs ? signed : (value: Node): Node => value;
      if (spare < bits) return apply(atTop(first), extend(second));
      return b.binary(Op.lshr, b.binary(Op.mul, extend(first), extend(second)), bits);
    }
    case Op.ctlz:
      return b.binary(Op.add, apply(first), -spare);
    case Op.cttz:
      return x.unary(op, b.binary(Op.or, first, 1n << BigInt(bits)), 1);
    case Op.bswap: case Op.bitreverse:
      return b.binary(Op.lshr, apply(first), spare);
    case Op.saddSat: case Op.uaddSat: case Op.ssubSat:
      return b.binary(Op.lshr, apply(atTop(first), atTop(second)), spare);
    case Op.saddOverflow: case Op.uaddOverflow: case Op.ssubOverflow:
      return apply(atTop(first), atTop(second));
    case Op.smulOverflow:
      return apply(atTop(first), signed(second));
    case Op.umulOverflow:
      return apply(atTop(first), second);
    default:
      return undefined;
  }
}
