/**
 * Arguments that a convention passes as the address of a copy.
 *
 * @module
 */

import type { Convention } from "../../core/convention.ts";
import type { DagBuilder } from "../../core/dag/builder.ts";
import type { Node } from "../../core/dag/dag.ts";
import type { CallSite, FunctionEntry, Lowering, Passed } from "../../core/target.ts";
import type { ValueType } from "../../core/value_type.ts";
import { loadMembers, slotFor, storeMembers } from "./in_memory.ts";

type IsIndirect = NonNullable<Convention["isIndirect"]>;

/** The copies lie in the caller's frame, so a call that has any cannot be a jump. */
export function passingCopies(b: DagBuilder, site: CallSite, isIndirect: IsIndirect, lowering: Lowering): CallSite {
  if (!site.arguments.some(({ members }) => members.some(({ type }) => isIndirect(type)))) return site;
  function copyOf(member: Node): Node {
    const slot = slotFor(b, [member.type], lowering);
    storeMembers(b, [member], slot, lowering);
    return slot;
  }
  const passed = site.arguments.map((value) => ({
    ...value,
    members: value.members.map((member) => isIndirect(member.type) ? copyOf(member) : member),
  }));
  return { ...site, arguments: passed, tail: false };
}

export function receivingCopies(
  b: DagBuilder,
  declared: readonly Passed<ValueType>[],
  isIndirect: IsIndirect,
  lowering: Lowering,
  enter: (parameters: readonly Passed<ValueType>[]) => FunctionEntry,
): FunctionEntry {
  const entry = enter(declared.map((value) => ({
    ...value,
    members: value.members.map((type) => isIndirect(type) ? lowering.pointer : type),
  })));
  const parameters = declared.map(({ members }, i) =>
    members.map((type, k) =>
      isIndirect(type) ? loadMembers(b, [type], entry.parameters[i][k], lowering)[0] : entry.parameters[i][k]
    )
  );
  return { ...entry, parameters };
}
