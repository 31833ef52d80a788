/**
 * Rules for selects, and for booleans that become numbers.
 *
 * @module
 */

import { Condition } from "../../../../core/dag/condition.ts";
import { Op } from "../../../../core/dag/op.ts";
import * as e from "../../../../core/pattern/expressions.ts";
import { type Rule, rule } from "../../../../core/pattern/rule.ts";
import { constant, named, type Term, type Tree, tree } from "../../../../core/pattern/term.ts";
import {
  add,
  and,
  ashr,
  lshr,
  neg,
  not,
  or,
  select,
  setcc,
  sext,
  shl,
  sub,
  xor,
  zext,
} from "../../../../core/pattern/trees.ts";
import {
  ALL_ONES,
  asUnsigned,
  bits,
  bothUsedOnce,
  c,
  cc,
  d,
  inner,
  isScalar,
  k,
  ONE,
  other,
  possibleOnes,
  root,
  sameWidth,
  testsEquality,
  topBit,
  truth,
  usedOnce,
  x,
  y,
  z,
  ZERO,
} from "./vocabulary.ts";

const { eq, ne, slt, sgt } = Condition;

export function selectRules(): Rule[] {
  const lanewise = e.all(e.isInteger(root), e.equal(e.lanes(root), e.lanes(z)));
  const isLogic = e.all(e.equal(e.width(root), 1), lanewise);
  const widens = e.all(e.less(e.width(z), e.width(root)), lanewise);
  const choice = (whenTrue: Term, whenFalse: Term): Tree => named(root, select(z, whenTrue, whenFalse));
  // A select hides the poison in the arm that it does not take.
  const frozen = tree(Op.freeze, [x]);
  const stage = "early";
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
    rule("select-is-sext-of-not", choice(ZERO, ALL_ONES), { stage, when: widens, to: sext(not(z)) }),
    rule("select-adds-condition", choice(constant(c), constant(d)), {
      stage,
      when: e.all(widens, isScalar(root), e.equal(c, e.plus(d, 1))),
      to: add(zext(z), constant(d)),
    }),
    rule("select-adds-inverse", choice(constant(c), constant(d)), {
      stage,
      when: e.all(widens, isScalar(root), e.equal(d, e.plus(c, 1))),
      to: add(zext(not(z)), constant(c)),
    }),
    rule("select-shifts-condition", choice(constant(c), ZERO), {
      stage,
      when: e.all(widens, isScalar(root), e.isPowerOfTwo(c)),
      to: shl(zext(z), constant(e.log2(c))),
    }),
    ...[[x, y], [y, x]].flatMap(([first, second], i) => [
      rule(`select-on-equal-${i ? "swapped-" : ""}arms`, select(setcc(eq, x, y), first, second), { to: second }),
      rule(`select-on-unequal-${i ? "swapped-" : ""}arms`, select(setcc(ne, x, y), first, second), { to: first }),
    ]),
    ...[Op.add, Op.sub, Op.and, Op.or, Op.xor].map((op) =>
      rule(`select-shares-${Op[op]}`, select(z, named(inner, tree(op, [x, y])), named(other, tree(op, [x, k]))), {
        stage: "late",
        // A constant is better off as an immediate.
        when: e.all(bothUsedOnce, isScalar(x), e.isFalse(e.oneOf(Op.constant, e.opOf(y), e.opOf(k)))),
        to: tree(op, [x, select(z, y, k)]),
      })
    ),
    rule("select-on-sign-masks", named(root, select(named(inner, setcc(slt, x, ZERO)), constant(c), ZERO)), {
      stage: "late",
      when: e.all(usedOnce(inner), e.isInteger(root), sameWidth(root, x), isScalar(root)),
      to: and(ashr(x, constant(topBit(x))), constant(c)),
    }),
    ...[Op.ctlz, Op.cttz].flatMap((op) => {
      const count = tree(op, [x], bits);
      const to = tree(op, [x], 0);
      const when = e.equal(c, e.width(x));
      return [
        rule(`${Op[op]}-covers-zero`, select(setcc(eq, x, ZERO), constant(c), count), { stage, when, to }),
        rule(`${Op[op]}-covers-zero-last`, select(setcc(ne, x, ZERO), count, constant(c)), { stage, when, to }),
      ];
    }),
  ];
}

