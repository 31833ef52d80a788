/**
 * Jump threading: an edge that decides a later branch leads to a copy of the code in between, and then straight on.
 *
 * Each edge into a join is followed forward, with the phis' values on that edge and the facts from the branches that
 * dominate it, for as long as the way is known and little would be copied. All such traces are found in the body as it
 * came. Then each is copied into one block, which the edges with the same trace share. No trace enters a loop's header,
 * so loops keep one entry. A branch that the facts decide by themselves is folded.
 *
 * @module
 */

import { redraft } from "../../../core/ir/drafts.ts";
import type { Instruction, Phi, Terminator } from "../../../core/ir/instruction.ts";
import { TOKEN } from "../../../core/ir/type.ts";
import type { Local, Value } from "../../../core/ir/value.ts";
import { dominates } from "../../../core/support/control_flow.ts";
import { asksForSize } from "../../../core/target/target.ts";
import type { Parsed } from "../../inspectors.ts";
import { isLifetimeMarker } from "../../lower/build/calls.ts";
import type { Context } from "../context.ts";
import { isRemovable } from "../effects.ts";
import { fold } from "../simplify/fold.ts";
import { Repairs } from "../ssa/repair.ts";
import { pairFrom } from "./chains.ts";
import { wayFor } from "./exits.ts";
import { Facts } from "./facts.ts";
import { Graph, isBranch, weightsOf } from "./graph.ts";

/** In simple instructions that the copy keeps. */
const BUDGET = 6;
const BUDGET_FOR_SIZE = 1;
const CALL_COST = 4;
const MOST_BLOCKS = 6;
/** Counts the phis, and the instructions that fold. */
const MOST_FOLLOWED = 48;
/** A way that has less of its branch's weight passes that on to the edges that are threaded to it. */
const RARE = 1 / 16;

interface Trace {
  readonly blocks: readonly number[];
  /** The way that the last block's exit takes. Without one, the exit is copied. */
  readonly way: number | undefined;
  /** What the copy holds until it is simplified. */
  readonly length: number;
}

/** `Infinity` for what must not be copied. */
function costOf(instruction: Instruction): number {
  switch (instruction.opcode) {
    case "call": {
      if (isLifetimeMarker(instruction)) return 0;
      const callee = instruction.operands[0];
      const declared = callee.kind === "global" && callee.global.kind === "function" ? [callee.global.signature] : [];
      const isUnique = [instruction.signature, ...declared].some(({ attributes, returnsTwice }) =>
        returnsTwice || attributes.has("convergent") || attributes.has("noduplicate")
      );
      return isUnique || callee.kind === "asm" || instruction.type === TOKEN ? Infinity : CALL_COST;
    }
    case "trunc":
    case "zext":
    case "ptrtoint":
    case "inttoptr":
    case "getelementptr":
    case "extractvalue":
    case "insertvalue":
      return 1 / 2;
    case "alloca":
    case "landingpad":
    case "catchpad":
    case "cleanuppad":
      return Infinity;
    default:
      return 1;
  }
}

class Planner {
  readonly facts: Facts;
  readonly #budget: number;
  /** What the locals are on the trace that is being followed. */
  readonly #values = new Map<Value, Value>();

  constructor(readonly graph: Graph) {
    this.facts = new Facts(graph);
    this.#budget = asksForSize(graph.context.lowering.function) ? BUDGET_FOR_SIZE : BUDGET;
  }

  /** The way that the block's exit takes, by the facts alone. */
  knownWay(block: number): number | undefined {
    const exit = this.graph.exitOf(block);
    if (exit.opcode !== "switch" && !isBranch(exit)) return undefined;
    const condition = this.facts.valueOf(exit.operands[0]);
    const compare = this.graph.definitionOf(condition);
    if (compare?.opcode !== "icmp") return wayFor(exit as Terminator, condition);
    const known = this.facts.compare(compare.indices[0], compare.operands[0], compare.operands[1]);
    return known && wayFor(exit as Terminator, known);
  }

