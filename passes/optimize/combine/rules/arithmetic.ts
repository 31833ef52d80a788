/**
 * Rules for sums, products, quotients, addresses and floats.
 *
 * @module
 */

import { Flag } from "../../../../core/dag/flags.ts";
import { Op } from "../../../../core/dag/op.ts";
import * as e from "../../../../core/pattern/expressions.ts";
import { type Rule, rule } from "../../../../core/pattern/rule.ts";
import { constant, flagged, named, type Term, type Tree, tree } from "../../../../core/pattern/term.ts";
import {
  add,
  and,
  ashr,
  lshr,
  mul,
  neg,
  not,
  or,
  sdiv,
  sext,
  shl,
  srem,
  sub,
  udiv,
  urem,
} from "../../../../core/pattern/trees.ts";
import {
  ALL_ONES,
  asUnsigned,
  c,
  d,
  inner,
  isCount,
  isNonNegative,
  isScalar,
  k,
  negated,
  ONE,
  possibleOnes,
  topBit,
  usedOnce,
  x,
  y,
  z,
  ZERO,
} from "./vocabulary.ts";

export function sumRules(): Rule[] {
  return [
    rule("add-zero", add(x, ZERO), { to: x }),
    rule("add-constants", add(add(x, constant(c)), constant(d)), { to: add(x, constant(e.plus(c, d))) }),
    rule("add-constant-to-sub", add(sub(constant(c), x), constant(d)), { to: sub(constant(e.plus(c, d)), x) }),
    rule("add-one-to-not", add(not(x), ONE), { to: neg(x) }),
    rule("add-neg", add(x, neg(y)), { to: sub(x, y) }),
    rule("add-what-was-subtracted", add(sub(x, y), y), { to: x }),
    rule("sub-constant-without-overflow", flagged(Flag.nsw, sub(x, constant(c))), {
      stage: "early",
      when: e.fits(negated(c), e.width(x)),
      to: flagged(Flag.nsw, add(x, constant(negated(c)))),
    }),
    rule("sub-constant", sub(x, constant(c)), { to: add(x, constant(negated(c))) }),
    rule("sub-self", sub(x, x), { to: ZERO }),
    rule("sub-from-all-ones", sub(ALL_ONES, x), { to: not(x) }),
    rule("sub-add-from-constant", sub(constant(c), add(x, constant(d))), { to: sub(constant(e.minus(c, d)), x) }),
    rule("sub-sub-from-constant", sub(constant(c), sub(constant(d), x)), { to: add(x, constant(e.minus(c, d))) }),
    rule("sub-neg", sub(x, neg(y)), { to: add(x, y) }),
    rule("sub-what-was-added", sub(add(x, y), y), { to: x }),
    rule("sub-own-sum", sub(x, add(x, y)), { to: neg(y) }),
    rule("sub-own-difference", sub(x, sub(x, y)), { to: y }),
  ];
}

/** The rules that move constants outward, toward the form `base + (index << k) + constant`. */
export function addressRules(): Rule[] {
  const disjointOr = named(inner, flagged(Flag.disjoint, or(x, constant(c))));
  const sum = named(inner, add(x, constant(c)));
  const scaledAddress = add(add(y, shl(x, constant(k))), constant(e.shiftLeft(c, k)));
  const movable = e.all(usedOnce(inner), isScalar(x), e.fits(c, 24), e.isFalse(e.equal(e.opOf(y), Op.constant)));
  const scalable = e.all(movable, usedOnce(z), isCount(k), e.within(k, 1, 4));
  return [
    rule("hoist-offset", add(sum, y), { stage: "late", when: movable, to: add(add(x, y), constant(c)) }),
    rule("hoist-scaled-offset", add(y, named(z, shl(sum, constant(k)))), {
      stage: "late",
      when: scalable,
      to: scaledAddress,
    }),
    rule("hoist-disjoint-offset", add(y, disjointOr), {
      stage: "early",
      when: movable,
      to: add(add(y, x), constant(c)),
    }),
    rule("hoist-scaled-disjoint-offset", add(y, named(z, shl(disjointOr, constant(k)))), {
      stage: "early",
      when: scalable,
      to: scaledAddress,
    }),
    rule("extend-index-before-offset", shl(sext(named(inner, flagged(Flag.nsw, add(x, constant(c))))), constant(k)), {
      stage: "early",
      when: e.all(usedOnce(inner), isScalar(x), e.fits(c, 24), e.within(k, 1, 4)),
      to: shl(add(sext(x), constant(c)), constant(k)),
    }),
    rule("hoist-multiplied-offset", add(y, named(z, mul(sum, constant(k)))), {
      stage: "late",
      when: e.all(movable, usedOnce(z), e.fits(e.times(c, k), 12)),
      to: add(add(y, mul(x, constant(k))), constant(e.times(c, k))),
    }),
    rule("join-offsets-around-shl", add(named(z, shl(sum, constant(k))), constant(d)), {
      stage: "late",
      when: e.all(usedOnce(inner), usedOnce(z), isCount(k), e.within(k, 1, 4)),
      to: add(shl(x, constant(k)), constant(e.plus(e.shiftLeft(c, k), d))),
    }),
    rule("add-constant-to-disjoint", add(disjointOr, constant(d)), {
      stage: "early",
      to: add(x, constant(e.plus(c, d))),
    }),
  ];
}

