/**
 * Comparisons. Each sets the flags and gives a condition code, and is emitted again for every consumer.
 *
 * @module
 */

import { Condition, swapCondition } from "../../../core/dag/condition.ts";
import { Op } from "../../../core/dag/op.ts";
import { condition, type Form, immediate, type OperandSpec } from "../../../core/machine/form.ts";
import {
  all,
  equal,
  isFalse,
  lanes,
  less,
  minus,
  oneOf,
  plus,
  shiftLeft,
  unsigned,
  within,
} from "../../../core/pattern/expressions.ts";
import { type Emit, emit, type Pattern, pattern, type PatternSet } from "../../../core/pattern/pattern.ts";
import { constant, type Expression, fragment, primitive, type Term, tree, typed } from "../../../core/pattern/term.ts";
import { and, neg, not, or, select, setcc, sextInReg } from "../../../core/pattern/trees.ts";
import { Code, CODE_FOR, FLAGS_SATISFYING, opposite } from "../../kit/arm_family.ts";
import { type Flagged, flaggedForms } from "../instructions.ts";
import { INTEGERS, pure, READS_AND_WRITES_FLAGS, READS_FLAGS, type TypedView, W, WRITES_FLAGS } from "../views.ts";
import {
  c,
  cc,
  extensions,
  held,
  isArithmetic,
  isCount,
  isLogical,
  k,
  n,
  negated,
  SHIFTS,
  w,
  x,
  y,
  z,
} from "./vocabulary.ts";

const codeOf = primitive("conditionCode", (condition) => BigInt(CODE_FOR[Number(condition) as Condition]!));
const flagsWhere = primitive("flagsWhere", (code, holds) => {
  return BigInt(FLAGS_SATISFYING[holds ? Number(code) : opposite(Number(code))]);
});

const codeOfSign = primitive("codeOfSign", (condition) => BigInt(Number(condition) === slt ? Code.ne : Code.eq));

const swapped = primitive("swapCondition", (condition) => BigInt(swapCondition(Number(condition))));

export const code: Expression = codeOf(cc);
export const isEquality: Expression = oneOf(cc, Condition.eq, Condition.ne);
const hasCode = isFalse(oneOf(cc, Condition.fone, Condition.fueq));

const setting = (template: string, ...operands: OperandSpec[]): Form => pure(template, operands, WRITES_FLAGS);

function comparison(match: Term, setter: Emit, result: Expression, when?: Expression): Pattern {
  return pattern(match, [setter, result], { when, recompute: true });
}

const { eq, ult, ule, ugt, uge, slt, sle, sgt, sge } = Condition;

/** `x first c` means `x second c - 1`, unless that wraps. */
const NEIGHBOURS = [[ult, ule], [uge, ugt], [slt, sle], [sge, sgt]] as const;

function immediateComparisons(r: TypedView): Pattern[] {
  const { addImmediate, subImmediate } = flaggedForms(r);
  const left = held(r, x);
  const against = (asked: Expression, value: Expression, result: Expression, when: Expression = 1): Pattern[] => {
    const by = ({ test }: Flagged, distance: Expression, suits: Expression): Pattern =>
      comparison(setcc(asked, left, constant(c)), emit(test, x, distance), result, all(suits, isArithmetic(distance)));
    // Adding zero clears the carry, which subtracting it sets.
    return [by(subImmediate, value, when), by(addImmediate, negated(value), all(when, less(value, 0)))];
  };
  const isFarFromZero = isFalse(within(c, -1, 0));
  const overflow = (op: Op, { test }: Flagged, result: Code): Pattern =>
    comparison(tree(op, [left, constant(c)]), emit(test, x, c), result, isArithmetic(c));
  return [
    ...against(cc, c, code),
    ...NEIGHBOURS.flatMap(([above, below]) => [
      ...against(above, minus(c, 1), CODE_FOR[below]!, isFarFromZero),
      ...against(below, plus(c, 1), CODE_FOR[above]!, isFarFromZero),
    ]),
    overflow(Op.saddOverflow, addImmediate, Code.vs),
    overflow(Op.uaddOverflow, addImmediate, Code.hs),
    overflow(Op.ssubOverflow, subImmediate, Code.vs),
    overflow(Op.usubOverflow, subImmediate, Code.lo),
  ].map((each) => ({ ...each, priority: 1 }));
}

/** A test of bits clears the overflow flag, so it also serves the signed conditions. */
function bitTests(r: TypedView): Pattern[] {
  const forms = flaggedForms(r);
  const needsNoCarry = isFalse(oneOf(cc, ult, ule, ugt, uge));
  const uncovered = emit(setting(`bics ${r.modifier}zr, {0}, {1}`, r.use, r.use), x, y);
  const masked = (mask: Term, setter: Emit, when: Expression = 1): Pattern =>
    comparison(setcc(cc, and(held(r, x), mask), constant(0)), setter, code, all(needsNoCarry, when));
  return [
    masked(y, emit(forms.and.test, x, y)),
    masked(constant(c), emit(forms.andImmediate.test, x, unsigned(c, r.bits)), isLogical(c, r.bits)),
    masked(not(y), uncovered),
    comparison(setcc(cc, and(held(r, x), y), x), uncovered, code, isEquality),
    comparison(
      setcc(cc, sextInReg(n, held(r, x)), constant(0)),
      emit(forms.andImmediate.test, x, shiftLeft(1, minus(n, 1))),
      codeOfSign(cc),
      oneOf(cc, slt, sge),
    ),
  ].map((each) => ({ ...each, priority: 1 }));
}

