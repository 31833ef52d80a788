/**
 * Attributes that entries of many kinds share.
 *
 * @module
 */

import type { DebugConstant, DebugFields, DebugNode } from "../../../../core/ir/debug/node.ts";
import { DIFlag, DW_ACCESS, DW_AT } from "../constants.ts";
import type { EntryWriter } from "../entries.ts";

export function isNode(value: DebugNode | DebugConstant | string | bigint | number | undefined): value is DebugNode {
  return typeof value === "object" && "kind" in value;
}

/** The nodes in a tuple, which may be absent. */
export function nodesOf(tuple: DebugNode | undefined): readonly DebugNode[] {
  return tuple?.fields.members?.filter(isNode) ?? [];
}

export function writeName({ name }: DebugFields, out: EntryWriter): void {
  if (name !== undefined) out.string(DW_AT.name, name);
}

/** An absent type is `void`. */
export function writeType(type: DebugNode | undefined, out: EntryWriter): void {
  if (type !== undefined) out.reference(DW_AT.type, type);
}

/** Where the thing is declared. */
export function writeSourceLine({ file, line }: DebugFields, out: EntryWriter): void {
  if (!line) return;
  if (file !== undefined) out.file(DW_AT.decl_file, file);
  out.unsigned(DW_AT.decl_line, line);
}

export function writeAlignment({ align }: DebugFields, out: EntryWriter): void {
  if (align !== undefined && align >= 8) out.unsigned(DW_AT.alignment, align / 8);
}

export function writeAccess(flags: number, out: EntryWriter): void {
  const access = flags & DIFlag.Public;
  if (access === 0) return;
  const isPublic = access === DIFlag.Public;
  out.unsigned(
    DW_AT.accessibility,
    isPublic ? DW_ACCESS.public : access === DIFlag.Private ? DW_ACCESS.private : DW_ACCESS.protected,
  );
}
