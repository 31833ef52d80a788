/**
 * Division and remainder without dividing.
 *
 * For a constant `d`, let `m` be `2 ** p / d` rounded up, and `e = m * d - 2 ** p` its error. Then
 * `n * m >> p` is the quotient of every `n` with `n * e < 2 ** p`, because the excess is too small to
 * reach the next multiple of `1 / d`. We take the least such `p` (Granlund and Montgomery, 1994). For
 * a negative `n` the same product is one below the quotient.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import { Condition, isEquality } from "../../../core/dag/condition.ts";
import { constantOf, type Node } from "../../../core/dag/dag.ts";
import { Flag } from "../../../core/dag/flags.ts";
import { unsignedBits } from "../../../core/dag/known_bits.ts";
import { Op } from "../../../core/dag/op.ts";
import type { ValueType } from "../../../core/dag/value_type.ts";
import { bitLength, lowMask, trailingZeros } from "../../../core/support/bits.ts";
import { minimizesSize } from "../../../core/target/target.ts";
import { actionFor, legalIntegers } from "../../legalize/actions.ts";
import type { Context, Transform } from "./context.ts";

export const DIVISION_TRANSFORMS: readonly Transform[] = [
  { ops: [Op.sdiv, Op.udiv, Op.srem, Op.urem], apply: divideByConstant },
  { ops: [Op.srem, Op.urem], apply: remainderFromQuotient },
  { ops: [Op.setcc], apply: testDivisibility, stage: "early" },
];

const EVERYDAY_OPS = [Op.constant, Op.add, Op.sub, Op.mul, Op.shl, Op.lshr, Op.ashr];

function canCompute(type: ValueType, context: Context): boolean {
  return EVERYDAY_OPS.every((op) => context.allows(op, type, type));
}

function remainder(b: DagBuilder, [dividend, divisor]: readonly Node[], quotient: Node): Node {
  return b.binary(Op.sub, dividend, b.binary(Op.mul, quotient, divisor));
}

function remainderFromQuotient({ op, type, operands }: Node, context: Context): Node | undefined {
  const quotient = context.b.existing(op === Op.srem ? Op.sdiv : Op.udiv, type, operands);
  // An exact quotient is poison just when the remainder matters.
  return quotient?.flags === 0 && canCompute(type, context) ? remainder(context.b, operands, quotient) : undefined;
}

function divideByConstant(node: Node, context: Context): Node | undefined {
  const { op, type, operands, flags } = node;
  const { b } = context;
  const dividend = operands[0];
  const value = constantOf(operands[1]);
  if (value === undefined || value === 0n || !canCompute(type, context)) return undefined;
  const isSigned = op === Op.sdiv || op === Op.srem;
  const isQuotient = op === Op.sdiv || op === Op.udiv;
  const divisor = isSigned ? value : BigInt.asUintN(type.bits, value);
  if (isQuotient && flags & Flag.exact && context.stage === "early") {
    return divideExactly(b, dividend, divisor, isSigned);
  }
  if (isShorterAsDivision(type, divisor, isSigned, context)) return undefined;
  const quotient = quotientOf(dividend, divisor, isSigned, context);
  if (isQuotient || quotient === undefined) return quotient;
  const rest = remainder(b, operands, quotient);
  context.remainders.set(rest, node);
  return rest;
}

function isShorterAsDivision(type: ValueType, divisor: bigint, isSigned: boolean, { lowering }: Context): boolean {
  const { legality } = lowering.target;
  if (!minimizesSize(lowering) || type.lanes > 0 || (divisor & divisor - 1n) === 0n) return false;
  const held = legalIntegers(legality).find(({ bits }) => bits >= type.bits);
  return held !== undefined && actionFor(legality, isSigned ? Op.sdiv : Op.udiv, held) === "legal";
}

/**
 * Multiplying by an odd divisor's inverse takes its multiples, and only those, to their quotients, which
 * are small. The rotation moves any bit that an even divisor's multiples lack to the top.
 */
function testDivisibility({ type, operands, attribute }: Node, context: Context): Node | undefined {
  if (operands[0].op !== Op.sub || operands[1].data !== 0n || !isEquality(attribute)) return undefined;
  const { b } = context;
  const original = context.remainders.get(operands[0]);
  if (original === undefined || type.lanes === 0 && !context.isLegalType(original.type)) return undefined;
  const [dividend, { data }] = original.operands;
  const { bits } = dividend.type;
  const isSigned = original.op === Op.srem;
  const divisor = isSigned ? data as bigint : BigInt.asUintN(bits, data as bigint);
  const twos = trailingZeros(divisor, bits);
  const odd = divisor >> BigInt(twos);
  if (odd <= 1n || operands[0].operands[0] !== dividend) return undefined;
  // Signed quotients lie on both sides of zero, and are moved up to start there.
  const largest = lowMask(isSigned ? bits - 1 : bits) / divisor;
  const lift = isSigned ? largest : 0n;
  const lifted = b.binary(Op.add, b.binary(Op.mul, dividend, inverseOf(odd, bits)), lift << BigInt(twos));
  const test = attribute === Condition.eq ? Condition.ule : Condition.ugt;
  return b.node(Op.setcc, type, [b.binary(Op.rotr, lifted, twos), b.constant(dividend.type, largest + lift)], test);
}

/** An odd number has an inverse modulo a power of two, and each Newton step doubles its right bits. */
export function inverseOf(odd: bigint, bits: number): bigint {
  let inverse = odd;
  for (let right = 3; right < bits; right *= 2) inverse = BigInt.asUintN(bits, inverse * (2n - odd * inverse));
  return inverse;
}

