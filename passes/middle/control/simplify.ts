/**
 * Simplifies the graph of blocks: small rules apply at each block, and again wherever one has changed something.
 *
 * @module
 */

import type { Parsed } from "../../inspectors.ts";
import type { Context } from "../context.ts";
import { formSwitch, mergeRangeTests } from "./chains.ts";
import { hoistCommon, sinkStores } from "./common.ts";
import { foldExit } from "./exits.ts";
import { absorbSuccessor, bypassEmptyBlocks, removeTrivialPhis } from "./forward.ts";
import { Graph } from "./graph.ts";
import { formSelects } from "./selects.ts";
import { formTable } from "./tables.ts";
import { cutAfterNoReturn, foldInvoke } from "./unwinding.ts";

/** Tells whether it has changed anything. The block is alive. */
type Rule = (graph: Graph, block: number) => boolean;

/** Chains of comparisons are joined before jump threading, which would tear them apart. */
const TIDYING: readonly Rule[] = [
  absorbSuccessor,
  foldExit,
  foldInvoke,
  bypassEmptyBlocks,
  formSwitch,
  mergeRangeTests,
];
/** These hide from jump threading what it looks for, so they come after it. */
const FLATTENING: readonly Rule[] = [...TIDYING, hoistCommon, sinkStores, formSelects];
const FINISHING: readonly Rule[] = [...FLATTENING, formTable];

/** How often, on average, an edge may be looked at. */
const FUEL = 24;

function applyFirst(rules: readonly Rule[], graph: Graph, block: number): boolean {
  for (let i = 0; i < rules.length; i++) if (rules[i](graph, block)) return true;
  return false;
}

function applyRules(parsed: Parsed, context: Context, rules: readonly Rule[]): Parsed {
  const graph = new Graph(parsed, context);
  const { order, predecessors } = parsed.flow;
  for (const block of order) if (graph.isAlive(block)) cutAfterNoReturn(graph, block);
  // From the end, a chain of empty blocks is shortened once for all that enter it.
  for (const block of order.toReversed()) {
    if (graph.isAlive(block) && graph.editor.blocks[block].instructions.length === 1) bypassEmptyBlocks(graph, block);
  }
  let fuel = FUEL * predecessors.reduce((sum, edges) => sum + edges.length + 1, 0);
  const { touched } = graph;
  touched.clear();
  for (const block of order) touched.add(block);
  for (const block of touched) {
    if (graph.isAlive(block)) removeTrivialPhis(graph, block);
    while (graph.isAlive(block) && (fuel -= graph.exitOf(block).targets.length + 1) > 0) {
      if (!applyFirst(rules, graph, block)) break;
    }
    touched.delete(block);
  }
  return graph.finish();
}

/** Folds branches, merges and bypasses blocks, joins comparisons, and removes ways that are never taken. */
export function simplifyControl(parsed: Parsed, context: Context): Parsed {
  return parsed.body.blocks.length === 1 ? parsed : applyRules(parsed, context, TIDYING);
}

/** `simplifyControl`, which also moves code out of arms and turns branches into selects. */
export function flattenControl(parsed: Parsed, context: Context): Parsed {
  return parsed.body.blocks.length === 1 ? parsed : applyRules(parsed, context, FLATTENING);
}

/** `flattenControl`, which also turns switches into arithmetic. Nothing is learned from their cases after that. */
export function finishControl(parsed: Parsed, context: Context): Parsed {
  return parsed.body.blocks.length === 1 ? parsed : applyRules(parsed, context, FINISHING);
}
