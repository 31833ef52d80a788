/**
 * The rules that run on IR: those of the combiner's that lead to a canonical form, and some that only IR needs.
 * All are proved alike. What only makes better instructions is left to the combiner, which runs later.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import { Flag } from "../../../core/dag/flags.ts";
import { Op } from "../../../core/dag/op.ts";
import * as e from "../../../core/pattern/expressions.ts";
import { type Rule, rule } from "../../../core/pattern/rule.ts";
import { constant, type Expression, flagged, named, type Term, tree } from "../../../core/pattern/term.ts";
import * as t from "../../../core/pattern/trees.ts";
import { allRules } from "../../optimize/combine/rules/rules.ts";
import * as v from "../../optimize/combine/rules/vocabulary.ts";

const { add, and, ashr, lshr, mul, not, select, setcc, sext, shl, sub, trunc, xor, zext } = t;
const { x, y, z, c, d, k, cc, root, inner, other, ZERO, ONE, ALL_ONES } = v;
const stage = "early";

/** Patterns for the names of the combiner's rules that are taken as they are. */
export const SHARED: readonly string[] = `
  add-(constants|constant-to-(sub|not|disjoint)|one-to-not|neg|what-was-subtracted|not-and-one|chained-differences)
  sub-(constant|constant-without-overflow|from-all-ones|(add|sub|not)-from-constant|neg|what-was-added)
  sub-(own-(sum|difference|minuend)|common-.*) mul-(by-power-of-two|constants|of-negs|of-neg|by-shifted-one)
  (udiv|urem)-by-(power-of-two|shifted-one) sdiv-by-minus-one srem-by-one exact-sdiv-by-power-of-two urem-of-smaller
  fneg-twice fabs-(of-fneg|twice) fsub-zero fadd-negative-zero fptrunc-undoes-fpext fpto.i-undoes-.*
  and-(keeps-.*|constants|drops-(or|xor|own-not)|own-not|absorbs-or|again) xor-(constants|twice|of-.*) not-of-.*
  or-(constants|sets-what-was-cleared|masks|own-not|absorbs-and|again|drops-own-not|of-own-xor|of-and-and-xor)
  (shl|lshr|ashr)-(of-zero|twice|twice-past-the-end) shl-undoes-exact-.* (shl-of-.shr|lshr-of-shl)-is-a-mask
  lshr-keeps-nothing sign-of-ashr ashr-(restores-shl|of-sign-copies) bswap-twice
  [sz]ext-(twice|(restores|passes|shortens)-trunc) trunc-(twice|(undoes|shortens|passes)-[sz]ext)
  .*impossible-bits.* ugt-zero ult-one bit-is-.* one-bit-is-set sign-is-(zero|set) top-bit-is-.*
  compare-(zext-with-constant|zexts|nots) sext-is-constant (add|xor|sub)-equals-operand (ctpop|bswap|abs)-is-zero
  select-(on-not|again-if-.*|is-condition|is-[sz]ext(-of-not)?|on-(un)?equal-.*arms) zext-of-(set|clear)-bit
  [su]m(in|ax)-(self|again|absorbs-.*|keeps-.*) abs-(twice|of-neg)
  difference-wraps increment-wraps`.trim().split(/\s+/);

/** The same for rules that the combiner holds back until it knows how often nodes are used, as is known here. */
export const HASTENED: readonly string[] = `
  (difference|xor)-is-zero (sum|xor)-is-constant compare-sexts compare-sext-with-constant (add|xor|sub)-on-both-sides
  (and|or|xor)-factors-[sz]ext (and|or)-of-nots neg-of-sub add-to-own-multiple add-own-multiples
  select-.*-is-([su]m(in|ax)|abs)`.trim().split(/\s+/);

function sharedRules(patterns: readonly string[]): Rule[] {
  const names = new RegExp(`^(${patterns.join("|")})$`);
  return allRules().filter(({ name }) => names.test(name));
}