function divideExactly(b: DagBuilder, dividend: Node, divisor: bigint, isSigned: boolean): Node {
  const { bits } = dividend.type;
  const twos = trailingZeros(divisor, bits);
  const halved = b.binary(isSigned ? Op.ashr : Op.lshr, dividend, twos, Flag.exact);
  return b.binary(Op.mul, halved, inverseOf(divisor >> BigInt(twos), bits));
}

function quotientOf(dividend: Node, divisor: bigint, isSigned: boolean, context: Context): Node | undefined {
  const { b } = context;
  const { type } = dividend;
  if (divisor < 0n) {
    const opposite = quotientOf(dividend, -divisor, isSigned, context);
    return opposite && b.binary(Op.sub, b.constant(type, 0), opposite);
  }
  if ((divisor & divisor - 1n) === 0n) return divideByPowerOfTwo(b, dividend, bitLength(divisor) - 1, isSigned);
  if (type.lanes === 0 && !context.isLegalType(type)) {
    const wide = integerOfAtLeast(type.bits, context);
    const quotient = wide &&
      quotientOf(b.resize(dividend, wide, isSigned ? Op.sext : Op.zext), divisor, isSigned, context);
    return quotient && b.resize(quotient, type);
  }
  if (context.lowering.target.legality.prefersDivision?.(type, context.lowering)) return undefined;
  if (!doubleWidth(type, context) && !context.allows(isSigned ? Op.mulhs : Op.mulhu, type, type)) return undefined;
  return isSigned ? divideSigned(dividend, divisor, context) : divideUnsigned(dividend, divisor, context);
}

/** Rules take the positive powers. This is for the opposites of negative ones. */
function divideByPowerOfTwo(b: DagBuilder, dividend: Node, power: number, isSigned: boolean): Node {
  if (!isSigned || power === 0) return b.binary(Op.lshr, dividend, power);
  const { bits } = dividend.type;
  const bias = b.binary(Op.lshr, b.binary(Op.ashr, dividend, bits - 1), bits - power);
  return b.binary(Op.ashr, b.binary(Op.add, dividend, bias), power);
}

export function reciprocal(
  divisor: bigint,
  largest: bigint,
  leastShift: number,
): { multiplier: bigint; shift: number } {
  // The error is at least one, so the scale must exceed `largest`.
  for (let shift = Math.max(leastShift, bitLength(largest));; shift++) {
    const scale = 1n << BigInt(shift);
    const multiplier = scale / divisor + 1n;
    if ((multiplier * divisor - scale) * largest < scale) return { multiplier, shift };
  }
}

function divideUnsigned(dividend: Node, divisor: bigint, context: Context, range = unsignedBits(dividend)): Node {
  const { b } = context;
  const { type } = dividend;
  const { bits } = type;
  const largest = lowMask(range);
  if (largest < divisor) return b.constant(type, 0);
  const small = reciprocal(divisor, largest, 0);
  if (bitLength(small.multiplier * largest) <= bits) {
    return b.binary(Op.lshr, b.binary(Op.mul, dividend, small.multiplier), small.shift);
  }
  const { multiplier, shift } = reciprocal(divisor, largest, bits);
  const twos = trailingZeros(divisor, bits);
  if (bitLength(multiplier) <= bits) return highProduct(dividend, multiplier, shift - bits, false, context);
  if (twos > 0) {
    return divideUnsigned(b.binary(Op.lshr, dividend, twos), divisor >> BigInt(twos), context, range - twos);
  }
  // The multiplier's extra bit adds the dividend once more. Averaging the two cannot overflow.
  const high = highProduct(dividend, multiplier & lowMask(bits), 0, false, context);
  const average = b.binary(Op.add, b.binary(Op.lshr, b.binary(Op.sub, dividend, high), 1), high);
  return b.binary(Op.lshr, average, shift - bits - 1);
}

function divideSigned(dividend: Node, divisor: bigint, context: Context): Node {
  const { b } = context;
  const { bits } = dividend.type;
  const { multiplier, shift } = reciprocal(divisor, 1n << BigInt(bits - 1), bits);
  return b.binary(
    Op.add,
    highProduct(dividend, multiplier, shift - bits, true, context),
    b.binary(Op.lshr, dividend, bits - 1),
  );
}

/** `value * multiplier >> width + shift`, for an unsigned multiplier of the value's width. */
function highProduct(value: Node, multiplier: bigint, shift: number, isSigned: boolean, context: Context): Node {
  const { b } = context;
  const { type } = value;
  const wide = doubleWidth(type, context);
  const shiftRight = isSigned ? Op.ashr : Op.lshr;
  if (wide) {
    const product = b.binary(Op.mul, b.resize(value, wide, isSigned ? Op.sext : Op.zext), multiplier);
    return b.resize(b.binary(shiftRight, product, type.bits + shift), type);
  }
  const high = b.binary(isSigned ? Op.mulhs : Op.mulhu, value, multiplier);
  const wasReadAsNegative = isSigned && bitLength(multiplier) === type.bits;
  return b.binary(shiftRight, wasReadAsNegative ? b.binary(Op.add, high, value) : high, shift);
}

/** A legal type that holds a whole product. */
function doubleWidth(type: ValueType, context: Context): ValueType | undefined {
  const wide = type.lanes === 0 ? integerOfAtLeast(type.bits * 2, context) : undefined;
  const isUsable = wide && canCompute(wide, context) && context.allows(Op.zext, wide, type) &&
    context.allows(Op.sext, wide, type) && context.allows(Op.trunc, type, wide);
  return isUsable ? wide : undefined;
}

function integerOfAtLeast(bits: number, context: Context): ValueType | undefined {
  return legalIntegers(context.lowering.target.legality).find((type) => type.bits >= bits);
}
