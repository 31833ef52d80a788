/**
 * Lines up the operands of a bundle's lanes, so that those in one column are alike and can be bundled in their turn.
 *
 * Operands that commute are matched greedily with the lane before, by looking a few levels ahead. A chain of one
 * associative operation counts as a single instruction with many operands, so `(a + b) + c` matches `(a + c) + b`.
 *
 * @module
 */

import type { Instruction } from "../../../core/ir/instruction.ts";
import type { Value } from "../../../core/ir/value.ts";
import { isLiteral } from "./code.ts";
import { operationOf } from "./costs.ts";
import { inputsOf } from "./lanewise.ts";
import type { Survey } from "./survey.ts";

export interface Columns {
  /** For each operand, its value in each lane. */
  readonly columns: readonly (readonly Value[])[];
  /** The instructions within chains, which the columns stand in for. */
  readonly absorbed: readonly Instruction[];
}

const ASSOCIATIVE = ["add", "and", "or", "xor"];
/** Their first two operands do. */
const COMMUTATIVE = [...ASSOCIATIVE, "mul", "fadd", "fmul", "fmuladd", "smin", "smax", "umin", "umax"];
const LONGEST_CHAIN = 6;
const LOOKAHEAD = 2;

function likeness(survey: Survey, a: Value, b: Value, depth: number): number {
  if (a === b || isLiteral(a) && isLiteral(b)) return 2;
  const [first, second] = [survey.definitionOf(a), survey.definitionOf(b)];
  if (!first || !second || first.opcode !== second.opcode) return 0;
  if (first.opcode === "load") {
    return Math.abs(survey.distance(first, second) ?? 0) === survey.aliases.sizeOf(first.type) ? 4 : 1;
  }
  if (depth === 0 || first.opcode === "phi") return 2;
  const others = inputsOf(second).slice(0, 3);
  const best = inputsOf(first).slice(0, 3).map((input) =>
    Math.max(0, ...others.map((other) => likeness(survey, input, other, depth - 1)))
  );
  return best.reduce((sum, each) => sum + each / 4, 2);
}

function chainOf(
  survey: Survey,
  top: Instruction,
  isFree: (instruction: Instruction) => boolean,
): [Value[], Instruction[]] {
  const leaves = [...top.operands];
  const links: Instruction[] = [];
  for (let i = 0; i < leaves.length && leaves.length < LONGEST_CHAIN; i++) {
    const link = survey.definitionOf(leaves[i]);
    if (link?.opcode !== top.opcode || survey.usersOf(link).length > 1 || !isFree(link)) continue;
    if (survey.placeOf(link).block !== survey.placeOf(top).block) continue;
    links.push(link);
    leaves.splice(i--, 1, ...link.operands);
  }
  return [leaves, links];
}

/** Puts the first `count` of a lane's operands in the order that best suits the lane before. */
function matched(survey: Survey, before: readonly Value[], own: readonly Value[], count: number): Value[] {
  const pairs = before.slice(0, count).flatMap((left, column) =>
    own.slice(0, count).map((right, from) => ({
      column,
      from,
      score: likeness(survey, left, right, LOOKAHEAD) + (column === from ? 0.01 : 0),
    }))
  );
  const ordered = [...own];
  const [filled, taken] = [new Set<number>(), new Set<number>()];
  for (const { column, from } of pairs.sort((a, b) => b.score - a.score)) {
    if (filled.has(column) || taken.has(from)) continue;
    ordered[column] = own[from];
    filled.add(column);
    taken.add(from);
  }
  return ordered;
}

/** `isFree` tells whether an instruction is in no bundle yet. */
export function columnsOf(
  survey: Survey,
  lanes: readonly Instruction[],
  isFree: (instruction: Instruction) => boolean,
): Columns {
  const isAll = (names: readonly string[]): boolean => lanes.every((lane) => names.includes(operationOf(lane)));
  const chains = isAll(ASSOCIATIVE) ? lanes.map((lane) => chainOf(survey, lane, isFree)) : [];
  const isChained = chains.length > 0 && chains.every(([leaves]) => leaves.length === chains[0][0].length);
  const rows = isChained ? chains.map(([leaves]) => leaves) : lanes.map(inputsOf);
  for (let i = 1; i < rows.length; i++) {
    if (!COMMUTATIVE.includes(operationOf(lanes[i]))) continue;
    rows[i] = matched(survey, rows[i - 1], rows[i], isChained ? rows[i].length : 2) as Value[];
  }
  return {
    columns: rows[0].map((_, column) => rows.map((row) => row[column])),
    absorbed: isChained ? chains.flatMap(([, links]) => links) : [],
  };
}
