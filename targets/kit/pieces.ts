/**
 * Applies instructions to vectors of any length, before their types are legal. Generic shuffles cut out each register's
 * worth and join the results, and mostly vanish when the vectors are split.
 *
 * @module
 */

import type { DagBuilder } from "../../core/dag/builder.ts";
import type { Node } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";
import { f32, f64, i16, i32, i64, i8, type ValueType, vector } from "../../core/dag/value_type.ts";
import { nextPowerOfTwo } from "../../core/support/bits.ts";

const ELEMENTS = [i8, i16, i32, i64, f32, f64];
/** Longer vectors are left to the generic lowering. */
const LANE_LIMIT = 256;

/** Whether the type is a vector that `window` and `piecewise` suit. */
export function hasPieces({ lanes, element }: ValueType): boolean {
  return lanes > 1 && lanes <= LANE_LIMIT && ELEMENTS.includes(element);
}

export function listOf<T>(length: number, make: (index: number) => T): T[] {
  const list: T[] = [];
  for (let index = 0; index < length; index++) list.push(make(index));
  return list;
}

/** A generic shuffle, which is lowered in its turn. */
export function picking(b: DagBuilder, first: Node, second: Node, mask: readonly number[]): Node {
  return b.node(Op.shuffle, vector(mask.length, first.type.element), [first, second], 0, mask);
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
