/**
 * Strength reduction: a loop's counter times a fixed factor becomes a counter of its own, as does a longer chain such as
 * `(i * n + j) << 4`.
 *
 * The header gets a parameter for the product. An edge from outside gives it the first value times the
 * factor, and one from inside adds the step times the factor, which code motion later takes out of the
 * loop. All of it wraps as the multiplication would, so no trip count or range is needed.
 *
 * Requires: flags are intact, since an unrolled loop writes its offsets as a disjoint `or`.
 *
 * @module
 */

import type { Simplifier } from "../../../core/dag/builder.ts";
import type { Dag, Edge, Node } from "../../../core/dag/dag.ts";
import { extended } from "../../../core/dag/lineage.ts";
import { Op } from "../../../core/dag/op.ts";
import { SnapshotBuilder } from "../../../core/dag/snapshot_builder.ts";
import { isInLoop } from "../../../core/support/control_flow.ts";
import { type Lowering, optimizes } from "../../../core/target/target.ts";
import { addendOf, addsConstant, type CounterProduct, findProducts, type Term } from "./products.ts";

const NO_PRODUCTS: readonly CounterProduct[] = [];

export function reduceStrength(dag: Dag, lowering: Lowering, simplify?: Simplifier): Dag {
  if (!optimizes(lowering)) return dag;
  const products = findProducts(dag);
  if (products.size === 0) return dag;

  const b = new SnapshotBuilder(dag.flow, simplify, dag);
  const parameters = new Map<CounterProduct, Node>();
  const values: (Node | undefined)[] = new Array(dag.idCount);
  const owners: (CounterProduct | undefined)[] = new Array(dag.idCount);
  const valueOf = (old: Node): Node => values[old.id] ??= b.rebuild(old, old.operands);
  const applied = (value: Node, { op, operand }: Term): Node => b.binary(op, value, valueOf(operand));

  /** The product for the counter's next value. Only the terms that scale bear on the difference. */
  function advanced(next: Node, product: CounterProduct): Node {
    const step = valueOf(addendOf(next, product.counter)!);
    return b.binary(
      Op.add,
      parameters.get(product)!,
      product.terms.filter(({ op }) => op !== Op.add).reduce(applied, step),
    );
  }

  /** The product, plus what the constants among these terms come to. */
  function member(terms: readonly Term[], product: CounterProduct): Node {
    const first = terms.findIndex(addsConstant);
    if (first < 0) return parameters.get(product)!;
    const rest = terms.slice(first + 1).filter((term) => term.op !== Op.add || addsConstant(term));
    return b.binary(Op.add, parameters.get(product)!, rest.reduce(applied, valueOf(terms[first].operand)));
  }

  function extend({ target, arguments: olds, weight }: Edge, source: number): Edge {
    const added = (products.get(target) ?? NO_PRODUCTS).map((product) => {
      const value = olds[dag.blocks[target].parameters.indexOf(product.counter)];
      return isInLoop(dag.flow, source, target)
        ? advanced(value, product)
        : product.terms.reduce(applied, valueOf(value));
    });
    return { target, arguments: olds.map(valueOf).concat(added), weight };
  }

  for (const index of dag.flow.order) {
    const block = dag.blocks[index];
    const own = block.parameters.slice();
    b.open(index);
    for (const parameter of own) {
      values[parameter.id] = parameter;
      b.inheritUses(parameter, parameter);
    }
    for (const product of products.get(index) ?? NO_PRODUCTS) {
      b.position = product.counter.position;
      own.push(b.parameter(index, product.counter.type));
      parameters.set(product, own.at(-1)!);
      for (const { id } of product.members.keys()) owners[id] = product;
    }
    b.setParameters(index, own);
    for (const old of block.nodes) {
      const product = owners[old.id];
      b.position = old.position;
      if (old === block.nodes.at(-1)) b.edges = block.edges.map((edge) => extend(edge, index));
      values[old.id] = product ? member(product.members.get(old)!, product) : b.rebuild(old, old.operands.map(valueOf));
      b.inheritUses(values[old.id]!, old);
    }
  }
  b.lineage = extended(dag.lineage, { kind: "replaced", nodes: values });
  return b.finish();
}
