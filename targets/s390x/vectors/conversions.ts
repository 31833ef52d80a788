/**
 * Conversions of vectors. Extending with zeros and truncating are shuffles, which the shared legalizer makes.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import {
  asInteger,
  f32,
  f64,
  i64,
  integer,
  totalBits,
  type ValueType,
  withElement,
} from "../../../core/dag/value_type.ts";
import type { Pattern } from "../../../core/pattern/pattern.ts";
import { ofType } from "../../../core/pattern/term.ts";
import { type ActionEntry, actions } from "../../../core/target/legality.ts";
import { hasPieces, listOf, picking, piecewise, window } from "../../kit/pieces.ts";
import { operations, x } from "../../kit/vocabulary.ts";
import type { VectorLevel } from "../features.ts";
import {
  doubled,
  filledWith,
  operate,
  sizeLetter,
  v16i8,
  v2f64,
  v2i64,
  v4f32,
  v4i32,
  v8i16,
  vectorial,
  withHalfwordSpelled,
} from "./types.ts";

/** A register's left half, and its right. */
export const HALVES: readonly number[] = [0, 1];

function unpackSigned(b: DagBuilder, value: Node, half: number): Node {
  const { type } = value;
  const mnemonic = half === 0 ? `vuph${sizeLetter(type.bits)}` : withHalfwordSpelled("vupl", type.bits);
  return operate(b, mnemonic, doubled(type), value);
}

/** `vldeb` reads the even lanes. */
export function widenFloats(b: DagBuilder, value: Node, half: number): Node {
  return operate(b, "vldeb", v2f64, picking(b, value, value, [2 * half, -1, 2 * half + 1, -1]));
}

/** Four floats from two vectors of doubles, or the first two from one. `vledb` writes the even lanes. */
function narrowFloats(b: DagBuilder, values: readonly Node[]): Node {
  const [first, second] = values.map((value) => operate(b, "vledb", v4f32, value, 0, 0));
  return picking(b, first, second ?? first, second ? [0, 2, 4, 6] : [0, 2, -1, -1]);
}

/** Truncates the lanes of two vectors of 64-bit integers. */
export function lowWords(b: DagBuilder, values: readonly Node[]): Node {
  const [first, second] = values.map((value) => b.reinterpret(value, v4i32));
  return picking(b, first, second, [1, 3, 5, 7]);
}

/** Doubles the width of all lanes, half a register at a time. */
function byHalves(b: DagBuilder, value: Node, widen: typeof widenFloats): Node {
  const { lanes } = filledWith(value.type.element);
  const widenFrom = (start: number): Node =>
    widen(b, window(b, value, start - start % lanes, lanes), Number(start % lanes > 0));
  return piecewise(b, value.type.lanes, lanes / 2, widenFrom);
}

/** For vectors of any length. */
export function convert({ op, type, operands: [value] }: Node, b: DagBuilder): Node | undefined {
  const from = value.type;
  if (!hasPieces(type) || !hasPieces(from)) return undefined;
  switch (op) {
    case Op.sext:
      return b.resize(byHalves(b, value, unpackSigned), type, op);
    case Op.fpext:
      return byHalves(b, value, widenFloats);
    case Op.fptrunc: {
      const pairsFrom = (start: number): Node[] =>
        [start, start + 2].filter((lane) => lane < type.lanes).map((lane) => window(b, value, lane, 2));
      return piecewise(b, type.lanes, 4, (start) => narrowFloats(b, pairsFrom(start)));
    }
    case Op.fptosi:
    case Op.fptoui:
      return from.element === f32 && type.element === i64
        ? b.node(op, type, [b.node(Op.fpext, withElement(from, f64), [value])])
        : undefined;
    default:
      return undefined;
  }
}

/** `vbperm` gathers sixteen bits, by their numbers, in its fourth halfword. A number past the end gives zero. */
export function packMask(b: DagBuilder, mask: Node): Node | undefined {
  const { lanes, bits, element } = mask.type;
  if (!hasPieces(mask.type) || totalBits(mask.type) > 128) return undefined;
  const numbers = listOf(16, (bit) => BigInt(bit < 16 - lanes ? 128 : (bit - 16 + lanes) * bits));
  const whole = window(b, mask, 0, filledWith(element).lanes);
  const gathered = operate(b, "vbperm", v8i16, whole, b.vectorConstant(v16i8, numbers));
  return b.resize(b.node(Op.extractElement, v8i16.element, [gathered, b.constant(i64, 3)]), integer(lanes));
}

function conversionsOf(floats: ValueType, names: Record<"sitofp" | "uitofp" | "fptosi" | "fptoui", string>): Pattern[] {
  const integers = asInteger(floats);
  const { sitofp, uitofp, fptosi, fptoui } = names;
  return [
    ...operations(floats, [ofType(integers, x)], { sitofp, uitofp }, (name) => vectorial(`${name}; 0, 0`, x)),
    ...operations(integers, [ofType(floats, x)], { fptosi, fptoui }, (name) => vectorial(`${name}; 0, 5`, x)),
  ];
}

export function conversionPatterns({ isZ15 }: VectorLevel): Pattern[] {
  return [
    ...conversionsOf(v2f64, { sitofp: "vcdgb", uitofp: "vcdlgb", fptosi: "vcgdb", fptoui: "vclgdb" }),
    ...isZ15 ? conversionsOf(v4f32, { sitofp: "vcefb", uitofp: "vcelfb", fptosi: "vcfeb", fptoui: "vclfeb" }) : [],
  ];
}

/** A double holds any word exactly, so this rounds only once. */
function fromWords({ op, operands: [value] }: Node, b: DagBuilder): Node {
  const extend = (half: number): Node =>
    op === Op.sitofp ? unpackSigned(b, value, half) : operate(b, half === 0 ? "vuplhf" : "vupllf", v2i64, value);
  return narrowFloats(b, HALVES.map((half) => b.node(Op.sitofp, v2f64, [extend(half)])));
}

function toWords({ operands: [value] }: Node, b: DagBuilder): Node {
  return lowWords(b, HALVES.map((half) => b.node(Op.fptosi, v2i64, [widenFloats(b, value, half)])));
}

/** Before the z15, only lanes of 64 bits are converted. */
export function conversionActions({ isZ15 }: VectorLevel): ActionEntry[] {
  if (isZ15) return [];
  return [actions(fromWords, [Op.sitofp, Op.uitofp], [v4f32]), actions(toWords, [Op.fptosi, Op.fptoui], [v4i32])];
}