/** Loops are understood by their promises not to wrap, so these keep the promises that the combiner's rules drop. */
function wraplessRules(): Rule[] {
  const fitsSigned = (value: Expression): Expression => e.fits(value, e.width(x));
  const unsignedSum = e.plus(v.asUnsigned(c), v.asUnsigned(d));
  const fitsUnsigned = e.isFalse(e.less(v.lowOnes(e.width(x)), unsignedSum));
  const promises = [["nsw-nuw", Flag.nsw | Flag.nuw, 2], ["nsw", Flag.nsw, 1], ["nuw", Flag.nuw, 1]] as const;
  const isOrder = e.oneOf(cc, Condition.slt, Condition.sgt, Condition.sle, Condition.sge);
  const offset = (value: Term, by: Term): Term => flagged(Flag.nsw, add(value, by));
  return [
    ...promises.flatMap(([name, flags, priority]) => [
      rule(`add-constants-${name}`, flagged(flags, add(flagged(flags, add(x, constant(c))), constant(d))), {
        stage,
        priority,
        when: e.all(flags & Flag.nsw ? fitsSigned(e.plus(c, d)) : 1, flags & Flag.nuw ? fitsUnsigned : 1),
        to: flagged(flags, add(x, constant(e.plus(c, d)))),
      }),
      rule(`mul-by-power-of-two-${name}`, flagged(flags, mul(x, constant(c))), {
        stage,
        priority,
        when: e.isPowerOfTwo(c),
        to: flagged(flags, shl(x, constant(e.log2(c)))),
      }),
    ]),
    rule("order-ignores-offset", setcc(cc, named(inner, flagged(Flag.nsw, add(x, constant(c)))), constant(d)), {
      stage,
      when: e.all(isOrder, v.usedOnce(inner), fitsSigned(e.minus(d, c))),
      to: setcc(cc, x, constant(e.minus(d, c))),
    }),
    rule("order-of-own-sum", setcc(cc, offset(x, y), x), { stage, when: isOrder, to: setcc(cc, y, ZERO) }),
    rule("order-of-difference", setcc(cc, named(inner, flagged(Flag.nsw, sub(x, y))), ZERO), {
      stage,
      when: e.all(isOrder, v.usedOnce(inner)),
      to: setcc(cc, x, y),
    }),
    rule("mul-by-minus-one", mul(x, ALL_ONES), { stage, to: t.neg(x) }),
    ...([[Op.sdiv, Flag.nsw], [Op.udiv, Flag.nuw]] as const).flatMap(([op, flag]) => [
      rule(`mul-undoes-exact-${Op[op]}`, mul(flagged(Flag.exact, tree(op, [x, constant(c)])), constant(c)), {
        stage,
        to: x,
      }),
      rule(`${Op[op]}-undoes-mul`, tree(op, [flagged(flag, mul(x, constant(c))), constant(c)]), { stage, to: x }),
    ]),
    rule("ashr-undoes-shl-nsw", ashr(flagged(Flag.nsw, shl(x, y)), y), { stage, to: x }),
    rule("lshr-undoes-shl-nuw", lshr(flagged(Flag.nuw, shl(x, y)), y), { stage, priority: 1, to: x }),
    ...[Op.ashr, Op.lshr].map((op) =>
      rule(`exact-${Op[op]}-is-zero`, setcc(cc, flagged(Flag.exact, tree(op, [x, y])), ZERO), {
        stage,
        when: v.testsEquality(cc),
        to: setcc(cc, x, ZERO),
      })
    ),
  ];
}

/** C promotes to `int` and then truncates. These do the work at the width that is kept. */
function narrowingRules(): Rule[] {
  const isWorthwhile = e.all(v.usedOnce(inner), e.oneOf(e.width(root), 8, 16, 32));
  const staysInside = e.less(v.asUnsigned(k), e.width(root));
  const narrowed = (op: Op, left: Term, right: Term): Term => named(root, trunc(named(inner, tree(op, [left, right]))));
  return [
    ...[Op.add, Op.sub, Op.mul, Op.and, Op.or, Op.xor].flatMap((op) => {
      const entering = (name: string, left: Term, right: Term, to: Term): Rule =>
        rule(`trunc-enters-${Op[op]}-${name}`, narrowed(op, left, right), { stage, when: isWorthwhile, to });
      const both = tree(op, [trunc(other), trunc(y)]);
      return [
        entering("constant", x, constant(c), tree(op, [trunc(x), constant(c)])),
        entering("of-zext", named(other, zext(x)), y, both),
        entering("of-sext", named(other, sext(x)), y, both),
      ];
    }),
    rule("trunc-enters-shl", narrowed(Op.shl, x, constant(k)), {
      stage,
      when: e.all(isWorthwhile, staysInside),
      to: shl(trunc(x), constant(k)),
    }),
    ...([[Op.lshr, zext], [Op.ashr, sext]] as const).map(([op, extend]) =>
      rule(`trunc-enters-${Op[op]}`, narrowed(op, extend(x), constant(k)), {
        stage,
        when: e.all(v.usedOnce(inner), v.sameWidth(root, x), staysInside),
        to: tree(op, [x, constant(k)]),
      })
    ),
    rule("trunc-drops-mask", named(root, trunc(and(x, constant(c)))), {
      stage,
      priority: 1,
      when: e.equal(e.signed(c, e.width(root)), -1),
      to: trunc(x),
    }),
    rule("zext-of-trunc-is-a-mask", named(root, zext(named(inner, trunc(x)))), {
      stage,
      priority: -1,
      when: e.all(v.sameWidth(root, x), e.within(e.width(root), 8, 64)),
      to: and(x, constant(v.lowOnes(e.width(inner)))),
    }),
  ];
}

