/**
 * Applies instructions to vectors of any length, before their types are legal. Generic shuffles cut out each register's
 * worth and join the results, and mostly vanish when the vectors are split.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { f32, f64, i16, i32, i64, i8, type ValueType } from "../../../core/dag/value_type.ts";
import { nextPowerOfTwo } from "../../../core/support/bits.ts";
import { isWide, listOf, narrow, picking, type Site, wide } from "./types.ts";

const ELEMENTS = [i8, i16, i32, i64, f32, f64];
/** Longer vectors are left to the generic lowering. */
const LANE_LIMIT = 256;

export function hasPieces({ lanes, element }: ValueType): boolean {
  return lanes > 1 && lanes <= LANE_LIMIT && ELEMENTS.includes(element);
}

/** The register's worth of `type` that instructions can work on. */
export function pieceOf(type: ValueType, { has }: Site): ValueType {
  return isWide(type) && has(type.kind === "float" ? "avx" : "avx2") ? wide(type) : narrow(type);
}

/** A vector of `length` lanes, the first `wanted` of which are those of `value` from `start` on. */
export function window(b: DagBuilder, value: Node, start: number, length: number, wanted = length): Node {
  const { lanes } = value.type;
  if (start === 0 && length === lanes) return value;
  return picking(b, value, value, listOf(length, (i) => i < wanted && start + i < lanes ? start + i : -1));
}

/** `lanes` lanes, from parts that `make` gives for each multiple of `step`. A part may have spare lanes after those. */
export function piecewise(b: DagBuilder, lanes: number, step: number, make: (start: number) => Node): Node {
  const span = (start: number, length: number): Node => {
    if (length <= step) return make(start);
    const middle = length / 2;
    const front = span(start, middle);
    const back = start + middle < lanes ? span(start + middle, middle) : b.leaf(Op.undef, front.type);
    return picking(b, front, back, listOf(length, (i) => i < middle ? i : front.type.lanes + i - middle));
  };
  return window(b, span(0, nextPowerOfTwo(lanes)), 0, lanes);
}

/** An instruction whose operands are as large as its result. */
export function onPieces(site: Site, op: Op, type: ValueType, operands: readonly Node[]): Node {
  const { b } = site;
  const piece = pieceOf(type, site);
  return piecewise(b, type.lanes, piece.lanes, (start) =>
    b.node(
      op,
      piece,
      operands.map((each) => {
        const ratio = type.bits / each.type.bits;
        return window(b, each, start * ratio, piece.lanes * ratio);
      }),
    ));
}
