/**
 * A load, an operation and a store to the same address in one instruction, whose flags a branch may take.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import { Op } from "../../../core/dag/op.ts";
import { all, bitAnd, equal, fits, plus, signed } from "../../../core/pattern/expressions.ts";
import { type Emit, emit, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, type Expression, named, type Term, type Tree, tree, typed } from "../../../core/pattern/term.ts";
import { add, load, neg, not, setcc, shl, store, truncStore, zextLoad } from "../../../core/pattern/trees.ts";
import { branchAfter } from "../../../passes/select/branch_after.ts";
import { Cc } from "../conditions.ts";
import { JCC } from "../instructions/control.ts";
import type { Full, IntegerForms, Sized } from "../instructions/integer.ts";
import { EXCHANGE_ADD } from "../ops.ts";
import { isEquality, straight } from "./comparisons.ts";
import { a, address, c, cc, isImmediate, k, x, y } from "./operands.ts";

/** The new value, and the instruction that stores it. */
type Update = readonly [value: Tree, instruction: Emit, when?: Expression];

export function updatePatterns({ byte, word, long, legal, pointer }: IntegerForms): Pattern[] {
  const whole = (size: Full): Pattern[] => {
    const old = typed(size.type, load(address(a)));
    return [
      ...[...arithmetic(size, old), ...others(size, old), ...shifts(size, old)].map(([value, instruction, when]) =>
        pattern(store(value, address(a)), instruction, { when })
      ),
      ...arithmetic(size, old).flatMap(tested),
      ...lockedAndTested(size),
    ];
  };
  const narrow = (size: Sized): Pattern[] => {
    const { bits } = size.type;
    const old = zextLoad(bits, address(a));
    return [...arithmetic(size, old), ...others(size, old)].map(([value, instruction, when]) =>
      pattern(truncStore(bits, value, address(a)), instruction, { when })
    );
  };
  return [...legal.flatMap(whole), ...[byte, word, long].filter((size) => size !== pointer).flatMap(narrow)];
}

/** These set the zero and sign flags by the new value. */
function arithmetic(size: Sized, old: Tree): Update[] {
  const { bits } = size.type;
  return [
    [add(old, constant(1)), emit(size.incMemory, a)],
    [add(old, constant(-1)), emit(size.decMemory, a)],
    ...(["add", "sub", "and", "or", "xor"] as const).flatMap((name): Update[] => [
      [tree(Op[name], [old, constant(c)]), emit(size[name].mi, a, signed(c, bits)), bits === 64 ? isImmediate : 1],
      [tree(Op[name], [old, y]), emit(size[name].mr, a, y)],
    ]),
  ];
}

function others({ negMemory, notMemory }: Sized, old: Tree): Update[] {
  return [[neg(old), emit(negMemory, a)], [not(old), emit(notMemory, a)]];
}

function shifts(size: Full, old: Tree): Update[] {
  const count = bitAnd(c, size.type.bits - 1);
  return [
    [shl(old, constant(c)), emit(size.shl.mi, a, count)],
    [tree(Op.lshr, [old, constant(c)]), emit(size.shr.mi, a, count)],
    [tree(Op.ashr, [old, constant(c)]), emit(size.sar.mi, a, count)],
  ];
}

function tested([value, instruction, when = 1]: Update): Pattern[] {
  const on = (test: Term, holds: Expression, isTest: Expression = 1): Pattern =>
    pattern(branchAfter(test, store(named(x, value), address(a))), [instruction, emit(JCC, holds)], {
      when: all(when, isTest),
    });
  return [
    on(setcc(cc, x, constant(0)), straight, isEquality),
    on(setcc(Condition.slt, x, constant(0)), Cc.s),
    on(setcc(Condition.sgt, x, constant(-1)), Cc.ns),
  ];
}

/** A reference count's release: the old value is `k` just when the new one is zero. */
function lockedAndTested({ type, lockedAddImmediate }: Full): Pattern[] {
  const effect = named(x, typed(type, tree(EXCHANGE_ADD, [address(a), constant(c)], type.bits)));
  return [
    pattern(
      branchAfter(setcc(cc, x, constant(k)), effect),
      [emit(lockedAddImmediate, a, c), emit(JCC, straight)],
      { when: all(isEquality, fits(c, 32), equal(plus(c, k), 0)) },
    ),
  ];
}
