/**
 * Rules for masks, shifts and rotates.
 *
 * @module
 */

import { Flag } from "../../../../core/dag/flags.ts";
import { Op } from "../../../../core/dag/op.ts";
import * as e from "../../../../core/pattern/expressions.ts";
import { type Rule, rule } from "../../../../core/pattern/rule.ts";
import { constant, flagged, named, type Term, tree } from "../../../../core/pattern/term.ts";
import {
  add,
  and,
  ashr,
  lshr,
  neg,
  not,
  or,
  rotl,
  rotr,
  sextInReg,
  shl,
  sub,
  xor,
  zext,
} from "../../../../core/pattern/trees.ts";
import {
  ALL_ONES,
  asUnsigned,
  bits,
  c,
  d,
  inner,
  isCount,
  isNonNegative,
  k,
  lowOnes,
  possibleOnes,
  topBit,
  usedOnce,
  x,
  y,
  z,
  ZERO,
} from "./vocabulary.ts";

export function logicRules(): Rule[] {
  const areDisjoint = e.isFalse(e.bitAnd(c, d));
  return [
    rule("and-self", and(x, x), { to: x }),
    rule("and-keeps-nothing", and(x, constant(c)), {
      when: e.isFalse(e.bitAnd(possibleOnes(x), c)),
      to: ZERO,
      priority: 1,
    }),
    rule("and-keeps-everything", and(x, constant(c)), {
      when: e.isFalse(e.bitAnd(possibleOnes(x), e.bitXor(c, -1))),
      to: x,
      priority: 1,
    }),
    rule("and-constants", and(and(x, constant(c)), constant(d)), { to: and(x, constant(e.bitAnd(c, d))) }),
    rule("and-drops-or", and(or(x, constant(c)), constant(d)), { when: areDisjoint, to: and(x, constant(d)) }),
    rule("and-drops-xor", and(xor(x, constant(c)), constant(d)), { when: areDisjoint, to: and(x, constant(d)) }),
    rule("and-drops-sign-copies", and(named(inner, ashr(x, constant(k))), constant(c)), {
      stage: "late",
      when: e.all(usedOnce(inner), isCount(k), e.isFalse(e.shiftRight(asUnsigned(c), e.minus(e.width(x), k)))),
      to: and(lshr(x, constant(k)), constant(c)),
    }),
    rule("and-own-not", and(x, not(x)), { to: ZERO }),
    rule("and-absorbs-or", and(x, or(x, y)), { to: x }),
    rule("or-zero", or(x, ZERO), { to: x }),
    rule("or-all-ones", or(x, ALL_ONES), { to: ALL_ONES }),
    rule("or-self", or(x, x), { to: x }),
    rule("or-constants", or(or(x, constant(c)), constant(d)), { to: or(x, constant(e.bitOr(c, d))) }),
    rule("or-sets-what-was-cleared", or(and(x, constant(c)), constant(d)), {
      when: e.equal(e.bitOr(c, d), -1),
      to: or(x, constant(d)),
    }),
    rule("or-masks", or(and(x, constant(c)), and(x, constant(d))), { to: and(x, constant(e.bitOr(c, d))) }),
    rule("or-own-not", or(x, not(x)), { to: ALL_ONES }),
    rule("or-absorbs-and", or(x, and(x, y)), { to: x }),
    rule("xor-zero", xor(x, ZERO), { to: x }),
    rule("xor-self", xor(x, x), { to: ZERO }),
    rule("xor-constants", xor(xor(x, constant(c)), constant(d)), { to: xor(x, constant(e.bitXor(c, d))) }),
    rule("xor-twice", xor(xor(x, y), y), { to: x }),
    rule("and-again", and(x, named(inner, and(x, y))), { to: inner }),
    rule("or-again", or(x, named(inner, or(x, y))), { to: inner }),
    rule("and-drops-own-not", and(x, or(not(x), y)), { to: and(x, y) }),
    rule("or-drops-own-not", or(x, and(not(x), y)), { to: or(x, y) }),
    rule("or-of-own-xor", or(x, xor(x, y)), { to: or(x, y) }),
    rule("or-of-and-and-xor", or(and(x, y), xor(x, y)), { to: or(x, y) }),
    rule("xor-of-and-and-or", xor(and(x, y), or(x, y)), { to: xor(x, y) }),
    rule("add-of-and-and-or", add(and(x, y), or(x, y)), { to: add(x, y) }),
    rule("sub-own-bits", sub(x, named(inner, and(x, constant(c)))), {
      stage: "late",
      when: usedOnce(inner),
      to: and(x, constant(e.bitXor(c, -1))),
    }),
    rule("not-of-decrement", not(add(x, ALL_ONES)), { to: neg(x) }),
    rule("not-of-neg", not(neg(x)), { to: add(x, ALL_ONES) }),
  ];
}

