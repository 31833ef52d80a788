/**
 * The little that the fast path does about constants: what patterns rely on, and a few folds that cost less
 * than the instructions they spare.
 *
 * @module
 */

import { constantOf, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { bitLength } from "../../../core/support/bits.ts";
import { CONSTANT_TRANSFORMS, foldOrReorder, isConstant } from "../../optimize/combine/constants.ts";
import type { Context } from "../../optimize/combine/context.ts";

/** Requires: the node has operands. */
export function foldConstants(node: Node, context: Context): Node | undefined {
  const { operands } = node;
  const first = operands[0];
  if (isConstant(first) || first.op === Op.symbol) {
    const folded = foldOrReorder(node, context) ?? transformFor(node.op)?.apply(node, context);
    if (folded !== undefined) return folded;
  }
  return operands.length === 2 && operands[1].op === Op.constant ? byConstant(node, context) : undefined;
}

function transformFor(op: Op): typeof CONSTANT_TRANSFORMS[number] | undefined {
  return CONSTANT_TRANSFORMS.find(({ ops }) => ops.includes(op));
}

function byConstant({ op, type, operands }: Node, { b }: Context): Node | undefined {
  const value = operands[0];
  const constant = operands[1].data as bigint;
  switch (op) {
    case Op.add: {
      // Each field of a nested struct has an instruction of its own.
      const inner = value.op === Op.add ? constantOf(value.operands[1]) : undefined;
      return inner === undefined ? undefined : b.binary(Op.add, value.operands[0], inner + constant);
    }
    case Op.shl:
    case Op.lshr:
    case Op.ashr:
      // No instruction can encode such a count, and the result is poison.
      return constant < 0n || constant >= type.bits ? b.constant(type, 0) : constant === 0n ? value : undefined;
    case Op.udiv:
      return isPowerOfTwo(constant) ? b.binary(Op.lshr, value, bitLength(constant) - 1) : undefined;
    case Op.urem:
      return isPowerOfTwo(constant) ? b.binary(Op.and, value, constant - 1n) : undefined;
    default:
      return undefined;
  }
}

function isPowerOfTwo(value: bigint): boolean {
  return value > 0n && (value & value - 1n) === 0n;
}
