/**
 * Joins branches that compare one value with constants in turn, into a switch or into one test of a range.
 *
 * @module
 */

import type { Instruction, Terminator } from "../../../core/ir/instruction.ts";
import { VOID } from "../../../core/ir/type.ts";
import type { Value } from "../../../core/ir/value.ts";
import { constantOf } from "../simplify/constants.ts";
import { casesOf, hasPlainCases } from "./exits.ts";
import { type Exit, type Graph, isBranch, weightsOf } from "./graph.ts";
import { complement, intersection, type Region, regionFrom, regionWhere, testRegion } from "./regions.ts";

const FEWEST_CASES = 3;
/** The longest range that is spelled out as cases. */
const LONGEST_RUN = 4n;

/** A branch takes its first way when the subject is in the region. */
interface Test {
  readonly subject: Value;
  readonly region: Region;
}

function testOf(graph: Graph, block: number): Test | undefined {
  const compare = isBranch(graph.exitOf(block)) ? graph.definitionOf(graph.conditionOf(block)) : undefined;
  if (compare?.opcode !== "icmp") return undefined;
  const [left, bound] = compare.operands;
  if (bound.kind !== "scalar" || bound.type.kind !== "integer" || left.kind !== "local") return undefined;
  const region = regionWhere(compare.indices[0], bound.value, bound.type.bits);
  const sum = graph.definitionOf(left);
  const added = sum?.opcode === "add" ? sum.operands[1] : undefined;
  if (added?.kind !== "scalar") return { subject: left, region };
  return { subject: sum!.operands[0], region: regionFrom(region.bits, region.low - added.value, region.size) };
}

/** Whether the block has one predecessor, and computes nothing but what its exit tests of the subject. */
function onlyTests(graph: Graph, block: number, subject: Value): boolean {
  if (!graph.hasOnePredecessor(block) || graph.nodes[block].phis.length > 0) return false;
  const body = graph.shortBody(block, 2);
  let user: Instruction = graph.exitOf(block);
  return body !== undefined && body.reverse().every((each) => {
    const feeds = graph.editor.resolve(user.operands[0]) === each.result && graph.usesOf(each.result) === 1;
    user = each;
    return feeds && each.result !== subject;
  });
}

function chanceOf(branch: Exit, target: number): number {
  const weights = weightsOf(branch) ?? [1, 1];
  return (weights[branch.targets.indexOf(target)] + 1) / (weights[0] + weights[1] + 2);
}

/** Two branches in turn, which lead on to `target` for one region of the subject, and otherwise both to `shared`. */
interface Pair extends Test {
  readonly next: number;
  readonly target: number;
  readonly shared: number;
}

export function pairFrom(graph: Graph, block: number): Pair | undefined {
  const exit = graph.exitOf(block);
  if (!isBranch(exit)) return undefined;
  for (let way = 0; way < 2; way++) {
    const next = exit.targets[way];
    const shared = exit.targets[1 - way];
    const nextExit = graph.exitOf(next);
    if (next === block || !isBranch(nextExit) || !nextExit.targets.includes(shared)) continue;
    const onward = 1 - nextExit.targets.indexOf(shared);
    const target = nextExit.targets[onward];
    const first = testOf(graph, block);
    const second = first && testOf(graph, next);
    if (!second || second.subject !== first.subject || !onlyTests(graph, next, first.subject)) continue;
    if (target === shared || !graph.areSame(graph.argumentsOf(block, shared), graph.argumentsOf(next, shared))) {
      continue;
    }
    const regionFor = ({ region }: Test, way: number): Region => way === 0 ? region : complement(region);
    const region = intersection(regionFor(first, way), regionFor(second, onward));
    if (region === undefined || region.size === 0n || complement(region).size === 0n) continue;
    return { subject: first.subject, region, next, target, shared };
  }
  return undefined;
}

