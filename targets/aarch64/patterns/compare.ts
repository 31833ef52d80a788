/**
 * Comparisons. Each sets the flags and gives a condition code, and is emitted again for every consumer.
 *
 * @module
 */

import { Condition } from "../../../core/condition.ts";
import { Op } from "../../../core/dag/op.ts";
import { condition, type Form, immediate } from "../../../core/machine/form.ts";
import { all, isFalse, oneOf, unsigned, within } from "../../../core/pattern/expressions.ts";
import { type Emit, emit, type Pattern, pattern, type PatternSet } from "../../../core/pattern/pattern.ts";
import { constant, type Expression, primitive, type Term, tree } from "../../../core/pattern/term.ts";
import { and, neg, or, setcc } from "../../../core/pattern/trees.ts";
import { Code, CODE_FOR, FLAGS_SATISFYING, opposite } from "../conditions.ts";
import { FLOATS, instruction, INTEGERS, type Part, READS_FLAGS, type TypedView, W, WRITES_FLAGS } from "../views.ts";
import {
  c,
  cc,
  compare,
  extensions,
  held,
  isArithmetic,
  isCount,
  isLogical,
  k,
  negated,
  SHIFTS,
  x,
  y,
  z,
} from "./vocabulary.ts";

const codeOf = primitive("conditionCode", (condition) => BigInt(CODE_FOR[Number(condition) as Condition]!));
const flagsWhere = primitive("flagsWhere", (code, holds) => {
  return BigInt(FLAGS_SATISFYING[holds ? Number(code) : opposite(Number(code))]);
});

export const code: Expression = codeOf(cc);
export const isEquality: Expression = oneOf(cc, Condition.eq, Condition.ne);
const hasCode = isFalse(oneOf(cc, Condition.fone, Condition.fueq));

const setting = (syntax: string, ...parts: Part[]): Form => instruction(syntax, parts, WRITES_FLAGS);

function comparison(match: Term, setter: Emit, result: Expression, when?: Expression): Pattern {
  return pattern(match, [setter, result], { when, recompute: true });
}

function integerComparisons(r: TypedView): Pattern[] {
  const left = held(r, x), cmp = emit(setting("cmp", r, r), x, y), cmn = emit(setting("cmn", r, r), x, y);
  const against = (right: Term, setter: Emit, when?: Expression): Pattern =>
    comparison(setcc(cc, left, right), setter, code, when);
  const masked = (mask: Term, setter: Emit, when: Expression): Pattern =>
    comparison(setcc(cc, and(left, mask), constant(0)), setter, code, when);
  const testImmediate = emit(setting("tst {0}, #{1:hex}", r, immediate), x, unsigned(c, r.bits));
  return [
    against(y, cmp),
    against(constant(c), emit(setting("cmp", r, immediate), x, c), isArithmetic(c)),
    against(constant(c), emit(setting("cmn", r, immediate), x, negated(c)), isArithmetic(negated(c))),
    against(neg(y), cmn, isEquality),
    ...SHIFTS.map(([shift, shifted]) =>
      against(shifted, emit(setting(`cmp {0}, {1}, ${shift} #{2}`, r, r, immediate), x, y, k), isCount(k, r))
    ),
    ...extensions(r).map(([extension, extended]) =>
      against(extended, emit(setting(`cmp {0}, {1}, ${extension}`, r, W), x, y))
    ),
    masked(y, emit(setting("tst", r, r), x, y), isEquality),
    masked(constant(c), testImmediate, all(isEquality, isLogical(c, r.bits))),
    comparison(tree(Op.saddOverflow, [left, y]), cmn, Code.vs),
    comparison(tree(Op.uaddOverflow, [left, y]), cmn, Code.hs),
    comparison(tree(Op.ssubOverflow, [left, y]), cmp, Code.vs),
    comparison(tree(Op.usubOverflow, [left, y]), cmp, Code.lo),
  ];
}

function floatComparisons(r: TypedView): Pattern[] {
  const left = held(r, x);
  // Sets V for equal operands as well as for unordered ones.
  const equalAsUnordered = emit(setting("fcmp {0}, {1}\nfccmp {0}, {1}, #1, ne", r, r), x, y);
  return [
    comparison(setcc(Condition.fone, left, y), equalAsUnordered, Code.vc),
    comparison(setcc(Condition.fueq, left, y), equalAsUnordered, Code.vs),
    comparison(setcc(cc, left, y), emit(setting("fcmp", r, r), x, y), code),
    comparison(setcc(cc, left, constant(0)), emit(setting("fcmp {0}, #0.0", r), x), code, hasCode),
  ];
}

/** The second comparison is made only if the first, `z`, leaves the answer open. If not, the flags are forced. */
function conjunctions(r: TypedView): Pattern[] {
  return [and, or].flatMap((join) => {
    const second = (mnemonic: string, operand: Part, right: Term, value: Expression, when: Expression): Pattern => {
      const syntax = `${mnemonic} {0}, ${operand === immediate ? "#" : ""}{1}, #{2}, {3${join === or ? ":not" : ""}}`;
      const form = instruction(syntax, [r, operand, immediate, condition], { readsFlags: true, writesFlags: true });
      const setter = emit(form, x, value, flagsWhere(code, join === or ? 1 : 0), z);
      return pattern(join(compare(z), setcc(cc, held(r, x), right)), [setter, code], { when });
    };
    if (r.type.kind === "float") return [second("fccmp", r, y, y, hasCode)];
    return [
      second("ccmp", immediate, constant(c), c, within(c, 0, 31)),
      second("ccmn", immediate, constant(c), negated(c), within(c, -31, -1)),
      second("ccmp", r, y, y, 1),
    ];
  });
}

/** The three fragments that give flags, and the patterns that turn a test into 0 or 1. */
export function comparisons(): PatternSet {
  const single = [...INTEGERS.flatMap(integerComparisons), ...FLOATS.flatMap(floatComparisons)];
  const tests = [...single, ...[...INTEGERS, ...FLOATS].flatMap(conjunctions)];
  const anyBoolean = pattern(x, [emit(setting("cmp {0}, #0", W), x), Code.ne]);
  const set = instruction("cset", [W.def, condition], READS_FLAGS);
  return {
    patterns: tests.map(({ match, outputs: [setter, result], when }) =>
      pattern(match, [setter, emit(set, result)], { when })
    ),
    fragments: { compare: single, test: tests, flags: [...tests, anyBoolean] },
  };
}
