/**
 * What reads the flags (branches, selects, booleans), the other terminators, and the stack pointer.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import { Op } from "../../../core/dag/op.ts";
import { i32 } from "../../../core/dag/value_type.ts";
import { condition, def, form, tied, use } from "../../../core/machine/form.ts";
import { all, either, isFalse, isInteger, lanes, times, width, within } from "../../../core/pattern/expressions.ts";
import { emit, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, ofType, tree, typed } from "../../../core/pattern/term.ts";
import { branch, load, select, setcc, truncStore } from "../../../core/pattern/trees.ts";
import { JCC, JUMP_INDIRECT, SETCC, SETCC_MEMORY } from "../instructions/control.ts";
import type { IntegerForms } from "../instructions/integer.ts";
import { XMM } from "../registers.ts";
import { areLoneComparisons, isLoneComparison, joinedComparisons } from "./comparisons.ts";
import { a, address, f, flags, x, y } from "./operands.ts";

/** The pattern that keeps a comparison's outcome in a register. */
export function asBoolean(comparison: Pattern): Pattern {
  const { match, outputs } = comparison;
  return pattern(match, outputs.with(-1, emit(SETCC, outputs.at(-1)!)), comparison);
}

export function controlPatterns({ byte, legal, zeroExtend }: IntegerForms): Pattern[] {
  // SSE has no conditional move.
  const moveIf = form("j{3:not} 1f\nmovaps {2}, {0}\n1:", [def(XMM), tied(XMM), use(XMM), condition], {
    readsFlags: true,
  });
  const isInXmm = all(either(lanes(x), isFalse(isInteger(x))), within(times(lanes(x), width(x)), 0, 128));
  return [
    pattern(branch(flags(f)), emit(JCC, f)),
    ...legal.flatMap(({ type, cmov, cmovMemory, cmovMemoryUnless }) => [
      pattern(typed(type, select(flags(f), x, y)), emit(cmov, y, x, f)),
      pattern(typed(type, select(flags(f), load(address(a)), y)), emit(cmovMemory, y, a, f)),
      pattern(typed(type, select(flags(f), x, load(address(a)))), emit(cmovMemoryUnless, x, a, f)),
    ]),
    pattern(truncStore(8, flags(f), address(a)), emit(SETCC_MEMORY, a, f), { when: isLoneComparison(f), priority: 1 }),
    ...joinedComparisons(byte).map(([match, join]) =>
      pattern(typed(i32, match), emit(zeroExtend[8].rr, join), { when: areLoneComparisons, priority: 1 })
    ),
    ...legal.map(({ type, and, sar }) =>
      pattern(
        typed(type, select(setcc(Condition.slt, ofType(type, x), constant(0)), y, constant(0))),
        emit(and.rr, emit(sar.ri, x, type.bits - 1), y),
      )
    ),
    pattern(select(flags(f), x, y), emit(moveIf, y, x, f), { when: all(isFalse(lanes(f)), isInXmm), priority: -1 }),
    pattern(tree(Op.indirectJump, [x]), emit(JUMP_INDIRECT, x)),
    pattern(tree(Op.debugTrap, []), emit(form("int3", []))),
    pattern(tree(Op.trap, []), emit(form("ud2", [], { control: "trap" }))),
  ];
}
