/**
 * Rules for comparisons.
 *
 * @module
 */

import { Condition } from "../../../../core/dag/condition.ts";
import { Op } from "../../../../core/dag/op.ts";
import * as e from "../../../../core/pattern/expressions.ts";
import { type Rule, rule } from "../../../../core/pattern/rule.ts";
import { constant, type Expression, named, type Term, type Tree, tree } from "../../../../core/pattern/term.ts";
import { add, and, lshr, not, or, setcc, sext, sextInReg, sub, xor, zext } from "../../../../core/pattern/trees.ts";
import {
  ALL_ONES,
  asUnsigned,
  bits,
  bothUsedOnce,
  c,
  cc,
  d,
  inner,
  inverse,
  isCount,
  isNonNegative,
  isScalar,
  k,
  lowOnes,
  negated,
  ONE,
  other,
  possibleOnes,
  root,
  sameWidth,
  testsEquality,
  testsIntegers,
  topBit,
  truth,
  usedOnce,
  withoutSign,
  x,
  y,
  z,
  ZERO,
} from "./vocabulary.ts";

const { eq, ne, ugt, uge, ult, ule, sgt, sge, slt, sle, ffalse, ftrue } = Condition;

/** A rule for a comparison whose answer is known, and one for its inverse. */
function decided(name: string, holds: Condition, fails: Condition, right: Term, when?: Expression): Rule[] {
  const stage = when === undefined ? undefined : "early";
  return [
    rule(`${Condition[holds]}-${name}`, named(root, setcc(holds, x, right)), {
      stage,
      when,
      to: constant(truth(root)),
    }),
    rule(`${Condition[fails]}-${name}`, setcc(fails, x, right), { stage, when, to: ZERO }),
  ];
}