export function shiftRules(): Rule[] {
  const areCounts = e.all(isCount(c), isCount(k));
  const total = e.plus(c, k);
  const kept = e.minus(e.width(x), k);
  const spare = e.minus(e.width(x), bits);
  return [
    ...[Op.shl, Op.lshr, Op.ashr].flatMap((op) => {
      const twice = tree(op, [tree(op, [x, constant(c)]), constant(k)]);
      return [
        rule(`${Op[op]}-by-zero`, tree(op, [x, ZERO]), { to: x }),
        rule(`${Op[op]}-of-zero`, tree(op, [ZERO, x]), { to: ZERO }),
        // Any value will do for poison, and no instruction encodes such a count.
        rule(`${Op[op]}-too-far`, tree(op, [x, constant(k)]), {
          when: e.isFalse(isCount(k)),
          to: ZERO,
          isRequired: true,
        }),
        rule(`${Op[op]}-twice`, twice, {
          when: e.all(areCounts, e.less(total, e.width(x))),
          to: tree(op, [x, constant(total)]),
        }),
        rule(`${Op[op]}-twice-past-the-end`, twice, {
          when: e.all(areCounts, e.less(topBit(x), total)),
          to: op === Op.ashr ? ashr(x, constant(topBit(x))) : ZERO,
        }),
      ];
    }),
    ...[Op.lshr, Op.ashr].flatMap((op) => [
      rule(`shl-undoes-exact-${Op[op]}`, shl(flagged(Flag.exact, tree(op, [x, constant(c)])), constant(k)), {
        stage: "early",
        priority: 1,
        when: e.all(areCounts, e.within(c, 0, k)),
        to: shl(x, constant(e.minus(k, c))),
      }),
      rule(`shl-of-${Op[op]}-is-a-mask`, shl(tree(op, [x, constant(k)]), constant(k)), {
        when: isCount(k),
        to: and(x, constant(e.shiftLeft(-1, k))),
      }),
    ]),
    rule("lshr-of-shl-is-a-mask", lshr(shl(x, constant(k)), constant(k)), {
      when: isCount(k),
      to: and(x, constant(lowOnes(kept))),
    }),
    rule("lshr-keeps-nothing", lshr(x, constant(k)), {
      when: e.all(isCount(k), e.isFalse(e.shiftRight(possibleOnes(x), k))),
      to: ZERO,
    }),
    rule("sign-of-ashr", lshr(ashr(x, y), constant(k)), { when: e.equal(k, topBit(x)), to: lshr(x, constant(k)) }),
    rule("ashr-restores-shl", ashr(shl(x, constant(k)), constant(k)), {
      when: e.all(isCount(k), e.less(k, e.signBits(x))),
      to: x,
    }),
    rule("ashr-of-shl-extends", ashr(shl(x, constant(k)), constant(k)), {
      stage: "late",
      when: e.all(e.less(0, k), e.oneOf(kept, 8, 16, 32)),
      to: sextInReg(kept, x),
    }),
    rule("extract-signed-field", ashr(named(inner, sextInReg(bits, shl(x, constant(c)))), constant(k)), {
      stage: "late",
      when: e.all(usedOnce(inner), e.less(asUnsigned(c), bits), e.less(asUnsigned(k), bits)),
      to: ashr(shl(x, constant(e.plus(c, spare))), constant(e.plus(k, spare))),
    }),
    rule("ashr-of-sign-copies", ashr(x, y), { when: e.equal(e.signBits(x), e.width(x)), to: x }),
    rule("ashr-of-non-negative", ashr(x, y), { when: isNonNegative(x), to: lshr(x, y) }),
  ];
}

