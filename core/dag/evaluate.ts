/**
 * The meaning of each pure operation on one lane. Constant folding and the interpreter share it.
 *
 * @module
 */

import { bitLength, fitsSigned, lowMask, trailingZeros } from "../support/bits.ts";
import * as float from "../support/float.ts";
import { type Condition, holdsWhen, isFloatCondition, isSignedCondition } from "./condition.ts";
import { Family, Op, OPS } from "./op.ts";
import type { ValueType } from "./value_type.ts";

/**
 * Operands and result are signed bits, as in a `constant`. `operandType` is the first operand's. Either
 * type may be a vector, which stands for one of its lanes and makes a true boolean all ones.
 *
 * `undefined` means poison, undefined behaviour, or an operation that does not work lane by lane.
 * Flags are not looked at, and `anyext` fills with zeros.
 */
export function evaluateScalar(
  op: Op,
  type: ValueType,
  operandType: ValueType,
  attribute: number,
  operands: readonly bigint[],
): bigint | undefined {
  const a = operands[0];
  const b = operands[1];
  const c = operands[2];
  const { family } = OPS[op];
  const result = family === Family.float
    ? floatArithmetic(op, type, a, b, c)
    : family === Family.integer || family === Family.test && op !== Op.setcc
    ? integerArithmetic(op, operandType.bits, attribute, a, b, c)
    : chooseOrConvert(op, type, operandType, attribute, a, b, c);
  if (typeof result === "boolean") return result ? trueValue(type) : 0n;
  return result === undefined ? undefined : BigInt.asIntN(type.bits, result);
}

/** What a lane of this type holds for true. */
export function trueValue(type: ValueType): bigint {
  return type.lanes !== 0 || type.bits === 1 ? -1n : 1n;
}

function integerArithmetic(
  op: Op,
  width: number,
  attribute: number,
  a: bigint,
  b: bigint,
  c: bigint,
): bigint | boolean | undefined {
  const mask = lowMask(width);
  const size = BigInt(width);
  // deno-fmt-ignore
  switch (op) {
    case Op.add: return a + b;
    case Op.sub: return a - b;
    case Op.mul: return a * b;
    case Op.sdiv: return b === 0n || !fitsSigned(a / b, width) ? undefined : a / b;
    case Op.srem: return b === 0n || !fitsSigned(a / b, width) ? undefined : a % b;
    case Op.udiv: return b === 0n ? undefined : (a & mask) / (b & mask);
    case Op.urem: return b === 0n ? undefined : (a & mask) % (b & mask);
    case Op.and: return a & b;
    case Op.or: return a | b;
    case Op.xor: return a ^ b;
    case Op.shl: return (b & mask) < size ? a << (b & mask) : undefined;
    case Op.lshr: return (b & mask) < size ? (a & mask) >> (b & mask) : undefined;
    case Op.ashr: return (b & mask) < size ? a >> (b & mask) : undefined;
    case Op.rotl: return (a << size | a & mask) >> size - (b & mask) % size;
    case Op.rotr: return (a << size | a & mask) >> (b & mask) % size;
    case Op.fshl: return (a << size | b & mask) >> size - (c & mask) % size;
    case Op.fshr: return (a << size | b & mask) >> (c & mask) % size;
    case Op.mulhs: return a * b >> size;
    case Op.mulhu: return (a & mask) * (b & mask) >> size;
    case Op.smin: return a < b ? a : b;
    case Op.smax: return a > b ? a : b;
    case Op.umin: return (a & mask) < (b & mask) ? a : b;
    case Op.umax: return (a & mask) > (b & mask) ? a : b;
    case Op.abs: return a < 0n ? -a : a;
    case Op.ctlz: return a === 0n && attribute === 1 ? undefined : BigInt(width - bitLength(a & mask));
    case Op.cttz: return a === 0n && attribute === 1 ? undefined : BigInt(trailingZeros(a, width));
    case Op.ctpop: return BigInt((a & mask).toString(2).replaceAll("0", "").length);
    case Op.bswap: return reverseGroups(a, width, 8);
    case Op.bitreverse: return reverseGroups(a, width, 1);
    case Op.saddSat: return clamp(a + b, ~(mask >> 1n), mask >> 1n);
    case Op.ssubSat: return clamp(a - b, ~(mask >> 1n), mask >> 1n);
    case Op.uaddSat: return clamp((a & mask) + (b & mask), 0n, mask);
    case Op.usubSat: return clamp((a & mask) - (b & mask), 0n, mask);
    case Op.saddOverflow: return !fitsSigned(a + b, width);
    case Op.ssubOverflow: return !fitsSigned(a - b, width);
    case Op.smulOverflow: return !fitsSigned(a * b, width);
    case Op.uaddOverflow: return (a & mask) + (b & mask) > mask;
    case Op.usubOverflow: return (a & mask) < (b & mask);
    case Op.umulOverflow: return (a & mask) * (b & mask) > mask;
    default: return undefined;
  }
}

