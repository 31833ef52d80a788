/**
 * The math functions that are short and exact enough to write inline, for a target with no library.
 *
 * @module
 */

import type { DagBuilder } from "../../../../core/dag/builder.ts";
import { Condition } from "../../../../core/dag/condition.ts";
import { constantOf, type Node } from "../../../../core/dag/dag.ts";
import { Op } from "../../../../core/dag/op.ts";
import { doWhile } from "../../../../core/dag/structured.ts";
import { asInteger, i32, type ValueType } from "../../../../core/dag/value_type.ts";
import { floatFromInteger, formatOf } from "../../../../core/support/float.ts";
import { compare, select } from "../operations.ts";

export type InlineMath = (b: DagBuilder, operands: readonly Node[]) => readonly Node[];

/** `powi`, by repeated squaring. */
export function raiseToPower(b: DagBuilder, [base, exponent]: readonly Node[]): readonly Node[] {
  const one = b.constant(base.type, floatFromInteger(base.type, 1n));
  const known = constantOf(exponent);
  if (known !== undefined) {
    let product: Node | undefined;
    let square = base;
    for (let left = known < 0n ? -known : known; left > 0n; left >>= 1n, square = b.binary(Op.fmul, square, square)) {
      if (left & 1n) product = product ? b.binary(Op.fmul, product, square) : square;
    }
    return [known < 0n ? b.binary(Op.fdiv, one, product!) : product ?? one];
  }
  const [power] = doWhile(b, [one, base, b.node(Op.abs, i32, [exponent])], ([product, square, left]) => {
    const isOdd = compare(b, Condition.ne, b.binary(Op.and, left, 1), 0);
    const half = b.binary(Op.lshr, left, 1);
    return {
      next: [select(b, isOdd, b.binary(Op.fmul, product, square), product), b.binary(Op.fmul, square, square), half],
      again: compare(b, Condition.ne, half, 0),
    };
  });
  return [select(b, compare(b, Condition.slt, exponent, 0), b.binary(Op.fdiv, one, power), power)];
}

/** For an exponent within the type's normal range. */
function powerOfTwo(b: DagBuilder, type: ValueType, exponent: Node): Node {
  const { bias, fractionBits } = formatOf(type);
  const field = b.resize(b.offset(exponent, bias), asInteger(type));
  return b.node(Op.bitcast, type, [b.binary(Op.shl, field, fractionBits)]);
}

function clamp(b: DagBuilder, value: Node, least: number, most: number): Node {
  return b.binary(Op.smax, b.binary(Op.smin, value, most), least);
}

/** `ldexp`. The first factor brings the fraction to a normal number, so only the second can round. */
export function scaleByPowerOfTwo(b: DagBuilder, value: Node, exponent: Node): Node {
  const { type } = value;
  const { bias } = formatOf(type);
  const [fraction, own] = splitExponent(b, [value]);
  const total = b.binary(Op.add, own, clamp(b, exponent, -4 * bias, 4 * bias));
  const first = clamp(b, total, 2 - bias, bias);
  const second = clamp(b, b.binary(Op.sub, total, first), 1 - bias, bias);
  return [first, second].reduce((product, each) => b.binary(Op.fmul, product, powerOfTwo(b, type, each)), fraction);
}

/** `frexp`. */
export function splitExponent(b: DagBuilder, [value]: readonly Node[]): readonly Node[] {
  const { type } = value;
  const { bias, fractionBits } = formatOf(type);
  const fieldMask = 2 * bias + 1;
  const bitsOf = (float: Node): Node => b.node(Op.bitcast, asInteger(type), [float]);
  const fieldOf = (bits: Node): Node =>
    b.binary(Op.and, b.resize(b.binary(Op.lshr, bits, fractionBits), i32), fieldMask);
  const isTiny = compare(b, Condition.eq, fieldOf(bitsOf(value)), 0);
  const zero = b.constant(i32, 0);
  const lift = select(b, isTiny, b.constant(i32, fractionBits), zero);
  const normal = bitsOf(b.binary(Op.fmul, value, powerOfTwo(b, type, lift)));
  const field = fieldOf(normal);
  // Zeros, infinities and NaNs stay as they are.
  const isNumber = compare(b, Condition.ult, b.offset(field, -1), fieldMask - 1);
  const excess = select(b, isNumber, b.offset(field, 1 - bias), zero);
  const fraction = b.binary(Op.sub, normal, b.binary(Op.shl, b.resize(excess, normal.type), fractionBits));
  return [b.node(Op.bitcast, type, [fraction]), select(b, isNumber, b.binary(Op.sub, excess, lift), zero)];
}

/** `modf`. An infinity has no fraction. */
export function splitWhole(b: DagBuilder, [value]: readonly Node[]): readonly Node[] {
  const whole = b.node(Op.ftrunc, value.type, [value]);
  const isWhole = compare(b, Condition.foeq, whole, value);
  const fraction = select(b, isWhole, b.constant(value.type, 0), b.binary(Op.fsub, value, whole));
  return [b.binary(Op.copysign, fraction, value), whole];
}
