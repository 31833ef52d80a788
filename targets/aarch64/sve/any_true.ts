/**
 * Asks whether any lane of a mask is true. `ptest` sets the flags for that, as do `whilelo` and the integer comparisons for
 * their own results, so a `ptest` that follows one of those is dropped once registers are final.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import type { Node, OwnPatterns } from "../../../core/dag/dag.ts";
import { defineOp, Op } from "../../../core/dag/op.ts";
import { i1, i32 } from "../../../core/dag/value_type.ts";
import type { Instruction } from "../../../core/machine/code.ts";
import { condition, type Form } from "../../../core/machine/form.ts";
import type { Register } from "../../../core/machine/register.ts";
import { emit, type Output, pattern, type PatternSet } from "../../../core/pattern/pattern.ts";
import { constant, tree } from "../../../core/pattern/term.ts";
import { branch, setcc } from "../../../core/pattern/trees.ts";
import type { ScalableBuilder } from "../../../core/target/scalable.ts";
import { Code } from "../../kit/arm_family.ts";
import { cc, x, y } from "../../kit/vocabulary.ts";
import { code, isEquality } from "../patterns/compare.ts";
import { ON_FLAGS } from "../patterns/control.ts";
import { isUnderstood, writes } from "../peephole/effects.ts";
import { pure, READS_FLAGS, W } from "../views.ts";
import { exactlyTrue, formOf, TESTS_RESULT } from "./instructions.ts";

/** 1 if two predicates share a bit, and else 0. */
const ANY_TRUE: Op = defineOp("anyTrue");

/** How many instructions may lie between a `ptest` and the one that makes it needless. */
const MOST_SEARCHED = 24;

const PTEST = formOf("ptest P0, P1.b", { results: 0, isPure: true, writesFlags: true });
const CSET = pure("cset {0}, {1}", [W.def, condition], READS_FLAGS);

function testsResult({ targetTraits }: Form): boolean {
  return targetTraits === TESTS_RESULT.targetTraits;
}

/** A boolean: whether some lane is true, or with `Condition.eq` whether none is. */
export function anyTrue(s: ScalableBuilder, mask: Node, asked: Condition = Condition.ne): Node {
  const { b } = s;
  // Such an instruction sets no bit but those that count.
  const isExact = mask.op === Op.instruction && testsResult((mask.data as OwnPatterns).form);
  const shared = b.node(ANY_TRUE, i32, [isExact ? mask : exactlyTrue(s, mask.type), mask]);
  return b.node(Op.setcc, i1, [shared, b.constant(i32, 0)], asked);
}

export function withTests({ patterns, fragments, ...rest }: PatternSet): PatternSet {
  const test = emit(PTEST, x, y);
  const compared = (
    last: Output,
    within = setcc(cc, tree(ANY_TRUE, [x, y]), constant(0)),
  ): ReturnType<typeof pattern> => pattern(within, [test, last], { when: isEquality, priority: 2, recompute: true });
  const asFlags = compared(code);
  return {
    ...rest,
    patterns: [
      ...patterns,
      pattern(tree(ANY_TRUE, [x, y]), [test, emit(CSET, Code.ne)]),
      compared(emit(CSET, code)),
      compared(emit(ON_FLAGS, code), branch(setcc(cc, tree(ANY_TRUE, [x, y]), constant(0)))),
    ],
    fragments: { ...fragments, flags: [asFlags, ...fragments.flags] },
  };
}

/** Whether the flags before this place already tell if the predicate has a true lane. */
function isTested(instructions: readonly Instruction[], place: number, predicate: Register): boolean {
  const last = instructions.slice(Math.max(0, place - MOST_SEARCHED), place).findLast((each) =>
    each.form.writesFlags || writes(each, predicate) || !isUnderstood(each.form) && each.form.extension === undefined
  );
  return last !== undefined && testsResult(last.form) && last.operands[0] === predicate;
}

export function withoutRepeatedTests(instructions: readonly Instruction[]): readonly Instruction[] {
  return instructions.filter(({ form, operands: [governor, tested] }, i) =>
    form !== PTEST || governor !== tested || !isTested(instructions, i, tested as Register)
  );
}
