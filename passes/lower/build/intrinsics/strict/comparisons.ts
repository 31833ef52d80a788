/**
 * Strict comparisons. A quiet one raises the invalid exception only for a signalling NaN, and a signalling one for any.
 * So a signalling comparison is a quiet one and a test for NaNs that raises, and where the target's `<` signals, a quiet
 * one goes round it for NaNs.
 *
 * @module
 */

import { Condition, holdsWhen, invertCondition, swapCondition } from "../../../../../core/dag/condition.ts";
import type { Node } from "../../../../../core/dag/dag.ts";
import { Op } from "../../../../../core/dag/op.ts";
import { ifElse } from "../../../../../core/dag/structured.ts";
import { f32, f64, i1, type ValueType } from "../../../../../core/dag/value_type.ts";
import { refuse } from "../../../../../core/support/refusal.ts";
import { booleanType } from "../../../../legalize/actions.ts";
import { compareInSoftware } from "../../../../legalize/expand/conditions.ts";
import { booleanOfAnyType, Expander } from "../../../../legalize/expand/expander.ts";
import { select } from "../../operations.ts";
import { hasSign } from "./fields.ts";
import { hasInstruction, instruction, raiseIf, type Strict, strictly } from "./operations.ts";

const USUALLY = 2000;

function isInHardware(s: Strict, type: ValueType): boolean {
  return hasInstruction(s, Op.setcc, type, type, Condition.foeq);
}

/** Whether the condition tells less from greater, as `<` does and `==` does not. */
function isOrdering(condition: Condition): boolean {
  return holdsWhen(condition, "less") !== holdsWhen(condition, "greater");
}

/** Asks with the target's own instructions or helpers, whichever kind they are. */
function ask(s: Strict, condition: Condition, left: Node, right: Node): Node {
  const { b, lowering } = s;
  const { type } = left;
  if (!isInHardware(s, type)) {
    return compareInSoftware(condition, left, right, new Expander(b, lowering, booleanOfAnyType)) ??
      refuse(`Cannot compile a constrained comparison of ${type.name} for ${lowering.target.name}`, b.position);
  }
  const has = (asked: Condition): boolean => hasInstruction(s, Op.setcc, type, type, asked);
  if (has(condition)) {
    const boolean = booleanType(lowering.target.legality);
    const answer = instruction(s, Op.setcc, boolean, [left, right], condition);
    return b.resize(b.node(Op.assertZext, boolean, [answer], 1), i1);
  }
  if (has(swapCondition(condition))) return ask(s, swapCondition(condition), right, left);
  if (holdsWhen(condition, "unordered")) return b.binary(Op.xor, ask(s, invertCondition(condition), left, right), 1);
  if (condition === Condition.ford) {
    return b.binary(Op.and, ask(s, Condition.foeq, left, left), ask(s, Condition.foeq, right, right));
  }
  // Only `one` is left.
  return b.binary(Op.and, ask(s, Condition.ford, left, right), ask(s, Condition.fune, left, right));
}

/** Requires: the operands are no narrower than a `float`, and the condition is not always true or always false. */
export function compareQuietly(s: Strict, condition: Condition, left: Node, right: Node): Node {
  const { b } = s;
  const maySignal = isOrdering(condition) && (s.environment.orderingSignals || !isInHardware(s, left.type));
  if (!maySignal) return ask(s, condition, left, right);
  const ordered = (): Node[] => [ask(s, condition, left, right)];
  const unordered = (): Node[] => [b.constant(i1, Number(holdsWhen(condition, "unordered")))];
  return ifElse(b, ask(s, Condition.ford, left, right), ordered, unordered, USUALLY)[0];
}

/** Requires: what `compareQuietly` does. */
export function compareSignalling(s: Strict, condition: Condition, left: Node, right: Node): Node {
  const { orderingSignals, signalUnordered } = s.environment;
  const isOwn = isInHardware(s, left.type);
  if (isOwn && orderingSignals) {
    if (!isOrdering(condition)) ask(s, Condition.folt, left, right);
  } else if (isOwn && signalUnordered && (left.type === f32 || left.type === f64)) signalUnordered(s.b, left, right);
  else raiseIf(s, ask(s, Condition.funo, left, right), "invalid");
  return ask(s, condition, left, right);
}

/** `minimum` or `maximum`, which pass a NaN on, and put -0 below +0. */
export function extremum(s: Strict, op: Op, left: Node, right: Node): Node {
  const { b } = s;
  if (hasInstruction(s, op, left.type)) return instruction(s, op, left.type, [left, right]);
  const ordered = (): Node[] => {
    const isTieLeft = b.binary(Op.and, ask(s, Condition.foeq, left, right), hasSign(b, left));
    const isLeftLower = b.binary(Op.or, ask(s, Condition.folt, left, right), isTieLeft);
    return [op === Op.minimum ? select(b, isLeftLower, left, right) : select(b, isLeftLower, right, left)];
  };
  return ifElse(
    b,
    ask(s, Condition.ford, left, right),
    ordered,
    () => [strictly(s, Op.fadd, [left, right])],
    USUALLY,
  )[0];
}
