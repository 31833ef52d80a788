/**
 * Loads and stores in aligned halves, for a machine that traps on any other.
 *
 * @module
 */

import { type Access, accessAt, plainAccess } from "../../../core/dag/access.ts";
import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { integer, totalBits, type ValueType } from "../../../core/dag/value_type.ts";
import { widthOfClass } from "../../../core/machine/register.ts";
import { refuse } from "../../../core/support/refusal.ts";
import { type ActionEntry, actions, type CustomLowering, type Legality } from "../../../core/target/legality.ts";
import { legalIntegers, listedType } from "../actions.ts";
import { loadBits, storeBits } from "./memory.ts";

function bitsInMemory(node: Node): number {
  return node.op === Op.load || node.op === Op.store ? totalBits(listedType(node)) : node.attribute;
}

const inPieces: CustomLowering = (node, b, { layout, target }) => {
  const { op, operands } = node;
  const access = node.data as Access;
  const half = bitsInMemory(node) / 2;
  if (access.ordering !== "none") refuse("Cannot compile an atomic access that is not aligned", node.position);
  const type = listedType(node);
  const whole = integer(totalBits(type));
  const isStore = op === Op.store || op === Op.truncStore;
  if (!target.legality.classes.has(whole)) return throughSlot(node, b, half, target.legality);
  if (type !== whole) {
    return isStore
      ? b.store(b.reinterpret(operands[0], whole), operands[1], access)
      : b.reinterpret(b.load(whole, operands[0], access), type);
  }
  const place = (isHigh: boolean): [Node, Access] => {
    const offset = isHigh === layout.littleEndian ? half / 8 : 0;
    return [b.offset(operands.at(-1)!, offset), accessAt(access, offset)];
  };
  // The halves of what a pair of registers holds are cheaper in single ones.
  const isPair = widthOfClass(target.legality.classes.get(whole)!) > 1;
  const piece = isPair ? legalIntegers(target.legality).find(({ bits }) => bits >= half)! : whole;
  if (isStore) {
    storeBits(b, b.resize(operands[0], piece), half, ...place(false));
    return storeBits(b, b.resize(b.binary(Op.lshr, operands[0], half), piece), half, ...place(true));
  }
  const [extending, extension] = op === Op.sextLoad ? [op, Op.sext] : [Op.zextLoad, Op.zext];
  const low = b.resize(loadBits(b, Op.zextLoad, piece, half, ...place(false)), whole);
  const high = b.resize(loadBits(b, extending, piece, half, ...place(true)), whole, extension);
  return b.binary(Op.or, low, b.binary(Op.shl, high, half));
};

/** For a value that no legal integer is as wide as. `half` is the bits of each piece. */
function throughSlot(node: Node, b: DagBuilder, half: number, legality: Legality): Node {
  const { op, type, operands } = node;
  const address = operands.at(-1)!;
  const step = half / 8;
  const word = legalIntegers(legality).find(({ bits }) => bits >= half) ?? integer(half);
  const aligned = plainAccess(2 * step);
  const slot = b.newSlot(address.type, { kind: "local", size: 2 * step, align: 2 * step, offset: 0 });
  const ours = [slot, aligned] as const;
  const theirs = [address, node.data as Access] as const;
  const [[from, reading], [to, writing]] = op === Op.store ? [ours, theirs] : [theirs, ours];
  if (op === Op.store) b.store(operands[0], slot, aligned);
  const [, last] = [0, step].map((at) => {
    const piece = loadBits(b, Op.zextLoad, word, half, b.offset(from, at), accessAt(reading, at));
    return storeBits(b, piece, half, b.offset(to, at), accessAt(writing, at));
  });
  return op === Op.store ? last : b.load(type, slot, aligned);
}

/** It goes after any other entry for these accesses. An alignment of `enough` bytes will do for any size. */
export function splittingMisaligned(types: readonly ValueType[], enough = Infinity): ActionEntry {
  const when = (node: Node): boolean => (node.data as Access).align < Math.min(enough, bitsInMemory(node) / 8);
  return actions(inPieces, [Op.load, Op.zextLoad, Op.sextLoad, Op.store, Op.truncStore], types, { when });
}
