/**
 * What no target need be asked: cuts that undo each other, operations with a trivial operand, and arithmetic on masks,
 * which is all logic.
 *
 * @module
 */

import { Condition, holdsWhen, isEquality, isSignedCondition } from "../../../core/dag/condition.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op, OPS } from "../../../core/dag/op.ts";
import { i1 } from "../../../core/dag/value_type.ts";
import { bitLength, lowMask } from "../../../core/support/bits.ts";
import type { ScalableOperation } from "../../../core/target/scalable.ts";
import { reciprocal } from "../../optimize/combine/division.ts";
import type { Builder } from "./builder.ts";

/** A true lane is 1 if unsigned, and -1 if signed. */
// deno-fmt-ignore
export const AS_LOGIC: ReadonlyMap<unknown, Op> = new Map([
  [Op.add, Op.xor], [Op.sub, Op.xor], [Op.mul, Op.and], [Op.umin, Op.and], [Op.smax, Op.and], [Op.umax, Op.or],
  [Op.smin, Op.or], [Op.uaddSat, Op.or], [Op.saddSat, Op.or],
]);

/** On one bit, these give their first operand or poison. */
const KEEP_ONE_BIT: readonly unknown[] = [Op.abs, Op.ctpop, Op.bitreverse, Op.shl, Op.lshr, Op.ashr, Op.udiv, Op.sdiv];

/** The operations whose result is their first operand if the second is zero. */
const ZERO_IS_NEUTRAL: readonly unknown[] = [Op.add, Op.sub, Op.or, Op.xor, Op.shl, Op.lshr, Op.ashr];

export function simplify(s: Builder, operation: ScalableOperation): Node | undefined {
  const { verb, type, operands, attribute, flags } = operation;
  const [first, second, third] = operands;
  if (verb === "half" || verb === "concat") return recut(s, operation);
  if (typeof verb === "string" || !OPS[verb].isLanewise) return undefined;
  if (verb === Op.bitcast && first.type === type) return first;
  if (verb === Op.bitcast && s.constantOf(first) === 0n) return s.constant(type, 0);
  if (verb === Op.select) {
    const condition = s.constantOf(first);
    return second === third ? second : condition === undefined ? extreme(s, operation) : condition ? second : third;
  }
  const source = verb === Op.trunc ? s.meaningOf(first) : undefined;
  if ((source?.verb === Op.zext || source?.verb === Op.sext) && source.operands[0].type === type) {
    return source.operands[0];
  }
  if (OPS[verb].commutative && s.scalarOf(first) && !s.scalarOf(second)) {
    return s.make(verb, type, [second, first], attribute, flags);
  }
  const right = second && s.constantOf(second);
  if (right === 0n && ZERO_IS_NEUTRAL.includes(verb) || right === -1n && verb === Op.and) return first;
  if (verb === Op.setcc && (attribute === Condition.ffalse || attribute === Condition.ftrue)) {
    return s.constant(type, Number(attribute === Condition.ftrue));
  }
  if (first.type.element === i1) return onMasks(s, operation);
  if (verb === Op.trunc && type.element === i1) {
    const bit = s.make(Op.and, first.type, [first, s.constant(first.type, 1)]);
    return s.make(Op.setcc, type, [bit, s.constant(first.type, 0)], Condition.ne);
  }
  const isPowerOfTwo = right !== undefined && right > 0n && (right & right - 1n) === 0n;
  if (!isPowerOfTwo) return right === undefined ? undefined : divideByConstant(s, verb, first, right);
  if (verb === Op.urem) return s.make(Op.and, type, [first, s.constant(type, right - 1n)]);
  if (verb !== Op.mul && verb !== Op.udiv) return undefined;
  return s.make(verb === Op.mul ? Op.shl : Op.lshr, type, [first, s.constant(type, bitLength(right) - 1)]);
}

