/**
 * What a function's declaration and its definition both say.
 *
 * @module
 */

import type { DebugNode } from "../../../../core/ir/debug/node.ts";
import { DIFlag, DISPFlag, DW_AT, DW_OP, DW_TAG } from "../constants.ts";
import type { EntryWriter } from "../entries.ts";
import {
  nodesOf,
  writeAccess,
  writeAnnotations,
  writeConvention,
  writeLinkageName,
  writeName,
  writePrototyped,
  writeReferenceQualifier,
  writeSourceLine,
  writeType,
} from "./attributes.ts";
import type { UnitContext } from "./context.ts";
import { writeTemplateParameters } from "./templates.ts";
import { resultOf, writeParameterTypes } from "./types.ts";
import { unsignedOperand } from "./values.ts";

/** The `virtualIndex` of a method that has no one slot in the vtable. */
const NO_SLOT = 0xffff_ffff;

/** One that has no code here: a declaration, or a definition that is only some other entry's scope. */
export function describeSubprogram(node: DebugNode, out: EntryWriter, context: UnitContext): void {
  out.open(DW_TAG.subprogram, node);
  writeSubprogramAttributes(node, out, context);
  writeSubprogramChildren(node, out, context);
  if (!((node.fields.spFlags ?? 0) & DISPFlag.Definition)) writeParameterTypes(node.fields.type, out);
  out.close();
}

/** All of a subprogram's attributes but those of its code. One that has a declaration points to that instead. */
export function writeSubprogramAttributes(node: DebugNode, out: EntryWriter, context: UnitContext): void {
  const { fields } = node;
  const { flags = 0, spFlags = 0, type, declaration } = fields;
  if (declaration !== undefined) return writeSpecification(node, declaration, out);
  writeLinkageName(fields, out);
  writeName(fields, out);
  writeSourceLine(fields, out);
  writePrototyped(flags, out, context);
  if (type !== undefined) writeConvention(type.fields, out);
  writeType(resultOf(type), out);
  writeVirtuality(node, out);
  if (!(spFlags & DISPFlag.Definition)) out.flag(DW_AT.declaration);
  if (flags & DIFlag.Artificial) out.flag(DW_AT.artificial);
  if (!(spFlags & DISPFlag.LocalToUnit)) out.flag(DW_AT.external);
  writeReferenceQualifier(flags, out);
  if (flags & DIFlag.NoReturn) out.flag(DW_AT.noreturn);
  writeAccess(flags, out);
  if (flags & DIFlag.Explicit) out.flag(DW_AT.explicit);
  if (spFlags & DISPFlag.MainSubprogram) out.flag(DW_AT.main_subprogram);
  if (spFlags & DISPFlag.Pure) out.flag(DW_AT.pure);
  if (spFlags & DISPFlag.Elemental) out.flag(DW_AT.elemental);
  if (spFlags & DISPFlag.Recursive) out.flag(DW_AT.recursive);
  if (spFlags & DISPFlag.Deleted) out.flag(DW_AT.deleted);
}

/** A definition repeats only what differs from its declaration, such as a result that was declared `auto`. */
function writeSpecification({ fields }: DebugNode, declaration: DebugNode, out: EntryWriter): void {
  const { type, file, line = 0, linkageName } = fields;
  const declared = declaration.fields;
  if (resultOf(type) !== resultOf(declared.type)) writeType(resultOf(type), out);
  if (file !== undefined && file !== declared.file) out.file(DW_AT.decl_file, file);
  if (line !== (declared.line ?? 0)) out.unsigned(DW_AT.decl_line, line);
  if (linkageName !== declared.linkageName) writeLinkageName(fields, out);
  out.reference(DW_AT.specification, declaration);
}

function writeVirtuality({ fields }: DebugNode, out: EntryWriter): void {
  const { spFlags = 0, virtualIndex = 0, containingType } = fields;
  const virtuality = spFlags & (DISPFlag.Virtual | DISPFlag.PureVirtual);
  if (virtuality === 0) return;
  out.unsigned(DW_AT.virtuality, virtuality);
  if (virtualIndex !== NO_SLOT) {
    out.expression(DW_AT.vtable_elem_location, [DW_OP.constu, ...unsignedOperand(BigInt(virtualIndex))]);
  }
  if (containingType !== undefined) out.reference(DW_AT.containing_type, containingType);
}

/** Its template parameters, thrown types and annotations, which follow its last attribute. */
export function writeSubprogramChildren({ fields }: DebugNode, out: EntryWriter, context: UnitContext): void {
  writeTemplateParameters(fields.templateParams, out, context);
  if (fields.declaration !== undefined) return;
  for (const type of nodesOf(fields.thrownTypes)) {
    out.open(DW_TAG.thrown_type);
    writeType(type, out);
    out.close();
  }
  writeAnnotations(fields, out);
}
