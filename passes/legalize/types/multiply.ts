/**
 * Schoolbook multiplication of wide integers, row by row. Its steps grow with the square of the length, so all but
 * short products take two nested loops over limbs in the frame.
 *
 * @module
 */

import { plainAccess } from "../../../core/dag/access.ts";
import { Condition } from "../../../core/dag/condition.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { doWhile } from "../../../core/dag/structured.ts";
import { carryAsWord, carryOf, combineLimbs, extendLimbs, isZero, type Limbs, signLimb } from "./limbs.ts";
import type { Scalars } from "./scalars.ts";

const MOST_UNROLLED_STEPS = 64;
/** So few rows are no more code than a loop's loads and stores, however long they are. */
const FEW_ROWS = 2;

/** The low half of the product. */
export function multiplyLimbs(s: Scalars, xs: Limbs, ys: Limbs): Limbs {
  const { b } = s;
  if (isSignExtendedWord(s, xs) && isSignExtendedWord(s, ys)) {
    return extendLimbs(s, [b.binary(Op.mul, xs[0], ys[0]), b.binary(Op.mulhs, xs[0], ys[0])], xs.length, true);
  }
  const [xCount, yCount] = [xs, ys].map((limbs) => limbs.filter((limb) => !isZero(limb)).length);
  const [longer, rows] = xCount >= yCount ? [xs, ys] : [ys, xs];
  const isShort = xCount * yCount <= MOST_UNROLLED_STEPS || Math.min(xCount, yCount) <= FEW_ROWS;
  return (isShort ? unrolled : inLoops)(s, longer, rows);
}

/** Whether every limb but the first only repeats its sign. */
function isSignExtendedWord(s: Scalars, [low, ...rest]: Limbs): boolean {
  const sign = signLimb(s, low);
  return rest.every((limb) => limb === sign);
}

/** A product of words plus two more words still fits in two. */
function multiplyAndAdd(s: Scalars, x: Node, y: Node, addends: readonly [Node, Node]): [low: Node, high: Node] {
  let low = combineLimbs(s, Op.mul, x, y);
  let high = combineLimbs(s, Op.mulhu, x, y);
  for (const addend of addends) {
    high = combineLimbs(s, Op.add, high, carryAsWord(s, carryOf(s, Op.add, low, addend)));
    low = combineLimbs(s, Op.add, low, addend);
  }
  return [low, high];
}

function unrolled(s: Scalars, xs: Limbs, ys: Limbs): Limbs {
  const zero = s.b.constant(s.word, 0);
  const product = xs.map(() => zero);
  ys.forEach((y, row) => {
    if (isZero(y)) return;
    let high = zero;
    for (let at = row; at < xs.length; at++) {
      [product[at], high] = multiplyAndAdd(s, xs[at - row], y, [product[at], high]);
    }
  });
  return product;
}

function inLoops(s: Scalars, xs: Limbs, ys: Limbs): Limbs {
  const { b, word, lowering: { pointer } } = s;
  const step = word.bits / 8;
  const access = plainAccess(step);
  const zero = b.constant(word, 0);
  const start = b.constant(pointer, 0);
  const rows = ys.slice(0, ys.findLastIndex((limb) => !isZero(limb)) + 1);
  const [left, right, product] = [xs, rows, xs.map(() => zero)].map((limbs) => {
    const slot = b.newSlot(pointer, { kind: "local", size: limbs.length * step, align: step, offset: 0 });
    limbs.forEach((limb, i) => b.store(limb, b.offset(slot, i * step), access));
    return slot;
  });
  // The counters are offsets, in bytes.
  doWhile(b, [start], ([row]) => {
    const y = b.load(word, b.binary(Op.add, right, row), access);
    doWhile(b, [row, zero], ([at, carry]) => {
      const x = b.load(word, b.binary(Op.add, left, b.binary(Op.sub, at, row)), access);
      const place = b.binary(Op.add, product, at);
      const [low, high] = multiplyAndAdd(s, x, y, [b.load(word, place, access), carry]);
      b.store(low, place, access);
      const next = b.offset(at, step);
      return { next: [next, high], again: s.compare(Condition.ne, next, xs.length * step) };
    });
    const next = b.offset(row, step);
    return { next: [next], again: s.compare(Condition.ne, next, rows.length * step) };
  });
  return xs.map((_, i) => b.load(word, b.offset(product, i * step), access));
}
