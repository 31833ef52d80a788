/**
 * Bitcasts between an illegal integer and a legal float or vector.
 *
 * @module
 */

import { plainAccess } from "../../../core/access.ts";
import { nextPowerOfTwo } from "../../../core/bits.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { storeBytes, totalBits, type ValueType, vector } from "../../../core/value_type.ts";
import type { Scalars } from "./scalars.ts";
import { standIn } from "./stand_in.ts";

export function lowerBitcast({ type, operands: [value] }: Node, s: Scalars): Node {
  if (type === value.type) return value;
  const { b, word, lowering } = s, count = totalBits(type) / word.bits;
  const words = (type.lanes || value.type.lanes) && Number.isInteger(count) ? vector(count, word) : undefined;
  if (!words || !s.isLegal(words)) return throughSlot(s, value, type);

  const inMemoryOrder = (limbs: readonly Node[]): readonly Node[] =>
    lowering.layout.littleEndian ? limbs : limbs.toReversed();
  const cast = (from: Node, to: ValueType): Node => from.type === to ? from : b.node(Op.bitcast, to, [from]);
  if (type.lanes) return cast(b.node(Op.buildVector, words, inMemoryOrder(s.limbsOf(value))), type);
  const source = cast(value, words);
  const limbAt = (_: unknown, i: number): Node =>
    b.node(Op.extractElement, word, [source, b.constant(lowering.pointer, i)]);
  return standIn(type, inMemoryOrder(Array.from({ length: count }, limbAt)));
}

function throughSlot({ b, lowering }: Scalars, value: Node, type: ValueType): Node {
  const size = nextPowerOfTwo(storeBytes(type)), align = Math.min(size, lowering.target.abi.stackAlign);
  const slot = b.newSlot(lowering.pointer, { kind: "local", size, align, offset: 0 });
  b.store(value, slot, plainAccess(align));
  return b.load(type, slot, plainAccess(align));
}
