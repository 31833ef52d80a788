/**
 * Expansions of shifts, rotates and funnel shifts.
 *
 * @module
 */

import { constantOf, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { integer, type ValueType, vector } from "../../../core/dag/value_type.ts";
import { lowMask, nextPowerOfTwo } from "../../../core/support/bits.ts";
import { type Expander, type Expansion, signBit } from "./expander.ts";

export const SHIFTS: Partial<Record<Op, Expansion>> = {
  [Op.shl]: shiftPairedLanes,
  [Op.lshr]: shiftPairedLanes,
  [Op.ashr]: shiftArithmetic,
  [Op.rotl]: rotate,
  [Op.rotr]: rotate,
  [Op.fshl]: funnel,
  [Op.fshr]: funnel,
  [Op.sextInReg]: ({ type, operands: [value], attribute }, x) =>
    x.shift(Op.ashr, x.shift(Op.shl, value, type.bits - attribute), type.bits - attribute),
};

function pairedLanes(type: ValueType): ValueType | undefined {
  return type.lanes > 0 && type.lanes % 2 === 0 ? vector(type.lanes / 2, integer(type.bits * 2)) : undefined;
}

/** Whether shifts by a constant need no unrolling. Expansions that are full of them are pointless otherwise. */
export function shiftsWhole(type: ValueType, x: Expander): boolean {
  if (!type.lanes || !x.legality.classes.has(type) || x.has(Op.lshr, type)) return true;
  const paired = pairedLanes(type);
  return paired !== undefined && x.has(Op.lshr, paired);
}

/** Shifts lanes of twice the width, and clears the bits that crossed over. */
function shiftPairedLanes({ op, type, operands: [value, count] }: Node, x: Expander): Node | undefined {
  const paired = pairedLanes(type);
  const amount = constantOf(count);
  const ones = lowMask(type.bits);
  if (!paired || amount === undefined || amount < 0n || amount >= type.bits || !x.has(op, paired)) return undefined;
  const shifted = x.bitcast(x.b.binary(op, x.bitcast(value, paired), amount), type);
  return x.b.binary(Op.and, shifted, op === Op.shl ? ones << amount : ones >> amount);
}

function shiftArithmetic({ type, operands: [value, count] }: Node, x: Expander): Node | undefined {
  const { b } = x;
  const amount = constantOf(count);
  if (type.lanes ? amount === undefined || !shiftsWhole(type, x) : !x.isLegal(Op.lshr, type)) return undefined;
  const sign = amount !== undefined && amount >= 0n
    ? b.constant(type, signBit(type.bits) >> amount)
    : b.binary(Op.lshr, b.constant(type, signBit(type.bits)), count);
  return b.binary(Op.sub, b.binary(Op.xor, b.binary(Op.lshr, value, count), sign), sign);
}

function isPowerOfTwo(bits: number): boolean {
  return nextPowerOfTwo(bits) === bits;
}

/** Variable counts would unroll each of a vector's two shifts, so the whole is unrolled once instead. */
function isWorthShifting(count: Node, x: Expander): boolean {
  const { type } = count;
  return !type.lanes || !x.legality.classes.has(type) ||
    (count.op === Op.constant ? shiftsWhole(type, x) : x.has(Op.shl, type));
}

function rotate({ op, type, operands: [value, count] }: Node, x: Expander): Node | undefined {
  const { b } = x;
  const isLeft = op === Op.rotl;
  const amount = constantOf(count);
  const opposite = isLeft ? Op.rotr : Op.rotl;
  const funnelShift = isLeft ? Op.fshl : Op.fshr;
  if (isPowerOfTwo(type.bits) && x.isLegal(opposite, type)) {
    return b.binary(opposite, value, amount === undefined ? x.negate(count) : -amount & BigInt(type.bits - 1));
  }
  if (x.isLegal(funnelShift, type)) return b.node(funnelShift, type, [value, value, count]);
  return isWorthShifting(count, x) ? funnelByShifts(isLeft, value, value, count, type.bits, x) : undefined;
}

function funnel({ op, type, operands: [high, low, count] }: Node, x: Expander): Node | undefined {
  const isLeft = op === Op.fshl;
  const rotation = isLeft ? Op.rotl : Op.rotr;
  if (high === low && x.isLegal(rotation, type)) return x.b.binary(rotation, high, count);
  return isWorthShifting(count, x) ? funnelByShifts(isLeft, high, low, count, type.bits, x) : undefined;
}

/** A funnel shift of the low `bits` of operands whose other bits are zero. The result's other bits may be anything. */
export function funnelByShifts(isLeft: boolean, high: Node, low: Node, count: Node, bits: number, x: Expander): Node {
  const { b } = x;
  const known = bits === 1 ? 0n : constantOf(count);
  const join = (up: Node, down: Node): Node => b.binary(Op.or, up, down);
  if (known !== undefined) {
    const amount = Number(BigInt.asUintN(bits, known) % BigInt(bits));
    const leftward = isLeft ? amount : bits - amount;
    if (amount === 0) return isLeft ? high : low;
    return join(b.binary(Op.shl, high, leftward), b.binary(Op.lshr, low, bits - leftward));
  }
  const amount = isPowerOfTwo(bits) ? b.binary(Op.and, count, bits - 1) : b.binary(Op.urem, count, bits);
  if (high === low && isPowerOfTwo(bits)) {
    const rest = b.binary(Op.and, x.negate(count), bits - 1);
    return join(b.binary(Op.shl, high, isLeft ? amount : rest), b.binary(Op.lshr, low, isLeft ? rest : amount));
  }
  // The other half moves in two steps, since one step of the whole width is poison.
  const rest = isPowerOfTwo(bits)
    ? b.binary(Op.and, x.not(count), bits - 1)
    : b.binary(Op.sub, b.constant(count.type, bits - 1), amount);
  return isLeft
    ? join(b.binary(Op.shl, high, amount), b.binary(Op.lshr, b.binary(Op.lshr, low, 1), rest))
    : join(b.binary(Op.shl, b.binary(Op.shl, high, 1), rest), b.binary(Op.lshr, low, amount));
}
