/**
 * One bit of a value, at an unknown index.
 *
 * Asked about whole values, a solver tries every pair of counts of two shifts. Asked about one bit,
 * it sees that both sides read the same place of their operand, which takes only a small sum.
 *
 * @module
 */

import { Op, OPS } from "../../../../core/dag/op.ts";
import { atWidth } from "./integers.ts";
import type { Operation } from "./operations.ts";
import { call, isBitSet, literal, resize } from "./script.ts";

/** Holds the sum of an index and a count. */
export const INDEX_WIDTH = 8;

/** Whether the bit is set. It is right for an index below the width, in a value that is not poison. */
export type BitReader = (index: string) => string;

export function readerOf(bits: string, width: number): BitReader {
  return (index) => isBitSet(call("bvlshr", bits, resize(index, INDEX_WIDTH, width, "zero")), 0);
}

export function movesBits(op: Op): boolean {
  return OPS[op].shifts || [Op.and, Op.or, Op.xor, Op.trunc, Op.sextInReg].includes(op);
}

/** Follows the bit to the operands, if the operation only moves or combines bits. */
export function readerThrough({ op, type, operands, attribute }: Operation): BitReader | undefined {
  const [a, b] = operands;
  const size = literal(type.bits, INDEX_WIDTH);
  const top = literal(type.bits - 1, INDEX_WIDTH);
  const count = (): string => resize(b.bits, type.bits, INDEX_WIDTH, "zero");
  const above = (index: string): string => call("bvadd", index, count());
  switch (op) {
    case Op.and:
    case Op.or:
    case Op.xor:
      return (index) => call(Op[op], a.bitAt(index), b.bitAt(index));
    case Op.trunc:
      return a.bitAt;
    case Op.shl:
      return (index) => call("and", call("bvuge", index, count()), a.bitAt(call("bvsub", index, count())));
    case Op.lshr:
      return (index) => call("and", call("bvult", above(index), size), a.bitAt(above(index)));
    case Op.ashr:
      return (index) => a.bitAt(call("ite", call("bvult", above(index), size), above(index), top));
    case Op.rotl:
    case Op.rotr:
      if (type.bits & type.bits - 1) return undefined;
      return (index) => a.bitAt(call("bvand", call(op === Op.rotl ? "bvsub" : "bvadd", index, count()), top));
    case Op.sextInReg: {
      const sign = call("bvsub", atWidth(attribute, INDEX_WIDTH), literal(1, INDEX_WIDTH));
      return (index) => a.bitAt(call("ite", call("bvult", index, sign), index, sign));
    }
    default:
      return undefined;
  }
}