/** An operation on a choice between constants is a choice between its results. */
export function constantChoiceRules(): Rule[] {
  const choice = named(inner, select(z, constant(c), constant(d)));
  const stage = "late";
  const when = e.all(usedOnce(inner), isScalar(inner));
  const compared = named(root, setcc(cc, choice, constant(k)));
  const differ = e.all(testsEquality(cc), e.isFalse(e.equal(c, d)), isScalar(root));
  const isEqual = e.equal(cc, eq);
  const isUnequal = e.equal(cc, ne);
  return [
    ...([[Op.add, e.plus], [Op.and, e.bitAnd], [Op.or, e.bitOr], [Op.xor, e.bitXor]] as const).map(([op, fold]) =>
      rule(`${Op[op]}-into-select`, tree(op, [choice, constant(k)]), {
        stage,
        when,
        to: select(z, constant(fold(c, k)), constant(fold(d, k))),
      })
    ),
    ...[Op.zext, Op.sext, Op.trunc].map((op) => {
      const [first, second] = [c, d].map((value) => constant(op === Op.zext ? asUnsigned(value) : value));
      return rule(`${Op[op]}-into-select`, tree(op, [choice]), { stage, when, to: select(z, first, second) });
    }),
    rule("choice-reveals-condition", compared, {
      stage: "early",
      when: e.all(differ, e.either(e.all(isEqual, e.equal(k, c)), e.all(isUnequal, e.equal(k, d)))),
      to: z,
    }),
    rule("choice-reveals-inverse", compared, {
      stage: "early",
      when: e.all(differ, e.either(e.all(isEqual, e.equal(k, d)), e.all(isUnequal, e.equal(k, c)))),
      to: not(z),
    }),
  ];
}

/** A test of one bit, made a number, is that bit moved. */
export function bitValueRules(): Rule[] {
  const stage = "early";
  const inPlace = e.all(sameWidth(root, x), isScalar(x));
  const top = constant(topBit(x));
  const isNegative = setcc(slt, x, ZERO);
  const isNotNegative = setcc(sgt, x, ALL_ONES);
  const isBit = e.all(inPlace, e.less(possibleOnes(x), 2));
  return [
    rule("zext-of-sign-test", named(root, zext(isNegative)), { stage, when: inPlace, to: lshr(x, top) }),
    rule("sext-of-sign-test", named(root, sext(isNegative)), { stage, when: inPlace, to: ashr(x, top) }),
    rule("zext-of-clear-sign-test", named(root, zext(isNotNegative)), { stage, when: inPlace, to: lshr(not(x), top) }),
    rule("zext-of-set-bit", named(root, zext(setcc(ne, x, ZERO))), { stage, when: isBit, to: x }),
    rule("zext-of-masked-bit", named(root, zext(setcc(ne, named(inner, and(x, constant(c))), ZERO))), {
      stage,
      when: e.all(inPlace, e.isPowerOfTwo(c)),
      to: lshr(inner, constant(e.log2(c))),
    }),
    rule("zext-of-clear-bit", named(root, zext(setcc(eq, x, ZERO))), { stage, when: isBit, to: xor(x, ONE) }),
    rule("neg-of-sign-bit", neg(lshr(x, constant(k))), { when: e.equal(k, topBit(x)), to: ashr(x, constant(k)) }),
    rule("add-sext-of-bit", add(x, sext(z)), {
      stage,
      when: e.all(e.equal(e.width(z), 1), isScalar(z)),
      to: sub(x, zext(z)),
    }),
    rule("sub-sext-of-bit", sub(x, sext(z)), {
      stage,
      when: e.all(e.equal(e.width(z), 1), isScalar(z)),
      to: add(x, zext(z)),
    }),
  ];
}
