/**
 * Rules for minimum, maximum, absolute value, saturation and carries.
 *
 * @module
 */

import { Condition } from "../../../../core/dag/condition.ts";
import { Op } from "../../../../core/dag/op.ts";
import * as e from "../../../../core/pattern/expressions.ts";
import { type Rule, rule } from "../../../../core/pattern/rule.ts";
import {
  constant,
  type Expression,
  named,
  type Term,
  type Tree,
  tree,
  type Variable,
} from "../../../../core/pattern/term.ts";
import { add, neg, select, setcc, sub } from "../../../../core/pattern/trees.ts";
import {
  ALL_ONES,
  asUnsigned,
  c,
  d,
  inner,
  isNonNegative,
  lowOnes,
  ONE,
  possibleOnes,
  usedOnce,
  x,
  y,
  ZERO,
} from "./vocabulary.ts";

const { eq, ne, ugt, uge, ult, ule, sgt, sge, slt, sle } = Condition;
const stage = "late";

/** The conditions under which an operation picks its first operand, and its opposite. */
const EXTREMES: readonly (readonly [Op, Condition, Condition, Op])[] = [
  [Op.smin, slt, sle, Op.smax],
  [Op.smax, sgt, sge, Op.smin],
  [Op.umin, ult, ule, Op.umax],
  [Op.umax, ugt, uge, Op.umin],
];

export function extremeRules(): Rule[] {
  const abs = (value: Term): Tree => tree(Op.abs, [value]);
  const usubSat = tree(Op.usubSat, [x, y]);
  const signTests: readonly (readonly [Condition, number, boolean])[] = [
    [slt, 0, true],
    [sle, 0, true],
    [slt, 1, true],
    [sgt, -1, false],
    [sge, 0, false],
    [sgt, 0, false],
  ];
  return [
    ...EXTREMES.flatMap(([op, strict, loose, opposite]) => {
      const name = Op[op];
      const isMinimum = op === Op.smin || op === Op.umin;
      const read = op === Op.umin || op === Op.umax ? asUnsigned : (value: Variable): Expression => value;
      const cIsPicked = isMinimum ? e.less(read(c), read(d)) : e.less(read(d), read(c));
      const twice = tree(op, [named(inner, tree(op, [x, constant(c)])), constant(d)]);
      return [
        ...[strict, loose].flatMap((condition) => {
          const prefix = `select-on-${Condition[condition]}-is`;
          const test = setcc(condition, x, y);
          return [
            rule(`${prefix}-${name}`, select(test, x, y), { stage, to: tree(op, [x, y]) }),
            rule(`${prefix}-${Op[opposite]}`, select(test, y, x), { stage, to: tree(opposite, [x, y]) }),
          ];
        }),
        rule(`select-next-to-bound-is-${name}`, select(setcc(strict, x, constant(c)), x, constant(d)), {
          stage,
          when: e.equal(e.plus(read(c), isMinimum ? -1 : 1), read(d)),
          to: tree(op, [x, constant(d)]),
        }),
        rule(`${name}-self`, tree(op, [x, x]), { to: x }),
        rule(`${name}-again`, tree(op, [x, named(inner, tree(op, [x, y]))]), { to: inner }),
        rule(`${name}-absorbs-${Op[opposite]}`, tree(op, [x, tree(opposite, [x, y])]), { to: x }),
        rule(`${name}-keeps-inner-bound`, twice, { when: cIsPicked, to: inner }),
        rule(`${name}-keeps-outer-bound`, twice, { when: e.isFalse(cIsPicked), to: tree(op, [x, constant(d)]) }),
      ];
    }),
    rule("umin-above-range", tree(Op.umin, [x, constant(c)]), {
      when: e.within(possibleOnes(x), 0, asUnsigned(c)),
      to: x,
    }),
    rule("smin-above-range", tree(Op.smin, [x, constant(c)]), { when: e.within(possibleOnes(x), 0, c), to: x }),
    rule("umin-zero", tree(Op.umin, [x, ZERO]), { to: ZERO }),
    rule("umax-zero", tree(Op.umax, [x, ZERO]), { to: x }),
    rule("smax-below-range", tree(Op.smax, [x, constant(c)]), { when: e.all(e.less(c, 1), isNonNegative(x)), to: x }),

    ...signTests.map(([condition, bound, negates]) =>
      rule(
        `select-on-${Condition[condition]}-${bound < 0 ? "minus-one" : bound ? "one" : "zero"}-is-abs`,
        select(setcc(condition, x, constant(bound)), ...negates ? [neg(x), x] : [x, neg(x)]),
        { stage, to: abs(x) },
      )
    ),
    rule("smax-with-neg-is-abs", tree(Op.smax, [x, neg(x)]), { stage: "early", to: abs(x) }),
    rule("abs-twice", abs(named(inner, abs(x))), { to: inner }),
    rule("abs-of-neg", abs(neg(x)), { to: abs(x) }),
    rule("abs-of-non-negative", abs(x), { when: isNonNegative(x), to: x }),

    ...[ugt, uge].map((condition) =>
      rule(`select-on-${Condition[condition]}-saturates`, select(setcc(condition, x, y), sub(x, y), ZERO), {
        stage,
        to: usubSat,
      })
    ),
    rule("umax-minus-operand-saturates", sub(named(inner, tree(Op.umax, [x, y])), y), {
      stage,
      when: usedOnce(inner),
      to: usubSat,
    }),
    ...[Op.saddSat, Op.uaddSat, Op.ssubSat, Op.usubSat].map((op) =>
      rule(`${hyphenated(op)}-zero`, tree(op, [x, ZERO]), { to: x })
    ),
  ];
}

