/**
 * The meaning of each integer operation on one lane: its bits, when it gives poison, and when its
 * behaviour is undefined. A test holds these against the interpreter's.
 *
 * @module
 */

import { holdsWhen, INTEGER_CONDITIONS, isSignedCondition } from "../../../../core/dag/condition.ts";
import { trueValue } from "../../../../core/dag/evaluate.ts";
import { Flag, type Flags } from "../../../../core/dag/flags.ts";
import { Op, OPS } from "../../../../core/dag/op.ts";
import type { ValueType } from "../../../../core/dag/value_type.ts";
import { lowMask } from "../../../../core/support/bits.ts";
import { NotExpressible } from "../../../../core/meaning/bits.ts";
import { atWidth, type Integer, isTrue, valueOf } from "./integers.ts";
import { anyOf, call, extract, isBitSet, literal, negate, openFunction, resize } from "./script.ts";
import type { BitReader } from "./single_bits.ts";

export interface Value {
  readonly type: ValueType;
  readonly bits: string;
  readonly bitAt: BitReader;
  readonly poison: string;
}

export interface Operation {
  readonly op: Op;
  readonly type: ValueType;
  readonly operands: readonly Value[];
  readonly attribute: Integer;
  readonly flags: Flags;
  /** Bits of the result's width that the compiler is free to pick. */
  readonly choice: () => string;
}

// deno-fmt-ignore
const DIRECT: ReadonlyMap<Op, string> = new Map([
  [Op.add, "bvadd"], [Op.sub, "bvsub"], [Op.mul, "bvmul"], [Op.and, "bvand"], [Op.or, "bvor"], [Op.xor, "bvxor"],
  [Op.lshr, "bvlshr"], [Op.ashr, "bvashr"],
]);

export const isDivision = (op: Op): boolean => OPS[op].divides;
export const isShift = (op: Op): boolean => op === Op.shl || op === Op.lshr || op === Op.ashr;

const ite = (claim: string, yes: string, no: string): string => call("ite", claim, yes, no);
const bitsOfWidth = (width: number): number[] => Array.from({ length: width }, (_, bit) => bit);

/** The result at twice the width, where it cannot wrap. */
function exactly(operator: string, a: string, b: string, width: number, extension: "zero" | "sign"): string {
  return call(operator, resize(a, width, 2 * width, extension), resize(b, width, 2 * width, extension));
}

function overflows(operator: string, a: string, b: string, width: number, extension: "zero" | "sign"): string {
  const wrapped = resize(call(operator, a, b), width, 2 * width, extension);
  return call("distinct", exactly(operator, a, b, width, extension), wrapped);
}

function divide(op: Op, a: string, b: string, width: number): string {
  const divider = openFunction(op === Op.sdiv || op === Op.udiv ? "udiv" : "urem", width);
  if (op === Op.udiv || op === Op.urem) return call(divider, a, b);
  const negatedIf = (sign: string, value: string): string =>
    ite(isBitSet(sign, width - 1), call("bvneg", value), value);
  return negatedIf(op === Op.sdiv ? call("bvxor", a, b) : a, call(divider, negatedIf(a, a), negatedIf(b, b)));
}

function funnel(isLeft: boolean, high: string, low: string, count: string, width: number): string {
  const turn = width & width - 1
    ? call("bvurem", count, literal(width, width))
    : call("bvand", count, literal(width - 1, width));
  const rest = call("bvsub", literal(width, width), turn);
  return call("bvor", call("bvshl", high, isLeft ? turn : rest), call("bvlshr", low, isLeft ? rest : turn));
}

function reverseGroups(value: string, width: number, group: number): string {
  return bitsOfWidth(width / group).map((i) => extract(value, i * group + group - 1, i * group))
    .reduce((high, low) => call("concat", high, low));
}

/** `order` lists the bits from the last that is looked at to the first. */
function countZeros(value: string, order: readonly number[], width: number): string {
  return order.reduce(
    (later, bit, i) => ite(isBitSet(value, bit), literal(width - 1 - i, width), later),
    literal(width, width),
  );
}

function compare(condition: Integer, a: string, b: string): string {
  const chosen = valueOf(condition);
  return anyOf(
    ...INTEGER_CONDITIONS.filter((each) => chosen === undefined || Number(chosen) === each).map((each) => {
      const isLess = call(isSignedCondition(each) ? "bvslt" : "bvult", a, b);
      const [equal, less, greater] = (["equal", "less", "greater"] as const).map((is) => `${holdsWhen(each, is)}`);
      const holds = ite(call("=", a, b), equal, ite(isLess, less, greater));
      return call("and", call("=", atWidth(condition, 8), literal(each, 8)), holds);
    }),
  );
}

function signExtendLow(value: string, kept: Integer, width: number): string {
  const spare = call("bvsub", literal(width, width), atWidth(kept, width));
  return call("bvashr", call("bvshl", value, spare), spare);
}

