/**
 * Conversions that change the width of lanes, on vectors that need not be legal. Where operand and result are both
 * legal, so is every type on the way.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { f32, f64, i32, integer, type ValueType, withElement } from "../../../core/dag/value_type.ts";
import { hasPieces, listOf, picking, piecewise, window } from "../../kit/pieces.ts";
import * as sse from "./ops.ts";
import { pieceOf } from "./pieces.ts";
import { inLanesOf, isWide, narrow, type Site, wide } from "./types.ts";

export function convert({ op, type, operands: [value] }: Node, site: Site): Node | undefined {
  const { b, has } = site;
  const from = value.type;
  if (!hasPieces(type) || !hasPieces(from) || type.bits === from.bits) return undefined;
  const longs = withElement(type, i32);
  switch (op) {
    case Op.zext:
    case Op.anyext:
      return has("sse4.1") ? widening(site, sse.EXTEND_ZERO, type, value, from.bits) : undefined;
    case Op.sext:
      if (has("sse4.1")) return widening(site, sse.EXTEND_SIGN, type, value, from.bits);
      if (type.bits === 64) return from.bits === 32 ? undefined : b.resize(b.resize(value, longs, op), type, op);
      return b.binary(Op.ashr, repeatLanes(b, value, type), type.bits - from.bits);
    case Op.fpext:
      return widening(site, sse.FLOATS_TO_DOUBLES, type, value);
    case Op.fptrunc:
      return narrowing(site, sse.DOUBLES_TO_FLOATS, type, value);
    case Op.sitofp:
    case Op.uitofp:
      if (from.bits < 32) {
        return b.node(Op.sitofp, type, [b.resize(value, longs, op === Op.sitofp ? Op.sext : Op.zext)]);
      }
      return op === Op.sitofp && type.element === f64
        ? widening(site, sse.INTEGERS_TO_DOUBLES, type, value)
        : undefined;
    case Op.fptosi:
    case Op.fptoui:
      if (type.bits < 32) {
        // A number that does not fit is poison, so packing may saturate it.
        const whole = b.node(Op.fptosi, longs, [value]);
        if (type.lanes <= 4 && has("ssse3")) return b.resize(whole, type);
        if (op === Op.fptosi) return pack(site, sse.PACK_SIGNED, whole, type.bits);
        return type.bits === 8 || has("sse4.1")
          ? pack(site, sse.PACK_UNSIGNED, whole, type.bits)
          : b.resize(whole, type);
      }
      return op === Op.fptosi && from.element !== f32
        ? narrowing(site, sse.DOUBLES_TO_INTEGERS, type, value)
        : undefined;
    default:
      return undefined;
  }
}

export function widening(site: Site, op: Op, type: ValueType, value: Node, attribute = 0): Node {
  const { b } = site;
  const piece = pieceOf(type, site);
  const step = piece.lanes;
  const source = (start: number): Node => window(b, value, start, narrow(value.type).lanes, step);
  return piecewise(b, type.lanes, step, (start) => b.node(op, piece, [source(start)], attribute));
}

export function narrowing(site: Site, op: Op, type: ValueType, value: Node): Node {
  const { b } = site;
  const step = pieceOf(value.type, site).lanes;
  return piecewise(b, type.lanes, step, (start) => b.node(op, narrow(type), [window(b, value, start, step)]));
}

function repeatLanes(b: DagBuilder, value: Node, type: ValueType): Node {
  while (value.type !== type) {
    value = inLanesOf(b, value.type.bits * 2, picking(b, value, value, listOf(type.lanes * 2, (i) => i >> 1)));
  }
  return value;
}

/** Truncates in one shuffle. */
export function keepLowParts({ type, operands: [value] }: Node, { b }: Site): Node {
  const parts = inLanesOf(b, type.bits, value);
  return picking(b, parts, parts, listOf(type.lanes, (i) => i * value.type.bits / type.bits));
}

/** Narrows 32 or 16-bit lanes to `bits`, saturating. Only the last step is `op`: any other is signed. */
export function pack(site: Site, op: Op, value: Node, bits: number): Node {
  const { b } = site;
  const { lanes } = value.type;
  const halved = withElement(value.type, integer(value.type.bits / 2));
  const result = pieceOf(halved, site);
  const step = result.lanes / 2;
  const packed = piecewise(b, lanes, result.lanes, (start) => {
    const low = window(b, value, start, step);
    const high = start + step < lanes ? window(b, value, start + step, step) : low;
    const byHalves = b.node(result.bits === bits ? op : sse.PACK_SIGNED, result, [low, high]);
    if (!isWide(result)) return byHalves;
    const quarters = inLanesOf(b, 64, byHalves);
    return inLanesOf(b, result.bits, picking(b, quarters, quarters, [0, 2, 1, 3]));
  });
  return result.bits === bits ? packed : pack(site, op, packed, bits);
}

export function resizeMask(site: Site, mask: Node, type: ValueType): Node | undefined {
  const { b, has } = site;
  const { bits } = mask.type;
  if (!hasPieces(type) || !hasPieces(mask.type)) return undefined;
  if (type.bits > bits) return has("avx") && isWide(type) ? b.resize(mask, type, Op.sext) : undefined;
  if (type.bits >= Math.min(bits, 32)) return undefined;
  return pack(site, sse.PACK_SIGNED, bits === 64 ? b.resize(mask, withElement(type, i32)) : mask, type.bits);
}

/** An integer with a bit for the sign of each lane. */
export function packSigns(site: Site, value: Node): Node | undefined {
  const { b, has } = site;
  const { type } = value;
  const { lanes, bits } = type;
  if (!hasPieces(type)) return undefined;
  const piece = bits >= 32 && isWide(type) && has("avx") ? wide(type) : pieceOf(type, site);
  if (bits === 16 || bits > 8 && lanes > piece.lanes) {
    // Saturation keeps the sign.
    const longs = bits === 64 ? inLanesOf(b, 32, value) : undefined;
    const narrower = longs
      ? picking(b, longs, longs, listOf(lanes, (i) => i * 2 + 1))
      : pack(site, sse.PACK_SIGNED, value, bits / 2);
    return packSigns(site, narrower);
  }
  const whole = integer(lanes);
  const parts = listOf(Math.ceil(lanes / piece.lanes), (i) => {
    const signs = b.node(sse.SIGN_BITS, i32, [window(b, value, i * piece.lanes, piece.lanes)], bits);
    const part = b.resize(piece.lanes < 32 ? b.node(Op.assertZext, i32, [signs], piece.lanes) : signs, whole);
    return i === 0 ? part : b.binary(Op.shl, part, i * piece.lanes);
  });
  return parts.reduce((low, high) => b.binary(Op.or, low, high));
}