/** By the method of `optimize/combine/division.ts`. Powers of two are left to the target. */
function divideByConstant(s: Builder, op: Op, dividend: Node, value: bigint): Node | undefined {
  if (op !== Op.sdiv && op !== Op.udiv) return undefined;
  const { type } = dividend;
  const { bits } = type.element;
  const divisor = op === Op.udiv ? BigInt.asUintN(bits, value) : value < 0n ? -value : value;
  if ((divisor & divisor - 1n) === 0n) return undefined;
  const of = (op: Op, left: Node, right: Node | number | bigint): Node =>
    s.make(op, type, [left, typeof right === "object" ? right : s.constant(type, right)]);
  if (op === Op.udiv) {
    const { multiplier, shift } = reciprocal(divisor, lowMask(bits), bits);
    const high = of(Op.mulhu, dividend, multiplier);
    if (bitLength(multiplier) <= bits) return of(Op.lshr, high, shift - bits);
    return of(Op.lshr, of(Op.add, of(Op.lshr, of(Op.sub, dividend, high), 1), high), shift - bits - 1);
  }
  const { multiplier, shift } = reciprocal(divisor, 1n << BigInt(bits - 1), bits);
  const high = of(Op.mulhs, dividend, multiplier);
  const floored = of(Op.ashr, bitLength(multiplier) < bits ? high : of(Op.add, high, dividend), shift - bits);
  return value < 0n
    ? of(Op.sub, of(Op.ashr, dividend, bits - 1), floored)
    : of(Op.add, floored, of(Op.lshr, dividend, bits - 1));
}

/** A select that keeps the lesser or the greater of the two integers that it compares. */
function extreme(s: Builder, { type, operands: [mask, yes, no] }: ScalableOperation): Node | undefined {
  const test = s.meaningOf(mask);
  if (test?.verb !== Op.setcc || type.element.kind !== "integer" || type.element === i1) return undefined;
  const [left, right] = test.operands;
  if (isEquality(test.attribute) || !(left === yes && right === no || left === no && right === yes)) return undefined;
  const isLeast = holdsWhen(test.attribute, "less") === (left === yes);
  const [least, most] = isSignedCondition(test.attribute) ? [Op.smin, Op.smax] : [Op.umin, Op.umax];
  return s.attempt(isLeast ? least : most, type, test.operands);
}

function recut(s: Builder, { verb, type, operands: [first, second], attribute }: ScalableOperation): Node | undefined {
  const scalar = s.scalarOf(first);
  if (scalar && (verb === "half" || first === second)) return s.make(Op.splat, type, [scalar]);
  const low = s.meaningOf(first);
  if (verb === "half") return low?.verb === "concat" ? low.operands[attribute] : undefined;
  const high = s.meaningOf(second);
  const areHalves = low?.verb === "half" && high?.verb === "half" && low.attribute === 0 && high.attribute === 1;
  return areHalves && low.operands[0] === high.operands[0] ? low.operands[0] : undefined;
}

function onMasks(s: Builder, { verb, type, operands, attribute }: ScalableOperation): Node | undefined {
  const [first, second] = operands;
  const not = (mask: Node): Node => s.make(Op.xor, type, [mask, s.constant(type, 1)]);
  if (AS_LOGIC.has(verb)) return s.make(AS_LOGIC.get(verb)!, type, operands);
  if (KEEP_ONE_BIT.includes(verb)) return first;
  if (verb === Op.ctlz || verb === Op.cttz) return not(first);
  if (verb === Op.usubSat || verb === Op.ssubSat) return s.make(Op.and, type, [first, not(second)]);
  if (verb !== Op.setcc) return undefined;
  const [greater, less] = (["greater", "less"] as const).map((outcome) => holdsWhen(attribute, outcome));
  const isStrict = !holdsWhen(attribute, "equal");
  if (greater && less) return s.make(Op.xor, type, operands);
  if (!greater && !less) return not(s.make(Op.xor, type, operands));
  const [set, clear] = greater !== isSignedCondition(attribute) ? [first, second] : [second, first];
  return s.make(isStrict ? Op.and : Op.or, type, [set, not(clear)]);
}
