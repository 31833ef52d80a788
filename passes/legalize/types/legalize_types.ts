/**
 * Leaves only scalar types that the target has registers for: narrow and odd integers are promoted,
 * wide ones expanded, and floats softened. One step may lead to the next, as from `half` to `i16` to
 * `i32`, or from `i65` to `i128` to two `i64`; all are taken in a single walk.
 *
 * Requires: every vector type is legal.
 * Ensures: booleans are 0 or 1, and each access covers a power of two of bytes or a whole legal type.
 *
 * @module
 */

import type { Dag, Node } from "../../../core/dag/dag.ts";
import { evaluateScalar } from "../../../core/dag/evaluate.ts";
import { Op, OPS } from "../../../core/dag/op.ts";
import { SnapshotBuilder } from "../../../core/dag/snapshot_builder.ts";
import { refuse } from "../../../core/support/refusal.ts";
import { type Lowering, optimizes } from "../../../core/target/target.ts";
import { expand } from "../expand/expand.ts";
import { booleanOfAnyType } from "../expand/expander.ts";
import { expandInteger } from "./expand_integer.ts";
import { looseCrossings } from "./loose_parameters.ts";
import { lowerOddAccess } from "./memory.ts";
import { promoteOperands, promoteResult } from "./promote.ts";
import { Scalars, Treatment } from "./scalars.ts";
import { soften } from "./soften.ts";
import { rebuildAll } from "./stand_in.ts";

export function legalizeTypes(dag: Dag, lowering: Lowering): Dag {
  const b = new SnapshotBuilder(dag.flow, (node) => legalizeTypesOf(node, s), dag);
  const s: Scalars = new Scalars(b, lowering);
  return rebuildAll(dag, b, s, optimizes(lowering) ? looseCrossings(dag, s) : undefined);
}

/** What to use instead of the node, or `undefined` if its types are legal. The fast path asks this too. */
export function legalizeTypesOf(node: Node, s: Scalars): Node | undefined {
  const { operands } = node;
  if (node.op === Op.freeze) return operands[0];
  const treatment = s.treatmentFor(node);
  if (treatment !== Treatment.legal) return fold(node, s) ?? treat(node, treatment, s) ?? expandOrRefuse(node, s);
  return node.flags === 0 ? lowerOddAccess(node, s) : s.b.rebuild(node, operands, 0);
}

function treat(node: Node, treatment: Treatment, s: Scalars): Node | undefined {
  if (treatment === Treatment.soften) return soften(node, s);
  if (treatment === Treatment.expand) return expandInteger(node, s);
  return s.treatmentOf(node.type) === Treatment.promote ? promoteResult(node, s) : promoteOperands(node, s);
}

function isScalarConstant(node: Node): boolean {
  return node.op === Op.constant && !node.type.lanes;
}

/** Lowerings compute counts and masks from constants, which would otherwise become loops and calls. */
function fold({ op, type, operands, attribute }: Node, { b }: Scalars): Node | undefined {
  if (!OPS[op].isLanewise || operands[0].op !== Op.constant || !operands.every(isScalarConstant)) return undefined;
  const value = evaluateScalar(op, type, operands[0].type, attribute, operands.map((each) => each.data as bigint));
  return value === undefined ? undefined : b.constant(type, value);
}

function expandOrRefuse(node: Node, s: Scalars): Node {
  const expansion = expand(node, s.b, s.lowering, booleanOfAnyType);
  if (expansion) return expansion;
  const { type } = [node, ...node.operands].find((each) => !s.isLegal(each.type))!;
  return refuse(`Cannot compile ${OPS[node.op].name}: ${type.name} is not supported there`, node.position);
}
