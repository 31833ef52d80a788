/**
 * Simplifies a block's `br` or `switch`: on a constant, with ways that are alike, or with ways that cannot be taken.
 *
 * @module
 */

import { redraft } from "../../../core/ir/drafts.ts";
import type { Instruction, Terminator } from "../../../core/ir/instruction.ts";
import type { ScalarConstant, Value } from "../../../core/ir/value.ts";
import { bitsOf, isUndefined } from "../simplify/constants.ts";
import { fold } from "../simplify/fold.ts";
import type { Graph } from "./graph.ts";
import { regionFrom, testRegion } from "./regions.ts";

export interface Case {
  readonly value: ScalarConstant;
  readonly target: number;
  readonly weight: number;
}

export function casesOf({ operands, targets, weights }: Terminator): Case[] {
  return operands.slice(1).map((value, i) => (
    { value: value as ScalarConstant, target: targets[i + 1], weight: weights?.[i + 1] ?? 0 }
  ));
}

/** Whether a `switch` has only plain numbers for cases. */
export function hasPlainCases({ operands }: Terminator): boolean {
  return operands.every((value, i) => i === 0 || value.kind === "scalar");
}

/** The index in `targets` of the way that a `br` or a `switch` takes for this condition, if that is a constant. */
export function wayFor(exit: Terminator, condition: Value): number | undefined {
  if (condition.kind !== "scalar") return undefined;
  if (exit.opcode === "br") return condition.value === 0n ? 1 : 0;
  const index = exit.operands.findIndex((each, i) =>
    i > 0 && (each.kind !== "scalar" || each.value === condition.value)
  );
  return index < 0 ? 0 : exit.operands[index].kind === "scalar" ? index : undefined;
}

/** Whether nothing happens in the block but `unreachable`. */
export function isDeadEnd(graph: Graph, block: number): boolean {
  return graph.exitOf(block).opcode === "unreachable" && graph.shortBody(block, 0) !== undefined;
}

function foldKnown(graph: Graph, block: number, exit: Terminator): boolean {
  const written = graph.conditionOf(block);
  const definition = graph.definitionOf(written);
  const condition = definition?.opcode === "icmp" && fold(definition, graph.context) || written;
  const way = isUndefined(condition) ? exit.targets.length - 1 : wayFor(exit, condition);
  if (way !== undefined) graph.jump(block, exit.targets[way]);
  return way !== undefined;
}

/** A switch on a choice of two constants is a branch on what chooses. */
function foldSelected(graph: Graph, block: number, exit: Terminator): boolean {
  const select = graph.definitionOf(graph.conditionOf(block));
  if (select?.opcode !== "select") return false;
  const ways = [wayFor(exit, select.operands[1]), wayFor(exit, select.operands[2])];
  if (ways.includes(undefined)) return false;
  const { targets, weights } = exit;
  graph.branch(
    block,
    select.operands[0],
    ways.map((way) => targets[way!]),
    weights && ways.map((way) => weights[way!]),
  );
  return true;
}

function foldBranch(graph: Graph, block: number, { targets: [taken, other] }: Terminator): boolean {
  const target = taken === other || isDeadEnd(graph, other) ? taken : isDeadEnd(graph, taken) ? other : undefined;
  if (target !== undefined) graph.jump(block, target);
  return target !== undefined;
}

function totalWeight(cases: readonly Case[]): number {
  return cases.reduce((sum, { weight }) => sum + weight, 0);
}

/** Makes a branch of cases that are consecutive and share a target. */
function branchOnRun(
  graph: Graph,
  block: number,
  exit: Terminator,
  cases: readonly Case[],
  other: Case["target"],
): boolean {
  if (cases.some(({ target }) => target !== cases[0].target)) return false;
  const values = cases.map(({ value }) => value.value);
  const low = values.reduce((a, b) => a < b ? a : b);
  const size = BigInt(values.length);
  if (values.some((value) => value - low >= size)) return false;
  const subject = graph.conditionOf(block);
  const bits = bitsOf(subject.type);
  if (size === 1n << BigInt(bits)) graph.jump(block, cases[0].target);
  else {
    const list: Instruction[] = [];
    const test = testRegion(graph.editor, list, subject, regionFrom(bits, low, size), exit.position);
    graph.add(block, list);
    const taken = totalWeight(cases);
    const weights = exit.weights && [taken, exit.weights.reduce((a, b) => a + b) - taken];
    graph.branch(block, test, [cases[0].target, other], weights);
  }
  return true;
}

function foldSwitch(graph: Graph, block: number, exit: Terminator): boolean {
  const fallback = exit.targets[0];
  const all = casesOf(exit);
  const cases = all.filter(({ target }) => target !== fallback && !isDeadEnd(graph, target));
  const isComplete = cases.length > 0 && isDeadEnd(graph, fallback);
  const second = cases.filter(({ target }) => target !== cases[0].target);
  if (cases.length === 0 || isComplete && second.length === 0) {
    graph.jump(block, cases[0]?.target ?? fallback);
    return true;
  }
  if (
    isComplete
      ? branchOnRun(graph, block, exit, second, cases[0].target)
      : branchOnRun(graph, block, exit, cases, fallback)
  ) {
    return true;
  }
  if (cases.length === all.length) return false;
  const draft = redraft(exit, [exit.operands[0], ...cases.map(({ value }) => value)]);
  draft.targets = [fallback, ...cases.map(({ target }) => target)];
  const merged = totalWeight(all.filter(({ target }) => target === fallback));
  draft.weights &&= [draft.weights[0] + merged, ...cases.map(({ weight }) => weight)];
  graph.setExit(block, draft);
  return true;
}

export function foldExit(graph: Graph, block: number): boolean {
  const exit = graph.exitOf(block);
  switch (exit.opcode) {
    case "br":
      return exit.targets.length === 2 && (foldKnown(graph, block, exit) || foldBranch(graph, block, exit));
    case "switch":
      return foldKnown(graph, block, exit) || foldSelected(graph, block, exit) ||
        hasPlainCases(exit) && foldSwitch(graph, block, exit);
    default:
      return false;
  }
}
