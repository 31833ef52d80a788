/**
 * What the source says of a function and its locals, whatever code they have. A function with code of its own says this
 * itself. Inlined calls leave it to abstract entries.
 *
 * @module
 */

import type { DebugNode } from "../../../core/ir/debug/node.ts";
import { DIFlag, DW_AT, DW_TAG, EmissionKind } from "./constants.ts";
import { nodesOf, writeAlignment, writeName, writeSourceLine, writeType } from "./describe/attributes.ts";
import type { UnitContext } from "./describe/context.ts";
import { parentOf } from "./describe/describe.ts";
import { writeSubprogramAttributes, writeSubprogramChildren } from "./describe/subprograms.ts";
import { abstractKey, type FragmentWriter, keyOf } from "./fragment.ts";
import { emissionOf } from "./setting.ts";

const INLINED = 1;

export function isFull({ unit }: UnitContext): boolean {
  return emissionOf(unit) === EmissionKind.FullDebug;
}

/** For a variable, a label or a lexical block. */
export function tagOfLocal({ kind, fields }: DebugNode): DW_TAG {
  if (kind === "DILocalVariable") return fields.arg ? DW_TAG.formal_parameter : DW_TAG.variable;
  return kind === "DILabel" ? DW_TAG.label : DW_TAG.lexical_block;
}

/** For a variable or a label. */
export function writeLocalAttributes({ fields }: DebugNode, out: FragmentWriter): void {
  writeName(fields, out);
  writeSourceLine(fields, out);
  writeType(fields.type, out);
  writeAlignment(fields, out);
  if ((fields.flags ?? 0) & DIFlag.Artificial) out.flag(DW_AT.artificial);
}

/** A unit of line tables has only the names that a backtrace needs. */
export function writeFunctionAttributes(node: DebugNode, out: FragmentWriter, context: UnitContext): void {
  if (isFull(context)) return writeSubprogramAttributes(node, out, context);
  const { linkageName } = node.fields;
  if (linkageName) out.string(out.version < 4 ? DW_AT.MIPS_linkage_name : DW_AT.linkage_name, linkageName);
  writeName(node.fields, out);
}

/** Writes the children that are not locals, and asks for the function's own types and imports. */
export function writeFunctionChildren(node: DebugNode, out: FragmentWriter, context: UnitContext): void {
  if (!isFull(context)) return;
  writeSubprogramChildren(node, out, context);
  for (const kept of nodesOf(node.fields.retainedNodes)) {
    if (kept.kind !== "DILocalVariable" && kept.kind !== "DILabel") out.wanted.push(keyOf(kept));
  }
}

/** The node that a function's definition lies in, or `undefined` for the unit. */
export function homeOfFunction(node: DebugNode, context: UnitContext): DebugNode | undefined {
  return isFull(context) && node.fields.declaration === undefined ? parentOf(node) : undefined;
}

/** The last of a variadic function's types is null. */
export function isVariadic({ fields }: DebugNode, context: UnitContext): boolean {
  if (!isFull(context)) return false;
  const types = fields.type?.fields.types?.fields.members ?? [];
  return types.length > 1 && types[types.length - 1] === undefined;
}

export function writeEllipsis(out: FragmentWriter): void {
  out.open(DW_TAG.unspecified_parameters);
  out.close();
}

/** Writes an abstract entry. Its locals are fragments of their own, made for those that some call lists. */
export function describeAbstract(node: DebugNode, out: FragmentWriter, context: UnitContext): void {
  const isFunction = node.kind === "DISubprogram";
  out.openKey(isFunction ? DW_TAG.subprogram : tagOfLocal(node), abstractKey(keyOf(node)));
  if (isFunction) {
    writeFunctionAttributes(node, out, context);
    out.unsigned(DW_AT.inline, INLINED);
    writeFunctionChildren(node, out, context);
  } else if (node.kind !== "DILexicalBlock") writeLocalAttributes(node, out);
  out.close();
}
