/**
 * Conversions that change the width of lanes, on vectors that need not be legal. AVX-512 adds longer ones, unsigned
 * ones, those of 64-bit integers, and truncations.
 *
 * @module
 */

import { constantOf, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { f16, f32, i16, i32, type ValueType, withElement } from "../../../core/dag/value_type.ts";
import { lowMask } from "../../../core/support/bits.ts";
import { hasPieces, piecewise, window } from "../../kit/pieces.ts";
import { bitsOfHalves } from "../vectors/idioms/half_floats.ts";
import * as sse from "../vectors/ops.ts";
import type { Site } from "../vectors/types.ts";
import * as own from "./ops.ts";
import { hasLanes, sized, stepFor } from "./types.ts";

/** Whether a vector has more bits than AVX2 can take, and a register can. */
function isLong({ lanes }: ValueType, bits: number, { has }: Site): boolean {
  return lanes * bits > 256 && !has("no-512-bit");
}

/** Converts as many lanes at a time as the wider of the two types allows. */
export function inPieces(site: Site, op: Op, type: ValueType, value: Node, attribute = 0): Node {
  const { b, has } = site;
  const bits = Math.max(type.bits, value.type.bits);
  const step = stepFor(has, type.lanes, bits);
  const [from, to] = [value.type, type].map((each) => sized(each, Math.max(128, step * each.bits)));
  const converted = (start: number): Node => b.node(op, to, [window(b, value, start, from.lanes, step)], attribute);
  return piecewise(b, type.lanes, step, converted);
}

function truncates(from: ValueType, { has }: Site): boolean {
  return hasLanes(from, has) && (has("avx512vl") || from.lanes * from.bits > 128);
}

/** `undefined` if AVX2's way is as good, or the only one. */
export function convert({ op, type, operands: [value] }: Node, site: Site): Node | undefined {
  const { b, has } = site;
  const from = value.type;
  if (!hasPieces(type) || !hasPieces(from) || type.bits === from.bits) return undefined;
  const by = (native: Op, attribute = 0): Node => inPieces(site, native, type, value, attribute);
  const ifLong = (native: Op, attribute = 0): Node | undefined =>
    isLong(type, Math.max(type.bits, from.bits), site) && hasLanes(type, has) ? by(native, attribute) : undefined;
  switch (op) {
    case Op.zext:
    case Op.anyext:
      return ifLong(sse.EXTEND_ZERO, from.bits);
    case Op.sext:
      return ifLong(sse.EXTEND_SIGN, from.bits);
    case Op.trunc:
      return truncates(from, site) ? by(own.TRUNCATE) : undefined;
    case Op.fpext:
      return ifLong(sse.FLOATS_TO_DOUBLES);
    case Op.fptrunc:
      return ifLong(sse.DOUBLES_TO_FLOATS);
    case Op.sitofp:
    case Op.uitofp: {
      const isSigned = op === Op.sitofp;
      if (from.bits < 32) {
        return b.node(Op.sitofp, type, [b.resize(value, withElement(type, i32), isSigned ? Op.sext : Op.zext)]);
      }
      if (from.bits === 64 && !has("avx512dq")) return undefined;
      return !isSigned
        ? by(own.FROM_UNSIGNED)
        : from.bits === 64
        ? by(own.FROM_SIGNED)
        : ifLong(sse.INTEGERS_TO_DOUBLES);
    }
    case Op.fptosi:
    case Op.fptoui:
      if (type.bits < 32) return b.resize(b.node(Op.fptosi, withElement(type, i32), [value]), type);
      if (type.bits === 64 && !has("avx512dq")) return undefined;
      return op === Op.fptoui
        ? by(own.TO_UNSIGNED)
        : type.bits === 64
        ? by(own.TO_SIGNED)
        : ifLong(sse.DOUBLES_TO_INTEGERS);
    default:
      return undefined;
  }
}

/** A truncation of lanes that have just been brought within the narrower type's range. */
export function saturate({ type, operands: [value] }: Node, site: Site): Node | undefined {
  if (!truncates(value.type, site)) return undefined;
  const under = (node: Node | undefined, op: Op, bound: bigint): Node | undefined =>
    node?.op === op && constantOf(node.operands[1]) === bound ? node.operands[0] : undefined;
  const clamped = (low: bigint, high: bigint): Node | undefined =>
    under(under(value, Op.smin, high), Op.smax, low) ?? under(under(value, Op.smax, low), Op.smin, high);
  const most = lowMask(type.bits);
  const signed = clamped(~(most >> 1n), most >> 1n);
  if (signed) return inPieces(site, own.SATURATE_SIGNED, type, signed);
  const ofSigned = clamped(0n, most);
  const unsigned = ofSigned ? site.b.binary(Op.smax, ofSigned, 0) : under(value, Op.umin, most);
  return unsigned && inPieces(site, own.SATURATE_UNSIGNED, type, unsigned);
}

/** Between many halves and floats. Arithmetic goes by way of those. */
export function convertHalves({ op, type, operands }: Node, site: Site): Node | undefined {
  const { b } = site;
  const [value] = operands;
  const words = withElement(type, i16);
  if (!hasPieces(words) || !isLong(type, 32, site)) return undefined;
  if (op === Op.fpext && value.type.element === f16) {
    const floats = inPieces(site, sse.HALVES_TO_FLOATS, withElement(type, f32), bitsOfHalves(b, value));
    return b.resize(floats, type, op);
  }
  if (op !== Op.fpext && op !== Op.fptrunc) {
    const floats = withElement(type, f32);
    return b.node(Op.fptrunc, type, [b.node(op, floats, operands.map((each) => b.node(Op.fpext, floats, [each])))]);
  }
  const isNarrowed = op === Op.fptrunc && type.element === f16 && value.type.element === f32;
  return isNarrowed ? b.reinterpret(inPieces(site, sse.FLOATS_TO_HALVES, words, value), type) : undefined;
}
