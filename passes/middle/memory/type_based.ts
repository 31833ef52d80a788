/**
 * Type-based alias analysis. Two accesses may overlap only if one could be to a part of the object that the other
 * names: going down from its base type, through the member at its offset, must meet the other's base type and offset.
 *
 * @module
 */

import type { TypeDescriptor, TypeTag } from "../../../core/ir/type_tag.ts";

function parentOf(scalar: TypeDescriptor): TypeDescriptor | undefined {
  return scalar.members[0]?.type;
}

/** The least general type that both scalars descend from. Types under different roots have none. */
function commonType(first: TypeDescriptor, second: TypeDescriptor): TypeDescriptor | undefined {
  for (let a: TypeDescriptor | undefined = first; a !== undefined; a = parentOf(a)) {
    for (let b: TypeDescriptor | undefined = second; b !== undefined; b = parentOf(b)) if (a === b) return a;
  }
  return undefined;
}

/** How far into an object of type `wanted` the access lies, or -1 if its path meets none. */
function offsetWithin(tag: TypeTag, wanted: TypeDescriptor): number {
  let { base: type, offset } = tag;
  while (type !== wanted) {
    const { members } = type;
    let index = members.length - 1;
    while (index >= 0 && members[index].offset > offset) index--;
    if (index < 0) return -1;
    type = members[index].type;
    offset -= members[index].offset;
  }
  return offset;
}

export function tagsMayAlias(a: TypeTag | undefined, b: TypeTag | undefined): boolean {
  if (a === b || a === undefined || b === undefined) return true;
  const common = commonType(a.access, b.access);
  if (common === undefined || a.base === common || b.base === common) return true;
  const withinB = offsetWithin(a, b.base);
  if (withinB >= 0) return withinB === b.offset || a.base === a.access || b.base === b.access;
  const withinA = offsetWithin(b, a.base);
  return withinA >= 0 && (withinA === a.offset || a.base === a.access || b.base === b.access);
}

/** The tag for one access that stands for two. */
export function mergeTags(a: TypeTag | undefined, b: TypeTag | undefined): TypeTag | undefined {
  if (a === b) return a;
  const common = a && b && commonType(a.access, b.access);
  if (common === undefined || parentOf(common) === undefined) return undefined;
  return { base: common, access: common, offset: 0 };
}
