/**
 * Uses what fast-math flags allow, before legalization drops them.
 *
 * A product is fused into every sum that may contract it, even if it has other uses: an `fma` costs no more
 * than the addition.
 *
 * @module
 */

import type { DagBuilder } from "../../core/dag/builder.ts";
import { type Dag, type Node, someNode } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";
import { rewrite } from "../../core/dag/rewrite.ts";
import { Flag } from "../../core/flags.ts";
import { type Lowering, optimizes } from "../../core/target.ts";
import { f32 } from "../../core/value_type.ts";
import { actionFor } from "../../passes/legalize/actions.ts";
import { APPROXIMATE_QUOTIENT, APPROXIMATE_ROOT } from "./ops.ts";

function mayContract({ op, flags }: Node): boolean {
  return op === Op.fmul && (flags & Flag.contract) !== 0;
}

function fuse({ op, type, operands: [left, right] }: Node, b: DagBuilder): Node | undefined {
  const signed = (value: Node): Node => op === Op.fsub ? b.node(Op.fneg, type, [value]) : value;
  const takesRight = mayContract(right) && (!mayContract(left) || b.usesOf(right) < b.usesOf(left));
  if (takesRight) return b.node(Op.fma, type, [signed(right.operands[0]), right.operands[1], left]);
  return mayContract(left) ? b.node(Op.fma, type, [...left.operands, signed(right)]) : undefined;
}

export function applyFastMath(dag: Dag, lowering: Lowering): Dag {
  if (!optimizes(lowering) || !someNode(dag, ({ flags }) => (flags & (Flag.contract | Flag.afn)) !== 0)) return dag;
  return rewrite(dag, (node, b) => {
    const { op, type, operands, flags } = node;
    if ((op === Op.fadd || op === Op.fsub) && flags & Flag.contract) {
      return actionFor(lowering.target.legality, Op.fma, type.element) === "legal" ? fuse(node, b) : undefined;
    }
    if (op !== Op.fdiv && op !== Op.sqrt || type !== f32 || !(flags & Flag.afn)) return undefined;
    return b.node(op === Op.fdiv ? APPROXIMATE_QUOTIENT : APPROXIMATE_ROOT, type, operands);
  });
}
