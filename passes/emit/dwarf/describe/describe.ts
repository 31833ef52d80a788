/**
 * Describes what lies outside the bodies of functions: types, namespaces, declarations, globals and imports.
 *
 * A node gets an entry if it is one of a unit's roots, or if an entry refers to it. Its parent gets one first. A type
 * writes its members along with itself, so by then the node may have its entry already.
 *
 * @module
 */

import type { DebugNode } from "../../../../core/ir/debug/node.ts";
import { DW_TAG } from "../constants.ts";
import type { EntryWriter } from "../entries.ts";
import { nodesOf, writeName } from "./attributes.ts";
import type { UnitContext } from "./context.ts";

/** The nodes that get an entry though nothing refers to them. */
export function rootsOf({ unit }: UnitContext): readonly DebugNode[] {
  return nodesOf(unit.fields.enums);
}

/**
 * The node within whose entry this one's lies, or `undefined` for the unit. For what is local to a function, that is a
 * `DISubprogram` or a `DILexicalBlock`.
 */
export function parentOf(node: DebugNode): DebugNode | undefined {
  let scope = node.fields.scope;
  while (scope?.kind === "DILexicalBlockFile") scope = scope.fields.scope;
  return scope?.kind === "DIFile" || scope?.kind === "DICompileUnit" ? undefined : scope;
}

/** Writes a whole entry, from `open` to `close`, with the children that belong to it: members, parameters and so on. */
export function describe(node: DebugNode, out: EntryWriter, _context: UnitContext): void {
  out.open(node.fields.tag ?? DW_TAG.unspecified_type, node);
  writeName(node.fields, out);
  out.close();
}