export function rotateRules(): Rule[] {
  const wraps = e.isPowerOfTwo(e.width(x));
  const masked = (count: Term): Term => and(count, constant(c));
  const isWholeTurn = e.all(wraps, e.isFalse(e.bitAnd(k, topBit(x))));
  return [
    ...[Op.or, Op.add, Op.xor].map((op) =>
      rule(`${Op[op]}-of-shifts-rotates`, tree(op, [shl(x, constant(c)), lshr(x, constant(d))]), {
        when: e.all(isCount(c), isCount(d), e.equal(e.plus(c, d), e.width(x))),
        to: rotl(x, constant(c)),
      })
    ),
    ...([["rotl", rotl, shl, lshr], ["rotr", rotr, lshr, shl]] as const).flatMap(([name, rotate, forth, back]) => [
      rule(`${name}-from-shifts`, or(forth(x, y), back(x, sub(constant(c), y))), {
        when: e.all(wraps, e.equal(c, e.width(x))),
        to: rotate(x, y),
      }),
      rule(`${name}-from-masked-shifts`, or(forth(x, masked(y)), back(x, masked(neg(y)))), {
        when: e.all(wraps, e.equal(c, topBit(x))),
        to: rotate(x, y),
      }),
      rule(`${name}-from-narrow-count`, or(forth(x, named(inner, zext(y))), back(x, zext(sub(constant(c), y)))), {
        when: e.all(wraps, e.equal(c, e.width(x))),
        to: rotate(x, inner),
      }),
      rule(`${name}-from-masked-complement`, or(forth(x, masked(y)), back(x, masked(sub(constant(d), y)))), {
        when: e.all(wraps, e.equal(c, topBit(x)), e.equal(d, e.width(x))),
        to: rotate(x, y),
      }),
      rule(
        `${name}-from-narrow-masked-count`,
        or(forth(x, zext(masked(y))), back(x, zext(masked(neg(y))))),
        { when: e.all(wraps, e.equal(c, topBit(x))), to: rotate(x, zext(y)) },
      ),
      rule(`${name}-twice`, rotate(rotate(x, constant(c)), constant(k)), {
        when: wraps,
        to: rotate(x, constant(e.bitAnd(e.plus(c, k), topBit(x)))),
      }),
      rule(`${name}-by-neg`, rotate(x, neg(y)), {
        stage: "early",
        when: wraps,
        to: (rotate === rotl ? rotr : rotl)(x, y),
      }),
      rule(`${name}-by-whole-turns`, rotate(x, constant(k)), { when: isWholeTurn, to: x }),
      rule(`${name}-ignores-mask`, rotate(x, masked(y)), {
        when: e.all(wraps, e.equal(e.bitAnd(c, topBit(x)), topBit(x))),
        to: rotate(x, y),
      }),
    ]),
    rule("fshl-of-one-value", tree(Op.fshl, [x, x, z]), { to: rotl(x, z) }),
    rule("fshr-of-one-value", tree(Op.fshr, [x, x, z]), { to: rotr(x, z) }),
    rule("fshl-by-whole-turns", tree(Op.fshl, [x, y, constant(k)]), { when: isWholeTurn, to: x }),
    rule("fshr-by-whole-turns", tree(Op.fshr, [x, y, constant(k)]), { when: isWholeTurn, to: y }),
    ...[Op.bswap, Op.bitreverse].map((op) => rule(`${Op[op]}-twice`, tree(op, [tree(op, [x])]), { to: x })),
    rule("top-byte-of-bswap", lshr(tree(Op.bswap, [x]), constant(k)), {
      when: e.equal(e.plus(k, 8), e.width(x)),
      to: and(x, constant(255)),
    }),
    rule("low-byte-of-bswap", and(tree(Op.bswap, [x]), constant(255)), {
      to: lshr(x, constant(e.minus(e.width(x), 8))),
    }),
  ];
}
