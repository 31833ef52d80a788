/**
 * Expansions of conversions. Unsigned ones are built from signed ones, and each rounds only once.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { bf16, f80, totalBits, type ValueType } from "../../../core/dag/value_type.ts";
import { lowMask, nextPowerOfTwo } from "../../../core/support/bits.ts";
import { legalIntegers } from "../actions.ts";
import { libcallName } from "../libcalls.ts";
import { type Expander, type Expansion, signBit } from "./expander.ts";
import { Temporary } from "./temporary.ts";

export const CONVERSIONS: Partial<Record<Op, Expansion>> = {
  [Op.zext]: extend,
  [Op.sext]: extend,
  [Op.anyext]: ({ type, operands: [value] }, x) => {
    const op = [Op.zext, Op.sext].find((extension) => x.isLegal(extension, type, value.type));
    return op === undefined ? undefined : x.convert(op, value, type);
  },
  [Op.bitcast]: ({ type, operands: [value] }, x) => {
    if (value.type === type) return value;
    return totalBits(type) % 8 === 0 ? Temporary.holding(value, x).read(type) : undefined;
  },
  [Op.sitofp]: (node, x) => fromWider(node, x) ?? fromHelperWidth(node, x),
  [Op.uitofp]: (node, x) =>
    fromWider(node, x) ?? fromHalves(node, x) ?? fromUnsigned(node, x) ?? fromHelperWidth(node, x),
  [Op.fptosi]: (node, x) => toWider(node, x) ?? toHelperWidth(node, x),
  [Op.fptoui]: (node, x) => toWider(node, x) ?? toUnsigned(node, x) ?? toHelperWidth(node, x),
  [Op.fptosiSat]: ({ type, operands: [value] }, x) => convertSaturating(true, value, type, type.bits, x),
  [Op.fptouiSat]: ({ type, operands: [value] }, x) => convertSaturating(false, value, type, type.bits, x),
};

function extend({ op, type, operands: [value] }: Node, x: Expander): Node | undefined {
  const other = [Op.anyext, Op.zext, Op.sext].find((extension) => x.isLegal(extension, type, value.type));
  if (other === undefined) return undefined;
  const wide = x.convert(other, value, type);
  const { bits } = value.type;
  return op === Op.zext ? x.zeroExtendFrom(wide, bits) : x.signExtendFrom(wide, bits);
}

function exponentBits({ element, bits }: ValueType): number {
  return bits > 64 ? 15 : bits === 64 ? 11 : bits === 32 || element === bf16 ? 8 : 5;
}

/** How many significant bits the type keeps. */
function precision(type: ValueType): number {
  return type.bits - exponentBits(type) - (type.element === f80 ? 1 : 0);
}

/** The bits of two to the `exponent`, or of infinity if the type does not reach it. */
function powerOfTwo(type: ValueType, exponent: number): bigint {
  const bias = 2 ** (exponentBits(type) - 1) - 1;
  const fieldAt = type.bits - 1 - exponentBits(type);
  const explicitOne = type.element === f80 ? signBit(fieldAt) : 0n;
  return BigInt(Math.min(exponent, bias + 1) + bias) << BigInt(fieldAt) | explicitOne;
}

function widerInteger(than: ValueType, x: Expander, suits: (type: ValueType) => boolean): ValueType | undefined {
  return than.lanes ? undefined : legalIntegers(x.legality).find((type) => type.bits > than.bits && suits(type));
}

function fromWider({ op, type, operands: [value] }: Node, x: Expander): Node | undefined {
  const wide = widerInteger(value.type, x, (from) => x.has(Op.sitofp, type, from));
  return wide && x.convert(Op.sitofp, x.convert(op === Op.sitofp ? Op.sext : Op.zext, value, wide), type);
}

function toWider({ type, operands: [value] }: Node, x: Expander): Node | undefined {
  const wide = widerInteger(type, x, (to) => x.has(Op.fptosi, to, value.type));
  return wide && x.b.resize(x.convert(Op.fptosi, value, wide), type);
}

