/**
 * Settles comparisons by facts and ranges, makes those with constants strict, and joins two of one value.
 *
 * @module
 */

import { Condition, holdsWhen, invertCondition, isEquality, isSignedCondition } from "../../../core/dag/condition.ts";
import { Op } from "../../../core/dag/op.ts";
import { blankConstant } from "../../../core/ir/drafts.ts";
import type { Call, Computation } from "../../../core/ir/instruction.ts";
import type { Value } from "../../../core/ir/value.ts";
import { comparePointers } from "./addresses.ts";
import { bitsOf, BOOLEAN, constantOf, integerOf, isSameValue, truthOf } from "./constants.ts";
import { MOST_FACTS } from "./facts.ts";
import { evaluate } from "./fold.ts";
import { intrinsicOf } from "./intrinsics.ts";
import { compareBlocks } from "./library.ts";
import { outcomesOf, wholeRange } from "./ranges.ts";
import type { Simplifier } from "./simplifier.ts";

const ANY_OUTCOME = Condition.eq | Condition.ne;

/** The outcomes that the facts about these very operands leave open. */
function outcomesByFacts(left: Value, right: Value, condition: Condition, { facts }: Simplifier): number {
  let outcomes = ANY_OUTCOME;
  let fact = left.kind === "local" ? facts.about(left) : undefined;
  for (let read = 0; fact !== undefined && read < MOST_FACTS; read++, fact = fact.next) {
    if (!isSameValue(fact.other, right)) continue;
    const isSameOrder = isEquality(fact.condition) ||
      isSignedCondition(fact.condition) === isSignedCondition(condition);
    outcomes &= isSameOrder ? fact.condition : fact.condition | Condition.ne;
  }
  return outcomes;
}

/** The outcome, if only one answer is possible. */
export function decide(condition: Condition, left: Value, right: Value, simplifier: Simplifier): boolean | undefined {
  if (left.type.kind === "vector") return undefined;
  let outcomes = outcomesByFacts(left, right, condition, simplifier);
  if (simplifier.hasRange(left)) {
    outcomes &= outcomesOf(simplifier.rangeOf(left), simplifier.rangeOf(right), isSignedCondition(condition));
  }
  return (outcomes & condition) === 0 ? false : (outcomes & ~condition) === 0 ? true : undefined;
}

/** A test of the -1, 0 or 1 that `llvm.scmp` or `llvm.ucmp` gives is a comparison of its operands. */
function compareOrder(condition: Condition, order: Call, bound: Value, simplifier: Simplifier): Value | undefined {
  const name = intrinsicOf(order)!.name;
  if (name !== "scmp" && name !== "ucmp" || order.type.kind !== "integer") return undefined;
  const holdsFor = (result: bigint): boolean => {
    const operands = [constantOf(order.type, result), bound];
    return integerOf(evaluate(Op.setcc, BOOLEAN, operands, condition, simplifier.layout)!) !== 0n;
  };
  const outcomes = (holdsFor(-1n) ? Condition.ult : 0) | (holdsFor(0n) ? Condition.eq : 0) |
    (holdsFor(1n) ? Condition.ugt : 0);
  if (outcomes === 0 || outcomes === ANY_OUTCOME) return truthOf(BOOLEAN, outcomes !== 0);
  const sign = name === "scmp" && !isEquality(outcomes) ? Condition.slt ^ Condition.ult : 0;
  return simplifier.compare(outcomes | sign, order.operands[1], order.operands[2]);
}