export function comparisonRules(): Rule[] {
  const isBit = e.equal(e.width(x), 1);
  const frees = e.all(testsEquality(cc), usedOnce(inner));
  const narrowable = e.all(isScalar(x), sameWidth(x, y));
  const comparison = named(inner, setcc(bits, x, y));
  const isSameBoolean = e.all(sameWidth(root, inner), isScalar(root));
  return [
    rule("compare-with-self", named(root, setcc(cc, x, x)), {
      when: testsIntegers(cc),
      to: constant(e.times(truth(root), e.bitAnd(cc, eq))),
    }),
    ...decided("anything", ftrue, ffalse, y),
    ...decided("zero", uge, ult, ZERO),
    ...decided("all-ones", ule, ugt, ALL_ONES),
    ...decided("impossible-bits", ne, eq, constant(c), e.all(c, e.bitAnd(e.knownZeros(x), c))),
    ...decided("above-range", ult, uge, constant(c), e.less(possibleOnes(x), asUnsigned(c))),
    ...decided("top-of-range", ule, ugt, constant(c), e.isFalse(e.less(asUnsigned(c), possibleOnes(x)))),
    rule("ugt-zero", setcc(ugt, x, ZERO), { to: setcc(ne, x, ZERO) }),
    rule("ule-zero", setcc(ule, x, ZERO), { to: setcc(eq, x, ZERO) }),
    rule("ult-one", setcc(ult, x, ONE), { to: setcc(eq, x, ZERO) }),
    rule("sle-minus-one", setcc(sle, x, ALL_ONES), { to: setcc(slt, x, ZERO) }),
    rule("uge-one", setcc(uge, x, ONE), { to: setcc(ne, x, ZERO) }),

    rule("bit-is-not-false", setcc(ne, x, ZERO), { stage: "early", when: isBit, to: x }),
    rule("bit-is-true", setcc(eq, x, ALL_ONES), { stage: "early", when: isBit, to: x }),
    rule("bit-is-false", setcc(eq, x, ZERO), { stage: "early", when: isBit, to: not(x) }),
    rule("bit-is-not-true", setcc(ne, x, ALL_ONES), { stage: "early", when: isBit, to: not(x) }),
    rule("comparison-is-not-false", named(root, setcc(ne, comparison, ZERO)), { when: isSameBoolean, to: inner }),
    rule("comparison-is-false", named(root, setcc(eq, comparison, ZERO)), {
      when: isSameBoolean,
      to: setcc(inverse(bits), x, y),
    }),
    rule("not-of-comparison", xor(setcc(cc, x, y), constant(c)), {
      when: e.equal(c, truth(c)),
      to: setcc(inverse(cc), x, y),
    }),

    rule("difference-is-zero", setcc(cc, named(inner, sub(x, y)), ZERO), {
      stage: "late",
      when: frees,
      to: setcc(cc, x, y),
    }),
    rule("xor-is-zero", setcc(cc, named(inner, xor(x, y)), ZERO), { stage: "late", when: frees, to: setcc(cc, x, y) }),
    rule("sum-is-constant", setcc(cc, named(inner, add(x, constant(c))), constant(d)), {
      stage: "late",
      when: frees,
      to: setcc(cc, x, constant(e.minus(d, c))),
    }),
    rule("one-bit-is-set", setcc(cc, named(inner, and(x, constant(c))), constant(c)), {
      when: e.all(testsEquality(cc), e.isPowerOfTwo(asUnsigned(c))),
      to: setcc(inverse(cc), inner, ZERO),
    }),
    rule("sign-is-zero", setcc(eq, named(inner, tree(Op.lshr, [x, constant(c)])), ZERO), {
      when: e.equal(c, topBit(x)),
      to: setcc(sge, x, ZERO),
    }),
    rule("compare-zext-with-constant", setcc(cc, zext(x), constant(c)), {
      when: e.all(isScalar(x), e.within(c, 0, lowOnes(e.width(x)))),
      to: setcc(withoutSign(cc), x, constant(c)),
    }),
    rule("compare-zexts", setcc(cc, zext(x), zext(y)), { when: narrowable, to: setcc(withoutSign(cc), x, y) }),
    rule("compare-sexts", setcc(cc, sext(x), sext(y)), { stage: "late", when: narrowable, to: setcc(cc, x, y) }),
    rule("compare-sext-with-constant", setcc(cc, named(inner, sext(x)), constant(c)), {
      stage: "late",
      when: e.all(usedOnce(inner), isScalar(x), e.fits(c, e.width(x))),
      to: setcc(cc, x, constant(c)),
    }),
    rule("sext-is-constant", setcc(cc, sext(x), constant(c)), {
      stage: "early",
      when: e.all(testsEquality(cc), isScalar(x), e.fits(c, e.width(x))),
      to: setcc(cc, x, constant(c)),
    }),
    // The test of whether a value fits in a narrower signed integer, which needs two long constants as it stands.
    ...([[ult, eq, 0], [ugt, ne, 1]] as const).flatMap(([test, outcome, below]) =>
      [16, 32].map((size) => {
        const biased = named(inner, add(x, constant(2 ** (size - 1))));
        return rule(`${Condition[test]}-tests-fit-in-${size}`, setcc(test, biased, constant(2 ** size - below)), {
          stage: "late",
          when: e.all(usedOnce(inner), isScalar(x), e.less(size, e.width(x))),
          to: setcc(outcome, sextInReg(size, x), x),
        });
      })
    ),
    rule("compare-nots", setcc(cc, not(x), not(y)), { to: setcc(cc, y, x) }),
    rule("non-negative-is-not-below", setcc(slt, x, constant(c)), {
      stage: "early",
      when: e.all(e.less(c, 1), isNonNegative(x)),
      to: ZERO,
    }),
    ...decided("above-signed-range", sle, sgt, constant(c), e.within(possibleOnes(x), 0, c)),
  ];
}

