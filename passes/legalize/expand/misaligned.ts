/**
 * Loads and stores in aligned halves, for a machine that traps on any other.
 *
 * @module
 */

import { type Access, accessAt } from "../../../core/access.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { type ActionEntry, actions, type CustomLowering } from "../../../core/legality.ts";
import { refuse } from "../../../core/refusal.ts";
import { integer, totalBits, type ValueType } from "../../../core/value_type.ts";
import { listedType } from "../actions.ts";
import { loadBits, storeBits } from "./memory.ts";

function bitsInMemory(node: Node): number {
  return node.op === Op.load || node.op === Op.store ? totalBits(listedType(node)) : node.attribute;
}

function isMisaligned(node: Node): boolean {
  return (node.data as Access).align * 8 < bitsInMemory(node);
}

const inHalves: CustomLowering = (node, b, { layout }) => {
  const { op, operands } = node, access = node.data as Access, half = bitsInMemory(node) / 2;
  if (access.ordering !== "none") refuse("Cannot compile an atomic access that is not aligned", node.position);
  const type = listedType(node), whole = integer(totalBits(type));
  const cast = (value: Node, to: ValueType): Node => value.type === to ? value : b.node(Op.bitcast, to, [value]);
  const place = (isHigh: boolean): [Node, Access] => {
    const offset = isHigh === layout.littleEndian ? half / 8 : 0;
    return [b.offset(operands.at(-1)!, offset), accessAt(access, offset)];
  };
  if (op === Op.store || op === Op.truncStore) {
    const value = cast(operands[0], whole);
    storeBits(b, value, half, ...place(false));
    return storeBits(b, b.binary(Op.lshr, value, half), half, ...place(true));
  }
  const low = loadBits(b, Op.zextLoad, whole, half, ...place(false));
  const high = loadBits(b, op === Op.sextLoad ? op : Op.zextLoad, whole, half, ...place(true));
  return cast(b.binary(Op.or, low, b.binary(Op.shl, high, half)), type);
};

/** For legal types that each have a legal integer of their size. It goes after any other entry for these accesses. */
export function splittingMisaligned(types: readonly ValueType[]): ActionEntry {
  return actions(inHalves, [Op.load, Op.zextLoad, Op.sextLoad, Op.store, Op.truncStore], types, { when: isMisaligned });
}
