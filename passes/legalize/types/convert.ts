/**
 * Conversions that involve a softened float or a wide integer. The runtime library does those that it
 * has; the rest are done here on the bits, rounding to nearest with ties to even.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { asInteger, bf16, f16, f32, f64, f80, i32, integer, type ValueType } from "../../../core/dag/value_type.ts";
import { lowMask } from "../../../core/support/bits.ts";
import { formatOf } from "../../../core/support/float.ts";
import { callRuntime } from "../../../core/target/runtime_call.ts";
import { libcallName } from "../libcalls.ts";
import { negateIf } from "./divide.ts";
import type { Scalars } from "./scalars.ts";

interface Fields {
  /** Not counting the leading one, even where that is stored. */
  readonly fraction: number;
  /** The position of the exponent's lowest bit. */
  readonly exponentAt: number;
  readonly bias: number;
  /** The exponent field of infinities and NaNs. */
  readonly special: number;
}

function fieldsOf(type: ValueType): Fields {
  const { exponentBits, fractionBits, bias } = formatOf(type);
  return { fraction: fractionBits, exponentAt: type.bits - 1 - exponentBits, bias, special: 2 ** exponentBits - 1 };
}

export function convertFloatAndInteger({ op, type, operands: [value] }: Node, s: Scalars): Node {
  const { b, lowering } = s;
  const toFloat = type.kind === "float";
  const isSigned = op === Op.sitofp || op === Op.fptosi;
  const [whole, float] = toFloat ? [value.type, type] : [type, value.type];
  const { runtimeIntegerBits, convertsIntegersInline } = lowering.target.legality;
  const wide = [32, 64, 128].find((bits) => bits >= whole.bits && bits <= runtimeIntegerBits);
  if (wide && float.bits > 16 && !convertsIntegersInline) {
    const from = toFloat ? b.resize(value, integer(wide), isSigned ? Op.sext : Op.zext) : value;
    const to = toFloat ? type : integer(wide);
    const helper = libcallName(op, to, from.type, lowering);
    if (helper) return b.resize(callRuntime(b, lowering, helper, [from], [to])[0], type);
  }
  return toFloat ? integerToFloat(s, value, type, isSigned) : floatToInteger(s, value, type);
}

/** Shifts right by a `count` of at least one, to the nearest. `value` must have a spare bit on top. */
function shiftRounding({ b }: Scalars, value: Node, count: Node): Node {
  const odd = b.binary(Op.and, b.binary(Op.lshr, value, count), 1);
  const half = b.binary(Op.shl, b.constant(value.type, 1), b.binary(Op.add, count, -1));
  return b.binary(Op.lshr, b.binary(Op.add, b.binary(Op.add, value, odd), b.binary(Op.add, half, -1)), count);
}

/** The bits of a magnitude. The significand's leading one, and any carry from its rounding, add to the exponent. */
function pack(s: Scalars, exponentBelow: Node, significand: Node, { fraction, special }: Fields): Node {
  const bits = s.b.binary(Op.add, s.shift(Op.shl, exponentBelow, fraction), significand);
  return s.b.binary(Op.umin, bits, BigInt(special) << BigInt(fraction));
}

/** Gives `magnitude` the top bit of `source` for its sign. */
function withSignOf(s: Scalars, source: Node, magnitude: Node): Node {
  const { b } = s;
  const sign = b.resize(s.shift(Op.lshr, source, source.type.bits - 1), magnitude.type);
  return b.binary(Op.or, magnitude, s.shift(Op.shl, sign, magnitude.type.bits - 1));
}

function integerToFloat(s: Scalars, value: Node, type: ValueType, isSigned: boolean): Node {
  const { b } = s;
  const format = fieldsOf(type);
  const { fraction, bias } = format;
  const work = integer(Math.max(value.type.bits + 1, fraction + 33));
  const top = work.bits - 2;
  const magnitude = b.resize(isSigned ? negateIf(s, value, value) : value, work);
  const zeros = b.binary(Op.add, b.node(Op.ctlz, work, [magnitude], 1), -1);
  const significand = shiftRounding(s, b.binary(Op.shl, magnitude, zeros), b.constant(work, top - fraction));
  let bits = pack(s, b.binary(Op.sub, b.constant(work, top + bias - 1), zeros), significand, format);
  if (type === f80) {
    const exponent = s.shift(Op.shl, s.shift(Op.lshr, bits, fraction), format.exponentAt);
    bits = b.binary(
      Op.or,
      exponent,
      b.binary(Op.or, b.binary(Op.and, bits, lowMask(fraction)), 1n << BigInt(fraction)),
    );
  }
  bits = s.select(s.compare(Condition.eq, value, 0), b.constant(asInteger(type), 0), b.resize(bits, asInteger(type)));
  return s.floatOf(type, isSigned ? withSignOf(s, value, bits) : bits);
}

