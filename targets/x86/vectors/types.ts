/**
 * The vectors that fill an SSE register, and the wide ones that fill an AVX register.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import {
  f32,
  f64,
  i16,
  i32,
  i64,
  i8,
  integer,
  totalBits,
  type ValueType,
  vector,
} from "../../../core/dag/value_type.ts";
import { listOf } from "../../kit/pieces.ts";
import type { Has } from "../features.ts";

export const v16i8 = vector(16, i8);
export const v8i16 = vector(8, i16);
export const v4i32 = vector(4, i32);
export const v2i64 = vector(2, i64);
export const v4f32 = vector(4, f32);
export const v2f64 = vector(2, f64);

export const INTEGER_VECTORS: readonly ValueType[] = [v16i8, v8i16, v4i32, v2i64];
export const FLOAT_VECTORS: readonly ValueType[] = [v4f32, v2f64];
export const VECTORS: readonly ValueType[] = [...INTEGER_VECTORS, ...FLOAT_VECTORS];
export const WIDE_VECTORS: readonly ValueType[] = VECTORS.map(wide);

/** What a lowering works with. */
export interface Site {
  readonly b: DagBuilder;
  readonly has: Has;
  /** The function may look at the floating-point exceptions, so integer work must raise none. */
  readonly mindsExceptions?: boolean;
}

export function wide({ element, bits }: ValueType): ValueType {
  return vector(256 / bits, element);
}

export function narrow({ element, bits }: ValueType): ValueType {
  return vector(128 / bits, element);
}

export function isWide(type: ValueType): boolean {
  return totalBits(type) > 128;
}

/** The integer vector that is as large as `type`. */
export function withLaneBits(type: ValueType, bits: number): ValueType {
  return vector(totalBits(type) / bits, integer(bits));
}

export function unviewed(value: Node): Node {
  return value.op === Op.bitcast && value.operands[0].type.lanes ? value.operands[0] : value;
}

/** The same bits as another of these types. */
export function viewAs(b: DagBuilder, type: ValueType, value: Node): Node {
  if (value.type !== type) value = unviewed(value);
  if (value.type === type) return value;
  if (value.op === Op.undef || value.op === Op.constant && value.data === 0n) {
    return b.leaf(value.op, type, 0, value.data);
  }
  return b.node(Op.bitcast, type, [value]);
}

export function inLanesOf(b: DagBuilder, bits: number, value: Node): Node {
  return viewAs(b, withLaneBits(value.type, bits), value);
}

/** A constant whose lanes start again when they run out. */
export function repeating(b: DagBuilder, type: ValueType, lanes: readonly number[]): Node {
  return b.vectorConstant(type, listOf(type.lanes, (i) => BigInt(lanes[i % lanes.length])));
}
