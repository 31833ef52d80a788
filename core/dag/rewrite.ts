/**
 * The forward walk behind every phase that maps one node to one node: it builds the snapshot again
 * through a simplifier, keeping the nodes that come out unchanged. A parameter that gets the same
 * value on every edge is replaced by that value.
 *
 * @module
 */

import { listOf } from "../support/tables.ts";
import type { Simplifier } from "./builder.ts";
import type { Block, Dag, Node } from "./dag.ts";
import { Op } from "./op.ts";
import { Replacements } from "./replacements.ts";
import { SnapshotBuilder } from "./snapshot_builder.ts";

/** The next snapshot: each node is offered to `simplify`, after its operands. */
export function rewrite(dag: Dag, simplify: Simplifier): Dag {
  const b = new SnapshotBuilder(dag.flow, simplify, dag);
  const replacements = new Replacements(dag, b);
  const sources = soleArguments(dag);
  const { order } = dag.flow;
  for (let rank = 0; rank < order.length; rank++) {
    b.open(order[rank]);
    rewriteBlock(dag.blocks[order[rank]], b, replacements, sources);
  }
  return b.finish();
}

function rewriteBlock(
  { parameters, nodes, edges }: Block,
  b: SnapshotBuilder,
  replacements: Replacements,
  sources: SoleArguments,
): void {
  if (parameters.length > 0) b.setParameters(b.block, parameters);
  for (let i = 0; i < parameters.length; i++) {
    const source = sources[b.block]?.[i];
    replacements.record(parameters[i], source ? replacements.of(source) : parameters[i]);
  }
  for (let i = 0; i < nodes.length; i++) {
    const old = nodes[i];
    b.position = old.position;
    if (i === nodes.length - 1) b.edges = replacements.ofEdges(edges);
    replacements.record(old, b.rebuild(old, replacements.ofAll(old.operands)));
  }
}

/** By block, and then for each parameter: the one value other than itself that it receives; `null` if there are several. */
export type SoleArguments = readonly (readonly (Node | null | undefined)[] | undefined)[];

export function soleArguments({ blocks }: Dag): SoleArguments {
  const sources = listOf<(Node | null | undefined)[] | undefined>(blocks.length);
  for (let index = 0; index < blocks.length; index++) {
    const { edges } = blocks[index];
    for (let k = 0; k < edges.length; k++) {
      const { target, arguments: values } = edges[k];
      if (values.length === 0) continue;
      sources[target] ??= listOf(values.length);
      noteArguments(values, blocks[target].parameters, sources[target]);
    }
  }
  return sources;
}

function noteArguments(
  values: readonly Node[],
  parameters: readonly Node[],
  sources: (Node | null | undefined)[],
): void {
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    if (value === parameters[i]) continue;
    sources[i] = value.op !== Op.undef && (sources[i] === undefined || sources[i] === value) ? value : null;
  }
}
