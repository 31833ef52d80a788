/**
 * The forward walk behind every phase that maps one node to one node: it builds the snapshot again
 * through a simplifier, keeping the nodes that come out unchanged. A parameter that gets the same
 * value on every edge is replaced by that value.
 *
 * @module
 */

import { listOf } from "../support/tables.ts";
import type { Simplifier } from "./builder.ts";
import type { Dag, Node } from "./dag.ts";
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
    const { parameters, nodes, edges } = dag.blocks[order[rank]];
    b.open(order[rank]);
    b.setParameters(order[rank], parameters);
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
  return b.finish();
}

/** By id, the one value other than itself that a parameter receives; `null` if there are several. */
export function soleArguments({ blocks, idCount }: Dag): readonly (Node | null | undefined)[] {
  let sources: (Node | null | undefined)[] | undefined;
  for (let index = 0; index < blocks.length; index++) {
    const { edges } = blocks[index];
    for (let k = 0; k < edges.length; k++) {
      const { target, arguments: values } = edges[k];
      for (let i = 0; i < values.length; i++) {
        const value = values[i];
        const parameter = blocks[target].parameters[i];
        if (value === parameter) continue;
        sources ??= listOf(idCount);
        const known = sources[parameter.id];
        sources[parameter.id] = value.op !== Op.undef && (known === undefined || known === value) ? value : null;
      }
    }
  }
  return sources ?? [];
}