/** Helpers convert only integers of 32, 64 or 128 bits. */
function helperWidth(type: ValueType, x: Expander): ValueType | undefined {
  return type.lanes ? undefined : x.carrier(Math.max(32, nextPowerOfTwo(type.bits)));
}

function fromHelperWidth({ op, type, operands: [value] }: Node, x: Expander): Node | undefined {
  const wide = helperWidth(value.type, x);
  const name = wide && libcallName(op, type, wide, x.lowering);
  return name ? x.call(name, [x.b.resize(value, wide, op === Op.sitofp ? Op.sext : Op.zext)], type) : undefined;
}

function toHelperWidth({ op, type, operands: [value] }: Node, x: Expander): Node | undefined {
  const wide = helperWidth(type, x);
  const name = wide && libcallName(op, wide, value.type, x.lowering);
  return name ? x.b.resize(x.call(name, [value], wide), type) : undefined;
}

/** Plants each half of the integer in the low bits of a large power of two, then takes the powers away. */
function fromHalves({ type, operands: [value] }: Node, x: Expander): Node | undefined {
  const { b } = x;
  const half = type.bits / 2;
  const unit = precision(type) - 1;
  if (value.type.bits !== type.bits || type.bits !== 32 && type.bits !== 64) return undefined;
  if (!x.isLegal(Op.fadd, type) || !x.has(Op.bitcast, type, value.type)) return undefined;
  const plant = (part: Node, exponent: number): Node =>
    x.bitcast(b.binary(Op.or, part, powerOfTwo(type, exponent)), type);
  const bothPowers = powerOfTwo(type, unit + half) | 1n << BigInt(unit - half);
  const high = b.binary(Op.fsub, plant(b.binary(Op.lshr, value, half), unit + half), bothPowers);
  return b.binary(Op.fadd, high, plant(x.zeroExtendFrom(value, half), unit));
}

function fromUnsigned({ type, operands: [value] }: Node, x: Expander): Node | undefined {
  const { b } = x;
  const { bits } = value.type;
  if (!x.has(Op.sitofp, type, value.type)) return undefined;
  if (precision(type) >= bits) {
    const signed = x.convert(Op.sitofp, value, type);
    return x.choose(x.isNegative(value), b.binary(Op.fadd, signed, powerOfTwo(type, bits)), signed);
  }
  if (precision(type) + 3 > bits) return undefined;
  // The bit that halving drops still has its say in the rounding.
  const halved = b.binary(Op.or, b.binary(Op.lshr, value, 1), b.binary(Op.and, value, 1));
  const converted = x.convert(Op.sitofp, x.choose(x.isNegative(value), halved, value), type);
  return x.choose(x.isNegative(value), b.binary(Op.fadd, converted, converted), converted);
}

function toUnsigned({ type, operands: [value] }: Node, x: Expander): Node | undefined {
  if (!x.has(Op.fptosi, type, value.type)) return undefined;
  const { b } = x;
  const limit = powerOfTwo(value.type, type.bits - 1);
  const large = b.binary(Op.xor, x.convert(Op.fptosi, b.binary(Op.fsub, value, limit), type), signBit(type.bits));
  return x.choose(x.compare(Condition.foge, value, limit), large, x.convert(Op.fptosi, value, type));
}

/** Converts to `type`, clamping to the range of an integer of `bits`. */
export function convertSaturating(isSigned: boolean, value: Node, type: ValueType, bits: number, x: Expander): Node {
  const magnitudeBits = isSigned ? bits - 1 : bits;
  const limit = powerOfTwo(value.type, magnitudeBits);
  const inRange = x.convert(magnitudeBits < type.bits ? Op.fptosi : Op.fptoui, value, type);
  const capped = x.choose(x.compare(Condition.foge, value, limit), lowMask(magnitudeBits), inRange);
  if (!isSigned) return x.choose(x.compare(Condition.fogt, value, 0), capped, 0);
  const clamped = x.choose(x.compare(Condition.fole, value, limit | signBit(value.type.bits)), -signBit(bits), capped);
  return x.choose(x.compare(Condition.funo, value, value), 0, clamped);
}
