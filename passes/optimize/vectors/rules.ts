/**
 * The rules that pay only for vectors, and only while those are whole.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import { Op } from "../../../core/dag/op.ts";
import * as e from "../../../core/pattern/expressions.ts";
import { type Rule, rule } from "../../../core/pattern/rule.ts";
import { constant, type Expression, named, type Term, type Tree, tree } from "../../../core/pattern/term.ts";
import {
  add,
  and,
  ashr,
  neg,
  not,
  or,
  select,
  setcc,
  sext,
  shl,
  sub,
  trunc,
  xor,
  zext,
} from "../../../core/pattern/trees.ts";
import {
  ALL_ONES,
  asUnsigned,
  c,
  d,
  inner,
  lowOnes,
  ONE,
  root,
  sameWidth,
  topBit,
  usedOnce,
  x,
  y,
  ZERO,
} from "../combine/rules/vocabulary.ts";

const { eq, ne, ugt, uge, ult, ule, slt } = Condition;
const stage = "early";

export function vectorRules(): Rule[] {
  return [...saturationRules(), ...booleanRules(), ...extensionRules(), ...rareIdentities()];
}

function saturationRules(): Rule[] {
  const sum = add(x, y);
  const wrapTests = [["wraps", setcc(ugt, x, sum)], ["falls", setcc(ult, sum, x)]] as const;
  const fitTests = [["stays", setcc(ule, x, sum)], ["rises", setcc(uge, sum, x)]] as const;
  const stepped = add(x, constant(c));
  const room = e.unsigned(e.bitXor(c, -1), e.width(c));
  const size = e.unsigned(e.minus(0, c), e.width(c));
  /** At the bound itself both choices agree. */
  const isNextTo = (bound: Expression): Expression => e.oneOf(asUnsigned(d), bound, e.minus(bound, 1));
  const raised = tree(Op.uaddSat, [x, constant(c)]);
  const lowered = tree(Op.usubSat, [x, constant(e.minus(0, c))]);
  return [
    ...wrapTests.map(([name, test]) =>
      rule(`sum-that-${name}-saturates`, select(test, ALL_ONES, sum), { stage, to: tree(Op.uaddSat, [x, y]) })
    ),
    ...fitTests.map(([name, test]) =>
      rule(`sum-unless-it-${name}-saturates`, select(test, sum, ALL_ONES), { stage, to: tree(Op.uaddSat, [x, y]) })
    ),
    rule("step-past-room-saturates", select(setcc(ugt, x, constant(d)), ALL_ONES, stepped), {
      stage,
      when: isNextTo(room),
      to: raised,
    }),
    rule("step-within-room-saturates", select(setcc(ult, x, constant(d)), stepped, ALL_ONES), {
      stage,
      when: e.oneOf(asUnsigned(d), room, e.plus(room, 1)),
      to: raised,
    }),
    rule("increment-saturates", select(setcc(eq, x, ALL_ONES), ALL_ONES, add(x, ONE)), {
      stage,
      to: tree(Op.uaddSat, [x, ONE]),
    }),
    rule("decrement-of-only-zero-is-all-ones", select(setcc(ne, x, ZERO), ALL_ONES, add(x, ALL_ONES)), {
      stage,
      to: ALL_ONES,
    }),
    rule("step-down-saturates", select(setcc(ugt, x, constant(d)), stepped, ZERO), {
      stage,
      when: isNextTo(size),
      to: lowered,
    }),
    rule("step-from-bound-saturates", add(tree(Op.umax, [x, constant(d)]), constant(c)), {
      stage,
      when: e.equal(asUnsigned(d), size),
      to: lowered,
    }),
  ];
}

/** Arithmetic on single bits is logic, which masks can do. */
function booleanRules(): Rule[] {
  const meanings: readonly (readonly [Term, ...Op[]])[] = [
    [xor(x, y), Op.add, Op.sub],
    [and(x, y), Op.mul, Op.umin, Op.smax],
    [or(x, y), Op.uaddSat, Op.saddSat, Op.umax, Op.smin],
    [and(x, not(y)), Op.usubSat, Op.ssubSat],
    [x, Op.udiv, Op.sdiv, Op.shl, Op.lshr, Op.ashr],
    [ZERO, Op.urem, Op.srem],
  ];
  const isBit = e.equal(e.width(x), 1);
  return [
    ...meanings.flatMap(([to, ...ops]) =>
      ops.map((op) =>
        rule(`${Op[op].replace("Sat", "-sat")}-of-booleans`, tree(op, [x, y]), { stage, when: isBit, to })
      )
    ),
    rule("negated-boolean-is-mask", neg(zext(x)), { stage, when: isBit, to: sext(x) }),
    rule("negated-mask-is-boolean", neg(sext(x)), { stage, when: isBit, to: zext(x) }),
    rule("low-bit-of-mask", and(sext(x), ONE), { stage, when: isBit, to: zext(x) }),
    rule("add-boolean-by-mask", add(y, named(inner, zext(x))), {
      stage,
      when: e.all(isBit, usedOnce(inner)),
      to: sub(y, sext(x)),
    }),
    rule("mask-of-sign", named(root, sext(setcc(slt, x, ZERO))), {
      stage,
      when: e.all(sameWidth(root, x), e.equal(e.signBits(x), e.width(x))),
      to: x,
    }),
  ];
}

/** Changing the width of lanes takes shuffles, which a round trip does not need. */
function extensionRules(): Rule[] {
  const truncated = named(inner, trunc(x));
  const when = e.all(sameWidth(root, x), usedOnce(inner));
  const room = constant(e.minus(e.width(x), e.width(inner)));
  const sign = (value: Term): Tree => ashr(value, constant(c));
  return [
    rule("zext-of-trunc-masks", named(root, zext(truncated)), {
      stage,
      when,
      to: and(x, constant(lowOnes(e.width(inner)))),
    }),
    rule("sext-of-trunc-shifts", named(root, sext(truncated)), { stage, when, to: ashr(shl(x, room), room) }),
    rule("shifts-make-zext-signed", sign(shl(named(inner, zext(x)), constant(c))), {
      stage,
      when: e.equal(c, e.minus(e.width(inner), e.width(x))),
      to: sext(x),
    }),
    rule("times-own-sign-is-abs", tree(Op.mul, [or(sign(x), ONE), x]), {
      stage,
      when: e.equal(c, topBit(x)),
      to: tree(Op.abs, [x]),
    }),
  ];
}

/** Scalars seldom come to these, and lose little by them. A vector would be divided lane by lane. */
function rareIdentities(): Rule[] {
  return [
    ...[Op.udiv, Op.sdiv, Op.urem, Op.srem].map((op) =>
      rule(`${Op[op]}-of-zero-lanes`, tree(op, [ZERO, x]), { stage, to: ZERO })
    ),
    ...[Op.udiv, Op.sdiv].map((op) => rule(`${Op[op]}-by-own-lanes`, tree(op, [x, x]), { stage, to: ONE })),
    ...[Op.urem, Op.srem].map((op) => rule(`${Op[op]}-by-own-lanes`, tree(op, [x, x]), { stage, to: ZERO })),
  ];
}
