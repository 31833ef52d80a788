/**
 * The vectors that fill an SSE register.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { f32, f64, i16, i32, i64, i8, integer, type ValueType, vector } from "../../../core/value_type.ts";

export const v16i8 = vector(16, i8), v8i16 = vector(8, i16), v4i32 = vector(4, i32), v2i64 = vector(2, i64);
export const v4f32 = vector(4, f32), v2f64 = vector(2, f64);

export const INTEGER_VECTORS: readonly ValueType[] = [v16i8, v8i16, v4i32, v2i64];
export const FLOAT_VECTORS: readonly ValueType[] = [v4f32, v2f64];
export const VECTORS: readonly ValueType[] = [...INTEGER_VECTORS, ...FLOAT_VECTORS];

export function withLaneBits(bits: number): ValueType {
  return vector(128 / bits, integer(bits));
}

/** The same bits as another of these types. */
export function viewAs(b: DagBuilder, type: ValueType, value: Node): Node {
  return value.type === type ? value : b.node(Op.bitcast, type, [value]);
}