function floatToInteger(s: Scalars, value: Node, type: ValueType): Node {
  const { b } = s;
  const { fraction, exponentAt, bias, special } = fieldsOf(value.type);
  const bits = s.bitsOf(value);
  const work = integer(Math.max(type.bits, value.type.bits));
  const exponent = b.binary(Op.and, b.resize(s.shift(Op.lshr, bits, exponentAt), i32), special);
  const significand = b.resize(
    b.binary(Op.or, b.binary(Op.and, bits, lowMask(fraction)), 1n << BigInt(fraction)),
    work,
  );
  const up = b.binary(Op.add, exponent, -bias - fraction);
  const down = b.binary(Op.umin, b.binary(Op.sub, b.constant(i32, 0), up), fraction + 1);
  const magnitude = s.select(
    s.isNegative(up),
    b.binary(Op.lshr, significand, b.resize(down, work)),
    b.binary(Op.shl, significand, b.resize(up, work)),
  );
  return b.resize(negateIf(s, magnitude, b.resize(bits, work, Op.sext)), type);
}

/** A `double` as a `float` that is odd unless it is exact. Rounding that once more is as good as rounding just once. */
function roundToOdd(s: Scalars, value: Node): Node {
  const { b } = s;
  const nearest = b.node(Op.fptrunc, f32, [value]);
  const [rounded, exact] = [b.node(Op.fpext, f64, [nearest]), value].map((each) => b.node(Op.fabs, f64, [each]));
  const holds = (condition: Condition): Node => b.resize(s.compare(condition, rounded, exact), i32);
  return s.floatOf(
    f32,
    b.binary(Op.or, b.binary(Op.sub, s.bitsOf(nearest), holds(Condition.fogt)), holds(Condition.fone)),
  );
}

function narrowByTarget(s: Scalars, value: Node, type: ValueType): Node | undefined {
  const { b, lowering } = s;
  const { halves } = lowering.target.legality;
  const narrow = type === f16 ? halves?.narrow : halves?.narrowToBfloat;
  return narrow?.(b, value, lowering) ??
    (value.type === f64 && s.isLegal(f64) ? narrow?.(b, roundToOdd(s, value), lowering) : undefined);
}

/** Rounds any wider float to `half` or `bfloat`. Not every runtime library has helpers for that. */
export function narrowToShortFloat(s: Scalars, value: Node, type: ValueType): Node {
  const { b } = s;
  const own = narrowByTarget(s, value, type);
  if (own) return s.floatOf(type, own);
  const from = fieldsOf(value.type);
  const to = fieldsOf(type);
  const bits = s.bitsOf(value);
  const work = bits.type;
  const field = b.binary(Op.and, b.resize(s.shift(Op.lshr, bits, from.exponentAt), i32), from.special);
  const fraction = b.binary(Op.and, bits, lowMask(from.fraction));
  const dropped = from.fraction - to.fraction;
  const leading = s.shift(Op.shl, b.resize(s.compare(Condition.ne, field, 0), work), from.fraction);
  const exponentBelow = b.binary(Op.add, b.binary(Op.umax, field, 1), to.bias - from.bias - 1);
  // A subnormal result loses more bits, at most all of them.
  const subnormality = b.binary(Op.smin, exponentBelow, 0);
  const count = b.binary(Op.umin, b.binary(Op.sub, b.constant(i32, dropped), subnormality), from.fraction + 2);
  const significand = b.resize(shiftRounding(s, b.binary(Op.or, fraction, leading), b.resize(count, work)), i32);
  const number = pack(s, b.binary(Op.sub, exponentBelow, subnormality), significand, to);
  const quietNaN = b.binary(
    Op.or,
    b.resize(s.shift(Op.lshr, fraction, dropped), i32),
    to.special * 2 + 1 << to.fraction - 1,
  );
  const isNaN = b.binary(Op.and, s.compare(Condition.eq, field, from.special), s.compare(Condition.ne, fraction, 0));
  return s.floatOf(type, withSignOf(s, bits, b.resize(s.select(isNaN, quietNaN, number), asInteger(type))));
}

/** The `float` that equals a `half` or a `bfloat`. */
export function widenShortFloat(s: Scalars, value: Node): Node {
  const { b } = s;
  const bits = s.bitsOf(value);
  if (value.type === bf16) return s.floatOf(f32, s.shift(Op.shl, b.resize(bits, i32, Op.anyext), 16));
  const { halves } = s.lowering.target.legality;
  if (halves) return halves.widen(b, bits, s.lowering);
  const from = fieldsOf(f16);
  const to = fieldsOf(f32);
  const magnitude = b.binary(Op.and, b.resize(bits, i32), lowMask(15));
  const rebiased = b.binary(
    Op.add,
    s.shift(Op.shl, magnitude, to.fraction - from.fraction),
    to.bias - from.bias << to.fraction,
  );
  // A subnormal is given a leading one, which a subtraction then takes away.
  const smallestNormal = b.constant(f32, to.bias - from.bias + 1 << to.fraction);
  const subnormal = b.binary(Op.fsub, s.floatOf(f32, b.binary(Op.add, rebiased, 1 << to.fraction)), smallestNormal);
  const finite = s.select(s.compare(Condition.ult, magnitude, 1 << from.fraction), s.bitsOf(subnormal), rebiased);
  const isSpecial = s.compare(Condition.uge, magnitude, from.special << from.fraction);
  const widened = s.select(isSpecial, b.binary(Op.or, rebiased, to.special << to.fraction), finite);
  return s.floatOf(f32, withSignOf(s, bits, widened));
}
