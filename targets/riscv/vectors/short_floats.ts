/**
 * Scalable vectors of floats that the machine does not compute with: `half` with Zvfhmin alone, and `bfloat`. They move as
 * integers, and are converted to and from `float`s, in which the default expansions do the rest.
 *
 * @module
 */

import { bf16, Condition, f16, f32, i16, i32, type Node, Op, type ValueType } from "../../kit/mod.ts";
import { arithmetic } from "./arithmetic.ts";
import type { VectorBuilder } from "./builder.ts";
import { resize, roundedToOdd } from "./conversions.ts";
import { lower } from "./lower.ts";
import { compare } from "./masks.ts";
import type { VectorOperation } from "./operation.ts";
import { isScalable, like } from "./shapes.ts";

/** The verbs that only move bits about. */
const MOVES: readonly unknown[] = [
  ...[Op.splat, Op.extractElement, Op.insertElement, Op.select, Op.bitcast],
  ...["half", "concat", "reverse", "splice", "zip", "unzip", "compress"],
];

const QUIET = 1 << 22;

export function isOnlyStored({ unit }: VectorBuilder, { element }: ValueType): boolean {
  return element === bf16 || element === f16 && !unit.hasHalves;
}

function moved(v: VectorBuilder, operation: VectorOperation): Node {
  const inBits = (type: ValueType): ValueType =>
    !isOnlyStored(v, type) ? type : isScalable(type) ? like(type, i16) : i16;
  const cast = (value: Node, type: ValueType): Node =>
    isScalable(type) ? v.view(value, type) : v.b.reinterpret(value, type);
  const operands = operation.operands.map((each) => cast(each, inBits(each.type)));
  return cast(lower(v, { ...operation, type: inBits(operation.type), operands })!, operation.type);
}

/** A `bfloat` is the upper half of a `float`. */
function widened(v: VectorBuilder, value: Node): Node {
  const words = resize(v, v.view(value, like(value.type, i16)), 32);
  return v.view(arithmetic(v, Op.shl, words, 16), like(value.type, f32));
}

/** Adding just under half a unit, and the last bit that is kept, rounds to even. */
function narrowed(v: VectorBuilder, value: Node): Node {
  const words = v.view(value, like(value.type, i32));
  const lastKept = arithmetic(v, Op.and, arithmetic(v, Op.lshr, words, 16), 1);
  const rounded = arithmetic(v, Op.add, arithmetic(v, Op.add, words, 0x7fff), lastKept);
  const chosen = v.merge(compare(v, Condition.fune, value, value), arithmetic(v, Op.or, words, QUIET), rounded);
  return v.view(resize(v, arithmetic(v, Op.lshr, chosen, 16), 16), like(value.type, bf16));
}

export function lowerShortFloats(v: VectorBuilder, operation: VectorOperation): Node | undefined {
  const { verb, type, operands: [value] } = operation;
  if (MOVES.includes(verb)) return moved(v, operation);
  if (verb === Op.fpext && value.type.element === f16 || verb === Op.fptrunc && type.element === f16) {
    return lower(v, operation);
  }
  if (verb === Op.fpext) return type.element === f32 ? widened(v, value) : undefined;
  if (verb !== Op.fptrunc && verb !== Op.sitofp && verb !== Op.uitofp || value.type.element.bits <= 16) {
    return undefined;
  }
  const single = value.type.element === f32 ? value : roundedToOdd(v, value, verb === Op.sitofp);
  return type.element === bf16 ? narrowed(v, single) : lower(v, { ...operation, verb: Op.fptrunc, operands: [single] });
}
