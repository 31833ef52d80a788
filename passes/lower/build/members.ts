/**
 * The DAG has no aggregates: a struct or an array is the flat list of its scalar and vector members. Large ones are
 * [kept in memory](bulk/bulk.ts) instead, except where they cross a call.
 *
 * @module
 */

import type { ValueType } from "../../../core/dag/value_type.ts";
import type { DataLayout } from "../../../core/ir/layout.ts";
import { holdsScalable, isAggregate, memberType, type Type, VOID } from "../../../core/ir/type.ts";
import type { Lowering } from "../../../core/target/target.ts";
import { SCALABLE } from "../../parts.ts";

export interface Members {
  readonly types: readonly ValueType[];
  /** Of each member in memory, in bytes. */
  readonly offsets: readonly number[];
  /** For a struct, the number of each field's first member. */
  readonly starts: readonly number[];
}

const known = new WeakMap<DataLayout, Map<Type, Members>>();

export function membersOf(type: Type, layout: DataLayout): Members {
  let byType = known.get(layout);
  if (!byType) {
    byType = new Map();
    known.set(layout, byType);
  }
  let members = byType.get(type);
  if (!members) {
    members = flatten(type, layout);
    byType.set(type, members);
  }
  return members;
}

/** Whether a value of the type is a list of nodes: an aggregate's members, or a scalable vector's parts. */
export function hasMembers({ kind }: Type): boolean {
  return kind === "struct" || kind === "array" || kind === "scalable";
}

export function memberTypes(type: Type, lowering: Lowering): readonly ValueType[] {
  return holdsScalable(type) ? SCALABLE.get().partTypes(type, lowering) : membersOf(type, lowering.layout).types;
}

function flatten(type: Type, layout: DataLayout): Members {
  const types: ValueType[] = [];
  const offsets: number[] = [];
  const starts: number[] = [];
  const append = (inner: Members, offset: number): void => {
    for (const member of inner.types) types.push(member);
    for (const within of inner.offsets) offsets.push(offset + within);
  };
  if (type.kind === "struct") {
    type.fields.forEach((field, index) => {
      starts.push(types.length);
      append(membersOf(field, layout), layout.fieldOffsets(type)[index]);
    });
  } else if (type.kind === "array") {
    const stride = type.length && layout.sizeOf(type.element);
    for (let i = 0; stride > 0 && i < type.length; i++) append(membersOf(type.element, layout), i * stride);
  } else if (type !== VOID) append({ types: [layout.valueType(type)], offsets: [0], starts }, 0);
  return { types, offsets, starts };
}

/** The number of the first member that an `extractvalue` or `insertvalue` path leads to. */
export function firstMemberAt(type: Type, path: readonly number[], layout: DataLayout): number {
  let first = 0;
  for (let i = 0; isAggregate(type) && i < path.length; i++) {
    first += type.kind === "array"
      ? path[i] * membersOf(type.element, layout).types.length
      : membersOf(type, layout).starts[path[i]];
    type = memberType(type, path[i]);
  }
  return first;
}