  /** Whether a trace from this block could reach a branch. */
  isPromising(start: number): boolean {
    let length = 0;
    for (let block: number | undefined = start, i = 0; i < MOST_BLOCKS && this.#mayEnter(block); i++) {
      if ((length += this.#lengthOf(block)) > MOST_FOLLOWED) return false;
      block = this.graph.successorOf(block);
      if (block === undefined) return true;
    }
    return false;
  }

  /** The longest trace from an edge. Requires: the facts are that edge's. */
  follow(origin: number, start: number): Trace | undefined {
    const { graph } = this;
    const blocks: number[] = [];
    let best: Trace | undefined;
    let cost = 0;
    let length = 0;
    this.#values.clear();
    for (let from = origin, block = start; blocks.length < MOST_BLOCKS && this.#mayEnter(block);) {
      if ((length += this.#lengthOf(block)) > MOST_FOLLOWED) break;
      if ((cost += this.#run(from, block)) > this.#budget) break;
      blocks.push(block);
      const exit = graph.exitOf(block) as Terminator;
      let way: number | undefined = 0;
      if (exit.operands.length > 0) {
        const condition = this.#valueOf(exit.operands[0]);
        way = exit.operands.length > MOST_FOLLOWED ? undefined : wayFor(exit, condition);
        if (way === undefined) {
          const isWorthCopying = best === undefined && cost === 0 && this.#joinsComparison(origin, exit, condition);
          return isWorthCopying ? { blocks, way, length } : best;
        }
        best = { blocks: blocks.slice(), way, length };
      }
      from = block;
      block = exit.targets[way];
    }
    return best;
  }

  /** Whether a branch on a phi could be one on the comparison that comes in, which then needs no register. */
  #joinsComparison(origin: number, exit: Terminator, condition: Value): boolean {
    const opcode = this.graph.definitionOf(condition)?.opcode;
    return exit.opcode === "br" && condition !== exit.operands[0] && (opcode === "icmp" || opcode === "fcmp") &&
      this.graph.successorOf(origin) !== undefined;
  }

  #mayEnter(block: number): boolean {
    const { isHeader, isPinned } = this.graph.nodes[block];
    const { opcode } = this.graph.exitOf(block);
    return !isHeader && !isPinned && (opcode === "br" || opcode === "switch");
  }

  #lengthOf(block: number): number {
    return this.graph.nodes[block].phis.length + this.graph.editor.blocks[block].instructions.length;
  }

  #valueOf(value: Value): Value {
    return value.kind === "local" ? this.facts.valueOf(this.#values.get(value) ?? value) : value;
  }

  /** Evaluates what it can of the block, and gives the cost of the rest. */
  #run(from: number, block: number): number {
    const { graph } = this;
    const given = graph.argumentsOf(from, block).map((value) => this.#valueOf(value));
    graph.nodes[block].phis.forEach(({ result }, i) => this.#values.set(result!, given[i]));
    const { instructions } = graph.editor.blocks[block];
    let cost = 0;
    for (let i = 0; i < instructions.length - 1 && cost <= this.#budget; i++) {
      const value = this.#evaluate(instructions[i]);
      if (value === undefined) cost += costOf(instructions[i]);
      else this.#values.set(instructions[i].result!, value);
    }
    return cost;
  }

  #evaluate(instruction: Instruction): Value | undefined {
    const { context } = this.graph;
    if (instruction.opcode === "call" || instruction.opcode === "alloca" || !isRemovable(instruction, context)) {
      return undefined;
    }
    const operands = instruction.operands.map((operand) => this.#valueOf(operand));
    const isChanged = operands.some((operand, i) => operand !== instruction.operands[i]);
    const folded = isChanged ? fold(redraft(instruction, operands), context) : undefined;
    if (folded !== undefined || instruction.opcode !== "icmp" || instruction.type.kind === "vector") return folded;
    return this.facts.compare(instruction.indices[0], operands[0], operands[1]);
  }
}

interface Plan {
  /** Blocks whose exits are decided, with their targets. */
  readonly decided: Map<number, number>;
  /** Each trace with the blocks that enter it. */
  readonly threads: Map<string, { readonly trace: Trace; readonly origins: number[] }>;
}

/** By target: the index of the only way to it, or -1. */
function soleWays(targets: readonly number[]): Map<number, number> {
  const ways = new Map<number, number>();
  targets.forEach((target, way) => ways.set(target, ways.has(target) ? -1 : way));
  return ways;
}

function makePlan(graph: Graph): Plan {
  const { flow, body } = graph.parsed;
  const plan: Plan = { decided: new Map(), threads: new Map() };
  const planner = new Planner(graph);
  const { facts } = planner;
  let growth = MOST_FOLLOWED * 4 + body.blocks.reduce((sum, { instructions }) => sum + instructions.length, 0);
  /** By block with one edge into it: that edge's way. */
  const wayInto = new Map<number, number>();
  /** Their branches are about to become one test of a range, which is better than either being threaded. */
  const paired = new Set<number>();
  const open: [block: number, height: number][] = [];
  for (const block of flow.order) {
    while (open.length > 0 && !dominates(flow, open.at(-1)![0], block)) facts.forgetAbove(open.pop()![1]);
    if (wayInto.has(block)) {
      open.push([block, facts.height]);
      facts.learnWay(flow.dominator[block], wayInto.get(block)!);
    }
    const { opcode, targets } = graph.exitOf(block);
    if (opcode !== "br" && opcode !== "switch" && opcode !== "invoke") continue;
    const known = planner.knownWay(block);
    if (known !== undefined) plan.decided.set(block, targets[known]);
    const pair = pairFrom(graph, block);
    if (pair !== undefined) paired.add(block).add(pair.next);
    for (const [target, way] of soleWays(targets)) {
      if (graph.nodes[target].incoming.size === 1) {
        if (way >= 0 && targets.length > 1) wayInto.set(target, way);
        continue;
      }
      if (paired.has(block)) continue;
      if (known !== undefined && target !== targets[known] || !planner.isPromising(target)) continue;
      const { height } = facts;
      if (way >= 0) facts.learnWay(block, way);
      const trace = planner.follow(block, target);
      facts.forgetAbove(height);
      if (trace === undefined) continue;
      const key = `${trace.blocks} ${trace.way ?? `from ${block}`}`;
      if (!plan.threads.has(key) && (growth -= trace.length) > 0) plan.threads.set(key, { trace, origins: [] });
      plan.threads.get(key)?.origins.push(block);
    }
  }
  return plan;
}

/** Makes the block that stands for a trace, and links the origins to it. No exit changes yet. */
function copyTrace(graph: Graph, repairs: Repairs, { blocks, way }: Trace, origins: readonly number[]): number {
  const { editor, nodes } = graph;
  const copy = graph.newBlock();
  const list = editor.blocks[copy].instructions;
  const values = new Map<Local, Value>();
  const mapped = (value: Value): Value => value.kind === "local" ? values.get(value) ?? value : value;
  nodes[copy].phis = nodes[blocks[0]].phis.map((phi): Phi => {
    const made = editor.copy(phi, new Map());
    values.set(phi.result!, made.result!);
    return made;
  });
  for (const origin of origins) graph.link(origin, copy, graph.argumentsOf(origin, blocks[0]));
  blocks.forEach((block, i) => {
    if (i > 0) {
      const given = graph.argumentsOf(blocks[i - 1], block).map(mapped);
      nodes[block].phis.forEach(({ result }, k) => values.set(result!, given[k]));
    }
    for (const each of editor.blocks[block].instructions.slice(0, -1)) list.push(editor.copy(each, values));
  });
  const last = blocks.at(-1)!;
  const exit = graph.exitOf(last);
  list.push(way === undefined ? editor.copy(exit, values) : editor.jump(exit.targets[way], exit.position));
  for (const target of graph.exitOf(copy).targets) {
    graph.link(copy, target, graph.argumentsOf(last, target).map(mapped));
  }
  for (const [original, value] of values) repairs.add(original, copy, value);
  return copy;
}

/** The weights of a trace's branch are gone from its copy. If its way was rare, so is the one that leads to the copy. */
function passWeights(graph: Graph, { blocks, way }: Trace, origin: number): void {
  const weights = weightsOf(graph.exitOf(blocks.at(-1)!));
  const share = weights && way !== undefined ? weights[way] / weights.reduce((a, b) => a + b) : 1;
  if (!(share < RARE)) return;
  const looksBack = graph.successorOf(origin) !== undefined && graph.hasOnePredecessor(origin);
  const [block, target] = looksBack ? [graph.parsed.flow.dominator[origin], origin] : [origin, blocks[0]];
  const exit = graph.exitOf(block) as Terminator;
  if (!isBranch(exit) || exit.weights !== undefined) return;
  const draft = redraft(exit, exit.operands);
  draft.weights = exit.targets.map((each) => Math.ceil(2 ** 20 * (each === target ? share : 1 - share)));
  graph.editor.setTerminator(block, draft);
}

export function threadJumps(parsed: Parsed, context: Context): Parsed {
  // Threads that run in step must meet again where they would have.
  if (parsed.body.blocks.length < 4 || context.lowering.function.signature.attributes.has("convergent")) return parsed;
  const graph = new Graph(parsed, context);
  const { decided, threads } = makePlan(graph);
  if (decided.size === 0 && threads.size === 0) return parsed;
  const { editor } = graph;
  const repairs = new Repairs(editor);
  const detours = new Map<number, Map<number, number>>();
  for (const { trace, origins } of threads.values()) {
    const copy = copyTrace(graph, repairs, trace, origins);
    for (const origin of origins) passWeights(graph, trace, origin);
    for (const origin of origins) detours.set(origin, (detours.get(origin) ?? new Map()).set(trace.blocks[0], copy));
  }
  // Edges that are gone stay in the graph, and the editor drops their operands.
  for (const [block, target] of decided) editor.setTerminator(block, editor.jump(target, graph.exitOf(block).position));
  for (const [origin, detour] of detours) {
    const old = graph.exitOf(origin);
    const exit = redraft(old, old.operands);
    exit.targets = old.targets.map((target) => detour.get(target) ?? target);
    editor.setTerminator(origin, exit);
  }
  graph.restorePhis();
  repairs.apply();
  return editor.finish();
}
