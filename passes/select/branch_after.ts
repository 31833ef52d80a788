/**
 * A branch on what the effect just before it stored or returned, seen as one tree. A machine whose
 * updates of memory set the flags can then cover both with one tile.
 *
 * @module
 */

import type { Node } from "../../core/dag/dag.ts";
import { defineOp, isLoad, Op } from "../../core/dag/op.ts";
import { type Term, type Tree, tree } from "../../core/pattern/term.ts";

/** The root of such a tree. It is never part of a DAG. */
export const BRANCH_AFTER: Op = defineOp("branchAfter");

export function branchAfter(condition: Term, effect: Term): Tree {
  return tree(BRANCH_AFTER, [condition, effect]);
}

/** The tree for a block that ends in such a branch, if the effect can be put off until then. */
export function branchWithEffect(nodes: readonly Node[]): Node | undefined {
  const branch = nodes[nodes.length - 1];
  const effect = branch.chain;
  if (branch.op !== Op.branch || effect === undefined) return undefined;
  const condition = branch.operands[0];
  const tested = condition.operands[0];
  if (condition.op !== Op.setcc || tested !== (effect.op === Op.store ? effect.operands[0] : effect)) return undefined;
  for (let i = nodes.length - 2; nodes[i] !== effect; i--) if (isLoad(nodes[i].op)) return undefined;
  const { id, type, attribute, data, flags, block, position } = branch;
  const operands = [condition, effect];
  // Spelled out, so that it has the shape of every other node.
  return { id, op: BRANCH_AFTER, type, operands, attribute, data, flags, chain: effect, block, position };
}
