/**
 * Reaches into C's aggregates. Padding moves a struct's fields, and a union's members are reached through memory.
 *
 * @module
 */

import { Flag } from "../../../dag/flags.ts";
import { type ArrayType, isUnion, memberType, type StructType, type Type } from "../../type.ts";
import type { Operation, ScalarConstant, Value } from "../../value.ts";
import { roomFor } from "./moves.ts";
import type { Shapes } from "./shapes.ts";
import type { CWriter } from "./writer.ts";

/** `operands` are the instruction's, resolved. */
export function lowerElementPointer(out: CWriter, old: Operation, operands: readonly Value[], shapes: Shapes): Value {
  const options = { inbounds: (old.flags & Flag.inbounds) !== 0 };
  let within = old.sourceType!;
  let source = within;
  let base = operands[0];
  let steps: (Value | number)[] = operands.slice(1, 2);
  for (const index of operands.slice(2)) {
    if (within.kind !== "struct") {
      steps.push(index);
      within = (within as ArrayType).element;
      continue;
    }
    const field = Number((index as ScalarConstant).value);
    if (isUnion(within)) {
      base = out.elementPointer(shapes.resolve(source), base, steps, options);
      source = within.fields[field];
      steps = [0];
    } else steps.push(shapes.indexOf(within, field));
    within = within.fields[field];
  }
  return out.elementPointer(shapes.resolve(source), base, steps, options);
}

/** For `extractvalue`, and for `insertvalue`, which has a `member`. */
export function lowerMember(out: CWriter, old: Operation, [whole, member]: readonly Value[], shapes: Shapes): Value {
  const outer = shapes.of(old.operands[0].type);
  const path: number[] = [];
  let within: Type = old.operands[0].type;
  let offset = 0;
  let entersUnion = false;
  for (const index of old.indices) {
    const { members } = shapes.of(within);
    entersUnion ||= isUnion(within);
    offset += within.kind === "array" ? index * members[0].shape.size : members[index].offset;
    path.push(within.kind === "struct" ? shapes.indexOf(within, index) : index);
    within = memberType(within as ArrayType | StructType, index);
  }
  if (!entersUnion) return member ? out.insertValue(whole, member, ...path) : out.extractValue(whole, ...path);
  const room = roomFor(out, outer);
  const align = Math.min(outer.align, offset & -offset || outer.align);
  out.store(whole, room, outer.align);
  if (!member) return out.load(shapes.resolve(within), out.offset(room, offset), align);
  out.store(member, out.offset(room, offset), align);
  return out.load(outer.type, room, outer.align);
}
