/**
 * Bitcasts between an illegal integer and a legal float or vector.
 *
 * @module
 */

import { plainAccess } from "../../../core/dag/access.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { storeBytes, type ValueType } from "../../../core/dag/value_type.ts";
import { nextPowerOfTwo } from "../../../core/support/bits.ts";
import type { Scalars } from "./scalars.ts";
import { fillVector, readVector, wordVector } from "./wide_lanes.ts";

export function lowerBitcast({ type, operands: [value] }: Node, s: Scalars): Node {
  if (type === value.type) return value;
  const words = type.lanes || value.type.lanes ? wordVector(s, type) : undefined;
  if (!words) return s.lowering.target.legality.castFloat?.(s.b, value, type) ?? throughSlot(s, value, type);
  return type.lanes
    ? fillVector(s, type, words, [value])
    : readVector(s, type, words, value, s.b.constant(s.lowering.pointer, 0));
}

function throughSlot({ b, lowering }: Scalars, value: Node, type: ValueType): Node {
  const size = nextPowerOfTwo(storeBytes(type));
  const align = Math.min(size, lowering.target.abi.stackAlign);
  const slot = b.newSlot(lowering.pointer, { kind: "local", size, align, offset: 0 });
  b.store(value, slot, plainAccess(align));
  return b.load(type, slot, plainAccess(align));
}