/** What is left of a struct that was packed into an integer, or of a value that was copied byte by byte. */
function fieldRules(): Rule[] {
  const masked = (mask: Expression): Term => and(x, constant(mask));
  return [
    ...[Op.lshr, Op.ashr].map((op) =>
      rule(`shl-returns-${Op[op]}-field`, shl(and(tree(op, [x, constant(k)]), constant(c)), constant(k)), {
        stage,
        when: v.isCount(k),
        to: masked(e.shiftLeft(c, k)),
      })
    ),
    rule("or-joins-fields", t.or(named(inner, t.or(y, masked(c))), masked(d)), {
      stage,
      when: v.usedOnce(inner),
      to: t.or(y, masked(e.bitOr(c, d))),
    }),
    rule("sub-field", sub(x, masked(c)), { stage, to: masked(e.bitXor(c, -1)) }),
    rule("lossless-trunc-is-zero", setcc(cc, named(inner, trunc(x)), ZERO), {
      stage,
      when: e.all(v.testsEquality(cc), v.usedOnce(inner), e.isFalse(e.shiftRight(v.possibleOnes(x), e.width(inner)))),
      to: setcc(cc, x, ZERO),
    }),
    rule("trunc-drops-high-field", named(root, trunc(t.or(x, y))), {
      stage,
      priority: 1,
      when: e.isFalse(e.unsigned(v.possibleOnes(y), e.width(root))),
      to: trunc(x),
    }),
    rule("lshr-drops-low-field", lshr(t.or(x, y), constant(k)), {
      stage,
      when: e.all(v.isCount(k), e.isFalse(e.shiftRight(v.possibleOnes(y), k))),
      to: lshr(x, constant(k)),
    }),
    rule("and-drops-other-field", and(t.or(x, y), constant(c)), {
      stage,
      when: e.isFalse(e.bitAnd(v.possibleOnes(y), c)),
      to: and(x, constant(c)),
    }),
  ];
}

function choiceRules(): Rule[] {
  const isBit = (value: typeof x): Expression => e.equal(e.width(value), 1);
  const extremes = [
    [Condition.slt, Op.smax, Op.smin, -1, c, d],
    [Condition.sgt, Op.smin, Op.smax, 1, c, d],
    [Condition.ult, Op.umax, Op.umin, -1, v.asUnsigned(c), v.asUnsigned(d)],
    [Condition.ugt, Op.umin, Op.umax, 1, v.asUnsigned(c), v.asUnsigned(d)],
  ] as const;
  return [
    rule("select-is-not", named(root, select(z, ZERO, ALL_ONES)), {
      stage,
      when: e.all(isBit(root), isBit(z), e.equal(e.lanes(root), e.lanes(z))),
      to: not(z),
    }),
    rule("xor-flips-boolean", xor(named(inner, zext(z)), ONE), {
      stage,
      when: e.all(isBit(z), v.usedOnce(inner)),
      to: zext(not(z)),
    }),
    ...extremes.flatMap(([condition, op, opposite, direction, bound, limit]) => [
      rule(`select-of-next-bound-is-${Op[op]}`, select(setcc(condition, x, constant(c)), constant(d), x), {
        stage,
        when: e.equal(e.plus(bound, direction), limit),
        to: tree(op, [x, constant(d)]),
      }),
      rule(
        `select-completes-${Op[op]}-clamp`,
        select(setcc(condition, x, constant(c)), constant(c), named(inner, tree(opposite, [x, constant(d)]))),
        {
          stage,
          when: direction < 0 ? e.less(bound, limit) : e.less(limit, bound),
          to: tree(op, [inner, constant(c)]),
        },
      ),
    ]),
  ];
}

let own: readonly Rule[] | undefined;

/** The rules that the combiner does not have, or not at a stage that knows of poison. */
export function rulesOnlyForIr(): readonly Rule[] {
  return own ??= [
    ...sharedRules(HASTENED).map((late) => rule(`${late.name}-in-ir`, late.match, { ...late, stage })),
    ...wraplessRules(),
    ...narrowingRules(),
    ...fieldRules(),
    ...choiceRules(),
  ];
}

export function rulesForIr(): readonly Rule[] {
  return [...sharedRules(SHARED).filter((each) => each.stage !== "late"), ...rulesOnlyForIr()];
}
