/**
 * Conversions that change the width of lanes, kept in vector registers: a lane is doubled by
 * interleaving it with its upper half, and halved by picking every other half.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { asInteger, f64, integer, type ValueType, vector, withElement } from "../../../core/dag/value_type.ts";
import { floatFromInteger } from "../../../core/support/float.ts";
import { actionFor } from "../actions.ts";
import { times, type Vectors } from "./vectors.ts";

/** `undefined` if there is no better way than lane by lane. */
export function lowerConversion({ op, type, operands: [value] }: Node, v: Vectors): Node | undefined {
  const { b } = v;
  const from = asInteger(value.type);
  const to = asInteger(type);
  switch (op) {
    case Op.zext:
    case Op.sext:
    case Op.anyext:
      return v.widensByShuffles(from, to)
        ? b.resize(v.interleave(value, upperHalves(v, op, value)), type, op)
        : undefined;
    case Op.trunc:
      return v.widensByShuffles(to, from) ? b.resize(lowerHalves(v, value), type) : undefined;
    case Op.sitofp:
    case Op.uitofp:
      if (!v.widensByShuffles(from, to) || !v.pieceType(type).lanes) return undefined;
      if (type.element === f64 && !convertsWhole(v, type)) return plantInDoubles(v, value, op === Op.sitofp);
      return b.node(Op.sitofp, type, [b.resize(value, to, op === Op.sitofp ? Op.sext : Op.zext)]);
    case Op.fptosi:
    case Op.fptoui:
      if (!v.widensByShuffles(to, from) || !v.pieceType(value.type).lanes) return undefined;
      return b.resize(b.node(Op.fptosi, from, [value]), type);
    default:
      return undefined;
  }
}

function convertsWhole(v: Vectors, floats: ValueType): boolean {
  const piece = v.pieceType(floats);
  return actionFor(v.lowering.target.legality, Op.sitofp, piece, asInteger(piece)) !== "expand";
}

/** The low bits of the double 2 ** 52 count units, so an integer put there needs only that taken away. */
function plantInDoubles(v: Vectors, value: Node, isSigned: boolean): Node {
  const { b } = v;
  const type = withElement(value.type, f64);
  const bias = isSigned ? 1n << BigInt(value.type.bits - 1) : 0n;
  const zero = floatFromInteger(f64, 1n << 52n) | bias;
  return b.binary(Op.fsub, v.cast(b.binary(Op.xor, b.resize(value, asInteger(type)), zero), type), zero);
}

function upperHalves({ b }: Vectors, extension: Op, value: Node): Node {
  if (extension === Op.anyext) return value;
  const zero = b.constant(value.type, 0);
  return extension === Op.zext ? zero : b.node(Op.setcc, value.type, [value, zero], Condition.slt);
}

function lowerHalves(v: Vectors, value: Node): Node {
  const { lanes, bits } = value.type;
  const halves = v.cast(value, vector(2 * lanes, integer(bits / 2)));
  const first = v.lowering.layout.littleEndian ? 0 : 1;
  return v.shuffle(halves, halves, times(lanes, (i) => 2 * i + first));
}
