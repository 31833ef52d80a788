/**
 * Half-precision floats with F16C, scalar ones too.
 *
 * @module
 */

import type { DagBuilder } from "../../../../core/dag/builder.ts";
import type { Node } from "../../../../core/dag/dag.ts";
import { Op } from "../../../../core/dag/op.ts";
import { f16, f32, i16, i32, integer, type ValueType, withElement } from "../../../../core/dag/value_type.ts";
import { narrowing, widening } from "../conversions.ts";
import * as sse from "../ops.ts";
import { type Site, v4f32, v8i16 } from "../types.ts";

/** Intrinsics take halves as integers. Going back to those keeps the vector from being taken apart. */
export function bitsOfHalves(b: DagBuilder, halves: Node): Node {
  return b.reinterpret(halves.op === Op.bitcast ? halves.operands[0] : halves, withElement(halves.type, i16));
}

/** A float has over twice the precision of a half, so arithmetic in it rounds just as well. */
export function inFloats({ op, type, operands, attribute }: Node, site: Site): Node | undefined {
  const { b } = site;
  const [value] = operands;
  const floats = withElement(type, f32);
  const words = withElement(type, integer(16));
  const viaLaneZero = (native: Op, scalar: Node, from: ValueType, to: ValueType): Node =>
    b.node(sse.TO_SCALAR, to === v4f32 ? f32 : i32, [b.node(native, to, [b.node(sse.FROM_SCALAR, from, [scalar])])]);
  if (op === Op.fpext) {
    const bits = bitsOfHalves(b, value);
    const widened = type.lanes
      ? widening(site, sse.HALVES_TO_FLOATS, floats, bits)
      : viaLaneZero(sse.HALVES_TO_FLOATS, b.resize(bits, i32), v8i16, v4f32);
    return b.resize(widened, type, op);
  }
  if (op !== Op.fptrunc) {
    const widened = operands.map((each) => each.type.element === f16 ? b.node(Op.fpext, floats, [each]) : each);
    const result = b.node(op, type.element === f16 ? floats : type, widened, attribute);
    return type.element === f16 ? b.node(Op.fptrunc, type, [result]) : result;
  }
  if (value.type !== floats) return undefined;
  const bits = type.lanes
    ? narrowing(site, sse.FLOATS_TO_HALVES, words, value)
    : b.resize(viaLaneZero(sse.FLOATS_TO_HALVES, value, v4f32, v8i16), words);
  return b.node(Op.bitcast, type, [bits]);
}
