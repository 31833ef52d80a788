/**
 * A 512-bit vector as halves and quarters, and a shorter one as the start of a 512-bit one. Those are the ways to do
 * whatever has no instruction at its own size.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import { constantLanes, constantOf, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { totalBits, vector } from "../../../core/dag/value_type.ts";
import { listOf } from "../../kit/pieces.ts";
import { half } from "../vectors/halves.ts";
import { type Site, unviewed, viewAs } from "../vectors/types.ts";
import { EXTRACT, INSERT, REPEAT, RESIZED, ZERO_FILLED } from "./ops.ts";
import { isFull, isMask, sized } from "./types.ts";

/** The same first lanes in a vector or a mask of another length. */
export function resized(b: DagBuilder, value: Node, lanes: number): Node {
  const type = vector(lanes, value.type.element);
  if (type === value.type) return value;
  if (value.op === Op.undef || value.op === Op.constant) return b.leaf(value.op, type, 0, value.data);
  const known = isMask(type) ? undefined : constantLanes(value);
  if (known) return b.vectorConstant(type, listOf(lanes, (i) => known[i % known.length]));
  if (value.op === RESIZED) return resized(b, value.operands[0], lanes);
  return isFull(value.type) && !isMask(type) ? part(b, value, totalBits(type), 0) : b.node(RESIZED, type, [value]);
}

/** The part of `bits` that `index` numbers, if no instruction is needed to get at it. */
export function partAtHand(b: DagBuilder, value: Node, bits: number, index: number): Node | undefined {
  const type = sized(value.type, bits);
  const start = index * bits;
  const known = constantLanes(value);
  if (known) return b.vectorConstant(type, known.slice(index * type.lanes, (index + 1) * type.lanes));
  const { op, operands, attribute } = unviewed(value);
  const within = (source: Node, from: number): Node | undefined => {
    const size = totalBits(source.type);
    if (start < from || start + bits > from + size) return undefined;
    return viewAs(b, type, size === bits ? source : half(b, source, (start - from) / bits));
  };
  const innerBits = op === Op.undef ? 0 : operands.length > 0 ? totalBits(operands.at(-1)!.type) : 0;
  const isBeyond = start >= innerBits;
  let found: Node | undefined;
  if (op === Op.undef || op === RESIZED && isBeyond) found = b.leaf(Op.undef, type);
  else if (op === ZERO_FILLED && isBeyond) found = b.constant(type, 0);
  else if (op === RESIZED || op === ZERO_FILLED) found = within(operands[0], 0);
  else if (op === REPEAT) found = within(operands[0], start - start % innerBits);
  else if (op === INSERT) {
    const from = attribute * innerBits;
    const isApart = start + bits <= from || start >= from + innerBits;
    found = isApart ? viewAs(b, type, part(b, operands[0], bits, index)) : within(operands[1], from);
  }
  return found ?? (index === 0 ? b.node(RESIZED, type, [value]) : undefined);
}

export function part(b: DagBuilder, value: Node, bits: number, index: number): Node {
  return partAtHand(b, value, bits, index) ?? b.node(EXTRACT, sized(value.type, bits), [value], index);
}

/** `whole` with another value for the part that `index` numbers. */
export function inserted(b: DagBuilder, whole: Node, value: Node, index: number): Node {
  const { type } = whole;
  const piece = viewAs(b, sized(type, totalBits(value.type)), value);
  if (value.op === Op.undef) return whole;
  const { op, operands, attribute } = whole;
  const isHidden = (op === INSERT && attribute === index || op === RESIZED && index === 0) &&
    totalBits(operands.at(-1)!.type) === totalBits(piece.type);
  if (isHidden) return inserted(b, op === INSERT ? viewAs(b, type, operands[0]) : b.leaf(Op.undef, type), value, index);
  if (index === 0 && whole.op === Op.undef) return resized(b, piece, type.lanes);
  if (index === 0 && constantOf(whole) === 0n) return b.node(ZERO_FILLED, type, [piece]);
  return b.node(INSERT, type, [whole, piece], index);
}

export function joined(b: DagBuilder, low: Node, high: Node): Node {
  const type = sized(low.type, 512);
  if (low === high && low.op !== Op.undef) return b.node(REPEAT, type, [low]);
  if (constantOf(high) === 0n) return inserted(b, b.constant(type, 0), low, 0);
  return inserted(b, resized(b, low, type.lanes), high, 1);
}

/** For an operation whose operands and result all have 512 bits. */
export function byHalves({ op, type, operands, attribute }: Node, { b }: Site): Node {
  const on = (which: number): Node =>
    b.node(op, sized(type, 256), operands.map((each) => part(b, each, 256, which)), attribute);
  return joined(b, on(0), on(1));
}

/** For an operation on shorter vectors of one size, or their masks, where only the 512-bit instruction exists. */
export function inFullRegisters({ op, type, operands, attribute }: Node, { b }: Site): Node {
  const full = sized(type, 512);
  const sources = operands.map((each) => each.type.lanes ? resized(b, each, full.lanes) : each);
  return resized(b, b.node(op, full, sources, attribute), type.lanes);
}
