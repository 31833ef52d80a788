/**
 * Strict conversions between floats and integers. Where the target has no instruction, every step but one is exact, so
 * the result is rounded once, in the current mode, and no other exception is raised.
 *
 * Only floats that are computed in software go to the runtime library. Its helpers for the others may round to nearest
 * whatever the mode, or be inexact on the way to an exact result.
 *
 * @module
 */

import type { DagBuilder } from "../../../../../core/dag/builder.ts";
import { Condition } from "../../../../../core/dag/condition.ts";
import type { Node } from "../../../../../core/dag/dag.ts";
import { Op } from "../../../../../core/dag/op.ts";
import { asInteger, f32, f64, i128, i32, i64, integer, type ValueType } from "../../../../../core/dag/value_type.ts";
import { lowMask } from "../../../../../core/support/bits.ts";
import { formatOf } from "../../../../../core/support/float.ts";
import { libcallName } from "../../../../legalize/libcalls.ts";
import { compare, select } from "../../operations.ts";
import { compareQuietly } from "./comparisons.ts";
import { bitsOf, bitsOfPower, exponentOf, hasSign, powerOfTwo, precisionOf } from "./fields.ts";
import { hasInstruction, raiseIf, type Strict, strictly } from "./operations.ts";
import { isShort, resizeFloat } from "./short_floats.ts";

const WIDTHS = [i32, i64, i128];

function converts(s: Strict, op: Op, to: ValueType, from: ValueType): boolean {
  const [float, whole] = to.kind === "float" ? [to, from] : [from, to];
  if (hasInstruction(s, Op.fadd, float)) return hasInstruction(s, op, to, from);
  return whole.bits <= Math.max(s.lowering.pointer.bits, 64) && libcallName(op, to, from, s.lowering) !== undefined;
}

/** The narrowest integer that one step converts, and whether as a signed one. It holds all values of `type`. */
function carrierOf(
  type: ValueType,
  isSigned: boolean,
  suits: (carrier: ValueType, isSigned: boolean) => boolean,
): readonly [carrier: ValueType, isSigned: boolean] | undefined {
  for (const carrier of WIDTHS.filter(({ bits }) => bits >= type.bits)) {
    if (!isSigned && suits(carrier, false)) return [carrier, false];
    if ((isSigned || carrier.bits > type.bits) && suits(carrier, true)) return [carrier, true];
  }
  return undefined;
}

export function fromInteger(s: Strict, value: Node, isSigned: boolean, type: ValueType): Node {
  if (isShort(type)) {
    const fits = value.type.bits <= precisionOf(f64);
    const wide = fits ? fromInteger(s, value, isSigned, f64) : fromTopBits(s, value, isSigned, f64, precisionOf(f64));
    return resizeFloat(s, wide, type);
  }
  const opFor = (asSigned: boolean): Op => asSigned ? Op.sitofp : Op.uitofp;
  const direct = carrierOf(value.type, isSigned, (carrier, asSigned) => converts(s, opFor(asSigned), type, carrier));
  if (direct) return strictly(s, opFor(direct[1]), [s.b.resize(value, direct[0], isSigned ? Op.sext : Op.zext)], type);
  if (value.type.bits <= 2 * precisionOf(type)) return fromHalves(s, value, isSigned, type);
  if (WIDTHS.includes(value.type) && converts(s, Op.sitofp, type, value.type)) {
    return fromTopBits(s, value, isSigned, type, value.type.bits);
  }
  return fromTopBits(s, value, isSigned, type, WIDTHS.find(({ bits }) => bits > precisionOf(type) + 2)!.bits);
}

/** Each half converts exactly, and their sum rounds. */
function fromHalves(s: Strict, value: Node, isSigned: boolean, type: ValueType): Node {
  const { b } = s;
  const half = value.type.bits >> 1;
  const top = b.resize(b.binary(Op.lshr, value, half), integer(value.type.bits - half));
  const high = strictly(s, Op.fmul, [fromInteger(s, top, isSigned, type), powerOfTwo(b, type, half)]);
  return strictly(s, Op.fadd, [high, fromInteger(s, b.resize(value, integer(half)), false, type)]);
}

/** How many bits too long the value is for a signed integer of `bits`, as an `i32`. */
function excessOver(b: DagBuilder, value: Node, isSigned: boolean, bits: number): Node {
  const width = value.type.bits;
  if (!isSigned && width === bits) return b.resize(b.binary(Op.lshr, value, width - 1), i32);
  const significant = isSigned ? b.binary(Op.xor, value, b.binary(Op.ashr, value, width - 1)) : value;
  const zeros = b.resize(b.node(Op.ctlz, value.type, [significant]), i32);
  return b.binary(Op.smax, b.binary(Op.sub, b.constant(i32, width - bits + 1), zeros), 0);
}

