/**
 * Rewrites the vectors that would be taken apart lane by lane, into shapes that vector registers hold.
 *
 * @module
 */

import { type Dag, type Node, someNode } from "../../../../core/dag/dag.ts";
import { Op, OPS } from "../../../../core/dag/op.ts";
import { rewrite } from "../../../../core/dag/rewrite.ts";
import type { Lowering } from "../../../../core/target/target.ts";
import { asSaturating, convertAtOneWidth, isToInteger, narrowDistance } from "./conversions.ts";
import { hasOddLanes, inWiderLanes } from "./odd_lanes.ts";
import { withSpareLane } from "./single_lanes.ts";

function mayBeReshaped({ op, type, operands }: Node): boolean {
  if (type.lanes === 0 || operands.length === 0) return false;
  if (type.lanes === 1) return OPS[op].isLanewise;
  return hasOddLanes(type) || isToInteger(op) && type.bits !== operands[0].type.bits ||
    op === Op.trunc && operands[0].op === Op.abs;
}

export function reshapeVectors(dag: Dag, { target: { legality } }: Lowering): Dag {
  if (!someNode(dag, mayBeReshaped)) return dag;
  // A clamp must be seen before its conversion is rewritten.
  const clamped = rewrite(
    dag,
    (node, b) => asSaturating(node, b, legality) ?? narrowDistance(node, b),
  );
  return rewrite(
    clamped,
    (node, b) => convertAtOneWidth(node, b, legality) ?? inWiderLanes(node, b) ?? withSpareLane(node, b),
  );
}
