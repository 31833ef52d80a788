/**
 * Expansions of extending loads and truncating stores.
 *
 * @module
 */

import { type Access, accessAt } from "../../../core/dag/access.ts";
import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { none, totalBits, type ValueType } from "../../../core/dag/value_type.ts";
import { alignUp, nextPowerOfTwo } from "../../../core/support/bits.ts";
import { legalIntegers } from "../actions.ts";
import type { Expander, Expansion } from "./expander.ts";

export const MEMORY: Partial<Record<Op, Expansion>> = {
  [Op.zextLoad]: extendingLoad,
  [Op.sextLoad]: extendingLoad,
  [Op.truncStore]: truncatingStore,
};

/** An extending load, or a plain one if `bits` fill the type. */
export function loadBits(b: DagBuilder, op: Op, type: ValueType, bits: number, address: Node, access: Access): Node {
  return bits === totalBits(type) ? b.load(type, address, access) : b.node(op, type, [address], bits, access);
}

/** A truncating store, or a plain one if `bits` are the whole value. */
export function storeBits(b: DagBuilder, value: Node, bits: number, address: Node, access: Access): Node {
  return bits === totalBits(value.type)
    ? b.store(value, address, access)
    : b.node(Op.truncStore, none, [value, address], bits, access);
}

/** Cuts a whole number of bytes in two, the low part a power of two; or gives `undefined` if one access must do. */
function split(bits: number, access: Access, x: Expander): { low: number; lowAt: number; highAt: number } | undefined {
  if (bits === 8 || access.ordering !== "none") return undefined;
  const low = nextPowerOfTwo(bits) / 2;
  return x.lowering.layout.littleEndian
    ? { low, lowAt: 0, highAt: low / 8 }
    : { low, lowAt: (bits - low) / 8, highAt: 0 };
}

/** A narrower legal integer that moves `bits` at once. */
function narrowerWay(op: Op, type: ValueType, bits: number, x: Expander): ValueType | undefined {
  return legalIntegers(x.legality).find((narrow) =>
    narrow.bits < type.bits &&
    (narrow.bits === bits || x.isLegal(op, narrow, op === Op.truncStore ? narrow : x.lowering.pointer, bits))
  );
}

function extendingLoad(node: Node, x: Expander): Node | undefined {
  const { b } = x;
  const { op, type, operands: [address], attribute: bits } = node;
  const access = node.data as Access;
  if (type.lanes) return undefined;
  const isSigned = op === Op.sextLoad;
  const other = isSigned ? Op.zextLoad : Op.sextLoad;
  const load = (how: Op, count: number, offset = 0, as = type): Node =>
    loadBits(b, how, as, count, b.offset(address, offset), accessAt(access, offset));
  const extend = (value: Node): Node => isSigned ? x.signExtendFrom(value, bits) : x.zeroExtendFrom(value, bits);

  if (bits === type.bits) return load(op, bits);
  if (bits % 8 !== 0) return extend(load(Op.zextLoad, Math.min(alignUp(bits, 8), type.bits)));
  const narrow = narrowerWay(op, type, bits, x);
  if (narrow) return b.resize(load(op, bits, 0, narrow), type, isSigned ? Op.sext : Op.zext);
  if (x.isLegal(other, type, address.type, bits) || narrowerWay(other, type, bits, x)) return extend(load(other, bits));
  const parts = split(bits, access, x);
  if (!parts) return undefined;
  const high = b.binary(Op.shl, load(op, bits - parts.low, parts.highAt), parts.low);
  return b.binary(Op.or, high, load(Op.zextLoad, parts.low, parts.lowAt));
}

function truncatingStore(node: Node, x: Expander): Node | undefined {
  const { b } = x;
  const { operands: [value, address], attribute: bits } = node;
  const access = node.data as Access;
  const { type } = value;
  if (type.lanes) return undefined;
  const store = (part: Node, count: number, offset = 0): Node =>
    storeBits(b, part, count, b.offset(address, offset), accessAt(access, offset));

  if (bits === type.bits) return store(value, bits);
  if (bits % 8 !== 0) return store(x.zeroExtendFrom(value, bits), Math.min(alignUp(bits, 8), type.bits));
  const narrow = narrowerWay(Op.truncStore, type, bits, x);
  if (narrow) return store(b.resize(value, narrow), bits);
  const parts = split(bits, access, x);
  if (!parts) return undefined;
  store(value, parts.low, parts.lowAt);
  return store(b.binary(Op.lshr, value, parts.low), bits - parts.low, parts.highAt);
}
