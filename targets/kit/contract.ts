/**
 * Fuses products into the sums that may contract them, before legalization drops the flags that allow it.
 *
 * @module
 */

import type { DagBuilder } from "../../core/dag/builder.ts";
import { type Dag, type Node, someNode } from "../../core/dag/dag.ts";
import { Flag } from "../../core/dag/flags.ts";
import { Op } from "../../core/dag/op.ts";
import { rewrite } from "../../core/dag/rewrite.ts";
import { type Lowering, optimizes } from "../../core/target/target.ts";
import { actionFor } from "../../passes/legalize/actions.ts";

function mayContract({ flags }: Node): boolean {
  return (flags & Flag.contract) !== 0;
}

/** The `fma` that a sum or a difference becomes, if any. A product with more than `mostUses` stays apart. */
export function contracted(node: Node, b: DagBuilder, { target }: Lowering, mostUses: number): Node | undefined {
  const { op, type, operands: [left, right] } = node;
  if (op !== Op.fadd && op !== Op.fsub || !mayContract(node)) return undefined;
  if (actionFor(target.legality, Op.fma, type.element) !== "legal") return undefined;
  const isFusable = (value: Node): boolean => value.op === Op.fmul && mayContract(value) && b.usesOf(value) <= mostUses;
  const signed = (value: Node): Node => op === Op.fsub ? b.node(Op.fneg, type, [value]) : value;
  const takesRight = isFusable(right) && (!isFusable(left) || b.usesOf(right) < b.usesOf(left));
  if (takesRight) return b.node(Op.fma, type, [signed(right.operands[0]), right.operands[1], left]);
  return isFusable(left) ? b.node(Op.fma, type, [...left.operands, signed(right)]) : undefined;
}

/** A target's `beforeLegalizing`, for a machine on which an `fma` costs more than the addition. */
export function contractProducts(dag: Dag, lowering: Lowering): Dag {
  if (!optimizes(lowering) || !someNode(dag, mayContract)) return dag;
  return rewrite(dag, (node, b) => contracted(node, b, lowering, 1));
}
