/**
 * Rules for bit fields: putting them together, taking them apart, and dropping what nobody reads.
 *
 * @module
 */

import { Op } from "../../../../core/dag/op.ts";
import * as e from "../../../../core/pattern/expressions.ts";
import { type Rule, rule } from "../../../../core/pattern/rule.ts";
import { constant, type Expression, named, tree } from "../../../../core/pattern/term.ts";
import { and, anyext, ashr, lshr, or, sext, sextInReg, shl, trunc, zext } from "../../../../core/pattern/trees.ts";
import {
  asUnsigned,
  bits,
  c,
  d,
  inner,
  isCount,
  isScalar,
  k,
  lowOnes,
  other,
  possibleOnes,
  root,
  sameWidth,
  usedOnce,
  x,
  y,
} from "./vocabulary.ts";

const stage = "late";

export function fieldRules(): Rule[] {
  const areCounts = e.all(isCount(c), isCount(k));
  const total = e.plus(c, k);
  const dies = e.all(usedOnce(inner), isCount(k));
  const masked = named(inner, and(x, constant(c)));
  const shiftedByDifference = (name: string, outer: Op, first: Op, isLossless: Expression): Rule[] => {
    const match = tree(outer, [tree(first, [x, constant(c)]), constant(k)]);
    return [
      rule(`${name}-and-more`, match, {
        when: e.all(areCounts, e.within(c, 0, k), isLossless),
        to: tree(outer, [x, constant(e.minus(k, c))]),
      }),
      rule(`${name}-in-part`, match, {
        when: e.all(areCounts, e.less(k, c), isLossless),
        to: tree(first, [x, constant(e.minus(c, k))]),
      }),
    ];
  };
  return [
    ...[Op.or, Op.xor].flatMap((op) => {
      const joined = tree(op, [x, y]);
      return [
        rule(`and-skips-${Op[op]}-operand`, and(joined, constant(c)), {
          when: e.isFalse(e.bitAnd(possibleOnes(y), c)),
          to: and(x, constant(c)),
        }),
        rule(`lshr-skips-${Op[op]}-operand`, lshr(joined, constant(k)), {
          when: e.all(isCount(k), e.isFalse(e.shiftRight(possibleOnes(y), k))),
          to: lshr(x, constant(k)),
        }),
        rule(`trunc-skips-${Op[op]}-operand`, named(root, trunc(joined)), {
          when: e.isFalse(e.unsigned(possibleOnes(y), e.width(root))),
          to: trunc(x),
        }),
      ];
    }),
    rule("and-keeps-what-was-set", and(or(x, constant(c)), constant(d)), {
      when: e.equal(e.bitAnd(c, d), d),
      to: constant(d),
    }),
    rule("or-covers-everything", or(x, constant(c)), {
      when: e.isFalse(e.bitAnd(possibleOnes(x), e.bitXor(c, -1))),
      to: constant(c),
    }),
    rule("mask-after-lshr", lshr(masked, constant(k)), {
      stage,
      when: e.all(dies, isScalar(x)),
      to: and(lshr(x, constant(k)), constant(e.shiftRight(asUnsigned(c), k))),
    }),
    rule("field-stays-in-place", shl(named(inner, and(lshr(x, constant(k)), constant(c))), constant(k)), {
      stage,
      when: e.all(dies, e.fits(e.shiftLeft(c, k), 32)),
      to: and(x, constant(e.shiftLeft(c, k))),
    }),
    ...shiftedByDifference(
      "lshr-undoes-shl",
      Op.lshr,
      Op.shl,
      e.isFalse(e.shiftRight(possibleOnes(x), e.minus(e.width(x), c))),
    ),
    ...shiftedByDifference("shl-undoes-lshr", Op.shl, Op.lshr, e.isFalse(e.unsigned(possibleOnes(x), c))),
    ...shiftedByDifference("ashr-undoes-shl", Op.ashr, Op.shl, e.less(c, e.signBits(x))),
    ...[Op.lshr, Op.ashr].map((op) =>
      rule(
        `${Op[op]}-of-high-half`,
        tree(op, [named(inner, trunc(named(other, lshr(x, constant(c))))), constant(k)]),
        {
          stage,
          when: e.all(dies, usedOnce(other), e.equal(e.plus(c, e.width(inner)), e.width(x))),
          to: trunc(tree(op, [x, constant(total)])),
        },
      )
    ),
    rule("top-field-is-signed", sextInReg(bits, lshr(x, constant(k))), {
      when: e.equal(e.plus(bits, k), e.width(x)),
      to: ashr(x, constant(k)),
    }),
    ...[sext, anyext].map((extend) =>
      rule(`mask-turns-${Op[extend().op]}-to-zext`, and(extend(x), constant(c)), {
        when: e.equal(c, lowOnes(e.width(x))),
        to: zext(x),
      })
    ),
    rule("mask-needs-no-trunc", named(root, zext(named(inner, and(trunc(x), constant(c))))), {
      stage,
      when: e.all(usedOnce(inner), sameWidth(root, x), e.less(e.width(inner), 32)),
      to: and(x, constant(asUnsigned(c))),
    }),
  ];
}
