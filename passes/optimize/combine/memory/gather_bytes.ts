/**
 * Turns an `or` that puts neighbouring bytes of memory together into one load, swapped if their order
 * is not the machine's. Each byte of the result is traced back through shifts, masks and casts.
 *
 * @module
 */

import type { Access } from "../../../../core/dag/access.ts";
import { constantOf, type Node } from "../../../../core/dag/dag.ts";
import { isLoad, Op } from "../../../../core/dag/op.ts";
import { integer } from "../../../../core/dag/value_type.ts";
import { allowsAlignment } from "../../../../core/target/legality.ts";
import type { Context } from "../context.ts";
import { addressOf, bitsInMemory, gapBetweenAlike } from "./alias.ts";
import { canLoadAgain } from "./reload.ts";

/** Enough for eight bytes shifted in one at a time. */
const DEEPEST = 16;

/** A byte is zero, or is loaded, or `undefined` if it is anything else. */
type ByteOrigin = "zero" | { readonly load: Node; readonly offset: number } | undefined;

function sourceOf(node: Node, byte: number, depth: number, context: Context): ByteOrigin {
  const { op, type, operands } = node;
  if (byte < 0 || byte * 8 >= type.bits) return "zero";
  if (depth > DEEPEST || depth > 0 && context.usesOf(node) !== 1) return undefined;
  switch (op) {
    case Op.or: {
      const right = sourceOf(operands[1], byte, depth + 1, context);
      const left = right && sourceOf(operands[0], byte, depth + 1, context);
      return right === "zero" ? left : left === "zero" ? right : undefined;
    }
    case Op.shl:
    case Op.lshr: {
      const bytes = Number(constantOf(operands[1])) / 8;
      if (!Number.isInteger(bytes) || bytes < 0) return undefined;
      return sourceOf(operands[0], op === Op.shl ? byte - bytes : byte + bytes, depth + 1, context);
    }
    case Op.and: {
      const mask = constantOf(operands[1]);
      const kept = mask === undefined ? 1n : mask >> BigInt(byte * 8) & 0xffn;
      return kept === 0n ? "zero" : kept === 0xffn ? sourceOf(operands[0], byte, depth + 1, context) : undefined;
    }
    case Op.zext:
    case Op.trunc:
      return sourceOf(operands[0], byte, depth + 1, context);
    case Op.bswap:
      return sourceOf(operands[0], type.bits / 8 - 1 - byte, depth + 1, context);
    default:
      return isLoad(op) && canLoadAgain(node, context) ? loadedByte(node, byte, context) : undefined;
  }
}

function loadedByte(load: Node, byte: number, { lowering }: Context): ByteOrigin {
  const bytes = bitsInMemory(load) / 8;
  if (!Number.isInteger(bytes)) return undefined;
  if (byte >= bytes) return load.op === Op.zextLoad ? "zero" : undefined;
  return { load, offset: lowering.layout.littleEndian ? byte : bytes - 1 - byte };
}

export function gatherBytes(root: Node, context: Context): Node | undefined {
  const { type } = root;
  const first = type.lanes === 0 ? sourceOf(root, 0, 0, context) : undefined;
  if (first === undefined || first === "zero") return undefined;
  let lowest = first;
  let count = 1;
  let step = 0;
  for (let byte = 1; byte * 8 < type.bits; byte++) {
    const source = sourceOf(root, byte, 0, context);
    if (source === "zero") continue;
    if (source === undefined || byte !== count++) return undefined;
    const gap = gapBetweenAlike(first.load, source.load) + source.offset - first.offset;
    if (byte === 1) step = gap;
    if (Math.abs(step) !== 1 || gap !== byte * step) return undefined;
    if (step < 0) lowest = source;
  }
  if (count === 1 || (count & count - 1) !== 0) return undefined;
  const isSwapped = (step > 0) !== context.lowering.layout.littleEndian;
  return lowest.offset === 0 ? loadWhole(root, lowest.load, count, isSwapped, context) : undefined;
}

function loadWhole(
  { type }: Node,
  lowest: Node,
  bytes: number,
  isSwapped: boolean,
  context: Context,
): Node | undefined {
  const { b } = context;
  const address = addressOf(lowest);
  const access = lowest.data as Access;
  const bits = bytes * 8;
  const canWiden = context.isLegalType(integer(bits)) && context.allows(Op.zext, type, integer(bits));
  const held = isSwapped && bits < type.bits && canWiden ? integer(bits) : type;
  const spare = held.bits - bits;
  const op = spare === 0 ? Op.load : Op.zextLoad;
  const attribute = spare === 0 ? 0 : bits;
  const { legality } = context.lowering.target;
  if (legality.keepsAccessWidths || !allowsAlignment(legality, bytes, access.align)) return undefined;
  if (!context.allowsAccess(lowest, { op, type: held, attribute })) return undefined;
  if (isSwapped && !(context.allows(Op.bswap, held, held) && context.allows(Op.lshr, held, held))) return undefined;
  const loaded = b.node(op, held, [address], attribute, access);
  if (!isSwapped) return loaded;
  const swapped = b.node(Op.bswap, held, [loaded]);
  return b.resize(spare === 0 ? swapped : b.binary(Op.lshr, swapped, spare), type);
}
