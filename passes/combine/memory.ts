/**
 * Simplifications of loads and stores. None changes the order of effects or touches a byte that the
 * program did not, and only plain accesses are merged or narrowed.
 *
 * @module
 */

import { type Access, accessAt, isPlain } from "../../core/access.ts";
import { bitLength, lowMask } from "../../core/bits.ts";
import { constantOf, type Node } from "../../core/dag/dag.ts";
import { isLoad, Op } from "../../core/dag/op.ts";
import { asInteger, none, totalBits, type ValueType } from "../../core/value_type.ts";
import type { Context, Transform } from "./context.ts";

export const MEMORY_TRANSFORMS: readonly Transform[] = [
  { ops: [Op.load, Op.zextLoad, Op.sextLoad], apply: forwardLastStore },
  { ops: [Op.store], apply: storeFloatConstantAsInteger, stage: "early" },
  { ops: [Op.zext, Op.sext, Op.anyext], apply: extendInLoad, stage: "late" },
  { ops: [Op.and, Op.sextInReg, Op.trunc], apply: narrowLoad, stage: "late" },
  { ops: [Op.bitcast], apply: loadAsOtherType, stage: "late" },
  { ops: [Op.store, Op.truncStore], apply: storeWithoutCast, stage: "late" },
];

function bitsInMemory({ op, type, operands, attribute }: Node): number {
  return op === Op.load ? totalBits(type) : op === Op.store ? totalBits(operands[0].type) : attribute;
}

function forwardLastStore(load: Node, context: Context): Node | undefined {
  const { op, type, chain: store } = load, { b } = context;
  if (store === undefined || store.op !== Op.store && store.op !== Op.truncStore) return undefined;
  if (store.operands[1] !== load.operands[0]) return undefined;
  const read = load.data as Access,
    written = store.data as Access,
    value = store.operands[0],
    bits = bitsInMemory(load);
  if (!isPlain(read) || !isPlain(written) || read.addressSpace !== written.addressSpace) return undefined;
  if (bits !== bitsInMemory(store)) return undefined;
  if (op === Op.load && store.op === Op.store) {
    if (value.type === type) return value;
    const canCast = type.lanes === 0 && value.type.lanes === 0 && context.allows(Op.bitcast, type, value.type);
    return canCast ? b.node(Op.bitcast, type, [value]) : undefined;
  }
  if (value.type !== type || type.lanes !== 0) return undefined;
  if (op === Op.sextLoad) {
    return context.allows(Op.sextInReg, type, type, bits) ? b.node(Op.sextInReg, type, [value], bits) : undefined;
  }
  const canMask = context.allows(Op.and, type, type) && context.allows(Op.constant, type);
  return canMask ? b.binary(Op.and, value, lowMask(bits)) : undefined;
}

/** An integer constant needs no pool entry. */
function storeFloatConstantAsInteger({ operands, data }: Node, context: Context): Node | undefined {
  const { op, type, data: bits } = operands[0];
  if (op !== Op.constant || type.kind !== "float" || type.lanes !== 0) return undefined;
  if (!isPlain(data as Access) || !context.isLegalType(asInteger(type))) return undefined;
  return context.b.store(context.b.constant(asInteger(type), bits as bigint), operands[1], data as Access);
}

/** Whether a load made here would read the same memory, and would be the only one left. */
function canLoadAgain(node: Node, context: Context): boolean {
  return isLoad(node.op) && node.block === context.b.block && node.chain === context.b.chain &&
    isPlain(node.data as Access) && context.usesOf(node) === 1;
}

/** Loads `bits` of what `load` read, from bit `skipped` upward, and extends them with `extension`. */
function loadAgain(
  load: Node,
  extension: Op,
  type: ValueType,
  bits: number,
  skipped: number,
  context: Context,
): Node | undefined {
  const { b } = context, address = load.operands[0], above = bitsInMemory(load) - bits - skipped;
  if (type.lanes !== 0 || above < 0 || bits < 8 || (bits & bits - 1) !== 0 || (above | skipped) % 8 !== 0) {
    return undefined;
  }
  const op = bits === type.bits ? Op.load : extension, attribute = op === Op.load ? 0 : bits;
  const offset = (context.lowering.layout.littleEndian ? skipped : above) / 8;
  if (!context.allows(op, type, address.type, attribute)) return undefined;
  if (
    offset !== 0 && !(context.allows(Op.add, address.type, address.type) && context.allows(Op.constant, address.type))
  ) return undefined;
  return b.node(op, type, [b.offset(address, offset)], attribute, accessAt(load.data as Access, offset));
}

function extendInLoad({ op, type, operands }: Node, context: Context): Node | undefined {
  const load = operands[0];
  if (!canLoadAgain(load, context) || op === Op.zext && load.op === Op.sextLoad) return undefined;
  const extension = load.op !== Op.load ? load.op : op === Op.sext ? Op.sextLoad : Op.zextLoad;
  return loadAgain(load, extension, type, bitsInMemory(load), 0, context);
}

/** Loads only the bytes that a mask, a sign extension or a truncation keeps, perhaps after a shift. */
function narrowLoad({ op, type, operands, attribute }: Node, context: Context): Node | undefined {
  const source = operands[0];
  const isShifted = source.op === Op.lshr && source.operands[1].op === Op.constant && context.usesOf(source) === 1;
  const load = isShifted ? source.operands[0] : source, skipped = isShifted ? Number(source.operands[1].data) : 0;
  if (!canLoadAgain(load, context) || skipped < 0) return undefined;
  if (op === Op.sextInReg) return loadAgain(load, Op.sextLoad, type, attribute, skipped, context);
  if (op === Op.trunc) {
    const bits = isShifted ? type.bits : Math.min(type.bits, bitsInMemory(load));
    return loadAgain(load, load.op, type, bits, skipped, context);
  }
  const mask = constantOf(operands[1]);
  if (mask === undefined || mask < 0n || (mask & mask + 1n) !== 0n) return undefined;
  return loadAgain(load, Op.zextLoad, type, bitLength(mask), skipped, context);
}

function loadAsOtherType({ type, operands }: Node, context: Context): Node | undefined {
  const load = operands[0];
  if (load.op !== Op.load || !canLoadAgain(load, context)) return undefined;
  const address = load.operands[0];
  return context.allows(Op.load, type, address.type) ? context.b.load(type, address, load.data as Access) : undefined;
}

function storeWithoutCast(store: Node, context: Context): Node | undefined {
  const value = store.operands[0], isBitcast = value.op === Op.bitcast && store.op === Op.store;
  const isResized = value.op >= Op.zext && value.op <= Op.trunc && value.type.lanes === 0;
  if (!isBitcast && !isResized || !isPlain(store.data as Access) || context.usesOf(value) !== 1) return undefined;
  const source = value.operands[0], bits = bitsInMemory(store), available = totalBits(source.type);
  const op = bits === available ? Op.store : Op.truncStore, attribute = op === Op.store ? 0 : bits;
  if (bits > available || !context.allows(op, none, source.type, attribute)) return undefined;
  return context.b.node(op, none, [source, store.operands[1]], attribute, store.data);
}
