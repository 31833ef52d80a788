/**
 * Simpler ways to end a block.
 *
 * @module
 */

import { constantOf, type Node } from "../../../core/dag/dag.ts";
import { trueValue } from "../../../core/dag/evaluate.ts";
import { sameNodes } from "../../../core/dag/node_table.ts";
import { Op } from "../../../core/dag/op.ts";
import type { Context, Transform } from "./context.ts";

export const BRANCH_TRANSFORMS: readonly Transform[] = [
  { ops: [Op.branch], apply: simplifyBranch },
  { ops: [Op.jumpTable], apply: jumpToKnownCase },
];

function simplifyBranch({ operands }: Node, { b }: Context): Node | undefined {
  const condition = operands[0];
  const yes = b.edges[0];
  const no = b.edges[1];
  if (condition.op === Op.constant || yes.target === no.target && sameNodes(yes.arguments, no.arguments)) {
    const taken = condition.data === 0n ? no : yes;
    return b.jump(taken.target, taken.arguments);
  }
  const isInverted = condition.op === Op.xor && constantOf(condition.operands[1]) === trueValue(condition.type);
  return isInverted ? b.terminate(Op.branch, [condition.operands[0]], [no, yes]) : undefined;
}

function jumpToKnownCase({ operands, data }: Node, { b }: Context): Node | undefined {
  if (operands[0].op !== Op.constant) return undefined;
  const taken = b.edges[(data as readonly number[])[Number(operands[0].data)]];
  return taken && b.jump(taken.target, taken.arguments);
}
