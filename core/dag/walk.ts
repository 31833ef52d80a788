/**
 * A forward walk that builds a snapshot again, for passes that carry facts down the dominator tree.
 *
 * A block that is entered only by its predecessor's jump is merged into that predecessor. It is the
 * predecessor's only child in the dominator tree, so it comes next in the order, and the walk just goes on.
 *
 * @module
 */

import { NO_ITEMS } from "../support/tables.ts";
import type { Simplifier } from "./builder.ts";
import type { Dag, Edge, Node } from "./dag.ts";
import { Op } from "./op.ts";
import { Replacements } from "./replacements.ts";
import { type SoleArguments, soleArguments } from "./rewrite.ts";
import { SnapshotBuilder } from "./snapshot_builder.ts";
import { edgeTo } from "./structured.ts";

export abstract class Walk {
  protected readonly b: SnapshotBuilder;
  readonly #replacements: Replacements;
  #sources: SoleArguments = NO_ITEMS;
  /** The jump by which the current block is merged into the one before. */
  #merging: Edge | undefined;

  constructor(protected readonly dag: Dag, simplify: Simplifier | undefined) {
    this.b = new SnapshotBuilder(dag.flow, simplify, dag);
    this.#replacements = new Replacements(dag, this.b);
  }

  /** Called as each of the old blocks starts, merged or not. */
  protected enter(_block: number): void {}

  /** What stands for a node other than a terminator, if anything needs to. */
  protected abstract visit(old: Node): Node | undefined;

  protected argumentsOf(edge: Edge): readonly Node[] {
    return this.#replacements.ofAll(edge.arguments);
  }

  protected replace(old: Node): Node {
    return this.#replacements.of(old);
  }

  protected keep(old: Node): Node {
    return this.b.rebuild(old, this.#replacements.ofAll(old.operands));
  }

  run(): Dag {
    const { order } = this.dag.flow;
    this.#sources = soleArguments(this.dag);
    for (let rank = 0; rank < order.length; rank++) this.#walkBlock(order[rank]);
    return this.b.finish();
  }

  #walkBlock(index: number): void {
    const { b } = this;
    const { parameters, nodes, edges } = this.dag.blocks[index];
    const terminator = nodes[nodes.length - 1];
    if (this.#merging === undefined) {
      b.open(index);
      b.setParameters(index, parameters);
    }
    for (let i = 0; i < parameters.length; i++) {
      const source = this.sourceOf(parameters[i], i);
      this.record(parameters[i], source ? this.replace(source) : parameters[i]);
    }
    this.enter(index);
    for (let i = 0; i < nodes.length - 1; i++) {
      b.position = nodes[i].position;
      this.record(nodes[i], this.visit(nodes[i]));
    }
    const merges = terminator.op === Op.jump && edges.length === 1 && this.#canMerge(edges[0]);
    this.#merging = merges ? edges[0] : undefined;
    if (merges) return;
    b.position = terminator.position;
    b.edges = this.#edgesFor(edges);
    this.keep(terminator);
  }

  #edgesFor(olds: readonly Edge[]): readonly Edge[] {
    let changed: Edge[] | undefined;
    for (let i = 0; i < olds.length; i++) {
      const values = this.argumentsOf(olds[i]);
      if (values === olds[i].arguments) continue;
      changed ??= olds.slice();
      changed[i] = edgeTo(olds[i].target, values, olds[i].weight);
    }
    return changed ?? olds;
  }

  /** The old value that the current block's parameter number `index` always has, if there is one. */
  protected sourceOf(parameter: Node, index: number): Node | null | undefined {
    return this.#merging ? this.#merging.arguments[index] : this.#sources[parameter.block]?.[index];
  }

  protected record(old: Node, node: Node | undefined): void {
    if (node !== undefined) this.#replacements.record(old, node);
  }

  #canMerge({ target, arguments: values }: Edge): boolean {
    const { label, landingPad } = this.dag.blocks[target];
    return this.dag.flow.predecessors[target].length === 1 && !label && !landingPad &&
      values.every((value) => value.op !== Op.undef);
  }
}