function floatArithmetic(op: Op, type: ValueType, a: bigint, b: bigint, c: bigint): bigint | undefined {
  const sign = float.signMask(type);
  // deno-fmt-ignore
  switch (op) {
    case Op.fadd: return float.addFloats(type, a, b);
    case Op.fsub: return float.subtractFloats(type, a, b);
    case Op.fmul: return float.multiplyFloats(type, a, b);
    case Op.fdiv: return float.divideFloats(type, a, b);
    case Op.frem: return float.floatRemainder(type, a, b);
    case Op.fneg: return a ^ sign;
    case Op.fabs: return a & ~sign;
    case Op.canonicalize: return float.multiplyFloats(type, a, float.floatFromInteger(type, 1n));
    case Op.copysign: return a & ~sign | (b < 0n ? sign : 0n);
    case Op.fma: return float.fusedMultiplyAdd(type, a, b, c);
    case Op.sqrt: return float.squareRoot(type, a);
    case Op.floor: return float.roundToIntegral(type, a, "down");
    case Op.ceil: return float.roundToIntegral(type, a, "up");
    case Op.ftrunc: return float.roundToIntegral(type, a, "towardZero");
    case Op.round: return float.roundToIntegral(type, a, "nearestAway");
    case Op.rint: case Op.nearbyint: case Op.roundeven: return float.roundToIntegral(type, a, "nearestEven");
    case Op.minnum: case Op.maxnum: case Op.minimum: case Op.maximum: return extreme(op, type, a, b);
    default: return undefined;
  }
}

function chooseOrConvert(
  op: Op,
  type: ValueType,
  from: ValueType,
  attribute: number,
  a: bigint,
  b: bigint,
  c: bigint,
): bigint | boolean | undefined {
  // deno-fmt-ignore
  switch (op) {
    case Op.setcc: return compare(attribute, from, a, b);
    case Op.select: return a !== 0n ? b : c;
    case Op.freeze: case Op.sext: case Op.trunc: return a;
    case Op.zext: case Op.anyext: return BigInt.asUintN(from.bits, a);
    case Op.sextInReg: return BigInt.asIntN(attribute, a);
    case Op.assertZext: return BigInt.asUintN(from.bits, a) <= lowMask(attribute) ? a : undefined;
    case Op.assertSext: return fitsSigned(a, attribute) ? a : undefined;
    case Op.bitcast: return type.bits === from.bits ? a : undefined;
    case Op.fpext: case Op.fptrunc: return float.convertFloat(from, type, a);
    case Op.fptosi: case Op.fptoui: case Op.fptosiSat: case Op.fptouiSat: return toInteger(op, type.bits, from, a);
    case Op.sitofp: return float.floatFromInteger(type, a);
    case Op.uitofp: return float.floatFromInteger(type, BigInt.asUintN(from.bits, a));
    default: return undefined;
  }
}

function compare(condition: Condition, type: ValueType, a: bigint, b: bigint): boolean {
  if (isFloatCondition(condition)) return holdsWhen(condition, float.compareFloats(type, a, b));
  // Read as unsigned, the negative values come last.
  const isLess = isSignedCondition(condition) || a < 0n === b < 0n ? a < b : b < a;
  return holdsWhen(condition, a === b ? "equal" : isLess ? "less" : "greater");
}

/** The smaller or larger float, with -0 below +0. `minnum` and `maxnum` skip a NaN; the others pass it on. */
function extreme(op: Op, type: ValueType, a: bigint, b: bigint): bigint {
  const outcome = float.compareFloats(type, a, b);
  if (outcome === "unordered") {
    const other = float.isNaNBits(type, a) ? b : a;
    const skipsNaN = op === Op.minnum || op === Op.maxnum;
    return skipsNaN && !float.isNaNBits(type, other) ? other : float.addFloats(type, a, b);
  }
  const isLess = outcome === "equal" ? a < 0n : outcome === "less";
  return isLess === (op === Op.minnum || op === Op.minimum) ? a : b;
}

function toInteger(op: Op, width: number, from: ValueType, bits: bigint): bigint | undefined {
  const isSigned = op === Op.fptosi || op === Op.fptosiSat;
  const high = lowMask(isSigned ? width - 1 : width);
  const low = isSigned ? ~high : 0n;
  const value = float.floatToInteger(from, bits);
  if (op === Op.fptosi || op === Op.fptoui) {
    return value !== undefined && low <= value && value <= high ? value : undefined;
  }
  if (value !== undefined) return clamp(value, low, high);
  return float.isNaNBits(from, bits) ? 0n : bits < 0n ? low : high;
}

function clamp(value: bigint, low: bigint, high: bigint): bigint {
  return value < low ? low : value > high ? high : value;
}

function reverseGroups(value: bigint, width: number, group: number): bigint {
  const step = BigInt(group);
  let reversed = 0n;
  for (let done = 0; done < width; done += group, value >>= step) reversed = reversed << step | value & lowMask(group);
  return reversed;
}
