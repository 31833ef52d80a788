/**
 * Arithmetic on lists of words, the least significant first. Limbs that are plainly zero are skipped,
 * so that the product of two extended words costs no more than it should.
 *
 * @module
 */

import { Condition, holdsWhen, isEquality, isSignedCondition, unsignedCondition } from "../../../core/dag/condition.ts";
import { constantOf, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import type { Scalars } from "./scalars.ts";

export type Limbs = readonly Node[];

export function isZero(limb: Node): boolean {
  return constantOf(limb) === 0n;
}

/** `add`, `sub`, `and`, `or`, `xor`, `mul` or `mulhu` of two words. */
export function combineLimbs({ b }: Scalars, op: Op, x: Node, y: Node): Node {
  const zeroAbsorbs = op === Op.and || op === Op.mul || op === Op.mulhu;
  if (isZero(y)) return zeroAbsorbs ? y : x;
  if (isZero(x) && op !== Op.sub) return zeroAbsorbs ? x : y;
  return x.op === Op.constant && op !== Op.sub ? b.binary(op, y, x) : b.binary(op, x, y);
}

export function signLimb(s: Scalars, limb: Node): Node {
  const constant = constantOf(limb);
  if (limb.op === Op.ashr && constantOf(limb.operands[1]) === BigInt(s.word.bits - 1)) return limb;
  return constant === undefined ? s.shift(Op.ashr, limb, s.word.bits - 1) : s.b.constant(s.word, constant < 0 ? -1 : 0);
}

/** Lengthens `limbs` to `count`, with zeros or copies of the sign. */
export function extendLimbs(s: Scalars, limbs: Limbs, count: number, signed: boolean): Limbs {
  if (limbs.length === count) return limbs;
  const filler = signed ? signLimb(s, limbs.at(-1)!) : s.b.constant(s.word, 0);
  return Array.from({ length: count }, (_, i) => limbs[i] ?? filler);
}

/** The boolean carry or borrow of one step. */
export function carryOf(s: Scalars, op: Op.add | Op.sub, x: Node, y: Node): Node {
  if (isZero(y) || op === Op.add && isZero(x)) return s.b.constant(s.boolean, 0);
  return s.b.node(op === Op.add ? Op.uaddOverflow : Op.usubOverflow, s.boolean, [x, y]);
}

export function carryAsWord({ b, word }: Scalars, carry: Node): Node {
  return isZero(carry) ? b.constant(word, 0) : b.resize(carry, word);
}

export function addLimbs(s: Scalars, op: Op.add | Op.sub, xs: Limbs, ys: Limbs): { sum: Limbs; carry: Node } {
  let carry = s.b.constant(s.boolean, 0);
  const sum = xs.map((x, i) => {
    const partial = combineLimbs(s, op, x, ys[i]);
    const incoming = carryAsWord(s, carry);
    const total = combineLimbs(s, op, partial, incoming);
    carry = combineLimbs(s, Op.or, carryOf(s, op, x, ys[i]), carryOf(s, op, partial, incoming));
    return total;
  });
  return { sum, carry };
}

/** `count` is the low limb of the shift's count. */
export function shiftLimbs(s: Scalars, op: Op.shl | Op.lshr | Op.ashr, limbs: Limbs, count: Node): Limbs {
  const { b, word } = s;
  const isLeft = op === Op.shl;
  const constant = constantOf(count);
  const filler = op === Op.ashr ? signLimb(s, limbs.at(-1)!) : b.constant(word, 0);
  // Either way, bits then move toward the front of the list.
  const orient = (list: Limbs): Limbs => isLeft ? list.toReversed() : list;
  const skip = (list: Limbs, words: number): Limbs => list.map((_, i) => list[i + words] ?? filler);
  const shiftWithin = (list: Limbs, amount: Node, reduced: Node): Limbs =>
    isZero(amount) ? list : list.map((limb, i) => {
      const next = list.at(i + 1);
      if (!next || isZero(next)) return isZero(limb) ? limb : b.binary(next && !isLeft ? Op.lshr : op, limb, reduced);
      return isLeft ? b.node(Op.fshl, word, [limb, next, amount]) : b.node(Op.fshr, word, [next, limb, amount]);
    });

  if (constant !== undefined) {
    const bits = Number(BigInt.asUintN(31, constant));
    const within = b.constant(word, bits % word.bits);
    return orient(skip(shiftWithin(orient(limbs), within, within), Math.floor(bits / word.bits)));
  }
  let list = shiftWithin(orient(limbs), count, b.binary(Op.and, count, word.bits - 1));
  for (let words = 1; words < limbs.length; words *= 2) {
    const moves = s.compare(Condition.ne, b.binary(Op.and, count, words * word.bits), 0);
    const still = list;
    list = skip(list, words).map((moved, i) => s.select(moves, moved, still[i]));
  }
  return orient(list);
}

export function compareLimbs(s: Scalars, condition: Condition, xs: Limbs, ys: Limbs): Node {
  if (isEquality(condition)) {
    const differences = xs.map((x, i) => combineLimbs(s, Op.xor, x, ys[i]));
    return s.compare(condition, differences.reduce((x, y) => combineLimbs(s, Op.or, x, y)), 0);
  }
  // A low limb has no say if it cannot turn a tie above it: none is below zero, or above all ones.
  const tieHolds = holdsWhen(condition, "equal");
  const neutral = holdsWhen(condition, "greater") === tieHolds ? 0n : -1n;
  let result: Node | undefined;
  xs.forEach((x, i) => {
    const isTop = i === xs.length - 1;
    if (!result && !isTop && constantOf(ys[i]) === neutral) return;
    const here = s.compare(isTop && isSignedCondition(condition) ? condition : unsignedCondition(condition), x, ys[i]);
    result = result ? s.select(s.compare(Condition.eq, x, ys[i]), result, here) : here;
  });
  return result!;
}

/** A word. The last of `limbs` is the one where counting starts. */
export function countZeros(s: Scalars, op: Op.ctlz | Op.cttz, limbs: Limbs, zeroIsPoison: number): Node {
  const { b, word } = s;
  const countIn = (i: number): Node =>
    b.offset(b.node(op, word, [limbs[i]], i === 0 ? zeroIsPoison : 1), (limbs.length - 1 - i) * word.bits);
  let count = countIn(0);
  for (let i = 1; i < limbs.length; i++) count = s.select(s.compare(Condition.ne, limbs[i], 0), countIn(i), count);
  return count;
}
