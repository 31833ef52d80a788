/**
 * Expansions of comparisons and selects.
 *
 * A condition that the target lacks is asked with its operands swapped, or inverted, or as two
 * conditions: each is a set of outcomes, so their union or intersection may be the one wanted.
 *
 * @module
 */

import {
  Condition,
  FLOAT_CONDITIONS,
  INTEGER_CONDITIONS,
  invertCondition,
  isEquality,
  isFloatCondition,
  isSignedCondition,
  swapCondition,
  unsignedCondition,
} from "../../../core/dag/condition.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { ifElse } from "../../../core/dag/structured.ts";
import { asInteger, type ValueType } from "../../../core/dag/value_type.ts";
import { intType } from "../../../core/target/runtime_call.ts";
import { comparisonName, type ComparisonStem } from "../libcalls.ts";
import { type Expander, type Expansion, signBit } from "./expander.ts";

export const CONDITIONS: Partial<Record<Op, Expansion>> = {
  [Op.setcc]: ({ type, operands: [left, right], attribute }, x) => {
    const answer = compare(attribute, left, right, x);
    return answer && x.asBoolean(answer, type);
  },
  [Op.select]: select,
};

type Question = (left: Node, right: Node) => Node;

/** Asks with one comparison that `isAvailable`, if that can be done. */
function rephrase(wanted: Condition, isAvailable: (asked: Condition) => boolean, x: Expander): Question | undefined {
  for (const asked of [wanted, invertCondition(wanted)]) {
    const answer = (boolean: Node): Node => asked === wanted ? boolean : x.invert(boolean);
    if (isAvailable(asked)) return (left, right) => answer(x.compare(asked, left, right));
    if (isAvailable(swapCondition(asked))) return (left, right) => answer(x.compare(swapCondition(asked), right, left));
  }
  return undefined;
}

function compare(condition: Condition, left: Node, right: Node, x: Expander): Node | undefined {
  const { type } = left;
  if (condition === Condition.ffalse || condition === Condition.ftrue) {
    return x.b.constant(x.booleanFor(type), condition === Condition.ffalse ? 0 : type.lanes ? -1 : 1);
  }
  // Once a custom lowering has declined, no other is tried: it might hand the question back.
  const wasDeclined = x.has(Op.setcc, type, type, condition);
  const ask = (wanted: Condition): Question | undefined =>
    rephrase(wanted, (asked) => x.isLegal(Op.setcc, type, type, asked), x) ??
      (wasDeclined ? undefined : rephrase(wanted, (asked) => x.has(Op.setcc, type, type, asked), x));
  const direct = ask(condition);
  if (direct) return direct(left, right);
  if (!isFloatCondition(condition)) return compareIntegers(condition, left, right, ask, x);
  return compareTwice(condition, left, right, ask, x) ?? compareInSoftware(condition, left, right, x);
}

type Ask = (wanted: Condition) => Question | undefined;

function compareIntegers(condition: Condition, left: Node, right: Node, ask: Ask, x: Expander): Node | undefined {
  const { b } = x;
  if (isEquality(condition)) {
    const isEqual = condition === Condition.eq;
    const againstZero = ask(isEqual ? Condition.ule : Condition.ugt);
    if (againstZero) return againstZero(b.binary(Op.xor, left, right), b.constant(left.type, 0));
    const order = ask(isEqual ? Condition.sle : Condition.slt);
    return order && b.binary(isEqual ? Op.and : Op.or, order(left, right), order(right, left));
  }
  const counterpart = isSignedCondition(condition)
    ? unsignedCondition(condition)
    : INTEGER_CONDITIONS.find((other) => isSignedCondition(other) && unsignedCondition(other) === condition)!;
  const flip = (value: Node): Node => b.binary(Op.xor, value, signBit(value.type.bits));
  return ask(counterpart)?.(flip(left), flip(right));
}

function compareTwice(condition: Condition, left: Node, right: Node, ask: Ask, x: Expander): Node | undefined {
  if (condition === Condition.ford || condition === Condition.funo) {
    const isOrdered = condition === Condition.ford;
    const self = ask(isOrdered ? Condition.foeq : Condition.fune);
    if (self) return x.b.binary(isOrdered ? Op.and : Op.or, self(left, left), self(right, right));
  }
  const askable = FLOAT_CONDITIONS.filter(ask);
  for (const first of askable) {
    for (const second of askable) {
      const join = (first | second) === condition ? Op.or : (first & second) === condition ? Op.and : undefined;
      if (join !== undefined) return x.b.binary(join, ask(first)!(left, right), ask(second)!(left, right));
    }
  }
  return undefined;
}

/** The helper for a condition, and how its result then stands to zero. Inverses share it. */
const SOFT_CONDITIONS: Partial<Record<Condition, readonly [ComparisonStem, Condition]>> = {
  [Condition.foeq]: ["eq", Condition.eq],
  [Condition.fune]: ["ne", Condition.ne],
  [Condition.folt]: ["lt", Condition.slt],
  [Condition.fole]: ["le", Condition.sle],
  [Condition.fogt]: ["gt", Condition.sgt],
  [Condition.foge]: ["ge", Condition.sge],
  [Condition.funo]: ["unord", Condition.ne],
};

export function compareInSoftware(condition: Condition, left: Node, right: Node, x: Expander): Node | undefined {
  if (!comparisonName("eq", left.type, x.lowering)) return undefined;
  const ask = (wanted: Condition): Node => {
    const [stem, test] = SOFT_CONDITIONS[wanted] ?? SOFT_CONDITIONS[invertCondition(wanted)]!;
    const { bits } = intType(x.lowering);
    const order = x.signExtendFrom(
      x.call(comparisonName(stem, left.type, x.lowering)!, [left, right], x.carrier(bits)),
      bits,
    );
    return x.compare(SOFT_CONDITIONS[wanted] ? test : invertCondition(test), order, 0);
  };
  if (condition === Condition.fueq) return x.b.binary(Op.or, ask(Condition.funo), ask(Condition.foeq));
  if (condition === Condition.fone) return x.b.binary(Op.and, ask(Condition.ford), ask(Condition.fune));
  return ask(condition);
}

/** Whether the target compares floats of this type itself. */
export function comparesFloats(type: ValueType, x: Expander): boolean {
  return x.has(Op.setcc, type, type, Condition.folt) || x.has(Op.setcc, type, type, Condition.fogt);
}

function select({ type, operands: [condition, yes, no] }: Node, x: Expander): Node | undefined {
  const { b } = x;
  const bits = asInteger(type);
  if (!condition.type.lanes && (type.lanes || type.kind === "float")) {
    return ifElse(b, condition, () => [yes], () => [no])[0];
  }
  if (!x.mayUse(bits)) return undefined;
  const mask = x.maskOf(condition, bits);
  const kept = b.binary(Op.and, mask, x.bitcast(yes, bits));
  return x.bitcast(b.binary(Op.or, kept, b.binary(Op.and, x.not(mask), x.bitcast(no, bits))), type);
}
