/**
 * The fields of a float, as integers. Work on those raises no exception, so it needs no place on the chain.
 *
 * @module
 */

import type { DagBuilder } from "../../../../../core/dag/builder.ts";
import { Condition } from "../../../../../core/dag/condition.ts";
import type { Node } from "../../../../../core/dag/dag.ts";
import { Op } from "../../../../../core/dag/op.ts";
import { asInteger, f80, i32, type ValueType } from "../../../../../core/dag/value_type.ts";
import { lowMask } from "../../../../../core/support/bits.ts";
import { formatOf } from "../../../../../core/support/float.ts";
import { compare } from "../../operations.ts";

/** How many significant bits the type keeps. */
export function precisionOf(type: ValueType): number {
  return formatOf(type).fractionBits + 1;
}

function exponentAt(type: ValueType): number {
  return type.bits - 1 - formatOf(type).exponentBits;
}

export function bitsOf(b: DagBuilder, value: Node): Node {
  return b.reinterpret(value, asInteger(value.type));
}

/** The bits without the sign. They are in the same order as the magnitudes. */
export function magnitudeOf(b: DagBuilder, value: Node): Node {
  return b.binary(Op.and, bitsOf(b, value), lowMask(value.type.bits - 1));
}

export function hasSign(b: DagBuilder, value: Node): Node {
  return compare(b, Condition.slt, bitsOf(b, value), 0);
}

/** Without its bias, as an `i32`. It is `-bias` for zeros and subnormals, and `bias + 1` for infinities and NaNs. */
export function exponentOf(b: DagBuilder, value: Node): Node {
  const field = b.binary(Op.lshr, magnitudeOf(b, value), exponentAt(value.type));
  return b.binary(Op.sub, b.resize(field, i32), formatOf(value.type).bias);
}

/** The bits of two to the `exponent`, which is an `i32` or a number in the type's normal range. */
export function bitsOfPower(b: DagBuilder, type: ValueType, exponent: Node | number): Node {
  const unbiased = typeof exponent === "number" ? b.constant(i32, exponent) : exponent;
  const field = b.resize(b.binary(Op.add, unbiased, formatOf(type).bias), asInteger(type));
  // The x87 format stores the leading one.
  return b.binary(Op.or, b.binary(Op.shl, field, exponentAt(type)), type === f80 ? 1n << 63n : 0n);
}

export function powerOfTwo(b: DagBuilder, type: ValueType, exponent: Node | number): Node {
  return b.reinterpret(bitsOfPower(b, type, exponent), type);
}

/** The float of this type with these bits, and the sign bit set if `isNegative`. */
export function withSign(b: DagBuilder, type: ValueType, magnitude: Node, isNegative: Node): Node {
  const sign = b.binary(Op.shl, b.resize(isNegative, magnitude.type), type.bits - 1);
  return b.reinterpret(b.binary(Op.or, magnitude, sign), type);
}
