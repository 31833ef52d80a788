/**
 * Removes phis that choose nothing, and leads edges past blocks that only jump.
 *
 * @module
 */

import type { Phi } from "../../../core/ir/instruction.ts";
import type { Value } from "../../../core/ir/value.ts";
import { isUndefined } from "../simplify/constants.ts";
import type { Graph } from "./graph.ts";

function soleValue(graph: Graph, block: number, { result }: Phi, index: number): Value | undefined {
  let sole: Value | undefined;
  let undefinedValue: Value | undefined;
  for (const values of graph.nodes[block].incoming.values()) {
    const value = graph.editor.resolve(values[index]);
    if (value === result) continue;
    if (isUndefined(value)) undefinedValue = undefinedValue?.kind === "undef" ? undefinedValue : value;
    else if (sole !== undefined && !graph.isSame(sole, value)) return undefined;
    else sole = value;
  }
  // A local need not be available on the edges that bring no value.
  if (undefinedValue !== undefined) return sole?.kind === "local" ? undefined : sole ?? undefinedValue;
  const isOnEdge = sole !== undefined && graph.definitionOf(sole)?.opcode === "invoke";
  return isOnEdge && graph.nodes[block].incoming.size > 1 ? undefined : sole;
}

export function removeTrivialPhis(graph: Graph, block: number): void {
  if (graph.nodes[block].phis.length > 0) graph.removePhis(block, (phi, i) => soleValue(graph, block, phi, i));
}

/** Where an empty block jumps to, if it is of no use as a block. */
function beyond(graph: Graph, block: number): number | undefined {
  const next = graph.successorOf(block);
  const { phis, incoming, isHeader, isPinned } = graph.nodes[block];
  if (next === undefined || next === block || isHeader || isPinned) return undefined;
  if (graph.shortBody(block, 0) === undefined) return undefined;
  // It gives a loop one entry or one latch, or it lets its predecessors share the copies for the next block's phis.
  const target = graph.nodes[next];
  if (incoming.size > 1 && (target.isHeader || phis.length === 0 && target.phis.length > 0)) return undefined;
  if (phis.length === 0) return next;
  const passes = new Map<Value, number>();
  for (const value of graph.argumentsOf(block, next)) {
    const passed = graph.editor.resolve(value);
    passes.set(passed, (passes.get(passed) ?? 0) + 1);
  }
  return phis.every(({ result }) => graph.usesOf(result!) === (passes.get(result!) ?? 0)) ? next : undefined;
}

/** What the edge from `middle` to `to` carries, when `middle` is entered from `from`. */
function argumentsThrough(graph: Graph, from: number, middle: number, to: number): readonly Value[] {
  const { phis } = graph.nodes[middle];
  const passed = graph.argumentsOf(middle, to);
  if (phis.length === 0) return passed;
  const given = graph.argumentsOf(from, middle);
  const values = new Map<Value, Value>(phis.map(({ result }, i) => [result!, given[i]]));
  return passed.map((value) => values.get(graph.editor.resolve(value)) ?? value);
}

export function bypassEmptyBlocks(graph: Graph, block: number): boolean {
  const { opcode, targets } = graph.exitOf(block);
  if (opcode !== "br" && opcode !== "switch" && opcode !== "invoke") return false;
  let bypassed: Map<number, number> | undefined;
  let entered: Set<number> | undefined;
  for (let i = 0; i < targets.length; i++) {
    const middle = targets[i];
    const next = bypassed?.has(middle) || entered?.has(middle) ? undefined : beyond(graph, middle);
    if (next === undefined || bypassed?.has(next)) continue;
    // A loop may use the result, which exists only once the edge is taken.
    if (opcode === "invoke" && graph.nodes[next].isHeader) continue;
    const values = argumentsThrough(graph, block, middle, next);
    const present = graph.nodes[next].incoming.get(block);
    if (present !== undefined && !graph.areSame(present, values)) continue;
    graph.link(block, next, values);
    (bypassed ??= new Map()).set(middle, next);
    (entered ??= new Set()).add(next);
  }
  if (bypassed !== undefined) graph.retarget(block, targets.map((target) => bypassed.get(target) ?? target));
  return bypassed !== undefined;
}

export function absorbSuccessor(graph: Graph, block: number): boolean {
  const next = graph.successorOf(block);
  if (next === undefined || next === block || !graph.hasOnePredecessor(next)) return false;
  graph.absorb(block, next);
  return true;
}
