/**
 * The walk that both type legalizers share.
 *
 * A node that involves an illegal type never enters the graph: the builder's simplifier lowers it as it
 * is made. If its value is illegal, whoever made it gets a stand-in, a node outside the graph whose
 * operands are the parts that hold the value. So a lowering may build with any types at all, and what
 * it builds is lowered in turn.
 *
 * Ensures: no flags, and no `freeze`. Nodes that come out unchanged are kept.
 *
 * @module
 */

import type { CallLike, Dag, Edge, Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { Replacements } from "../../../core/dag/replacements.ts";
import type { SnapshotBuilder } from "../../../core/dag/snapshot_builder.ts";
import type { ValueType } from "../../../core/dag/value_type.ts";
import { NO_BLOCK } from "../../../core/support/control_flow.ts";
import { NO_POSITION } from "../../../core/support/refusal.ts";

/** Supplies the next part of a value. `knownBits` is as for a block's parameter. */
export type PartSource = (type: ValueType, knownBits: number) => Node;

/** How values of illegal types cross edges. */
export interface Representation {
  isLegal(type: ValueType): boolean;
  /** Appends the legal parts of a value. */
  disassemble(value: Node, parts: Node[]): void;
  /** The inverse of `disassemble`. */
  assemble(type: ValueType, next: PartSource): Node;
}

export type EdgeRepresentation = Pick<Representation, "disassemble" | "assemble">;

export function standIn(type: ValueType, parts: readonly Node[], attribute = 0): Node {
  // Analyses know nothing about a `result`, so they stop here.
  return {
    id: -1,
    op: Op.result,
    type,
    operands: parts,
    attribute,
    data: undefined,
    flags: 0,
    chain: undefined,
    block: NO_BLOCK,
    position: NO_POSITION,
  };
}

export function isStandIn(node: Node): boolean {
  return node.id < 0;
}

export function partsOf(representation: Representation, values: readonly Node[]): Node[] {
  const parts: Node[] = [];
  for (const value of values) representation.disassemble(value, parts);
  return parts;
}

/**
 * Passes every node of `dag` through `b`, whose simplifier lowers it. `representationOf` may choose another way for a
 * parameter's value to cross its edges.
 */
export function rebuildAll(
  dag: Dag,
  b: SnapshotBuilder,
  representation: Representation,
  representationOf: (parameter: Node) => EdgeRepresentation = () => representation,
): Dag {
  const replacements = new Replacements(dag, b);
  const isIllegal = (node: Node): boolean => !representation.isLegal(node.type);
  const lowerArguments = ({ target, arguments: values }: Edge): Node[] => {
    const parts: Node[] = [];
    const { parameters } = dag.blocks[target];
    for (let i = 0; i < values.length; i++) {
      representationOf(parameters[i]).disassemble(replacements.of(values[i]), parts);
    }
    return parts;
  };
  const isStale = ({ arguments: values }: Edge): boolean => {
    for (let i = 0; i < values.length; i++) {
      if (replacements.of(values[i]) !== values[i] || isIllegal(values[i])) return true;
    }
    return false;
  };
  const lowerEdge = (edge: Edge): Edge =>
    isStale(edge) ? { target: edge.target, arguments: lowerArguments(edge), weight: edge.weight } : edge;
  const lowerEdges = (edges: readonly Edge[]): readonly Edge[] => edges.some(isStale) ? edges.map(lowerEdge) : edges;
  const lowerParameters = (block: number, olds: readonly Node[]): readonly Node[] => {
    const parts: Node[] = [];
    const keep = (part: Node): Node => parts[parts.push(part) - 1];
    const next: PartSource = (type, knownBits) => keep(b.parameter(block, type, knownBits));
    for (const old of olds) {
      replacements.set(old, isIllegal(old) ? representationOf(old).assemble(old.type, next) : keep(old));
    }
    return parts;
  };

  for (let rank = 0; rank < dag.flow.order.length; rank++) {
    const index = dag.flow.order[rank];
    const { parameters, nodes, edges } = dag.blocks[index];
    b.open(index);
    if (parameters.length) b.setParameters(index, lowerParameters(index, parameters));
    let unwindEdge: Edge | undefined;
    for (let i = 0; i < nodes.length; i++) {
      const old = nodes[i];
      b.position = old.position;
      // Nothing after a call runs when it throws.
      if (old.op === Op.call && (old.data as CallLike).unwinds) unwindEdge = lowerEdge(edges[1]);
      if (i === nodes.length - 1) b.edges = unwindEdge ? [lowerEdge(edges[0]), unwindEdge] : lowerEdges(edges);
      const operands = replacements.ofAll(old.operands);
      replacements.set(old, old.op === Op.freeze ? operands[0] : b.rebuild(old, operands, 0));
    }
  }
  return b.finish();
}