/** Two words against two: the high ones, `x` and `y`, decide unless they are equal. */
function wideComparisons(r: TypedView): Pattern[] {
  const { test } = flaggedForms(r).sub;
  const borrow = pure(`sbcs ${r.modifier}zr, {0}, {1}`, [r.use, r.use], READS_AND_WRITES_FLAGS);
  return [[ult, slt], [uge, sge], [ugt, sgt], [ule, sle]].map(([low, signed]) => {
    const match = select(setcc(eq, held(r, x), y), setcc(low, held(r, z), w), setcc(cc, x, y));
    const outputs = low === ult || low === uge
      ? [emit(test, z, w), emit(borrow, x, y), code]
      : [emit(test, w, z), emit(borrow, y, x), codeOf(swapped(cc))];
    return pattern(typed(W.type, match), outputs, { when: oneOf(cc, low, signed), recompute: true, priority: 3 });
  });
}

function integerComparisons(r: TypedView): Pattern[] {
  const forms = flaggedForms(r);
  const left = held(r, x);
  const cmp = emit(forms.sub.test, x, y);
  const cmn = emit(forms.add.test, x, y);
  const eitherSide = (operand: Term, setter: Emit, when?: Expression): Pattern[] => [
    comparison(setcc(cc, left, operand), setter, code, when),
    comparison(setcc(cc, operand, left), setter, codeOf(swapped(cc)), when),
  ];
  return [
    comparison(setcc(cc, left, y), cmp, code),
    ...immediateComparisons(r),
    ...eitherSide(neg(y), cmn, isEquality),
    ...SHIFTS.flatMap(([shift, shifted]) =>
      eitherSide(shifted, emit(setting(`cmp {0}, {1}, ${shift} #{2}`, r.use, r.use, immediate), x, y, k), isCount(k, r))
    ),
    ...extensions(r).flatMap(([extension, extended]) =>
      eitherSide(extended, emit(setting(`cmp {0}, {1}, ${extension}`, r.use, W.use), x, y))
    ),
    ...bitTests(r),
    ...wideComparisons(r),
    comparison(tree(Op.saddOverflow, [left, y]), cmn, Code.vs),
    comparison(tree(Op.uaddOverflow, [left, y]), cmn, Code.hs),
    comparison(tree(Op.ssubOverflow, [left, y]), cmp, Code.vs),
    comparison(tree(Op.usubOverflow, [left, y]), cmp, Code.lo),
  ];
}

function floatComparisons(r: TypedView): Pattern[] {
  const left = held(r, x);
  const setting = (template: string, ...operands: OperandSpec[]): Form =>
    pure(template, operands, { writesFlags: true, extension: r.extension });
  // Sets V for equal operands as well as for unordered ones.
  const equalAsUnordered = emit(setting("fcmp {0}, {1}\nfccmp {0}, {1}, #1, ne", r.use, r.use), x, y);
  return [
    comparison(setcc(Condition.fone, left, y), equalAsUnordered, Code.vc),
    comparison(setcc(Condition.fueq, left, y), equalAsUnordered, Code.vs),
    comparison(setcc(cc, left, y), emit(setting("fcmp {0}, {1}", r.use, r.use), x, y), code),
    comparison(setcc(cc, left, constant(0)), emit(setting("fcmp {0}, #0.0", r.use), x), code, hasCode),
  ];
}

/** The second comparison is made only if the first, `z`, leaves the answer open. If not, the flags are forced. */
function conjunctions(r: TypedView, first: Term): Pattern[] {
  const traits = { ...READS_AND_WRITES_FLAGS, extension: r.extension };
  return [and, or].flatMap((join) => {
    const second = (
      mnemonic: string,
      operand: OperandSpec,
      right: Term,
      value: Expression,
      when: Expression,
    ): Pattern => {
      const template = `${mnemonic} {0}, ${operand === immediate ? "#" : ""}{1}, #{2}, {3${join === or ? ":not" : ""}}`;
      const form = pure(template, [r.use, operand, immediate, condition], traits);
      const setter = emit(form, x, value, flagsWhere(code, join === or ? 1 : 0), z);
      return pattern(join(first, setcc(cc, held(r, x), right)), [setter, code], { when });
    };
    if (r.type.kind === "float") return [second("fccmp", r.use, y, y, hasCode)];
    return [
      second("ccmp", immediate, constant(c), c, within(c, 0, 31)),
      second("ccmn", immediate, constant(c), negated(c), within(c, -31, -1)),
      second("ccmp", r.use, y, y, 1),
    ];
  });
}

/** The fragments that give flags, and the patterns that turn a test into 0 or 1. A test joins up to four comparisons. */
export function comparisons(floats: readonly TypedView[]): PatternSet {
  const single = [...INTEGERS.flatMap(integerComparisons), ...floats.flatMap(floatComparisons)];
  const after = (name: string): Pattern[] => [
    ...single,
    ...[...INTEGERS, ...floats].flatMap((r) => conjunctions(r, fragment(name)(z))),
  ];
  const tests = after("upToThree");
  const anyBoolean = pattern(x, [emit(flaggedForms(W).subImmediate.test, x, 0), Code.ne]);
  const set = pure("cset {0}, {1}", [W.def, condition], READS_FLAGS);
  const lowBit = pattern(and(x, constant(1)), [emit(flaggedForms(W).andImmediate.test, x, 1), Code.ne], {
    when: equal(lanes(x), 0),
  });
  return {
    patterns: tests.map(({ match, outputs, when, priority }) =>
      pattern(match, outputs.with(-1, emit(set, outputs.at(-1)!)), { when, priority })
    ),
    fragments: {
      compare: single,
      upToTwo: after("compare"),
      upToThree: after("upToTwo"),
      test: tests,
      flags: [...tests, lowBit, anyBoolean],
    },
  };
}
