/**
 * How a scalable vector is cut into parts of one legal type.
 *
 * @module
 */

import { scalable, type ValueType } from "../../../core/dag/value_type.ts";
import { holdsScalable, memberType, type Type } from "../../../core/ir/type.ts";
import { type Position, refuse } from "../../../core/support/refusal.ts";
import type { Parts } from "../../../core/target/scalable.ts";
import type { Lowering } from "../../../core/target/target.ts";
import { membersOf } from "../build/members.ts";

const MOST_PARTS = 64;

export function times<T>(length: number, make: (index: number) => T): T[] {
  return Array.from({ length }, (_, index) => make(index));
}

export function isLegal(type: ValueType, { target }: Lowering): boolean {
  return target.legality.classes.has(type);
}

/** The longest legal type whose lanes are a power of two that divides the vector's. */
export function partOf(whole: ValueType, lowering: Lowering, position: Position): ValueType {
  const { leastLanes, element } = whole;
  for (let lanes = leastLanes & -leastLanes; lanes >= 1 && lanes * MOST_PARTS >= leastLanes; lanes /= 2) {
    if (isLegal(scalable(lanes, element), lowering)) return scalable(lanes, element);
  }
  refuse(`Cannot compile the scalable vector ${whole.name}: not supported on ${lowering.target.name}`, position);
}

/** The type of the whole vector. */
export function wholeOf(parts: Parts): ValueType {
  return scalable(parts.length * parts[0].type.leastLanes, parts[0].type.element);
}

/** The bytes in memory for each unit of `vscale`. */
export function leastBytes({ leastLanes, element }: ValueType): number {
  return Math.ceil(leastLanes * element.bits / 8);
}

/** The types of the nodes that stand for a value. */
export function partTypes(
  type: Type,
  lowering: Lowering,
  position: Position = lowering.function.position,
): readonly ValueType[] {
  if (!holdsScalable(type)) return membersOf(type, lowering.layout).types;
  if (type.kind === "struct") return type.fields.flatMap((field) => partTypes(field, lowering, position));
  if (type.kind === "array") return times(type.length, () => partTypes(type.element, lowering, position)).flat();
  const whole = lowering.layout.valueType(type);
  const part = partOf(whole, lowering, position);
  return times(whole.leastLanes / part.leastLanes, () => part);
}

/** The number of the first node that an `extractvalue` or `insertvalue` path leads to. */
export function firstPartAt(type: Type, path: readonly number[], lowering: Lowering): number {
  if (path.length === 0 || type.kind !== "struct" && type.kind !== "array") return 0;
  const before = times(path[0], (i) => partTypes(memberType(type, i), lowering).length);
  return before.reduce((sum, count) => sum + count, firstPartAt(memberType(type, path[0]), path.slice(1), lowering));
}
