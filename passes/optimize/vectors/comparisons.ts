/**
 * Comparisons of vectors, and of what they are reduced to.
 *
 * @module
 */

import { Condition, isEquality } from "../../../core/dag/condition.ts";
import { constantOf, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { i1, withElement } from "../../../core/dag/value_type.ts";
import type { VectorContext } from "./context.ts";
import { signBitsIn } from "./known_lanes.ts";

/** Lanes of all zeros or all ones are told apart by their signs, as a mask's are. */
export function truncateMask({ type, operands: [value] }: Node, { b }: VectorContext): Node | undefined {
  if (type.bits !== 1 || signBitsIn(value) < value.type.bits) return undefined;
  return b.node(Op.setcc, type, [value, b.constant(value.type, 0)], Condition.slt);
}

/** Asking whether all lanes are zero, or all ones, takes one comparison where the target can pack its mask. */
export function compareReduced({ type, operands, attribute }: Node, context: VectorContext): Node | undefined {
  const { b, lowering } = context;
  const [reduced, bound] = operands;
  if (reduced.op !== Op.reduce || !isEquality(attribute) || context.usesOf(reduced) > 1) return undefined;
  const [value] = reduced.operands;
  const neutral = reduced.attribute === Op.or ? 0n : reduced.attribute === Op.and ? -1n : undefined;
  if (neutral === undefined || constantOf(bound) !== neutral || value.type.bits === 1) return undefined;
  if (!lowering.target.legality.vectors) return undefined;
  const equal = b.node(Op.setcc, withElement(value.type, i1), [value, b.constant(value.type, neutral)], Condition.eq);
  const all = b.node(Op.reduce, type, [equal], Op.and);
  return attribute === Condition.eq ? all : b.binary(Op.xor, all, -1);
}
