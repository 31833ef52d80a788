/**
 * Rules that regroup a tree so that its constants meet, or a shared operand is used once.
 *
 * @module
 */

import { Op } from "../../../../core/dag/op.ts";
import * as e from "../../../../core/pattern/expressions.ts";
import { type Rule, rule } from "../../../../core/pattern/rule.ts";
import { constant, named, type Term, type Tree, tree } from "../../../../core/pattern/term.ts";
import { add, and, anyext, mul, neg, not, or, shl, sub, trunc, xor } from "../../../../core/pattern/trees.ts";
import {
  bothUsedOnce,
  c,
  d,
  inner,
  isCount,
  isScalar,
  k,
  negated,
  other,
  root,
  sameWidth,
  usedOnce,
  x,
  y,
  z,
} from "./vocabulary.ts";

const stage = "late";

export function regroupingRules(): Rule[] {
  const when = usedOnce(inner);
  const offset = named(inner, add(x, constant(c)));
  const scaled = mul(x, constant(c));
  return [
    ...([[Op.add, e.plus], [Op.and, e.bitAnd], [Op.or, e.bitOr], [Op.xor, e.bitXor]] as const).map(([op, fold]) =>
      rule(
        `${Op[op]}-gathers-constants`,
        tree(op, [named(inner, tree(op, [x, constant(c)])), named(other, tree(op, [y, constant(d)]))]),
        { stage, when: bothUsedOnce, to: tree(op, [tree(op, [x, y]), constant(fold(c, d))]) },
      )
    ),
    rule("sub-gathers-constants", sub(offset, named(other, add(y, constant(d)))), {
      stage,
      when: bothUsedOnce,
      to: add(sub(x, y), constant(e.minus(c, d))),
    }),
    rule("offset-leaves-minuend", add(named(other, sub(offset, y)), constant(d)), {
      stage,
      when: bothUsedOnce,
      to: add(sub(x, y), constant(e.plus(c, d))),
    }),
    rule("offset-leaves-subtrahend", add(named(other, sub(y, offset)), constant(d)), {
      stage,
      when: bothUsedOnce,
      to: add(sub(y, x), constant(e.minus(d, c))),
    }),
    rule("add-sub-from-constant", add(named(inner, sub(constant(c), x)), y), {
      stage,
      when: e.all(when, e.fits(c, 12)),
      to: add(sub(y, x), constant(c)),
    }),
    rule("add-not-and-one", add(add(y, not(x)), constant(1)), { to: sub(y, x) }),
    rule("add-constant-to-not", add(not(x), constant(c)), { to: sub(constant(e.minus(c, 1)), x) }),
    rule("sub-not-from-constant", sub(constant(c), not(x)), { to: add(x, constant(e.plus(c, 1))) }),
    rule("neg-of-sub", neg(named(inner, sub(x, y))), { stage, when, to: sub(y, x) }),
    rule("sub-own-minuend", sub(sub(x, y), x), { to: neg(y) }),
    rule("sub-common-addend", sub(add(x, y), add(x, z)), { to: sub(y, z) }),
    rule("sub-common-minuend", sub(sub(x, y), sub(x, z)), { to: sub(z, y) }),
    rule("add-chained-differences", add(sub(x, y), sub(y, z)), { to: sub(x, z) }),
    rule("add-shifted-neg", add(x, named(inner, shl(neg(y), z))), { stage, when, to: sub(x, shl(y, z)) }),

    // Early, so that a target may later take a product apart.
    rule("mul-of-neg", mul(neg(x), constant(c)), { stage: "early", to: mul(x, constant(negated(c))) }),
    rule("mul-of-shl", mul(shl(x, constant(k)), constant(c)), {
      stage: "early",
      when: isCount(k),
      to: mul(x, constant(e.shiftLeft(c, k))),
    }),
    rule("add-to-own-multiple", add(named(inner, scaled), x), {
      stage,
      when,
      to: mul(x, constant(e.plus(c, 1))),
    }),
    rule("add-own-multiples", add(named(inner, scaled), named(other, mul(x, constant(d)))), {
      stage,
      when: bothUsedOnce,
      to: mul(x, constant(e.plus(c, d))),
    }),
  ];
}

/** Both operands of a logical operation went through the same step, which can follow it instead. */
export function factoringRules(): Rule[] {
  const unary = (op: Op) => (value: Term): Tree => tree(op, [value]);
  const binary = (op: Op) => (value: Term): Tree => tree(op, [value, z]);
  const when = e.all(bothUsedOnce, isScalar(x), sameWidth(x, y));
  const factored = (op: Op, step: Op, through: (value: Term) => Tree): Rule =>
    rule(`${Op[op]}-factors-${Op[step]}`, tree(op, [named(inner, through(x)), named(other, through(y))]), {
      stage,
      when,
      to: through(tree(op, [x, y])),
    });
  const negations = [named(inner, not(x)), named(other, not(y))];
  return [
    ...[Op.and, Op.or, Op.xor].flatMap((op) => [
      ...[Op.zext, Op.sext, Op.bswap].map((step) => factored(op, step, unary(step))),
      ...[Op.shl, Op.lshr, Op.ashr, Op.and].map((step) => factored(op, step, binary(step))),
    ]),
    rule("and-of-nots", and(...negations), { stage, when: bothUsedOnce, to: not(or(x, y)) }),
    rule("or-of-nots", or(...negations), { stage, when: bothUsedOnce, to: not(and(x, y)) }),
    rule("xor-of-nots", xor(not(x), not(y)), { to: xor(x, y) }),
    ...[Op.add, Op.sub, Op.mul, Op.and, Op.or, Op.xor].map((op) =>
      rule(`trunc-narrows-${Op[op]}`, named(root, trunc(named(inner, tree(op, [anyext(x), y])))), {
        stage,
        when: e.all(usedOnce(inner), sameWidth(root, x), isScalar(x), e.less(16, e.width(x))),
        to: tree(op, [x, trunc(y)]),
      })
    ),
  ];
}
