/**
 * Lets the target rewrite the shapes that it knows, while vectors are still whole.
 *
 * @module
 */

import { type Dag, type Node, someNode } from "../../../core/dag/dag.ts";
import { rewrite } from "../../../core/dag/rewrite.ts";
import type { Idiom } from "../../../core/target/legality.ts";
import { type Lowering, optimizes } from "../../../core/target/target.ts";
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

export function applyIdioms(dag: Dag, lowering: Lowering, hasVectors: boolean): Dag {
  if (!optimizes(lowering)) return dag;
  for (const idioms of lowering.target.legality.vectors?.idioms ?? []) {
    if (hasVectors || idioms.some(takesScalars)) dag = applyRound(dag, indexed(idioms));
  }
  return dag;
}

function takesScalars(idiom: Idiom): boolean {
  return idiom.takesScalars === true;
}

function applyRound(dag: Dag, round: Round): Dag {
  let isSummed: ((node: Node) => boolean) | undefined;
  const suits = (node: Node): boolean => {
    const idiom = node.op < round.length ? round[node.op] : undefined;
    if (idiom === undefined || !idiom.suits(node)) return false;
    if (!idiom.keepsOnlySum) return true;
    isSummed ??= summedIn(dag);
    return isSummed(node);
  };
  if (!someNode(dag, suits)) return dag;
  return rewrite(dag, (node, b) => suits(node) ? round[node.op]!.apply(node, b) : undefined);
}