export function bitsOf({ op, type, operands, attribute, choice }: Operation): string {
  const [a, b, c] = operands.map(({ bits }) => bits);
  const width = operands[0].type.bits;
  const zero = literal(0, width);
  const isNegative = isBitSet(a, width - 1);
  const boolean = (claim: string): string => ite(claim, literal(trueValue(type), type.bits), literal(0, type.bits));
  const signedLimit = ite(isNegative, literal(~lowMask(width - 1), width), literal(lowMask(width - 1), width));
  const saturate = (operator: string, extension: "zero" | "sign", limit: string): string =>
    ite(overflows(operator, a, b, width, extension), limit, call(operator, a, b));
  if (DIRECT.has(op)) return call(DIRECT.get(op)!, a, b);
  if (isDivision(op)) return divide(op, a, b, width);
  // deno-fmt-ignore
  switch (op) {
    case Op.shl: return call(openFunction("shl", width), a, b);
    case Op.rotl: case Op.rotr: return funnel(op === Op.rotl, a, a, b, width);
    case Op.fshl: case Op.fshr: return funnel(op === Op.fshl, a, b, c, width);
    case Op.mulhs: return extract(exactly("bvmul", a, b, width, "sign"), 2 * width - 1, width);
    case Op.mulhu: return extract(exactly("bvmul", a, b, width, "zero"), 2 * width - 1, width);
    case Op.smin: return ite(call("bvslt", a, b), a, b);
    case Op.smax: return ite(call("bvslt", a, b), b, a);
    case Op.umin: return ite(call("bvult", a, b), a, b);
    case Op.umax: return ite(call("bvult", a, b), b, a);
    case Op.abs: return ite(isNegative, call("bvneg", a), a);
    case Op.ctlz: return countZeros(a, bitsOfWidth(width), width);
    case Op.cttz: return countZeros(a, bitsOfWidth(width).reverse(), width);
    case Op.ctpop: {
      const ones = bitsOfWidth(width).map((bit) => resize(extract(a, bit, bit), 1, 8, "zero"));
      return resize(call("bvadd", literal(0, 8), ...ones), 8, width, "zero");
    }
    case Op.bswap: return reverseGroups(a, width, 8);
    case Op.bitreverse: return reverseGroups(a, width, 1);
    case Op.saddSat: return saturate("bvadd", "sign", signedLimit);
    case Op.ssubSat: return saturate("bvsub", "sign", signedLimit);
    case Op.uaddSat: return saturate("bvadd", "zero", literal(-1, width));
    case Op.usubSat: return saturate("bvsub", "zero", zero);
    case Op.saddOverflow: return boolean(overflows("bvadd", a, b, width, "sign"));
    case Op.uaddOverflow: return boolean(overflows("bvadd", a, b, width, "zero"));
    case Op.ssubOverflow: return boolean(overflows("bvsub", a, b, width, "sign"));
    case Op.usubOverflow: return boolean(overflows("bvsub", a, b, width, "zero"));
    case Op.smulOverflow: return boolean(overflows("bvmul", a, b, width, "sign"));
    case Op.umulOverflow: return boolean(overflows("bvmul", a, b, width, "zero"));
    case Op.setcc: return boolean(compare(attribute, a, b));
    case Op.select: return ite(call("=", a, zero), c, b);
    case Op.freeze: return ite(operands[0].poison, choice(), a);
    case Op.zext: case Op.trunc: return resize(a, width, type.bits, "zero");
    case Op.sext: return resize(a, width, type.bits, "sign");
    case Op.anyext: return call("concat", extract(choice(), type.bits - 1, width), a);
    case Op.sextInReg: return signExtendLow(a, attribute, width);
    default: throw new NotExpressible(`the operation ${OPS[op].name}`);
  }
}

function breaksPromise({ op, operands }: Operation, flag: Flag, result: string): string {
  const [a, b] = operands.map(({ bits }) => bits);
  const width = operands[0].type.bits;
  const zero = literal(0, width);
  if (flag === Flag.disjoint && op === Op.or) return call("distinct", call("bvand", a, b), zero);
  if (flag === Flag.nneg && op === Op.zext) return isBitSet(a, width - 1);
  if (flag === Flag.exact && (op === Op.lshr || op === Op.ashr)) return call("distinct", call("bvshl", result, b), a);
  if (flag === Flag.exact && (op === Op.sdiv || op === Op.udiv)) {
    return call("distinct", divide(op === Op.sdiv ? Op.srem : Op.urem, a, b, width), zero);
  }
  if (flag === Flag.nsw || flag === Flag.nuw) {
    if (op === Op.shl) return call("distinct", call(flag === Flag.nsw ? "bvashr" : "bvlshr", result, b), a);
    if (op === Op.add || op === Op.sub || op === Op.mul) {
      return overflows(DIRECT.get(op)!, a, b, width, flag === Flag.nsw ? "sign" : "zero");
    }
  }
  throw new NotExpressible(`the flag ${Flag[flag]} on ${OPS[op].name}`);
}

/** `result` is what `bitsOf` gave. */
export function poisonOf(operation: Operation, result: string): string {
  const { op, operands, attribute, flags } = operation;
  const [a, b, c] = operands;
  const width = a.type.bits;
  const isZero = call("=", a.bits, literal(0, width));
  if (op === Op.freeze) return "false";
  if (op === Op.select) {
    const isNoBoolean = call("distinct", a.bits, literal(trueValue(a.type), width));
    return anyOf(a.poison, ite(isZero, c.poison, anyOf(isNoBoolean, b.poison)));
  }
  const promises = bitsOfWidth(16).map((bit) => flags & 1 << bit).filter(Boolean);
  return anyOf(
    ...operands.map(({ poison }) => poison),
    ...promises.map((flag) => breaksPromise(operation, flag, result)),
    isShift(op) ? negate(call("bvult", b.bits, literal(width, width))) : "false",
    op === Op.ctlz || op === Op.cttz ? call("and", isTrue(attribute), isZero) : "false",
  );
}

export function undefinedBehaviourOf({ op, type: { bits: width }, operands: [a, b] }: Operation): string {
  if (!isDivision(op)) return "false";
  const mayBeLeast = anyOf(a.poison, call("=", a.bits, literal(~lowMask(width - 1), width)));
  const overflow = call("and", mayBeLeast, call("=", b.bits, literal(-1, width)));
  return anyOf(b.poison, call("=", b.bits, literal(0, width)), op === Op.sdiv || op === Op.srem ? overflow : "false");
}
