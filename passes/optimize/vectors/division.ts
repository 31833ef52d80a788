/**
 * Division by a different constant in each lane, and tests of divisibility. The method is that of
 * `combine/division.ts`, with every step made for all lanes, and neutral in those that do not need it.
 *
 * @module
 */

import { Condition, isEquality } from "../../../core/dag/condition.ts";
import { constantLanes, constantOf, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { bitLength, lowMask, trailingZeros } from "../../../core/support/bits.ts";
import { inverseOf, reciprocal } from "../combine/division.ts";
import type { VectorContext } from "./context.ts";
import { hasOperation } from "./lane_sets.ts";

/** Applies an operation with a constant for each lane. The rules drop it if all are neutral. */
type Step = (op: Op, value: Node, lanes: readonly (bigint | number)[]) => Node;

function stepsIn({ b }: VectorContext): Step {
  return (op, value, lanes) => b.binary(op, value, b.vectorConstant(value.type, lanes.map(BigInt)));
}

const isPowerOfTwo = (value: bigint): boolean => (value & value - 1n) === 0n;
const magnitude = (value: bigint): bigint => value < 0n ? -value : value;

/** A lane that divides by zero may give anything, and so does as the others do. */
function divisorsOf({ op, type, operands }: Node): bigint[] | undefined {
  const isSigned = op === Op.sdiv || op === Op.srem;
  const lanes = constantLanes(operands[1])?.map((lane) => isSigned ? lane : BigInt.asUintN(type.bits, lane));
  const spare = lanes?.find(Boolean);
  return spare === undefined ? undefined : lanes!.map((lane) => lane || spare);
}

export function divideByLanes(node: Node, context: VectorContext): Node | undefined {
  const { b, lowering } = context;
  const { op, type, operands: [dividend] } = node;
  const divisors = divisorsOf(node);
  const isSigned = op === Op.sdiv || op === Op.srem;
  const step = stepsIn(context);
  if (constantOf(node.operands[1]) === 0n) return node.operands[1];
  if (divisors === undefined) return isSigned ? undefined : byShiftedPowers(node, context);
  if (op === Op.urem && divisors.every(isPowerOfTwo)) return step(Op.and, dividend, divisors.map((each) => each - 1n));
  const quotient = divisors.map(magnitude).every(isPowerOfTwo)
    ? byPowersOfTwo(dividend, divisors, isSigned, context)
    : hasOperation(lowering.target.legality, isSigned ? Op.mulhs : Op.mulhu, type)
    ? (isSigned ? divideSigned : divideUnsigned)(dividend, divisors, context)
    : undefined;
  if (quotient === undefined || op === Op.sdiv || op === Op.udiv) return quotient;
  const rest = b.binary(Op.sub, dividend, step(Op.mul, quotient, divisors));
  context.remainders.set(rest, node);
  return rest;
}

/** For a power of two that has been shifted. It is still one, or else zero, by which nothing may be divided. */
function byShiftedPowers({ op, type, operands: [dividend, divisor] }: Node, context: VectorContext): Node | undefined {
  const { b } = context;
  const isShift = divisor.op === Op.shl || divisor.op === Op.lshr;
  const powers = isShift
    ? constantLanes(divisor.operands[0])?.map((lane) => BigInt.asUintN(type.bits, lane))
    : undefined;
  if (!powers?.every((each) => each > 0n && isPowerOfTwo(each))) return undefined;
  if (op === Op.urem) return b.binary(Op.and, dividend, b.binary(Op.add, divisor, -1));
  const exponents = b.vectorConstant(type, powers.map((each) => BigInt(bitLength(each) - 1)));
  return b.binary(Op.lshr, dividend, b.binary(divisor.op === Op.shl ? Op.add : Op.sub, exponents, divisor.operands[1]));
}

function byPowersOfTwo(dividend: Node, divisors: bigint[], isSigned: boolean, context: VectorContext): Node {
  const { b } = context;
  const step = stepsIn(context);
  const powers = divisors.map((each) => bitLength(magnitude(each)) - 1);
  if (!isSigned) return step(Op.lshr, dividend, powers);
  const sign = b.binary(Op.ashr, dividend, dividend.type.bits - 1);
  const biased = b.binary(Op.add, dividend, step(Op.and, sign, powers.map(lowMask)));
  return withSigns(step(Op.ashr, biased, powers), divisors, step);
}

/** Negates the lanes where `signs` are negative. */
function withSigns(value: Node, signs: readonly bigint[], step: Step): Node {
  const masks = signs.map((each) => each < 0n ? -1 : 0);
  return step(Op.sub, step(Op.xor, value, masks), masks);
}

function divideUnsigned(dividend: Node, divisors: bigint[], context: VectorContext): Node {
  const { b } = context;
  const { bits } = dividend.type;
  const step = stepsIn(context);
  const plans = divisors.map((divisor) => {
    if (divisor === 1n) return { multiplier: 0n, shift: 0, isLong: false };
    if (isPowerOfTwo(divisor)) return { multiplier: (1n << BigInt(bits)) / divisor, shift: 0, isLong: false };
    const { multiplier, shift } = reciprocal(divisor, lowMask(bits), bits);
    const isLong = bitLength(multiplier) > bits;
    return { multiplier, shift: shift - bits - Number(isLong), isLong };
  });
  const high = step(Op.mulhu, dividend, plans.map(({ multiplier }) => multiplier));
  const half = b.binary(Op.lshr, b.binary(Op.sub, dividend, high), 1);
  const sum = b.binary(Op.add, high, step(Op.and, half, plans.map(({ isLong }) => -Number(isLong))));
  const quotient = step(Op.lshr, sum, plans.map(({ shift }) => shift));
  return b.binary(Op.or, quotient, step(Op.and, dividend, divisors.map((each) => -Number(each === 1n))));
}

function divideSigned(dividend: Node, divisors: bigint[], context: VectorContext): Node {
  const { b } = context;
  const { bits } = dividend.type;
  const step = stepsIn(context);
  const plans = divisors.map(magnitude).map((divisor) => {
    if (divisor === 1n) return { multiplier: 0n, shift: 0, adds: true, rounds: false };
    // A power of two has the error of a whole divisor, which only the most negative dividend can bear.
    const { multiplier, shift } = isPowerOfTwo(divisor)
      ? { multiplier: (1n << BigInt(bits - 1)) + 1n, shift: bits + bitLength(divisor) - 2 }
      : reciprocal(divisor, 1n << BigInt(bits - 1), bits);
    return { multiplier, shift: shift - bits, adds: bitLength(multiplier) === bits, rounds: true };
  });
  const high = step(Op.mulhs, dividend, plans.map(({ multiplier }) => multiplier));
  const sum = b.binary(Op.add, high, step(Op.and, dividend, plans.map(({ adds }) => -Number(adds))));
  const isNegative = step(Op.and, b.binary(Op.lshr, dividend, bits - 1), plans.map(({ rounds }) => -Number(rounds)));
  return withSigns(b.binary(Op.add, step(Op.ashr, sum, plans.map(({ shift }) => shift)), isNegative), divisors, step);
}

/** The dividend and the divisors of a remainder by constants, whether or not it has been expanded. */
function remainderIn(value: Node, context: VectorContext): Node | undefined {
  return value.op === Op.urem || value.op === Op.srem ? value : context.remainders.get(value);
}

/**
 * Multiplying by an odd divisor's inverse takes its multiples, and only those, to their quotients, which are small. A
 * multiple of an even divisor must end in as many zeros too.
 */
export function testDivisibleLanes({ type, operands, attribute }: Node, context: VectorContext): Node | undefined {
  const { b } = context;
  const rest = isEquality(attribute) && constantOf(operands[1]) === 0n ? remainderIn(operands[0], context) : undefined;
  const divisors = rest && context.usesOf(operands[0]) === 1 ? divisorsOf(rest)?.map(magnitude) : undefined;
  if (divisors === undefined) return undefined;
  const [dividend] = rest!.operands;
  const { bits } = dividend.type;
  const isSigned = rest!.op === Op.srem;
  const step = stepsIn(context);
  const odds = divisors.map((each) => each >> BigInt(trailingZeros(each, bits)));
  const largest = odds.map((odd) => lowMask(isSigned ? bits - 1 : bits) / odd);
  const quotient = step(Op.mul, dividend, odds.map((odd) => inverseOf(odd, bits)));
  // Signed quotients lie on both sides of zero, and are moved up to start there.
  const lifted = isSigned ? step(Op.add, quotient, largest) : quotient;
  const bounds = b.vectorConstant(
    dividend.type,
    largest.map((each, i) => odds[i] === 1n ? -1n : isSigned ? each * 2n : each),
  );
  const low = step(Op.and, dividend, divisors.map((each) => (each & -each) - 1n));
  const holds = attribute === Condition.eq;
  return b.binary(
    holds ? Op.and : Op.or,
    b.node(Op.setcc, type, [lifted, bounds], holds ? Condition.ule : Condition.ugt),
    b.node(Op.setcc, type, [low, operands[1]], attribute),
  );
}