export function productRules(): Rule[] {
  const isPower = e.isPowerOfTwo(asUnsigned(c));
  const power = constant(e.log2(asUnsigned(c)));
  const needsBias = e.all(e.less(1, c), e.isPowerOfTwo(c), e.isFalse(isNonNegative(x)));
  // A shift rounds down, so a negative dividend first gets the divisor less one.
  const biased = add(x, lshr(ashr(x, constant(topBit(x))), constant(e.minus(e.width(x), e.log2(c)))));
  const areNonNegative = e.all(isNonNegative(y), isNonNegative(x));
  return [
    rule("mul-by-zero", mul(x, ZERO), { to: ZERO }),
    rule("mul-by-one", mul(x, ONE), { to: x }),
    rule("mul-by-power-of-two", mul(x, constant(c)), { when: isPower, to: shl(x, power) }),
    rule("mul-by-negative-power-of-two", mul(x, constant(c)), {
      when: e.isPowerOfTwo(negated(c)),
      to: neg(shl(x, constant(e.log2(negated(c))))),
    }),
    rule("mul-constants", mul(mul(x, constant(c)), constant(d)), { to: mul(x, constant(e.times(c, d))) }),
    rule("mul-of-negs", mul(neg(x), neg(y)), { to: mul(x, y) }),
    rule("mul-by-shifted-one", mul(x, shl(ONE, y)), { to: shl(x, y) }),
    rule("mulhu-by-zero", tree(Op.mulhu, [x, ZERO]), { to: ZERO }),
    rule("udiv-by-power-of-two", udiv(x, constant(c)), { when: isPower, to: lshr(x, power) }),
    rule("udiv-by-shifted-one", udiv(x, shl(ONE, y)), { to: lshr(x, y) }),
    rule("urem-by-power-of-two", urem(x, constant(c)), { when: isPower, to: and(x, constant(e.minus(c, 1))) }),
    rule("urem-by-shifted-one", urem(x, named(inner, shl(ONE, y))), { to: and(x, add(inner, ALL_ONES)) }),
    rule("mulhu-by-one", tree(Op.mulhu, [x, ONE]), { to: ZERO }),
    rule("mulhs-by-zero", tree(Op.mulhs, [x, ZERO]), { to: ZERO }),
    rule("sdiv-by-one", sdiv(x, ONE), { to: x }),
    rule("sdiv-by-minus-one", sdiv(x, ALL_ONES), { to: neg(x) }),
    rule("srem-by-one", srem(x, ONE), { to: ZERO }),
    rule("exact-sdiv-by-power-of-two", flagged(Flag.exact, sdiv(x, constant(c))), {
      stage: "early",
      when: e.isPowerOfTwo(c),
      to: flagged(Flag.exact, ashr(x, power)),
    }),
    rule("sdiv-by-power-of-two", sdiv(x, constant(c)), { when: needsBias, to: ashr(biased, power) }),
    rule("srem-by-power-of-two", srem(x, constant(c)), {
      when: needsBias,
      to: sub(x, and(biased, constant(negated(c)))),
    }),
    rule("urem-of-smaller", urem(x, constant(c)), { when: e.less(possibleOnes(x), asUnsigned(c)), to: x }),
    rule("sdiv-of-non-negatives", sdiv(x, y), { when: areNonNegative, to: udiv(x, y) }),
    rule("srem-of-non-negatives", srem(x, y), { when: areNonNegative, to: urem(x, y) }),
  ];
}

export function floatRules(): Rule[] {
  const fneg = (value: Term): Tree => tree(Op.fneg, [value]);
  const fabs = (value: Term): Tree => tree(Op.fabs, [value]);
  const signOnly = e.shiftLeft(-1, topBit(x));
  return [
    rule("fneg-twice", fneg(fneg(x)), { to: x }),
    rule("fabs-of-fneg", fabs(fneg(x)), { to: fabs(x) }),
    rule("fabs-twice", fabs(named(inner, fabs(x))), { to: inner }),
    rule("fadd-fneg", tree(Op.fadd, [x, fneg(y)]), { to: tree(Op.fsub, [x, y]) }),
    rule("fsub-fneg", tree(Op.fsub, [x, fneg(y)]), { to: tree(Op.fadd, [x, y]) }),
    rule("fsub-zero", tree(Op.fsub, [x, ZERO]), { to: x }),
    rule("fsub-from-negative-zero", tree(Op.fsub, [constant(c), x]), {
      stage: "early",
      when: e.equal(c, signOnly),
      to: fneg(x),
    }),
    rule("fadd-negative-zero", tree(Op.fadd, [x, constant(c)]), { when: e.equal(c, signOnly), to: x }),
    rule("fmul-fneg-by-constant", tree(Op.fmul, [fneg(x), constant(c)]), {
      to: tree(Op.fmul, [x, constant(e.bitXor(c, signOnly))]),
    }),
    rule("fmul-fnegs", tree(Op.fmul, [fneg(x), fneg(y)]), { to: tree(Op.fmul, [x, y]) }),
  ];
}
