/**
 * What is known about a value's bits, in every lane.
 *
 * Both questions look a few operands deep and then give up. The answers never lean on flags or on
 * poison, so they still hold once legalization has dropped `freeze`.
 *
 * @module
 */

import { bitLength, lowMask, trailingZeros } from "../support/bits.ts";
import { constantLanes, type Node } from "./dag.ts";
import { isTest, Op } from "./op.ts";

const DEPTH = 5;

/** An unsigned mask of the bits that are surely zero. */
export function knownZeros(node: Node): bigint {
  return possibleOnes(node, DEPTH) ^ lowMask(node.type.bits);
}

/** How many of the top bits surely equal the sign bit, itself included. */
export function signBits(node: Node): number {
  return signBitsWithin(node, DEPTH);
}

/** How many bits the value needs at most, read as unsigned. */
export function unsignedBits(node: Node): number {
  return bitLength(possibleOnes(node, DEPTH));
}

/** A shift's count if it is a constant in range, or else -1. */
function constantCount({ operands, type }: Node): number {
  const count = operands[1].op === Op.constant ? Number(operands[1].data) : -1;
  return count >= 0 && count < type.bits ? count : -1;
}

/** The bits from `low` up to but not including `high`, within the width. */
function span(low: number, high: number, width: number): bigint {
  const upper = lowMask(Math.min(high, width));
  return low === 0 ? upper : upper & ~lowMask(Math.min(low, width));
}

/** An unsigned mask of the bits that may be one, which is also a bound on the value. */
function possibleOnes(node: Node, depth: number): bigint {
  const { op, type, attribute } = node;
  const width = type.bits;
  const all = lowMask(width);
  switch (op) {
    case Op.constant:
      return (node.data as bigint) & all;
    case Op.vectorConstant:
      return constantLanes(node)!.reduce((ones, lane) => ones | lane) & all;
    case Op.parameter:
    case Op.zextLoad:
    case Op.atomicRmw:
    case Op.cmpxchg:
    case Op.assertZext:
      return attribute === 0 ? all : span(0, attribute, width);
    case Op.extractElement:
      return span(0, node.operands[0].type.bits, width);
    case Op.ctlz:
    case Op.cttz:
    case Op.ctpop:
      return attribute === 0 ? lowMask(32 - Math.clz32(width)) : all;
    default:
      if (isTest(op)) return type.lanes === 0 ? 1n : all;
      return depth === 0 ? all : onesFromOperands(node, depth - 1, width, all);
  }
}

function onesFromOperands(node: Node, depth: number, width: number, all: bigint): bigint {
  const { op, operands } = node;
  switch (op) {
    case Op.and:
      return possibleOnes(operands[0], depth) & possibleOnes(operands[1], depth);
    case Op.or:
    case Op.xor:
    case Op.smin:
    case Op.smax:
    case Op.umax:
    case Op.select: {
      const last = possibleOnes(operands[operands.length - 1], depth);
      return last === all ? all : last | possibleOnes(operands[operands.length - 2], depth);
    }
    case Op.add: {
      const left = possibleOnes(operands[0], depth);
      const right = left === all ? all : possibleOnes(operands[1], depth);
      if (right === all || (left & right) === 0n) return left | right;
      return span(trailingZeros(left | right, width), bitLength(left + right), width);
    }
    case Op.mul: {
      const left = possibleOnes(operands[0], depth);
      const right = possibleOnes(operands[1], depth);
      return span(trailingZeros(left, width) + trailingZeros(right, width), bitLength(left * right), width);
    }
    case Op.umin:
    case Op.urem:
      return lowMask(
        Math.min(bitLength(possibleOnes(operands[0], depth)), bitLength(possibleOnes(operands[1], depth))),
      );
    case Op.udiv:
    case Op.usubSat:
      return lowMask(bitLength(possibleOnes(operands[0], depth)));
    case Op.shl: {
      const count = constantCount(node);
      return count < 0 ? all : possibleOnes(operands[0], depth) << BigInt(count) & all;
    }
    case Op.lshr:
    case Op.ashr: {
      const count = constantCount(node);
      const ones = possibleOnes(operands[0], depth);
      if (count < 0) return lowMask(bitLength(ones));
      return (op === Op.ashr ? BigInt.asIntN(width, ones) : ones) >> BigInt(count) & all;
    }
    case Op.abs:
      return node.type.lanes ? lowMask(width + 1 - signBitsWithin(operands[0], depth)) : all;
    case Op.shuffle:
      return shuffledFrom(node)?.reduce((ones, source) => ones | possibleOnes(source, depth), 0n) ?? all;
    case Op.zext:
    case Op.trunc:
    case Op.splat:
      return possibleOnes(operands[0], depth) & all;
    case Op.sext:
      return BigInt.asIntN(operands[0].type.bits, possibleOnes(operands[0], depth)) & all;
    case Op.sextInReg:
      return BigInt.asIntN(node.attribute, possibleOnes(operands[0], depth)) & all;
    default:
      return all;
  }
}

/** The operands that a shuffle reads, unless some of its lanes may be anything. */
function shuffledFrom({ operands, data }: Node): Node[] | undefined {
  const mask = data as readonly number[];
  const { lanes } = operands[0].type;
  return mask.includes(-1)
    ? undefined
    : operands.filter((_, side) => mask.some((index) => index >= lanes === (side === 1)));
}

function signBitsWithin(node: Node, depth: number): number {
  const { op, type, attribute } = node;
  const width = type.bits;
  if (op === Op.constant) {
    const value = node.data as bigint;
    return width - bitLength(value < 0n ? ~value : value);
  }
  if (op === Op.vectorConstant) {
    return width - bitLength(constantLanes(node)!.reduce((all, lane) => all | (lane < 0n ? ~lane : lane), 0n));
  }
  if (op === Op.sextLoad || op === Op.assertSext || op === Op.sextInReg) return Math.max(width - attribute + 1, 1);
  if (isTest(op) && type.lanes !== 0) return width;
  const copies = depth === 0 ? 0 : signBitsFromOperands(node, depth - 1, width);
  return copies > 1 ? copies : Math.max(width - bitLength(possibleOnes(node, depth)), 1);
}

/** One or less if the operands say nothing. */
function signBitsFromOperands(node: Node, depth: number, width: number): number {
  const { op, operands } = node;
  switch (op) {
    case Op.sext:
    case Op.trunc:
      return signBitsWithin(operands[0], depth) + width - operands[0].type.bits;
    case Op.shuffle:
      return Math.min(...shuffledFrom(node)?.map((source) => signBitsWithin(source, depth)) ?? [1]);
    case Op.ashr:
      return Math.min(signBitsWithin(operands[0], depth) + Math.max(constantCount(node), 0), width);
    case Op.shl:
      return constantCount(node) < 0 ? 1 : signBitsWithin(operands[0], depth) - constantCount(node);
    case Op.and:
    case Op.or:
    case Op.xor:
    case Op.smin:
    case Op.smax:
    case Op.select:
    case Op.add:
    case Op.sub: {
      const first = signBitsWithin(operands[operands.length - 2], depth);
      if (first === 1) return 1;
      const carry = op === Op.add || op === Op.sub ? 1 : 0;
      return Math.min(first, signBitsWithin(operands[operands.length - 1], depth)) - carry;
    }
    default:
      return 1;
  }
}
