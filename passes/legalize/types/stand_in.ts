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
import { edgeTo } from "../../../core/dag/structured.ts";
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
  const walk = new LoweringWalk(dag, b, representation, representationOf);
  const { order } = dag.flow;
  for (let rank = 0; rank < order.length; rank++) walk.lowerBlock(order[rank]);
  return b.finish();
}

class LoweringWalk {
  readonly #replacements: Replacements;

  constructor(
    readonly dag: Dag,
    readonly b: SnapshotBuilder,
    readonly representation: Representation,
    readonly representationOf: (parameter: Node) => EdgeRepresentation,
  ) {
    this.#replacements = new Replacements(dag, b);
  }

  lowerBlock(index: number): void {
    const { b } = this;
    const replacements = this.#replacements;
    const { parameters, nodes, edges } = this.dag.blocks[index];
    b.open(index);
    if (parameters.length > 0) b.setParameters(index, this.#lowerParameters(parameters));
    let unwindEdge: Edge | undefined;
    for (let i = 0; i < nodes.length; i++) {
      const old = nodes[i];
      b.position = old.position;
      // Nothing after a call runs when it throws.
      if (old.op === Op.call && (old.data as CallLike).unwinds) unwindEdge = this.#lowerEdge(edges[1]);
      if (i === nodes.length - 1) b.edges = this.#lowerEdges(edges, unwindEdge);
      const operands = replacements.ofAll(old.operands);
      replacements.set(old, old.op === Op.freeze ? operands[0] : b.rebuild(old, operands, 0));
    }
  }

  #lowerParameters(olds: readonly Node[]): readonly Node[] {
    if (this.#areLegal(olds)) {
      for (let i = 0; i < olds.length; i++) this.#replacements.set(olds[i], olds[i]);
      return olds;
    }
    const { b } = this;
    const parts: Node[] = [];
    const keep = (part: Node): Node => parts[parts.push(part) - 1];
    const next: PartSource = (type, knownBits) => keep(b.parameter(b.block, type, knownBits));
    for (const old of olds) {
      const isLegal = this.representation.isLegal(old.type);
      b.position = old.position;
      this.#replacements.set(old, isLegal ? keep(old) : this.representationOf(old).assemble(old.type, next));
    }
    return parts;
  }

  /** `unwindEdge` is the second one, if that has been lowered already. */
  #lowerEdges(olds: readonly Edge[], unwindEdge: Edge | undefined): readonly Edge[] {
    let changed: Edge[] | undefined;
    for (let i = 0; i < olds.length; i++) {
      const edge = i === 1 && unwindEdge !== undefined ? unwindEdge : this.#lowerEdge(olds[i]);
      if (edge === olds[i]) continue;
      changed ??= olds.slice();
      changed[i] = edge;
    }
    return changed ?? olds;
  }

  #lowerEdge(edge: Edge): Edge {
    const { target, arguments: olds } = edge;
    if (olds.length === 0) return edge;
    if (this.#areLegal(olds)) {
      const values = this.#replacements.ofAll(olds);
      return values === olds ? edge : edgeTo(target, values, edge.weight);
    }
    const parts: Node[] = [];
    const { parameters } = this.dag.blocks[target];
    for (let i = 0; i < olds.length; i++) {
      this.representationOf(parameters[i]).disassemble(this.#replacements.of(olds[i]), parts);
    }
    return edgeTo(target, parts, edge.weight);
  }

  #areLegal(values: readonly Node[]): boolean {
    for (let i = 0; i < values.length; i++) if (!this.representation.isLegal(values[i].type)) return false;
    return true;
  }
}
