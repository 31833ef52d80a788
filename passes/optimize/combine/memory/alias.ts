/**
 * Alias analysis: whether two accesses can touch the same byte.
 *
 * An address is a base plus a constant. With one base, the constants decide. Otherwise the accesses are
 * apart only if their bases are different objects. An unknown index could come from another object's
 * address, since pointers are integers here, so it hides the object. Two address spaces share no memory, unless one is
 * the generic one; and then only the objects decide, since the numbers mean different things.
 *
 * @module
 */

import { type Access, isPlain } from "../../../../core/dag/access.ts";
import type { Node } from "../../../../core/dag/dag.ts";
import { isLoad, Op } from "../../../../core/dag/op.ts";
import { totalBits } from "../../../../core/dag/value_type.ts";
import type { Global } from "../../../../core/ir/module.ts";
import type { FrameSlot } from "../../../../core/machine/code.ts";
import { GENERIC, isSpaceCast } from "../../../../core/target/address_space.ts";

/** Offsets stay this small, so that they cannot wrap around even a 16-bit address space. */
const FARTHEST_UP = 1n << 14n;
const FARTHEST_DOWN = -FARTHEST_UP;

/** How many effects a transform looks past. */
export const LOOK_BACK = 8;

function isStore(op: Op): boolean {
  return op === Op.store || op === Op.truncStore;
}

export function isPlainStore({ op, data }: Node): boolean {
  return isStore(op) && isPlain(data as Access);
}

export function isPlainLoad({ op, data }: Node): boolean {
  return isLoad(op) && isPlain(data as Access);
}

export function addressOf({ operands }: Node): Node {
  return operands[operands.length - 1];
}

export function bitsInMemory({ op, type, operands, attribute }: Node): number {
  if (op === Op.load || op === Op.store) return totalBits(op === Op.load ? type : operands[0].type);
  return attribute * ((op === Op.truncStore ? operands[0].type : type).lanes || 1);
}

export function bytesInMemory(access: Node): number {
  return bitsInMemory(access) + 7 >> 3;
}

function hasOffset({ op, operands }: Node): boolean {
  if (op !== Op.add || operands[1].op !== Op.constant) return false;
  const offset = operands[1].data as bigint;
  return offset < FARTHEST_UP && offset > FARTHEST_DOWN;
}

export function baseOf(address: Node): Node {
  return hasOffset(address) ? address.operands[0] : address;
}

/** How many bytes `to` lies above `from`, or `NaN` if that is unknown. */
export function distance(from: Node, to: Node): number {
  if (from === to) return 0;
  const one = baseOf(from);
  const other = baseOf(to);
  const added = (to === other ? 0 : Number(to.operands[1].data)) - (from === one ? 0 : Number(from.operands[1].data));
  if (one === other) return added;
  const isSameSymbol = one.op === Op.symbol && other.op === Op.symbol && one.data === other.data;
  return isSameSymbol ? added + other.attribute - one.attribute : NaN;
}

/** How many bytes the access `to` lies above `from`, or `NaN` if that is unknown. */
export function gapBetween(from: Node, to: Node): number {
  const isSameSpace = (from.data as Access).addressSpace === (to.data as Access).addressSpace;
  return isSameSpace ? distance(addressOf(from), addressOf(to)) : NaN;
}

/** Whether the later access reaches every byte of the earlier one. */
export function covers(later: Node, earlier: Node): boolean {
  const offset = gapBetween(later, earlier);
  return offset >= 0 && offset + bytesInMemory(earlier) <= bytesInMemory(later);
}

/** Like `gapBetween`, for two loads that are to become one. */
export function gapBetweenAlike(from: Node, to: Node): number {
  return (from.data as Access).invariant === (to.data as Access).invariant ? gapBetween(from, to) : NaN;
}

/** A cast leads to the same object as its operand does. */
function originOf(access: Node): Node {
  const base = baseOf(addressOf(access));
  return isSpaceCast(base.op) ? base.operands[0] : base;
}

function isObject({ op }: Node): boolean {
  return op === Op.slot || op === Op.symbol;
}

export function mayOverlap(one: Node, other: Node, slots: readonly FrameSlot[]): boolean {
  const space = (one.data as Access).addressSpace;
  const otherSpace = (other.data as Access).addressSpace;
  if (space !== otherSpace && space !== GENERIC && otherSpace !== GENERIC) return false;
  const gap = gapBetween(one, other);
  if (!Number.isNaN(gap)) return gap < bytesInMemory(one) && -gap < bytesInMemory(other);
  const first = originOf(one);
  const second = originOf(other);
  if (!isObject(first) || !isObject(second)) return true;
  if (first.op !== second.op) return false;
  // The linker can give two declared names one address, and the areas of stack arguments overlap each other.
  return first.op === Op.slot
    ? first.attribute === second.attribute ||
      slots[first.attribute].kind !== "local" && slots[second.attribute].kind !== "local"
    : first.data === second.data || !isSoleName(first) || !isSoleName(second);
}

function isSoleName({ data }: Node): boolean {
  const { kind, isDeclaration, linkage } = data as Global;
  return kind === "variable" && !isDeclaration &&
    (linkage === "internal" || linkage === "private" || linkage === "external");
}

/** Whether an effect can change what a load reads. */
export function mayClobber(effect: Node, load: Node, slots: readonly FrameSlot[]): boolean {
  return !isPlainStore(effect) || mayOverlap(effect, load, slots);
}
