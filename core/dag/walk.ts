/**
 * A forward walk that builds a snapshot again, for passes that carry facts down the dominator tree.
 *
 * A block that is entered only by its predecessor's jump is merged into that predecessor. It is the
 * predecessor's only child in the dominator tree, so it comes next in the order, and the walk just goes on.
 *
 * @module
 */

import { DagBuilder, type Simplifier } from "./builder.ts";
import type { Dag, Edge, Node } from "./dag.ts";
import { Op } from "./op.ts";
import { Replacements } from "./replacements.ts";
import { soleSources } from "./rewrite.ts";
import { edgeTo } from "./structured.ts";

export abstract class Walk {
  protected readonly b: DagBuilder;
  readonly #replacements: Replacements;
  readonly #replace = (old: Node): Node => this.replace(old);

  constructor(protected readonly dag: Dag, simplify: Simplifier | undefined) {
    this.b = new DagBuilder(dag.flow, simplify, dag);
    this.#replacements = new Replacements(dag, this.b);
  }

  /** Called as each of the old blocks starts, merged or not. */
  protected enter(_block: number): void {}

  /** What stands for a node other than a terminator, if anything needs to. */
  protected abstract visit(old: Node): Node | undefined;

  protected argumentsOf(edge: Edge): Node[] {
    return edge.arguments.map(this.#replace);
  }

  protected replace(old: Node): Node {
    return this.#replacements.of(old);
  }

  protected keep(old: Node): Node {
    return this.b.rebuild(old, this.#replacements.ofAll(old.operands));
  }

  run(): Dag {
    const { b, dag } = this, sources = soleSources(dag);
    let merging: Edge | undefined;
    for (const index of dag.flow.order) {
      const { parameters, nodes, edges } = dag.blocks[index], terminator = nodes[nodes.length - 1];
      if (merging === undefined) {
        b.open(index);
        b.setParameters(index, parameters);
      }
      for (let i = 0; i < parameters.length; i++) {
        const source = merging ? merging.arguments[i] : sources[parameters[i].id];
        this.#record(parameters[i], source ? this.replace(source) : parameters[i]);
      }
      this.enter(index);
      for (let i = 0; i < nodes.length - 1; i++) {
        b.position = nodes[i].position;
        this.#record(nodes[i], this.visit(nodes[i]));
      }
      merging = terminator.op === Op.jump && edges.length === 1 && this.#canMerge(edges[0]) ? edges[0] : undefined;
      if (merging) continue;
      b.position = terminator.position;
      b.edges = edges.map((edge) => edgeTo(edge.target, this.argumentsOf(edge), edge.weight));
      this.keep(terminator);
    }
    return b.finish();
  }

  #record(old: Node, node: Node | undefined): void {
    if (node !== undefined) this.#replacements.record(old, node);
  }

  #canMerge({ target, arguments: values }: Edge): boolean {
    const { label, landingPad } = this.dag.blocks[target];
    return this.dag.flow.predecessors[target].length === 1 && !label && !landingPad &&
      values.every((value) => value.op !== Op.undef);
  }
}