/** `if (x >= 48 && x <= 57)` becomes one unsigned comparison. */
export function mergeRangeTests(graph: Graph, block: number): boolean {
  const pair = pairFrom(graph, block);
  if (pair === undefined) return false;
  const { subject, region, next, target, shared } = pair;
  const exit = graph.exitOf(block);
  const nextExit = graph.exitOf(next);
  const list: Instruction[] = [];
  const test = testRegion(graph.editor, list, subject, region, exit.position);
  const chance = chanceOf(exit, next) * chanceOf(nextExit, target);
  const weights = (weightsOf(exit) ?? weightsOf(nextExit)) && [chance, 1 - chance].map((p) => Math.ceil(p * 2 ** 20));
  graph.add(block, list);
  graph.link(block, target, graph.argumentsOf(next, target));
  graph.branch(block, test, [target, shared], weights);
  return true;
}

/** An exit as a switch. */
interface Dispatch {
  readonly subject: Value;
  /** The values are signed. */
  readonly cases: readonly (readonly [value: bigint, target: number])[];
  readonly fallback: number;
}

function dispatchOf(graph: Graph, block: number): Dispatch | undefined {
  const exit = graph.exitOf(block);
  if (weightsOf(exit) !== undefined) return undefined;
  if (exit.opcode === "switch" && hasPlainCases(exit)) {
    const cases = casesOf(exit).map(({ value, target }) => [value.value, target] as const);
    return { subject: graph.conditionOf(block), cases, fallback: exit.targets[0] };
  }
  const test = testOf(graph, block);
  if (test === undefined) return undefined;
  const way = test.region.size <= LONGEST_RUN ? 0 : 1;
  const { bits, low, size } = way === 0 ? test.region : complement(test.region);
  if (size > LONGEST_RUN) return undefined;
  const values = Array.from({ length: Number(size) }, (_, i) => BigInt.asIntN(bits, low + BigInt(i)));
  const cases = values.map((value) => [value, exit.targets[way]] as const);
  return { subject: test.subject, cases, fallback: exit.targets[1 - way] };
}

function mayContinue(graph: Graph, block: number): boolean {
  const { opcode, targets } = graph.exitOf(block);
  return (opcode === "switch" || opcode === "br" && targets.length === 2) && graph.hasOnePredecessor(block) &&
    graph.shortBody(block, 2) !== undefined;
}

/** `if (x == 1) ... else if (x == 4 || x == 9) ...` becomes a switch. */
export function formSwitch(graph: Graph, head: number): boolean {
  const exit = graph.exitOf(head);
  const mayStart = exit.opcode === "switch"
    ? mayContinue(graph, exit.targets[0])
    : isBranch(exit) && exit.targets.some((target) => mayContinue(graph, target));
  const first = mayStart ? dispatchOf(graph, head) : undefined;
  if (first === undefined) return false;
  const { subject } = first;
  const cases = new Map<bigint, number>();
  const passed = new Map<number, readonly Value[]>();
  const agrees = (from: number, to: number): boolean =>
    !passed.has(to) || graph.areSame(passed.get(to)!, graph.argumentsOf(from, to));
  let last = head;
  let { fallback } = first;
  for (let link: Dispatch | undefined = first, block = head;;) {
    for (const [value, target] of link.cases) {
      if (cases.has(value)) continue;
      cases.set(value, target);
      passed.set(target, graph.argumentsOf(block, target));
    }
    last = block;
    block = fallback = link.fallback;
    if (block === head || passed.has(block) || !mayContinue(graph, block) || !onlyTests(graph, block, subject)) break;
    link = dispatchOf(graph, block);
    if (link?.subject !== subject || !graph.exitOf(block).targets.every((target) => agrees(block, target))) break;
  }
  if (last === head || cases.size < FEWEST_CASES) return false;

  passed.set(fallback, graph.argumentsOf(last, fallback));
  for (const [target, values] of passed) graph.link(head, target, values);
  const values = [...cases.keys()].map((value) => constantOf(subject.type, value));
  const made = graph.editor.make<Terminator>("switch", VOID, [subject, ...values], exit.position);
  made.targets = [fallback, ...cases.values()];
  graph.setExit(head, made);
  return true;
}
