/**
 * What the branches that lead to a block say about integers there.
 *
 * @module
 */

import {
  Condition,
  holdsWhen,
  invertCondition,
  isSignedCondition,
  swapCondition,
} from "../../../core/dag/condition.ts";
import { Flag } from "../../../core/dag/flags.ts";
import { type Computation, type Instruction, terminatorOf } from "../../../core/ir/instruction.ts";
import type { Value } from "../../../core/ir/value.ts";
import type { Nest } from "./loop.ts";

export interface Comparison {
  readonly condition: Condition;
  readonly left: Value;
  readonly right: Value;
}

/** How far up the dominator tree facts are sought. */
const MOST_DOMINATORS = 24;
const MOST_DEPTH = 3;

export function swapped({ condition, left, right }: Comparison): Comparison {
  return { condition: swapCondition(condition), left: right, right: left };
}

/** The comparison that holds if a flag has that truth. */
export function comparisonOf(nest: Nest, flag: Value, truth: boolean): Comparison | undefined {
  const test = nest.definitionOf(flag);
  if (test?.opcode !== "icmp") return undefined;
  const [left, right] = test.operands;
  return { condition: truth ? test.indices[0] : invertCondition(test.indices[0]), left, right };
}

function noteFlag(nest: Nest, flag: Value, truth: boolean, facts: Comparison[], depth = 0): void {
  const comparison = comparisonOf(nest, flag, truth);
  if (comparison !== undefined) return void facts.push(comparison);
  const joint = nest.definitionOf(flag);
  if (joint?.opcode !== (truth ? "and" : "or") || depth === MOST_DEPTH) return;
  for (const operand of joint.operands) noteFlag(nest, operand, truth, facts, depth + 1);
}

function noteEdge(nest: Nest, from: number, to: number, facts: Comparison[]): void {
  const { opcode, operands, targets } = terminatorOf(nest.parsed.body.blocks[from]);
  if (opcode !== "br" || targets.length !== 2 || targets[0] === targets[1]) return;
  noteFlag(nest, operands[0], targets[0] === to, facts);
}

/** Comparisons that hold in the block, or on its edge to `next`. Their operands are no poison. */
export function factsAt(nest: Nest, block: number, next?: number): Comparison[] {
  const { predecessors, dominator } = nest.parsed.flow;
  const facts: Comparison[] = [];
  if (next !== undefined) noteEdge(nest, block, next, facts);
  for (let at = block, steps = 0; at !== 0 && steps < MOST_DOMINATORS; at = dominator[at], steps++) {
    if (predecessors[at].length === 1) noteEdge(nest, predecessors[at][0], at, facts);
  }
  return facts;
}

/** The least and the most of the integers of a width. */
export function limitsOf(bits: number, isSigned: boolean): [bigint, bigint] {
  const least = isSigned ? -1n << BigInt(bits - 1) : 0n;
  return [least, least + (1n << BigInt(bits)) - 1n];
}

export function numberOf(bits: number, pattern: bigint, isSigned: boolean): bigint {
  return isSigned ? BigInt.asIntN(bits, pattern) : BigInt.asUintN(bits, pattern);
}

/** The least and the most that an integer can be unless it is poison, from its definition and from the facts. */
export function rangeOf(
  nest: Nest,
  value: Value,
  isSigned: boolean,
  facts: readonly Comparison[],
  depth = 0,
): [bigint, bigint] {
  const { bits } = nest.context.lowering.layout.valueType(value.type);
  if (value.kind === "scalar") return [numberOf(bits, value.value, isSigned), numberOf(bits, value.value, isSigned)];
  let [least, most] = depth < MOST_DEPTH && definedRange(nest, value, bits, isSigned, depth) ||
    limitsOf(bits, isSigned);
  for (const fact of facts) {
    if (fact.left !== value && fact.right !== value) continue;
    const { condition, right } = fact.left === value ? fact : swapped(fact);
    const [low, high] = rangeOf(nest, right, isSigned, [], depth + 1);
    if (condition === Condition.ne) {
      if (low === high && low === least) least++;
      if (low === high && low === most) most--;
    } else if (condition === Condition.eq || isSignedCondition(condition) === isSigned) {
      const gap = holdsWhen(condition, "equal") ? 0n : 1n;
      if (!holdsWhen(condition, "greater") && high - gap < most) most = high - gap;
      if (!holdsWhen(condition, "less") && low + gap > least) least = low + gap;
    }
  }
  return [least, most];
}

