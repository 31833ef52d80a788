/**
 * NEON takes a subnormal `float` for zero, which IR allows only on request. So without one, each lane is left to VFP.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import { type Dag, type Node, someNode } from "../../../core/dag/dag.ts";
import { Flag } from "../../../core/dag/flags.ts";
import { Op } from "../../../core/dag/op.ts";
import { rewrite } from "../../../core/dag/rewrite.ts";
import { f32 } from "../../../core/dag/value_type.ts";
import type { ActionEntry, CustomLowering } from "../../../core/target/legality.ts";
import { type Lowering, mayFlushSingles, optimizes } from "../../../core/target/target.ts";
import { listOf } from "../../kit/pieces.ts";
import { compareByLanes, laneByLane } from "./lanes.ts";

/** The operations of NEON's whose results a subnormal operand or result changes. */
const SENSITIVE = [Op.fadd, Op.fsub, Op.fmul, Op.fma, Op.minimum, Op.maximum, Op.floor, Op.ceil, Op.setcc, Op.reduce];

function mustBeExact({ op, operands: [first], flags }: Node): boolean {
  return first?.type.lanes > 0 && first.type.element === f32 && SENSITIVE.includes(op) &&
    (flags & (Flag.afn | Flag.reassoc)) === 0;
}

function inScalars({ op, type, operands, attribute, flags }: Node, b: DagBuilder, { pointer }: Lowering): Node {
  const lanes = listOf(
    operands[0].type.lanes,
    (lane) => operands.map((operand) => b.node(Op.extractElement, f32, [operand, b.constant(pointer, lane)])),
  );
  if (op === Op.reduce) return lanes.flat().reduce((total, lane) => b.binary(attribute, total, lane));
  return b.node(
    Op.buildVector,
    type,
    lanes.map((scalars) => b.node(op, type.element, scalars, attribute, undefined, flags)),
  );
}

/** Requires: the fast-math flags are intact. */
export function keepSubnormals(dag: Dag, lowering: Lowering): Dag {
  if (mayFlushSingles(lowering) || !someNode(dag, mustBeExact)) return dag;
  return rewrite(dag, (node, b) => mustBeExact(node) ? inScalars(node, b, lowering) : undefined);
}

/** The fast path has no flags, and runs no pass first. */
const unlessUnoptimized: CustomLowering = (node, b, lowering) => {
  if (optimizes(lowering) || mayFlushSingles(lowering)) return "legal";
  return node.op === Op.setcc ? compareByLanes(node, b, lowering) : laneByLane(node, b);
};

export function guardingSubnormals(entry: ActionEntry): ActionEntry {
  const isSensitive = entry.types[0].element === f32 && SENSITIVE.includes(entry.ops[0]);
  return isSensitive ? { ...entry, action: unlessUnoptimized } : entry;
}