function hyphenated(op: Op): string {
  return Op[op].replace(/[A-Z]/, (capital) => `-${capital.toLowerCase()}`);
}

/** Wide arithmetic is a chain of sums and overflow tests. These cut the links that can carry nothing. */
export function carryRules(): Rule[] {
  const carry = (left: Term, right: Term): Tree => tree(Op.uaddOverflow, [left, right]);
  const borrow = (left: Term, right: Term): Tree => tree(Op.usubOverflow, [left, right]);
  const tests = [Op.saddOverflow, Op.uaddOverflow, Op.ssubOverflow, Op.usubOverflow, Op.smulOverflow, Op.umulOverflow];
  return [
    ...tests.map((op) => rule(`${hyphenated(op)}-with-zero`, tree(op, [x, ZERO]), { to: ZERO })),
    ...[Op.ssubOverflow, Op.usubOverflow].map((op) =>
      rule(`${hyphenated(op)}-with-self`, tree(op, [x, x]), { to: ZERO })
    ),
    rule("umul-overflow-with-one", tree(Op.umulOverflow, [x, ONE]), { to: ZERO }),
    rule("small-sum-has-no-carry", carry(x, y), {
      when: e.within(e.plus(possibleOnes(x), possibleOnes(y)), 0, lowOnes(e.width(x))),
      to: ZERO,
    }),
    ...[Op.saddOverflow, Op.ssubOverflow].map((op) =>
      rule(`${hyphenated(op)}-of-small-values`, tree(op, [x, y]), {
        when: e.all(e.less(1, e.signBits(x)), e.less(1, e.signBits(y))),
        to: ZERO,
      })
    ),
    rule("all-ones-never-borrows", borrow(ALL_ONES, x), { to: ZERO }),
    rule("doubling-carries-the-sign", tree(Op.umulOverflow, [x, constant(c)]), {
      when: e.equal(c, 2),
      to: setcc(slt, x, ZERO),
    }),
    rule("doubling-overflows-as-a-sum", tree(Op.smulOverflow, [x, constant(c)]), {
      when: e.equal(c, 2),
      to: tree(Op.saddOverflow, [x, x]),
    }),
    rule("difference-wraps", setcc(ugt, sub(x, y), x), { to: setcc(ult, x, y) }),
    rule("increment-wraps", setcc(ult, named(inner, add(x, ONE)), x), { to: setcc(eq, inner, ZERO) }),
    rule("decrement-stays", setcc(ult, add(x, ALL_ONES), x), { to: setcc(ne, x, ZERO) }),
  ];
}