/**
 * Shortens the value to a signed integer of `bits`, by rounding to odd: its lowest bit is set if any that is dropped
 * was. With two bits to spare, that rounds in every mode as the whole value does.
 */
function fromTopBits(s: Strict, value: Node, isSigned: boolean, type: ValueType, bits: number): Node {
  const { b } = s;
  const excess = excessOver(b, value, isSigned, bits);
  const count = b.resize(excess, value.type);
  const top = b.binary(isSigned ? Op.ashr : Op.lshr, value, count);
  const isInexact = compare(b, Condition.ne, b.binary(Op.shl, top, count), value);
  const odd = b.binary(Op.or, b.resize(top, integer(bits)), b.resize(isInexact, integer(bits)));
  // The largest power of two already makes the product overflow.
  const scale = powerOfTwo(b, type, b.binary(Op.smin, excess, formatOf(type).bias));
  return strictly(s, Op.fmul, [fromInteger(s, odd, true, type), scale]);
}

export function toInteger(s: Strict, given: Node, isSigned: boolean, type: ValueType): Node {
  const value = isShort(given.type) ? resizeFloat(s, given, f32) : given;
  const opFor = (asSigned: boolean): Op => asSigned ? Op.fptosi : Op.fptoui;
  const direct = carrierOf(type, isSigned, (carrier, asSigned) => converts(s, opFor(asSigned), carrier, value.type));
  if (direct) return s.b.resize(strictly(s, opFor(direct[1]), [value], direct[0]), type);
  const hasSigned = WIDTHS.includes(type) && converts(s, Op.fptosi, type, value.type);
  return hasSigned ? toUnsigned(s, value, type) : bySignificand(s, value, isSigned, type);
}

/** Takes the top bit's worth away first, if the value has it. Converting both ways would raise for the wrong one. */
function toUnsigned(s: Strict, value: Node, type: ValueType): Node {
  const { b } = s;
  const topBit = type.bits - 1;
  const isLarge = compareQuietly(s, Condition.foge, value, powerOfTwo(b, value.type, topBit));
  const offset = select(b, isLarge, bitsOfPower(b, value.type, topBit), b.constant(asInteger(value.type), 0));
  const rest = strictly(s, Op.fsub, [value, b.reinterpret(offset, value.type)]);
  return b.binary(Op.xor, strictly(s, Op.fptosi, [rest], type), b.binary(Op.shl, b.resize(isLarge, type), topBit));
}

/** Shifts the significand into place, and then raises what an instruction would have. */
function bySignificand(s: Strict, value: Node, isSigned: boolean, type: ValueType): Node {
  const { b } = s;
  const { bias, fractionBits } = formatOf(value.type);
  const work = integer(Math.max(type.bits, value.type.bits));
  const exponent = exponentOf(b, value);
  const leading = b.binary(Op.shl, b.resize(compare(b, Condition.ne, exponent, -bias), work), fractionBits);
  const significand = b.binary(
    Op.or,
    b.resize(b.binary(Op.and, bitsOf(b, value), lowMask(fractionBits)), work),
    leading,
  );
  const countOf = (bits: Node, most: number): Node =>
    b.resize(b.binary(Op.smax, b.binary(Op.smin, bits, most), 0), work);
  const down = countOf(b.binary(Op.sub, b.constant(i32, fractionBits), exponent), fractionBits + 1);
  const up = countOf(b.binary(Op.sub, exponent, fractionBits), work.bits - 1);
  const truncated = b.binary(Op.lshr, significand, down);
  const magnitude = b.binary(Op.shl, truncated, up);

  const isNegative = hasSign(b, value);
  const [mostNegative, most] = isSigned
    ? [1n << BigInt(type.bits - 1), lowMask(type.bits - 1)]
    : [0n, lowMask(type.bits)];
  const limit = select(b, isNegative, b.constant(work, mostNegative), b.constant(work, most));
  const isHuge = compare(b, Condition.sge, exponent, Math.min(type.bits, bias + 1));
  const isInvalid = b.binary(Op.or, isHuge, compare(b, Condition.ugt, magnitude, limit));
  const hasFraction = compare(b, Condition.ne, b.binary(Op.shl, truncated, down), significand);
  raiseIf(s, isInvalid, "invalid");
  raiseIf(s, b.binary(Op.and, hasFraction, b.binary(Op.xor, isInvalid, 1)), "inexact");
  return b.resize(select(b, isNegative, b.binary(Op.sub, b.constant(work, 0), magnitude), magnitude), type);
}
