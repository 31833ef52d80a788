/**
 * Cleans up after promotion. Where only a value's low bits matter, the masks and extensions that feed
 * it are dropped, also through arithmetic in which no bit depends on a higher one.
 *
 * @module
 */

import { constantOf, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { bitLength, lowMask } from "../../../core/support/bits.ts";
import type { Context, Transform } from "./context.ts";

const DEPTH = 3;

export const LOW_BIT_TRANSFORMS: readonly Transform[] = [
  { ops: [Op.truncStore, Op.sextInReg, Op.trunc, Op.and, Op.shl], apply: ignoreHighBits, stage: "late" },
];

function ignoreHighBits(node: Node, context: Context): Node | undefined {
  const { op, type, operands, attribute, data } = node;
  const value = operands[0];
  if (value.type.lanes !== 0 || context.usesOf(value) !== 1) return undefined;
  const bits = bitsRead(node);
  const simpler = bits < value.type.bits ? withLowBits(value, bits, DEPTH, context) : value;
  return simpler === value ? undefined : context.b.node(op, type, operands.with(0, simpler), attribute, data);
}

/** How many low bits of its first operand the node looks at. */
function bitsRead({ op, type, operands, attribute }: Node): number {
  if (op === Op.truncStore || op === Op.sextInReg) return attribute;
  const second = op === Op.trunc ? undefined : constantOf(operands[1]);
  if (second === undefined || second < 0n) return type.bits;
  return op === Op.and ? bitLength(second) : Math.max(type.bits - Number(second), 0);
}

/** A node with the same low `bits` that costs less, or else `node`. */
function withLowBits(node: Node, bits: number, depth: number, context: Context): Node {
  const { op, type, operands } = node;
  if (depth === 0 || context.usesOf(node) !== 1) return node;
  switch (op) {
    case Op.sextInReg:
      return node.attribute < bits ? node : withLowBits(operands[0], bits, depth - 1, context);
    case Op.zext:
    case Op.sext: {
      const from = operands[0].type;
      return from.bits >= bits && context.allows(Op.anyext, type, from)
        ? context.b.node(Op.anyext, type, operands)
        : node;
    }
    case Op.and:
    case Op.or:
    case Op.xor:
    case Op.add:
    case Op.sub:
    case Op.mul: {
      const left = withLowBits(operands[0], bits, depth - 1, context);
      const operand = constantOf(operands[1]);
      const neutral = op === Op.and ? lowMask(bits) : op === Op.mul ? 1n : 0n;
      if (operand !== undefined && (operand & lowMask(bits)) === neutral) return left;
      const right = withLowBits(operands[1], bits, depth - 1, context);
      const isSame = left === operands[0] && right === operands[1];
      return isSame || !context.allows(op, type, type) ? node : context.b.binary(op, left, right);
    }
    default:
      return node;
  }
}