export function simplifyComparison(
  { type, operands, indices }: Computation,
  simplifier: Simplifier,
): Value | undefined {
  const left = operands[0];
  const right = operands[1];
  const condition = indices[0];
  if (left.type.kind === "pointer") return comparePointers(condition, left, right, simplifier);
  const bound = integerOf(right);
  if (bound === undefined) {
    const [a, b] = [simplifier.pointerBehind(left), simplifier.pointerBehind(right)];
    return a && b && simplifier.compare(condition, a, b);
  }
  const order = simplifier.definitionOf(left);
  if (order?.opcode === "call" && intrinsicOf(order)) {
    const direct = compareOrder(condition, order, right, simplifier);
    if (direct !== undefined) return direct;
  }
  if (isEquality(condition)) {
    if (bound !== 0n) return undefined;
    const pointer = simplifier.pointerBehind(left);
    if (pointer === undefined) return compareBlocks(condition, left, simplifier);
    return simplifier.compare(condition, pointer, blankConstant("zero", pointer.type));
  }
  if (!holdsWhen(condition, "equal")) return undefined;
  const { least, most } = wholeRange(bitsOf(left.type));
  const isBelow = holdsWhen(condition, "less");
  const last = isSignedCondition(condition) ? isBelow ? most : least : isBelow ? -1n : 0n;
  if (bound === last) return truthOf(type, true);
  return simplifier.compare(condition & ~Condition.eq, left, constantOf(left.type, bound + (isBelow ? 1n : -1n)));
}

/** The values from `start` on, which wrap around, for which a comparison with a constant holds. */
interface Arc {
  readonly subject: Value;
  readonly start: bigint;
  readonly length: bigint;
}

function arcOf(test: Value, holds: boolean, simplifier: Simplifier): Arc | undefined {
  const comparison = simplifier.definitionOf(test);
  if (comparison?.opcode !== "icmp" || !simplifier.isUsedOnce(test)) return undefined;
  const [left, right] = comparison.operands;
  if (right.kind !== "scalar" || !simplifier.hasRange(left)) return undefined;
  const bits = bitsOf(left.type);
  const size = 1n << BigInt(bits);
  const condition = holds ? comparison.indices[0] : invertCondition(comparison.indices[0]);
  const origin = isSignedCondition(condition) ? wholeRange(bits).least : 0n;
  const below = BigInt.asUintN(bits, right.value - origin);
  const at = holdsWhen(condition, "equal") ? 1n : 0n;
  const [isBelow, isAbove] = [holdsWhen(condition, "less"), holdsWhen(condition, "greater")];
  const start = isBelow && !isAbove ? origin : right.value + 1n - at;
  const length = (isBelow ? below : 0n) + at + (isAbove ? size - below - 1n : 0n);
  const sum = simplifier.definitionOf(left);
  if (sum?.opcode !== "add" || sum.operands[1].kind !== "scalar") return { subject: left, start, length };
  return { subject: sum.operands[0], start: start - sum.operands[1].value, length };
}

/** The arc that covers just the two, if the second starts within the first or right after it. */
function extended(first: Arc, second: Arc, bits: number): Arc | undefined {
  const distance = BigInt.asUintN(bits, second.start - first.start);
  if (distance > first.length) return undefined;
  const end = distance + second.length;
  return end > first.length ? { ...first, length: end } : first;
}

/** `a && b` or `a || b` as one comparison, where both compare one value with constants. */
export function joinComparisons(a: Value, b: Value, isAnd: boolean, simplifier: Simplifier): Value | undefined {
  const first = arcOf(a, !isAnd, simplifier);
  const second = first && arcOf(b, !isAnd, simplifier);
  if (!first || !second || first.subject !== second.subject) return undefined;
  const { subject } = first;
  const { type } = subject;
  const bits = bitsOf(type);
  const size = 1n << BigInt(bits);
  const union = extended(first, second, bits) ?? extended(second, first, bits);
  if (union === undefined) return undefined;
  if (union.length >= size || union.length === 0n) return truthOf(BOOLEAN, union.length === 0n === isAnd);
  const start = BigInt.asIntN(bits, isAnd ? union.start + union.length : union.start);
  const length = isAnd ? size - union.length : union.length;
  const end = BigInt.asIntN(bits, start + length);
  const { least } = wholeRange(bits);
  const against = (condition: Condition, bound: bigint): Value =>
    simplifier.compare(condition, subject, constantOf(type, bound));
  if (length === 1n) return against(Condition.eq, start);
  if (length === size - 1n) return against(Condition.ne, end);
  if (start === least) return against(Condition.slt, end);
  if (end === least) return against(Condition.sge, start);
  if (end === 0n) return against(Condition.uge, start);
  const distance = simplifier.compute("add", type, [subject, constantOf(type, -start)]);
  return simplifier.compare(Condition.ult, distance, constantOf(type, length));
}
