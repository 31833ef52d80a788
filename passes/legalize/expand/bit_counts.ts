/**
 * Expansions that count or reorder bits, mostly by working on all fields of one size at once.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { i8, storeBytes, vector } from "../../../core/dag/value_type.ts";
import { lowMask, nextPowerOfTwo } from "../../../core/support/bits.ts";
import type { Expander, Expansion } from "./expander.ts";
import { shiftsWhole } from "./shifts.ts";

const ZERO_IS_POISON = 1;

export const BIT_COUNTS: Partial<Record<Op, Expansion>> = {
  [Op.ctpop]: countOnes,
  [Op.ctlz]: (node, x) => byOtherVariant(node, x) ?? countLeading(node, x),
  [Op.cttz]: (node, x) => byOtherVariant(node, x) ?? countTrailing(node, x),
  [Op.bswap]: swapBytes,
  [Op.bitreverse]: reverseBits,
};

/** Ones in every other field of `size` bits, starting with the lowest. */
function evenFields(size: number, bits: number): bigint {
  let mask = lowMask(size);
  for (let filled = size * 2; filled < bits; filled *= 2) mask |= mask << BigInt(filled);
  return mask;
}

function countOnes({ type, operands }: Node, x: Expander): Node | undefined {
  if (!shiftsWhole(type, x)) return undefined;
  const { b } = x;
  const { bits } = type;
  const even = (value: Node, size: number): Node => b.binary(Op.and, value, evenFields(size, bits));
  const odd = (value: Node, size: number): Node => even(b.binary(Op.lshr, value, size), size);
  const addFields = (value: Node, size: number): Node => b.binary(Op.add, even(value, size), odd(value, size));
  let sums = operands[0];
  if (bits % 8 !== 0 || bits > 255) {
    for (let size = 1; size < bits; size *= 2) sums = addFields(sums, size);
    return sums;
  }
  sums = addFields(b.binary(Op.sub, sums, odd(sums, 1)), 2);
  sums = even(b.binary(Op.add, sums, b.binary(Op.lshr, sums, 4)), 4);
  // The total fits in a byte, and is gathered in the top one.
  if (bits > 16 && !type.lanes && x.has(Op.mul, type)) sums = b.binary(Op.mul, sums, lowMask(bits) / 255n);
  else for (let size = 8; size < bits; size *= 2) sums = b.binary(Op.add, sums, b.binary(Op.shl, sums, size));
  return x.shift(Op.lshr, sums, bits - 8);
}

/** Uses the instruction that differs only in what it makes of zero. */
function byOtherVariant({ op, type, operands: [value], attribute }: Node, x: Expander): Node | undefined {
  if (!x.isLegal(op, type, type, attribute ^ ZERO_IS_POISON)) return undefined;
  const count = x.unary(op, value, attribute ^ ZERO_IS_POISON);
  return attribute === ZERO_IS_POISON ? count : x.choose(x.compare(Condition.eq, value, 0), type.bits, count);
}

function countLeading({ type, operands }: Node, x: Expander): Node | undefined {
  if (!shiftsWhole(type, x)) return undefined;
  let smeared = operands[0];
  for (let size = 1; size < type.bits; size *= 2) smeared = x.b.binary(Op.or, smeared, x.shift(Op.lshr, smeared, size));
  return x.unary(Op.ctpop, x.not(smeared));
}

function countTrailing({ type, operands: [value] }: Node, x: Expander): Node {
  const { b } = x;
  const countsLeading = x.isLegal(Op.ctlz, type);
  if (countsLeading && x.isLegal(Op.bitreverse, type)) return x.unary(Op.ctlz, x.unary(Op.bitreverse, value));
  const belowLowest = b.binary(Op.and, x.not(value), b.binary(Op.add, value, -1));
  return countsLeading && !x.isLegal(Op.ctpop, type)
    ? b.binary(Op.sub, b.constant(type, type.bits), x.unary(Op.ctlz, belowLowest))
    : x.unary(Op.ctpop, belowLowest);
}

/** Exchanges each field of `size` bits with its neighbour. */
function swapFields(value: Node, size: number, x: Expander): Node {
  const { b } = x;
  const { bits } = value.type;
  if (size * 2 === bits) return b.binary(Op.rotl, value, size);
  const mask = evenFields(size, bits);
  const up = b.binary(Op.shl, b.binary(Op.and, value, mask), size);
  return b.binary(Op.or, up, b.binary(Op.and, b.binary(Op.lshr, value, size), mask));
}

/** Moves each field of `size` bits to its mirror position, one at a time. */
function mirrorFields(value: Node, size: number, x: Expander): Node {
  const { bits } = value.type;
  return Array.from({ length: bits / size }, (_, i) => {
    const field = x.zeroExtendFrom(x.shift(Op.lshr, value, i * size), size);
    return x.shift(Op.shl, field, bits - (i + 1) * size);
  }).reduce((left, right) => x.b.binary(Op.or, left, right));
}

function swapBytes({ type, operands }: Node, x: Expander): Node | undefined {
  let value = operands[0];
  const bytes = type.lanes ? vector(storeBytes(type), i8) : undefined;
  const laneBytes = type.bits / 8;
  if (bytes && x.isLegal(Op.shuffle, bytes)) {
    const mask = Array.from({ length: bytes.lanes }, (_, i) => i + laneBytes - 1 - 2 * (i % laneBytes));
    return x.bitcast(x.b.node(Op.shuffle, bytes, [x.bitcast(value, bytes), x.b.leaf(Op.undef, bytes)], 0, mask), type);
  }
  if (!shiftsWhole(type, x)) return undefined;
  if (nextPowerOfTwo(type.bits) !== type.bits) return mirrorFields(value, 8, x);
  for (let size = 8; size < type.bits; size *= 2) value = swapFields(value, size, x);
  return value;
}

function reverseBits({ type, operands: [value] }: Node, x: Expander): Node | undefined {
  if (!shiftsWhole(type, x)) return undefined;
  if (type.bits !== 8 && type.bits % 16 !== 0) return mirrorFields(value, 1, x);
  const swapped = type.bits === 8 ? value : x.unary(Op.bswap, value);
  return [4, 2, 1].reduce((fields, size) => swapFields(fields, size, x), swapped);
}
