/**
 * Attributes that entries of many kinds share.
 *
 * @module
 */

import type { Bound, DebugConstant, DebugFields, DebugNode } from "../../../../core/ir/debug/node.ts";
import { DIFlag, DW_ACCESS, DW_AT, DW_CC, DW_LANG, DW_TAG } from "../constants.ts";
import type { EntryWriter } from "../entries.ts";
import type { UnitContext } from "./context.ts";

type Field = DebugNode | DebugConstant | string | bigint | number | undefined;

/** An integer, or a float by its bits. */
export type NumberConstant = Extract<DebugConstant, { bits: bigint }>;

const NO_NODES: readonly DebugNode[] = [];

const C_LANGUAGES: ReadonlySet<number | undefined> = new Set([
  DW_LANG.C89,
  DW_LANG.C,
  DW_LANG.C99,
  DW_LANG.C11,
  DW_LANG.C17,
  DW_LANG.ObjC,
]);

export function isNode(value: Field): value is DebugNode {
  return typeof value === "object" && "kind" in value;
}

export function isNumber(value: Field): value is NumberConstant {
  return typeof value === "object" && "bits" in value;
}

/** A size or an offset. One that is absent, or is known only at run time, counts as zero. */
export function bitsOf(bound: Bound | undefined): bigint {
  return typeof bound === "bigint" ? bound : 0n;
}

/** The nodes in a tuple, which may be absent. */
export function nodesOf(tuple: DebugNode | undefined): readonly DebugNode[] {
  return tuple?.fields.members?.filter(isNode) ?? NO_NODES;
}

export function writeName({ name }: DebugFields, out: EntryWriter): void {
  if (name !== undefined) out.string(DW_AT.name, name);
}

export function writeLinkageName({ linkageName }: DebugFields, out: EntryWriter): void {
  if (linkageName === undefined) return;
  // A first byte of 1 keeps the format's prefix off a symbol, and is no part of its name.
  const name = linkageName.startsWith("\x01") ? linkageName.slice(1) : linkageName;
  out.string(out.version < 4 ? DW_AT.MIPS_linkage_name : DW_AT.linkage_name, name);
}

/** An absent type is `void`. DWARF has `_Atomic` only from version 5. */
export function writeType(type: DebugNode | undefined, out: EntryWriter): void {
  while (out.version < 5 && type?.fields.tag === DW_TAG.atomic_type) type = type.fields.baseType;
  if (type !== undefined) out.reference(DW_AT.type, type);
}

/** Where the thing is declared. */
export function writeSourceLine({ file, line }: DebugFields, out: EntryWriter): void {
  if (!line) return;
  if (file !== undefined) out.file(DW_AT.decl_file, file);
  out.unsigned(DW_AT.decl_line, line);
}

export function writeAlignment({ align }: DebugFields, out: EntryWriter): void {
  if (align !== undefined && align >= 8) out.unsigned(DW_AT.alignment, Math.floor(align / 8));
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

/** The attributes that source code gave with `btf_decl_tag` and the like, as children. */
export function writeAnnotations({ annotations }: DebugFields, out: EntryWriter): void {
  for (const annotation of nodesOf(annotations)) {
    const [name, value] = annotation.fields.members ?? [];
    out.open(DW_TAG.LLVM_annotation);
    if (typeof name === "string") out.string(DW_AT.name, name);
    if (typeof value === "string") out.string(DW_AT.const_value, value);
    else if (isNumber(value)) out.unsigned(DW_AT.const_value, BigInt.asUintN(64, value.bits));
    out.close();
  }
}

/** Only C has functions without prototypes, so only there is it said that one has. */
export function writePrototyped(flags: number, out: EntryWriter, { unit }: UnitContext): void {
  if (flags & DIFlag.Prototyped && C_LANGUAGES.has(unit.fields.language)) out.flag(DW_AT.prototyped);
}

/** A method's `&` or `&&`. */
export function writeReferenceQualifier(flags: number, out: EntryWriter): void {
  if (flags & DIFlag.LValueReference) out.flag(DW_AT.reference);
  if (flags & DIFlag.RValueReference) out.flag(DW_AT.rvalue_reference);
}

export function writeConvention({ cc }: DebugFields, out: EntryWriter): void {
  if (cc && cc !== DW_CC.normal) out.unsigned(DW_AT.calling_convention, cc);
}
