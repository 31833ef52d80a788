/**
 * Describes what lies outside the bodies of functions: types, namespaces, declarations, globals and imports.
 *
 * A node gets an entry if it is one of a unit's roots, or if an entry refers to it. Its parent gets one first. A type
 * writes its members along with itself, so by then the node may have its entry already.
 *
 * @module
 */

import type { DebugKind, DebugNode } from "../../../../core/ir/debug/node.ts";
import { DW_AT, DW_TAG } from "../constants.ts";
import type { EntryWriter } from "../entries.ts";
import { isNode, nodesOf, writeName, writeSourceLine } from "./attributes.ts";
import type { UnitContext } from "./context.ts";
import { describeGlobalVariable } from "./globals.ts";
import { describeMember, describeRecord, isMember } from "./records.ts";
import { describeSubprogram } from "./subprograms.ts";
import {
  describeArray,
  describeBasicType,
  describeDerivedType,
  describeEnumeration,
  describeString,
  describeSubroutineType,
} from "./types.ts";

/** The nodes that get an entry though nothing refers to them. */
export function rootsOf({ unit: { fields } }: UnitContext): readonly DebugNode[] {
  return [
    ...nodesOf(fields.globals).map((expression) => expression.fields.var).filter(isNode),
    ...nodesOf(fields.enums),
    ...nodesOf(fields.retainedTypes).filter((node) => node.kind !== "DISubprogram"),
    ...nodesOf(fields.imports),
  ];
}

/**
 * The node within whose entry this one's lies, or `undefined` for the unit. For what is local to a function, that is a
 * `DISubprogram` or a `DILexicalBlock`.
 */
export function parentOf({ kind, fields }: DebugNode): DebugNode | undefined {
  // A method's definition lies outside its class, and points to the declaration there.
  if (kind === "DISubprogram" && fields.declaration !== undefined) return undefined;
  let { scope } = fields;
  while (scope?.kind === "DILexicalBlockFile") scope = scope.fields.scope;
  return scope?.kind === "DIFile" || scope?.kind === "DICompileUnit" ? undefined : scope;
}

/** Writes a whole entry, from `open` to `close`, with the children that belong to it: members, parameters and so on. */
export function describe(node: DebugNode, out: EntryWriter, context: UnitContext): void {
  const { kind, fields } = node;
  switch (kind) {
    case "DIBasicType":
      return describeBasicType(node, out);
    case "DIStringType":
      return describeString(node, out);
    case "DIDerivedType":
      return isMember(node) ? describeMember(node, out, context) : describeDerivedType(node, out, context);
    case "DICompositeType":
      if (fields.tag === DW_TAG.array_type) return describeArray(node, out);
      if (fields.tag === DW_TAG.enumeration_type) return describeEnumeration(node, out, context);
      return describeRecord(node, out, context);
    case "DISubroutineType":
      return describeSubroutineType(node, out, context);
    case "DISubprogram":
      return describeSubprogram(node, out, context);
    case "DIGlobalVariable":
      return describeGlobalVariable(node, out, context);
    case "DIImportedEntity":
      openImport(node, out);
      for (const renamed of nodesOf(fields.elements)) {
        openImport(renamed, out);
        out.close();
      }
      return out.close();
    default:
      out.open(PLAIN_TAGS[kind] ?? DW_TAG.unspecified_type, node);
      writeName(fields, out);
      if (fields.exportSymbols) out.flag(DW_AT.export_symbols);
      writeSourceLine(fields, out);
      return out.close();
  }
}

/** Scopes that say little but their name. Ada's own kinds of type are not here, and so are named but left unspecified. */
const PLAIN_TAGS: Partial<Record<DebugKind, DW_TAG>> = {
  DINamespace: DW_TAG.namespace,
  DIModule: DW_TAG.module,
  DICommonBlock: DW_TAG.common_block,
};

/** A `using` declaration or directive, or a namespace's alias. */
function openImport(node: DebugNode, out: EntryWriter): void {
  const { fields } = node;
  out.open(fields.tag ?? DW_TAG.imported_declaration, node);
  writeSourceLine(fields, out);
  if (fields.entity !== undefined) out.reference(DW_AT.import, fields.entity);
  writeName(fields, out);
}
