/**
 * The rules by which arithmetic reaches its normal form. Each gives a term with the same value, or `undefined`.
 *
 * They make one term of what a solver cannot see to be equal: a division at two widths, or a reduction in two orders.
 *
 * @module
 */

import { Condition, holdsWhen, isEquality, isSignedCondition } from "../../../../core/dag/condition.ts";
import { Op } from "../../../../core/dag/op.ts";
import * as v from "../../../../core/meaning/bits.ts";
import { type Bits, type BitsTree, SLICE, unsignedValue, widthOf } from "../../../../core/meaning/bits.ts";
import { bitLength } from "../../../../core/support/bits.ts";
import { isA, largestOf } from "./terms.ts";

/** The table that the operands are normal in. */
export interface Terms {
  of(bits: Bits): Bits;
  /** Any fixed order. */
  rankOf(bits: Bits): number;
}

export function rewritten(terms: Terms, op: Op, operands: readonly Bits[], attribute: number): Bits | undefined {
  const [a, b] = operands;
  // deno-fmt-ignore
  switch (op) {
    case Op.shl: case Op.lshr: case Op.ashr: return shifted(op, a, b);
    case Op.rotl: case Op.rotr: return funnelled(op === Op.rotl, a, a, b);
    case Op.fshl: case Op.fshr: return funnelled(op === Op.fshl, a, b, operands[2]);
    case Op.udiv: case Op.urem: return unsignedValue(b) ? unextended(op, a, b) : undefined;
    case Op.umin: case Op.umax: return unextended(op, a, b) ?? reordered(terms, op, operands);
    case Op.smin: case Op.smax: return unsignExtended(op, a, b) ?? reordered(terms, op, operands);
    case Op.mul: return reordered(terms, op, operands);
    case Op.sub: return remainder(terms, a, b);
    case Op.ctpop: return v.zext(onesIn(a), widthOf(a));
    case Op.setcc: return attribute === Condition.ule && largestOf(a) <= (unsignedValue(b) ?? -1n) ? v.TRUE : undefined;
    default: return undefined;
  }
}

/** Requires: a constant count is below the width, and is not zero. */
function shifted(op: Op, value: Bits, count: Bits): Bits | undefined {
  if (count.kind !== "constant") return undefined;
  const [width, distance] = [widthOf(value), Number(unsignedValue(count))];
  if (op === Op.shl) return v.join(v.low(value, width - distance), v.literal(0, distance));
  return (op === Op.lshr ? v.zext : v.sext)(v.slice(value, distance, width - distance), width);
}

/** As two shifts, with the count plainly reduced. */
function funnelled(isLeft: boolean, high: Bits, low: Bits, count: Bits): Bits {
  const width = widthOf(high);
  if (width === 1) return isLeft ? high : low;
  const turn = width & width - 1 ? v.operation(Op.urem, [count, width]) : v.and(count, width - 1);
  const rest = v.sub(v.literal(width, width), turn);
  return v.or(v.shl(high, isLeft ? turn : rest), v.lshr(low, isLeft ? rest : turn));
}

function unextended(op: Op, a: Bits, b: Bits): Bits | undefined {
  const width = Math.max(1, bitLength(largestOf(a) | largestOf(b)));
  return width < widthOf(a) ? v.zext(v.operation(op, [v.low(a, width), v.low(b, width)]), widthOf(a)) : undefined;
}

function unsignExtended(op: Op, a: Bits, b: Bits): Bits | undefined {
  if (!isA(Op.sext, a) || !isA(Op.sext, b) || a.operands[0].type !== b.operands[0].type) return undefined;
  return v.sext(v.operation(op, [a.operands[0], b.operands[0]]), widthOf(a));
}

/** Sees `a - a / c * c`. */
function remainder(terms: Terms, a: Bits, product: Bits): Bits | undefined {
  const [quotient, divisor] = isA(Op.mul, product) ? product.operands : [];
  const isRemainder = divisor && unsignedValue(divisor) && quotient === terms.of(v.operation(Op.udiv, [a, divisor]));
  return isRemainder ? v.operation(Op.urem, [a, divisor]) : undefined;
}

/** A balanced tree of sums. Expansions add up in that order too. */
function onesIn(bits: Bits): Bits {
  const width = widthOf(bits);
  if (width === 1) return bits;
  const half = 2 ** Math.ceil(Math.log2(width) - 1);
  const halves = [v.low(bits, half), v.slice(bits, half, width - half)];
  return halves.map((part) => v.zext(onesIn(part), bitLength(BigInt(width)))).reduce(v.add);
}

/** What a nest of one operation combines. The low bits of a product are the product of its factors' low bits. */
function leavesOf(terms: Terms, op: Op, bits: Bits): Bits[] {
  const whole = op === Op.mul && isA(SLICE, bits) && bits.attribute === 0 ? bits.operands[0] : bits;
  if (!isA(op, whole)) return [bits];
  return whole.operands.flatMap((operand) => leavesOf(terms, op, terms.of(v.low(operand, widthOf(bits)))));
}

/** A chain of three unknowns or more in a fixed order, for an operation that associates and commutes. */
function chainOf(terms: Terms, op: Op, operands: readonly Bits[]): Bits[] | undefined {
  const leaves = operands.flatMap((operand) => leavesOf(terms, op, operand));
  const isLong = leaves.length > 2 && leaves.every(({ kind }) => kind === "tree");
  return isLong || op !== Op.mul && leaves.length === 2
    ? leaves.sort((a, b) => terms.rankOf(a) - terms.rankOf(b))
    : undefined;
}

function reordered(terms: Terms, op: Op, [a, b]: readonly Bits[]): Bits | undefined {
  const chain = chainOf(terms, op, [a, b]);
  if (chain === undefined) return undefined;
  const combined = (leaves: readonly Bits[]): Bits => leaves.reduce((x, y) => v.operation(op, [x, y]));
  const front = terms.of(combined(chain.slice(0, -1)));
  return a === front && b === chain.at(-1) ? undefined : v.operation(op, [front, chain.at(-1)!]);
}

/** The low bits of a sum or a product, where its operands' low bits make that plainer. */
export function narrowed(terms: Terms, { op, operands }: BitsTree, width: number): Bits | undefined {
  if (op !== Op.add && op !== Op.sub && op !== Op.mul) return undefined;
  const [a, b] = operands.map((operand) => terms.of(v.low(operand, width)));
  const isPlainer = a.kind === "constant" && b.kind === "constant" || op === Op.mul && chainOf(terms, op, [a, b]);
  return isPlainer ? v.operation(op, [a, b]) : undefined;
}

/** A choice between two values by their order. */
export function extreme(claim: Bits, yes: Bits, no: Bits): Bits | undefined {
  if (!isA(Op.setcc, claim) || isEquality(claim.attribute)) return undefined;
  const [left, right] = claim.operands;
  if (!(left === yes && right === no || left === no && right === yes)) return undefined;
  const [least, most] = isSignedCondition(claim.attribute) ? [Op.smin, Op.smax] : [Op.umin, Op.umax];
  return v.operation(holdsWhen(claim.attribute, "less") === (left === yes) ? least : most, [yes, no]);
}
