/**
 * Vectors of floats that have no registers, such as `half`, are loaded, moved and stored as the integers of their width.
 * Their lanes then become scalars only where something computes with them.
 *
 * @module
 */

import type { Access } from "../../../core/dag/access.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { asInteger, type ValueType } from "../../../core/dag/value_type.ts";
import type { VectorContext } from "./context.ts";
import { pieceFor } from "./lane_sets.ts";

// deno-fmt-ignore
export const MOVING_FLOATS = [
  Op.load, Op.store, Op.shuffle, Op.select, Op.splat, Op.insertElement, Op.extractElement, Op.fneg, Op.fabs,
];

export function movesAsIntegers(type: ValueType, { lowering: { target: { legality } } }: VectorContext): boolean {
  return type.kind === "float" && type.bits === 16 && !pieceFor(legality, type) &&
    pieceFor(legality, asInteger(type)) !== undefined;
}

export function moveAsIntegers(node: Node, context: VectorContext): Node | undefined {
  const { b } = context;
  const { op, type, operands, attribute, data } = node;
  const moved = op === Op.store || op === Op.extractElement ? operands[0].type : type;
  if (!movesAsIntegers(moved, context)) return undefined;
  const bits = operands.map((each) => {
    if (each.type.element !== moved.element) return each;
    return each.op === Op.undef ? b.leaf(Op.undef, asInteger(each.type)) : b.reinterpret(each, asInteger(each.type));
  });
  if (op === Op.store) return b.store(bits[0], bits[1], data as Access);
  if (op === Op.fneg) return b.reinterpret(b.binary(Op.xor, bits[0], 0x8000), type);
  if (op === Op.fabs) return b.reinterpret(b.binary(Op.and, bits[0], 0x7fff), type);
  return b.reinterpret(b.node(op, asInteger(type), bits, attribute, data), type);
}
