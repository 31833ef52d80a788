/**
 * Strict conversions between `half` or `bfloat` and the wider floats. Few runtime libraries have helpers for them that
 * heed the rounding mode, so the wider type's own arithmetic does the rounding.
 *
 * Adding a large power of two pushes the unwanted bits off the end, where the processor rounds them away in its
 * current mode. Subtracting it again is exact. To keep four significant bits of a type that has eight:
 *
 *     1.011011 + 10000 = 10001.011|011, rounded
 *     10001.011 - 10000 = 1.011
 *
 * @module
 */

import { Condition } from "../../../../../core/dag/condition.ts";
import type { Node } from "../../../../../core/dag/dag.ts";
import { Op } from "../../../../../core/dag/op.ts";
import { bf16, f16, f32, f64, i16, i32, type ValueType } from "../../../../../core/dag/value_type.ts";
import { lowMask } from "../../../../../core/support/bits.ts";
import { floatFromNumber, formatOf } from "../../../../../core/support/float.ts";
import { compare, select } from "../../operations.ts";
import { bitsOf, bitsOfPower, exponentOf, hasSign, magnitudeOf, powerOfTwo, precisionOf, withSign } from "./fields.ts";
import { hasInstruction, instruction, raiseIf, type Strict, strictly } from "./operations.ts";

export function isShort({ kind, bits }: ValueType): boolean {
  return kind === "float" && bits === 16;
}

/** Converts a float to any other float type, or leaves it. */
export function resizeFloat(s: Strict, value: Node, type: ValueType): Node {
  if (value.type === type) return value;
  const op = type.bits > value.type.bits ? Op.fpext : Op.fptrunc;
  if (hasInstruction(s, op, type, value.type)) return instruction(s, op, type, [value]);
  const own = s.environment.operate?.(s.b, op, type, [value]);
  if (own) return own;
  if (isShort(value.type)) return resizeFloat(s, widen(s, value), type);
  if (isShort(type)) return narrow(s, value.type === f32 ? resizeFloat(s, value, f64) : value, type);
  return strictly(s, op, [value], type);
}

/** A product of two short floats has at most 22 bits, so a term that is this much smaller only tips the rounding. */
const WIDEST_GAP = 28;

/**
 * `fma` of short floats, given as `double`s. It is exact, or as good as exact for the rounding that follows: a term that
 * would fall off the end of the sum is raised to where it is still too small to matter, but is not lost.
 */
export function fuseExactly(s: Strict, [left, right, addend]: readonly Node[]): Node {
  const { b } = s;
  const raised = (term: Node, other: Node): Node => {
    const least = b.binary(Op.sub, exponentOf(b, other), WIDEST_GAP);
    const isZero = compare(b, Condition.eq, magnitudeOf(b, term), 0);
    const falls = b.binary(Op.and, compare(b, Condition.slt, exponentOf(b, term), least), b.binary(Op.xor, isZero, 1));
    return withSign(b, f64, select(b, falls, bitsOfPower(b, f64, least), magnitudeOf(b, term)), hasSign(b, term));
  };
  const product = strictly(s, Op.fmul, [left, right]);
  return strictly(s, Op.fadd, [raised(product, addend), raised(addend, product)]);
}

/** Gives a `float`. The product at the end is exact, and is what a signalling NaN raises its exception in. */
function widen(s: Strict, value: Node): Node {
  const { b } = s;
  if (value.type === bf16) {
    const bits = b.binary(Op.shl, b.resize(bitsOf(b, value), i32), 16);
    return strictly(s, Op.fmul, [b.reinterpret(bits, f32), powerOfTwo(b, f32, 0)]);
  }
  const [from, to] = [formatOf(f16), formatOf(f32)];
  const magnitude = b.resize(magnitudeOf(b, value), i32);
  const exponent = exponentOf(b, value);
  const moved = b.binary(Op.shl, magnitude, to.fractionBits - from.fractionBits);
  const isSpecial = compare(b, Condition.sgt, exponent, from.bias);
  const normal = select(
    b,
    isSpecial,
    b.binary(Op.or, moved, floatFromNumber(f32, Infinity)),
    b.binary(Op.add, moved, to.bias - from.bias << to.fractionBits),
  );
  // A subnormal is a count of the smallest step.
  const isSubnormal = compare(b, Condition.eq, exponent, -from.bias);
  const count = bitsOf(b, strictly(s, Op.sitofp, [magnitude], f32));
  const step = select(b, isSubnormal, bitsOfPower(b, f32, 1 - from.bias - from.fractionBits), bitsOfPower(b, f32, 0));
  const signed = withSign(b, f32, select(b, isSubnormal, count, normal), hasSign(b, value));
  return strictly(s, Op.fmul, [signed, b.reinterpret(step, f32)]);
}

/** Rounds to the precision of `type`. Below two to the `least`, the steps get no finer. */
function roundAs(s: Strict, value: Node, type: ValueType, least: number): Node {
  const { b } = s;
  const exponent = b.binary(Op.smax, b.binary(Op.smin, exponentOf(b, value), formatOf(type).bias + 1), least);
  const lifted = b.binary(Op.add, exponent, precisionOf(value.type) - precisionOf(type));
  // With the value's own sign, toward zero means the same for the sum.
  const power = withSign(b, value.type, bitsOfPower(b, value.type, lifted), hasSign(b, value));
  return strictly(s, Op.fsub, [strictly(s, Op.fadd, [value, power]), power]);
}

/** Requires: the value is a `double` or wider, so that the powers of two are in its range. */
function narrow(s: Strict, value: Node, type: ValueType): Node {
  const { b } = s;
  const { bias, exponentBits, fractionBits } = formatOf(type);
  const isNegative = hasSign(b, value);
  const rounded = roundAs(s, value, type, 1 - bias);

  const judged = s.environment.roundsBeforeUnderflow ? roundAs(s, value, type, -bias) : value;
  const isTiny = compare(b, Condition.slt, exponentOf(b, judged), 1 - bias);
  const isInexact = compare(b, Condition.ne, magnitudeOf(b, rounded), magnitudeOf(b, value));
  raiseIf(s, b.binary(Op.and, isTiny, isInexact), "underflow");

  // The mode decides between infinity and the largest number, as it does for the product that overflows.
  const isFinite = compare(b, Condition.sle, exponentOf(b, value), formatOf(value.type).bias);
  const overflows = b.binary(Op.and, isFinite, compare(b, Condition.sgt, exponentOf(b, rounded), bias));
  const product = raiseIf(s, overflows, "overflow", isNegative);
  const staysFinite = compare(b, Condition.sle, exponentOf(b, product), formatOf(f32).bias);
  const infinity = b.constant(i16, lowMask(exponentBits) << BigInt(fractionBits));
  const limit = b.binary(Op.sub, infinity, b.resize(staysFinite, i16));

  // This conversion is free to move, so it must raise nothing.
  const inRange = select(b, overflows, b.constant(rounded.type, 0), rounded);
  const exact = magnitudeOf(b, b.node(Op.fptrunc, type, [inRange]));
  return withSign(b, type, select(b, overflows, limit, exact), isNegative);
}
