/**
 * Conversions between lanes of different widths, for vectors of any length.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { f32, f64, i32, integer, type ValueType, withElement } from "../../../core/dag/value_type.ts";
import type { VectorLowering } from "../../../core/target/legality.ts";
import { hasPieces, listOf, piecewise, window } from "../../kit/pieces.ts";
import { prefixOf } from "../types.ts";
import { applied, extended, filledWith, HIGH, inLanesOf, SIGNED } from "./ops.ts";

/** The register that holds half a register's worth of lanes from `start` on, and whether they are its upper ones. */
function halfAt(b: DagBuilder, value: Node, start: number): readonly [Node, boolean] {
  const { lanes } = filledWith(value.type.element);
  const whole = window(b, value, start - start % lanes, lanes);
  const first = start % lanes;
  if (whole.op !== Op.shuffle || whole.operands[0].type !== whole.type) return [whole, first > 0];
  const wanted = (whole.data as readonly number[]).slice(first, first + lanes / 2);
  const from = [0, 1, 2, 3].find((half) => wanted.every((lane, i) => lane < 0 || lane === half * lanes / 2 + i));
  return from === undefined ? [whole, first > 0] : [whole.operands[from >> 1], from % 2 === 1];
}

function extend(b: DagBuilder, value: Node, type: ValueType, op: Op): Node {
  const { lanes, bits } = value.type;
  const doubled = piecewise(b, lanes, 64 / bits, (start) => {
    const [source, isHigh] = halfAt(b, value, start);
    return extended(b, source, (op === Op.sext ? SIGNED : 0) + (isHigh ? HIGH : 0));
  });
  return b.resize(doubled, type, op);
}

/** An instruction that reads or writes two lanes of 64 bits, and the low two of 32. */
function inPairs(b: DagBuilder, mnemonic: string, value: Node, { element, lanes }: ValueType): Node {
  const { lanes: length } = filledWith(value.type.element);
  return piecewise(b, lanes, 2, (start) => {
    const source = window(b, value, start, length, start % length === 0 ? length : 2);
    return applied(b, mnemonic, filledWith(element), source);
  });
}

function convert({ op, type, operands: [value] }: Node, b: DagBuilder): Node | undefined {
  if (!hasPieces(type) || !hasPieces(value.type)) return undefined;
  const words = withElement(type, i32);
  switch (op) {
    case Op.zext:
    case Op.sext:
    case Op.anyext:
      return extend(b, value, type, op);
    case Op.fpext:
      return inPairs(b, "f64x2.promote_low_f32x4", value, type);
    case Op.fptrunc:
      return inPairs(b, "f32x4.demote_f64x2_zero", value, type);
    case Op.sitofp:
    case Op.uitofp: {
      if (type.element !== f64 || value.type.bits > 32) return undefined;
      const [letter, extension] = op === Op.sitofp ? ["s", Op.sext] : ["u", Op.zext];
      return inPairs(b, `f64x2.convert_low_i32x4_${letter}`, b.resize(value, words, extension), type);
    }
    case Op.fptosi:
    case Op.fptoui:
    case Op.fptosiSat:
    case Op.fptouiSat: {
      const saturates = op === Op.fptosiSat || op === Op.fptouiSat;
      const isSigned = op === Op.fptosi || op === Op.fptosiSat;
      if (saturates && type.bits < 32) return clamp(b, b.node(op, words, [value]), type, isSigned);
      if (value.type.element === f32 || type.bits > 32) return undefined;
      return b.resize(inPairs(b, `i32x4.trunc_sat_f64x2_${isSigned ? "s" : "u"}_zero`, value, words), type);
    }
    default:
      return undefined;
  }
}

function clamp(b: DagBuilder, words: Node, type: ValueType, isSigned: boolean): Node {
  return narrow(b, isSigned ? words : b.binary(Op.umin, words, 2 ** type.bits - 1), type, isSigned);
}

/** Truncates signed lanes of at most 32 bits, to the nearest value that the type has when it is read as signed or not. */
export function narrow(b: DagBuilder, value: Node, type: ValueType, isSigned: boolean): Node {
  if (value.type === type) return value;
  const { lanes, bits } = value.type;
  const [from, to] = [inLanesOf(bits), inLanesOf(bits / 2)];
  const mnemonic = `${prefixOf(to)}.narrow_${prefixOf(from)}_${isSigned || to.bits > type.bits ? "s" : "u"}`;
  const halved = piecewise(b, lanes, to.lanes, (start) => {
    const low = window(b, value, start, from.lanes);
    return applied(
      b,
      mnemonic,
      to,
      low,
      start + from.lanes < lanes ? window(b, value, start + from.lanes, from.lanes) : low,
    );
  });
  return narrow(b, halved, type, isSigned);
}

function resizeMask(b: DagBuilder, mask: Node, type: ValueType): Node | undefined {
  if (!hasPieces(mask.type) || !hasPieces(type)) return undefined;
  if (type.bits > mask.type.bits) return extend(b, mask, type, Op.sext);
  return mask.type.bits <= 32 ? narrow(b, mask, type, true) : undefined;
}

export function signBitsOf(b: DagBuilder, value: Node): Node {
  return b.node(Op.assertZext, i32, [applied(b, `${prefixOf(value.type)}.bitmask`, i32, value)], value.type.lanes);
}

function packMask(b: DagBuilder, mask: Node): Node | undefined {
  if (!hasPieces(mask.type)) return undefined;
  const { lanes, bits } = mask.type;
  const piece = inLanesOf(bits);
  const parts = listOf(Math.ceil(lanes / piece.lanes), (i) => {
    const part = signBitsOf(b, window(b, mask, i * piece.lanes, piece.lanes));
    return i === 0 ? part : b.binary(Op.shl, part, i * piece.lanes);
  });
  return b.resize(parts.reduce((low, high) => b.binary(Op.or, low, high)), integer(lanes));
}

export const VECTOR_LOWERING: Omit<VectorLowering, "idioms"> = { convert, resizeMask, packMask };
