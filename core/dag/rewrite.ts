/**
 * The forward walk behind every phase that maps one node to one node: it builds the snapshot again
 * through a simplifier, keeping the nodes that come out unchanged. A parameter that gets the same
 * value on every edge is replaced by that value.
 *
 * @module
 */

import { DagBuilder, type Simplifier } from "./builder.ts";
import type { Dag, Edge, Node } from "./dag.ts";
import { Op } from "./op.ts";

export function rewrite(dag: Dag, simplify: Simplifier): Dag {
  const b = new DagBuilder(dag.flow, simplify, dag);
  const replacements: (Node | undefined)[] = new Array(dag.idCount);
  const replace = (old: Node): Node => replacements[old.id] ??= b.rebuild(old, old.operands);
  const isChanged = (old: Node): boolean => replace(old) !== old;
  const replaceAll = (olds: readonly Node[]): readonly Node[] => olds.some(isChanged) ? olds.map(replace) : olds;
  const replaceEdge = (edge: Edge): Edge =>
    edge.arguments.some(isChanged)
      ? { target: edge.target, arguments: edge.arguments.map(replace), weight: edge.weight }
      : edge;
  const sources = soleSources(dag);

  for (const index of dag.flow.order) {
    const { parameters, nodes, edges } = dag.blocks[index];
    b.open(index);
    b.setParameters(index, parameters);
    for (const parameter of parameters) {
      const source = sources[parameter.id];
      b.inheritUses(replacements[parameter.id] = source ? replace(source) : parameter, parameter);
    }
    for (let i = 0; i < nodes.length; i++) {
      const old = nodes[i];
      b.position = old.position;
      if (i === nodes.length - 1) b.edges = edges.map(replaceEdge);
      b.inheritUses(replacements[old.id] = b.rebuild(old, replaceAll(old.operands)), old);
    }
  }
  return b.finish();
}

/** By id, the one value other than itself that a parameter receives; `null` if there are several. */
export function soleSources(dag: Dag): (Node | null | undefined)[] {
  const sources: (Node | null | undefined)[] = new Array(dag.idCount);
  for (const block of dag.blocks) {
    for (const edge of block.edges) {
      for (let i = 0; i < edge.arguments.length; i++) {
        const value = edge.arguments[i], parameter = dag.blocks[edge.target].parameters[i];
        if (value === parameter) continue;
        const isSole = value.op !== Op.undef &&
          (sources[parameter.id] === undefined || sources[parameter.id] === value);
        sources[parameter.id] = isSole ? value : null;
      }
    }
  }
  return sources;
}
