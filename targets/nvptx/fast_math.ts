/**
 * Uses what fast-math flags allow, before legalization drops them.
 *
 * A product is fused into every sum that may contract it, even if it has other uses: an `fma` costs no more
 * than the addition.
 *
 * @module
 */

import { type Dag, someNode } from "../../core/dag/dag.ts";
import { Flag } from "../../core/dag/flags.ts";
import { Op } from "../../core/dag/op.ts";
import { rewrite } from "../../core/dag/rewrite.ts";
import { f32 } from "../../core/dag/value_type.ts";
import { type Lowering, optimizes } from "../../core/target/target.ts";
import { contracted } from "../kit/contract.ts";
import { APPROXIMATE_QUOTIENT, APPROXIMATE_ROOT } from "./ops.ts";

export function applyFastMath(dag: Dag, lowering: Lowering): Dag {
  if (!optimizes(lowering) || !someNode(dag, ({ flags }) => (flags & (Flag.contract | Flag.afn)) !== 0)) return dag;
  return rewrite(dag, (node, b) => {
    const { op, type, operands, flags } = node;
    if (op === Op.fadd || op === Op.fsub) return contracted(node, b, lowering, Infinity);
    if (op !== Op.fdiv && op !== Op.sqrt || type !== f32 || !(flags & Flag.afn)) return undefined;
    return b.node(op === Op.fdiv ? APPROXIMATE_QUOTIENT : APPROXIMATE_ROOT, type, operands);
  });
}