/** Equality looks through whatever can be undone. */
export function equalityRules(): Rule[] {
  const when = testsEquality(cc);
  const frees = e.all(when, usedOnce(inner));
  const stage = "late";
  const ones = tree(Op.ctpop, [x]);
  const withoutLowest = and(x, add(x, ALL_ONES));
  const below = add(x, ALL_ONES);
  return [
    ...[Op.add, Op.xor, Op.sub].flatMap((op) => [
      rule(`${Op[op]}-equals-operand`, setcc(cc, tree(op, [x, y]), x), { when, to: setcc(cc, y, ZERO) }),
      rule(`${Op[op]}-on-both-sides`, setcc(cc, named(inner, tree(op, [x, z])), named(other, tree(op, [y, z]))), {
        stage,
        when: e.all(when, bothUsedOnce),
        to: setcc(cc, x, y),
      }),
    ]),
    rule("xor-is-constant", setcc(cc, named(inner, xor(x, constant(c))), constant(d)), {
      stage,
      when: frees,
      to: setcc(cc, x, constant(e.bitXor(c, d))),
    }),
    ...[Op.ctpop, Op.bswap, Op.bitreverse, Op.abs].map((op) =>
      rule(`${Op[op]}-is-zero`, setcc(cc, tree(op, [x]), ZERO), { when, to: setcc(cc, x, ZERO) })
    ),
    rule("bswap-on-both-sides", setcc(cc, tree(Op.bswap, [x]), tree(Op.bswap, [y])), { when, to: setcc(cc, x, y) }),
    rule("field-is-zero", setcc(cc, named(inner, and(named(other, lshr(x, constant(k))), constant(c))), ZERO), {
      stage,
      when: e.all(
        when,
        bothUsedOnce,
        isCount(k),
        isScalar(x),
        e.isPowerOfTwo(e.plus(c, 1)),
        e.fits(e.shiftLeft(c, k), 32),
      ),
      to: setcc(cc, and(x, constant(e.shiftLeft(c, k))), ZERO),
    }),
    rule("sign-is-set", setcc(ne, lshr(x, constant(k)), ZERO), {
      when: e.equal(k, topBit(x)),
      to: setcc(slt, x, ZERO),
    }),
    ...([[eq, sge, "clear"], [ne, slt, "set"]] as const).map(([test, sign, state]) =>
      rule(`top-bit-is-${state}`, setcc(test, and(x, constant(c)), ZERO), {
        when: e.equal(c, e.shiftLeft(-1, topBit(x))),
        to: setcc(sign, x, ZERO),
      })
    ),
    // What a signed remainder by a power of two becomes, with `y` for the bias.
    rule("rounding-changes-nothing", setcc(cc, sub(x, and(add(x, y), constant(c))), ZERO), {
      stage: "early",
      when: e.all(when, e.isPowerOfTwo(negated(c)), e.isFalse(e.bitAnd(possibleOnes(y), c))),
      to: setcc(cc, and(x, constant(e.bitXor(c, -1))), ZERO),
    }),
    rule("at-most-one-bit", setcc(ult, ones, constant(c)), {
      stage: "early",
      when: e.equal(c, 2),
      to: setcc(eq, withoutLowest, ZERO),
    }),
    rule("several-bits", setcc(ugt, ones, ONE), { stage: "early", to: setcc(ne, withoutLowest, ZERO) }),
    rule("exactly-one-bit", setcc(eq, ones, ONE), { stage: "early", to: setcc(ugt, xor(x, below), below) }),
    rule("not-exactly-one-bit", setcc(ne, ones, ONE), { stage: "early", to: setcc(ule, xor(x, below), below) }),
  ];
}

/** Two comparisons that one can answer. */
export function joinedComparisonRules(): Rule[] {
  const stage = "late";
  const when = e.all(bothUsedOnce, sameWidth(x, y));
  const both = (op: Op, first: Tree, second: Tree): Tree => tree(op, [named(inner, first), named(other, second)]);
  const joined = (op: Op, condition: Condition, bound: number, by: Op): Rule =>
    rule(
      `${Op[op]}-of-${Condition[condition]}-${bound ? "all-ones" : "zero"}`,
      both(op, setcc(condition, x, constant(bound)), setcc(condition, y, constant(bound))),
      { stage, when, to: setcc(condition, tree(by, [x, y]), constant(bound)) },
    );
  const against = (op: Op, first: Condition, second: Condition): Tree =>
    both(op, setcc(first, x, constant(c)), setcc(second, x, constant(d)));
  const range = (op: Op, low: Condition, high: Condition, test: Condition): Rule =>
    rule(`${Op[op]}-of-bounds-is-a-range`, against(op, low, high), {
      stage,
      when: e.all(bothUsedOnce, isScalar(x), e.less(c, d)),
      to: setcc(test, add(x, constant(negated(c))), constant(e.minus(d, c))),
    });
  return [
    joined(Op.and, eq, 0, Op.or),
    joined(Op.or, ne, 0, Op.or),
    joined(Op.and, slt, 0, Op.and),
    joined(Op.or, slt, 0, Op.or),
    joined(Op.and, sgt, -1, Op.or),
    joined(Op.and, sge, 0, Op.or),
    joined(Op.and, eq, -1, Op.and),
    range(Op.and, sge, sle, ule),
    range(Op.or, slt, sgt, ugt),
    ...([[Op.or, eq], [Op.and, ne]] as const).map(([op, condition]) =>
      rule(`${Op[op]}-of-values-one-bit-apart`, against(op, condition, condition), {
        stage,
        when: e.all(bothUsedOnce, isScalar(x), e.isPowerOfTwo(e.bitXor(c, d))),
        to: setcc(condition, or(x, constant(e.bitXor(c, d))), constant(e.bitOr(c, d))),
      })
    ),
  ];
}