function definedRange(
  nest: Nest,
  value: Value,
  bits: number,
  isSigned: boolean,
  depth: number,
): [bigint, bigint] | undefined {
  const definition = nest.definitionOf(value);
  const [first, second] = definition?.operands ?? [];
  const constant = second?.kind === "scalar" ? second.value : -1n;
  switch (definition?.opcode) {
    case "zext":
      return rangeOf(nest, first, false, [], depth + 1);
    case "sext":
      return isSigned ? rangeOf(nest, first, true, [], depth + 1) : undefined;
    case "and":
      return constant >= 0n ? [0n, constant] : undefined;
    case "urem":
      return constant > 0n ? [0n, constant - 1n] : undefined;
    case "lshr":
      return constant > 0n && constant < bits ? [0n, limitsOf(bits, false)[1] >> constant] : undefined;
    case "add": {
      if (second.kind !== "scalar" || !(definition.flags & (isSigned ? Flag.nsw : Flag.nuw))) return undefined;
      const added = numberOf(bits, constant, isSigned);
      const [least, most] = limitsOf(bits, isSigned);
      return added < 0n ? [least, most + added] : [least + added, most];
    }
    case "phi": {
      if (definition.operands.length > 2 || depth > 0) return undefined;
      const home = nest.homeOf(value);
      const ranges = definition.operands.map((operand, i) => {
        const range = rangeOf(nest, operand, isSigned, factsAt(nest, definition.blocks[i], home), depth + 1);
        const added = stepWithoutWrap(nest, operand, value, isSigned);
        // A counter that only rises is never below its start, and one that only falls never above it.
        const [least, most] = limitsOf(bits, isSigned);
        return added === undefined ? range : added >= 0n ? [most, range[1]] : [range[0], least];
      });
      const [a, b = a] = ranges;
      return [a[0] < b[0] ? a[0] : b[0], a[1] > b[1] ? a[1] : b[1]];
    }
    default:
      return undefined;
  }
}

function stepWithoutWrap(nest: Nest, next: Value, counter: Value, isSigned: boolean): bigint | undefined {
  const definition = nest.definitionOf(next);
  if (definition?.opcode !== "add" || !(definition.flags & (isSigned ? Flag.nsw : Flag.nuw))) return undefined;
  const [first, second] = definition.operands;
  if (first !== counter || second.kind !== "scalar") return undefined;
  return isSigned ? second.value : second.value >= 0n ? second.value : undefined;
}

/** Whether the operand is known not to be negative where the instruction stands. */
export function isNonNegative(nest: Nest, operand: Value, user: Instruction): boolean {
  return rangeOf(nest, operand, true, factsAt(nest, nest.homeOf(user.result!)))[0] >= 0n;
}

/** Whether an `add`, `sub`, `mul` or `shl` by a constant, which is read as signed, cannot wrap where it stands. */
export function staysInRange(
  nest: Nest,
  { opcode, operands: [first, second], result }: Computation,
  isSigned: boolean,
): boolean {
  if (second.kind !== "scalar" || second.type.kind !== "integer") return false;
  const { value } = second;
  if (opcode === "shl" && (value < 0n || value >= second.type.bits)) return false;
  const [least, most] = limitsOf(second.type.bits, isSigned);
  return rangeOf(nest, first, isSigned, factsAt(nest, nest.homeOf(result!))).every((end) => {
    const reached = opcode === "add"
      ? end + value
      : opcode === "sub"
      ? end - value
      : opcode === "mul"
      ? end * value
      : end << value;
    return least <= reached && reached <= most;
  });
}
