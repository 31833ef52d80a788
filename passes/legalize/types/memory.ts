/**
 * Cuts integer loads and stores into pieces that a machine has, touching only the value's own bytes.
 * The bits that pad a value to whole bytes are stored as zeros, and ignored when loaded.
 *
 * @module
 */

import { type Access, accessAt } from "../../../core/dag/access.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { none, type ValueType } from "../../../core/dag/value_type.ts";
import { alignUp, lowMask, nextPowerOfTwo } from "../../../core/support/bits.ts";
import type { Scalars } from "./scalars.ts";

function bitsInMemory({ op, type, operands, attribute }: Node): number {
  return op === Op.load ? type.bits : op === Op.store ? operands[0].type.bits : attribute;
}

/** Where `count` bits lie, from bit `first` of what `node` accesses. */
function byteOffset(s: Scalars, node: Node, first: number, count: number): number {
  if (s.lowering.layout.littleEndian) return first / 8;
  return (alignUp(bitsInMemory(node), 8) - first - alignUp(count, 8)) / 8;
}

/** Reads some of the bits that `node` loads, extending them as `op` does. */
export function loadBits(s: Scalars, node: Node, op: Op, type: ValueType, count: number, first = 0): Node {
  const offset = byteOffset(s, node, first, count);
  const address = s.b.offset(node.operands[0], offset);
  const access = accessAt(node.data as Access, offset);
  return count === type.bits ? s.b.load(type, address, access) : s.b.node(op, type, [address], count, access);
}

/** Writes the low bits of `value` as some of the bits that `node` stores. */
export function storeBits(s: Scalars, node: Node, value: Node, count: number, first = 0): Node {
  const offset = byteOffset(s, node, first, count);
  const address = s.b.offset(node.operands[1], offset);
  const access = accessAt(node.data as Access, offset);
  if (count === value.type.bits) return s.b.store(value, address, access);
  return s.b.node(Op.truncStore, none, [value, address], count, access);
}

/** Lowers an extending load or truncating store of a legal type, unless its width is a usual one. */
export function lowerOddAccess(node: Node, s: Scalars): Node | undefined {
  const { op, attribute: bits } = node;
  if (op !== Op.zextLoad && op !== Op.sextLoad && op !== Op.truncStore) return undefined;
  if (bits >= 8 && (bits & bits - 1) === 0) return undefined;
  const { b } = s;
  const { type, operands: [value] } = node;
  const padded = alignUp(bits, 8);
  const low = nextPowerOfTwo(bits) / 2;
  if (op === Op.truncStore) {
    if (padded > bits) return storeBits(s, node, b.binary(Op.and, value, lowMask(bits)), padded);
    storeBits(s, node, value, low);
    return storeBits(s, node, b.binary(Op.lshr, value, low), bits - low, low);
  }
  if (padded > bits) {
    const loaded = loadBits(s, node, Op.zextLoad, type, padded);
    return op === Op.zextLoad ? b.binary(Op.and, loaded, lowMask(bits)) : b.node(Op.sextInReg, type, [loaded], bits);
  }
  const lower = loadBits(s, node, Op.zextLoad, type, low);
  return b.binary(Op.or, lower, b.binary(Op.shl, loadBits(s, node, op, type, bits - low, low), low));
}

/** The limbs that hold loaded bits; any above them are the caller's to fill. */
export function loadLimbs(node: Node, s: Scalars): Node[] {
  const { word } = s;
  const bits = bitsInMemory(node);
  const limbs: Node[] = [];
  for (let first = 0; first < bits; first += word.bits) {
    limbs.push(loadBits(s, node, node.op, word, Math.min(word.bits, bits - first), first));
  }
  return limbs;
}

export function storeLimbs(node: Node, s: Scalars): Node {
  const { word } = s;
  const bits = bitsInMemory(node);
  return s.limbsOf(node.operands[0]).slice(0, Math.ceil(bits / word.bits))
    .map((limb, i) => storeBits(s, node, limb, Math.min(word.bits, bits - i * word.bits), i * word.bits)).at(-1)!;
}
