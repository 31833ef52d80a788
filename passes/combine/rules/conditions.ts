/**
 * Rules for comparisons and selects.
 *
 * @module
 */

import { Condition } from "../../../core/condition.ts";
import { Op } from "../../../core/dag/op.ts";
import * as e from "../../../core/pattern/expressions.ts";
import { type Rule, rule } from "../../../core/pattern/rule.ts";
import { constant, type Expression, named, type Term, type Tree, tree } from "../../../core/pattern/term.ts";
import { add, and, not, or, select, setcc, sext, sub, xor, zext } from "../../../core/pattern/trees.ts";
import {
  ALL_ONES,
  asUnsigned,
  bits,
  c,
  cc,
  d,
  inner,
  inverse,
  isScalar,
  lowOnes,
  ONE,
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
  const isBit = e.equal(e.width(x), 1), frees = e.all(testsEquality(cc), usedOnce(inner));
  const narrowable = e.all(isScalar(x), sameWidth(x, y)), comparison = named(inner, setcc(bits, x, y));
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
  ];
}

const EXTREMES: readonly (readonly [readonly Condition[], Op, Op])[] = [
  [[slt, sle], Op.smin, Op.smax],
  [[sgt, sge], Op.smax, Op.smin],
  [[ult, ule], Op.umin, Op.umax],
  [[ugt, uge], Op.umax, Op.umin],
];

export function selectRules(): Rule[] {
  const lanewise = e.all(e.isInteger(root), e.equal(e.lanes(root), e.lanes(z)));
  const isLogic = e.all(e.equal(e.width(root), 1), lanewise),
    widens = e.all(e.less(e.width(z), e.width(root)), lanewise);
  const choice = (whenTrue: Term, whenFalse: Term): Tree => named(root, select(z, whenTrue, whenFalse));
  // A select hides the poison in the arm that it does not take.
  const frozen = tree(Op.freeze, [x]), stage = "early";
  return [
    rule("select-on-true", select(constant(c), x, y), { when: c, to: x, priority: 1 }),
    rule("select-on-false", select(ZERO, x, y), { to: y, priority: 1 }),
    rule("select-same", select(z, x, x), { to: x }),
    rule("select-on-not", select(xor(z, constant(c)), x, y), {
      // Before its inversion, a legal boolean was one too.
      when: e.equal(c, truth(c)),
      to: select(z, y, x),
    }),
    rule("select-again-if-true", select(z, select(z, x, inner), y), { to: select(z, x, y) }),
    rule("select-again-if-false", select(z, x, select(z, inner, y)), { to: select(z, x, y) }),
    rule("select-is-condition", choice(constant(c), ZERO), {
      when: e.all(e.equal(c, truth(z)), sameWidth(root, z), lanewise),
      to: z,
    }),
    rule("select-is-and", choice(x, ZERO), { stage, when: isLogic, to: and(z, frozen) }),
    rule("select-is-or", choice(ALL_ONES, x), { stage, when: isLogic, to: or(z, frozen) }),
    rule("select-is-and-not", choice(ZERO, x), { stage, when: isLogic, to: and(not(z), frozen) }),
    rule("select-is-or-not", choice(x, ALL_ONES), { stage, when: isLogic, to: or(not(z), frozen) }),
    rule("select-is-zext", choice(ONE, ZERO), { stage, when: widens, to: zext(z) }),
    rule("select-is-zext-of-not", choice(ZERO, ONE), { stage, when: widens, to: zext(not(z)) }),
    rule("select-is-sext", choice(ALL_ONES, ZERO), { stage, when: widens, to: sext(z) }),
    ...EXTREMES.flatMap(([conditions, first, second]) =>
      conditions.flatMap((condition) => {
        const name = `select-on-${Condition[condition]}-is`, test = setcc(condition, x, y);
        return [
          rule(`${name}-${Op[first]}`, select(test, x, y), { stage: "late", to: tree(first, [x, y]) }),
          rule(`${name}-${Op[second]}`, select(test, y, x), { stage: "late", to: tree(second, [x, y]) }),
        ];
      })
    ),
  ];
}
