/**
 * Lets the target rewrite the shapes that it knows, while vectors are still whole.
 *
 * @module
 */

import type { Dag, Node } from "../../../core/dag/dag.ts";
import { rewrite } from "../../../core/dag/rewrite.ts";
import type { Idiom } from "../../../core/legality.ts";
import { type Lowering, optimizes } from "../../../core/target.ts";
import { summedIn } from "./summed.ts";

/** By operation. */
type Round = readonly (Idiom | undefined)[];

const rounds = new WeakMap<readonly Idiom[], Round>();

function indexed(idioms: readonly Idiom[]): Round {
  if (!rounds.has(idioms)) {
    const round: Idiom[] = [];
    for (const idiom of idioms) for (const op of idiom.ops) round[op] = idiom;
    rounds.set(idioms, Array.from(round));
  }
  return rounds.get(idioms)!;
}

export function applyIdioms(dag: Dag, lowering: Lowering): Dag {
  if (!optimizes(lowering)) return dag;
  return (lowering.target.legality.vectors?.idioms ?? []).map(indexed).reduce(applyRound, dag);
}

function applyRound(dag: Dag, round: Round): Dag {
  let isSummed: ((node: Node) => boolean) | undefined;
  const suits = (node: Node): boolean => {
    const idiom = node.op < round.length ? round[node.op] : undefined;
    return idiom !== undefined && idiom.suits(node) && (!idiom.keepsOnlySum || (isSummed ??= summedIn(dag))(node));
  };
  if (!dag.blocks.some(({ nodes }) => nodes.some(suits))) return dag;
  return rewrite(dag, (node, b) => suits(node) ? round[node.op]!.apply(node, b) : undefined);
}
