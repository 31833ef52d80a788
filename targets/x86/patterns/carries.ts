/**
 * Arithmetic that takes a boolean straight from the carry flag, and comparisons of two-word integers.
 *
 * @module
 */

import { Condition, swapCondition, unsignedCondition } from "../../../core/dag/condition.ts";
import { Op } from "../../../core/dag/op.ts";
import { i64 } from "../../../core/dag/value_type.ts";
import { equal, isFalse, opOf } from "../../../core/pattern/expressions.ts";
import { emit, type Output, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import {
  constant,
  type Expression,
  ofType,
  type Term,
  type Tree,
  typed,
  variables,
} from "../../../core/pattern/term.ts";
import { add, select, setcc, sub, zext } from "../../../core/pattern/trees.ts";
import { CC_AFTER_COMPARE } from "../conditions.ts";
import type { Full, IntegerForms } from "../instructions/integer.ts";
import { c, carry, f, isImmediate, k, x, y } from "./operands.ts";

const { p, q } = variables("p", "q");

export function carryArithmetic({ legal }: IntegerForms): Pattern[] {
  return legal.flatMap((size) => {
    const { type, adc, sbb, cmp } = size;
    const asWord = (bit: Term): Term => type === i64 ? zext(bit) : bit;
    const on = (match: Tree, outputs: Output[], when?: Expression): Pattern =>
      pattern(typed(type, match), outputs, { when, priority: 1 });
    const bit = asWord(carry(f));
    const left = ofType(type, x);
    return [
      on(add(add(x, y), bit), [f, emit(adc.rr, x, y)]),
      on(add(add(x, bit), y), [f, emit(adc.rr, x, y)], isFalse(equal(opOf(y), Op.constant))),
      on(add(add(x, bit), constant(c)), [f, emit(adc.ri, x, c)], isImmediate),
      on(add(x, bit), [f, emit(adc.ri, x, 0)]),
      on(sub(sub(x, y), bit), [f, emit(sbb.rr, x, y)]),
      on(sub(x, bit), [f, emit(sbb.ri, x, 0)]),
      ...legal.flatMap(noCarry).flatMap(([match, compare]) => [
        on(add(x, asWord(match)), [compare, emit(sbb.ri, x, -1)]),
        on(sub(x, asWord(match)), [compare, emit(adc.ri, x, -1)]),
      ]),
      // At least one.
      ...[setcc(Condition.ugt, left, constant(1)), setcc(Condition.ne, left, constant(0))].map((isEnough) =>
        on(select(isEnough, x, constant(1)), [emit(cmp.ri, x, 1), emit(adc.ri, x, 0)])
      ),
    ];
  });
}

/** Booleans that are true when their comparison leaves the carry clear. */
function noCarry({ type, cmp }: Full): [Term, Output][] {
  const left = ofType(type, p);
  return [
    [setcc(Condition.ne, left, constant(0)), emit(cmp.ri, p, 1)],
    [setcc(Condition.uge, left, q), emit(cmp.rr, p, q)],
    [setcc(Condition.ule, left, q), emit(cmp.rr, q, p)],
  ];
}

/** "The low words decide if the high ones tie" is a subtraction with borrow, whose zero flag means nothing. */
export function wideComparisons({ pointer: { type, cmp, sbb } }: IntegerForms): Pattern[] {
  const match = (condition: Condition, low: Term = y, high: Term = q): Term =>
    select(
      setcc(Condition.eq, ofType(type, p), high),
      setcc(unsignedCondition(condition), ofType(type, x), low),
      setcc(condition, p, high),
    );
  // In 32-bit mode these are common, often with constants, and often choose both words of a result.
  const isCommon = type !== i64;
  return [Condition.ult, Condition.uge, Condition.slt, Condition.sge].flatMap((condition) => {
    const holds = CC_AFTER_COMPARE[condition]!;
    const on = (term: Term, low: Output, high: Output): Pattern =>
      pattern(term, [low, high, holds], { recompute: isCommon || undefined });
    return [
      ...isCommon ? [on(match(condition, constant(c), constant(k)), emit(cmp.ri, x, c), emit(sbb.ri, p, k))] : [],
      on(match(condition), emit(cmp.rr, x, y), emit(sbb.rr, p, q)),
      on(match(swapCondition(condition)), emit(cmp.rr, y, x), emit(sbb.rr, q, p)),
    ];
  });
}
