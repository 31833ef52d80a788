/**
 * The forward walk behind every phase that maps one node to one node: it builds the snapshot again
 * through a simplifier, keeping the nodes that come out unchanged. A parameter that gets the same
 * value on every edge is replaced by that value.
 *
 * @module
 */

import { listOf } from "../support/tables.ts";
import type { Simplifier } from "./builder.ts";
import { type Block, type Dag, NO_NODES, type Node } from "./dag.ts";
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
    const source = sources[parameters[i].id];
    replacements.record(parameters[i], source ? replacements.of(source) : parameters[i]);
  }
  for (let i = 0; i < nodes.length; i++) {
    const old = nodes[i];
    b.position = old.position;
    if (i === nodes.length - 1) b.edges = replacements.ofEdges(edges);
    replacements.record(old, b.rebuild(old, replacements.ofAll(old.operands)));
  }
}

/** By id, the one value other than itself that a parameter receives; `null` if there are several. */
export type SoleArguments = readonly (Node | null | undefined)[];

export function soleArguments({ blocks, idCount }: Dag): SoleArguments {
  let sources: (Node | null | undefined)[] | undefined;
  for (let index = 0; index < blocks.length; index++) {
    const { edges } = blocks[index];
    for (let k = 0; k < edges.length; k++) {
      if (edges[k].arguments.length === 0) continue;
      sources ??= listOf(idCount);
      noteArguments(edges[k].arguments, blocks[edges[k].target].parameters, sources);
    }
  }
  return sources ?? NO_NODES;
}

function noteArguments(
  values: readonly Node[],
  parameters: readonly Node[],
  sources: (Node | null | undefined)[],
): void {
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    if (value === parameters[i]) continue;
    const { id } = parameters[i];
    const known = sources[id];
    sources[id] = value.op !== Op.undef && (known === undefined || known === value) ? value : null;
  }
}
