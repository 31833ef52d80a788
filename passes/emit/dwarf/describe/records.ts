/**
 * Structures, classes and unions, with their members, base classes and variants.
 *
 * @module
 */

import type { DebugFields, DebugNode } from "../../../../core/ir/debug/node.ts";
import { DIFlag, DISPFlag, DW_AT, DW_CC, DW_OP, DW_TAG, DW_VIRTUALITY } from "../constants.ts";
import type { EntryWriter } from "../entries.ts";
import {
  bitsOf,
  isNode,
  isNumber,
  nodesOf,
  writeAccess,
  writeAlignment,
  writeAnnotations,
  writeName,
  writeSourceLine,
  writeType,
} from "./attributes.ts";
import type { UnitContext } from "./context.ts";
import { describeSubprogram } from "./subprograms.ts";
import { writeTemplateParameters } from "./templates.ts";
import { writeCompositeAttributes } from "./types.ts";
import { numberOf, underlyingType, unsignedOperand, writeBound, writeNumber } from "./values.ts";

export function describeRecord(node: DebugNode, out: EntryWriter, context: UnitContext): void {
  const { fields } = node;
  const { flags = 0, vtableHolder } = fields;
  out.open(fields.tag ?? DW_TAG.structure_type, node);
  if (flags & DIFlag.ExportSymbols) out.flag(DW_AT.export_symbols);
  if (vtableHolder !== undefined) out.reference(DW_AT.containing_type, vtableHolder);
  if (flags & DIFlag.TypePassByValue) out.unsigned(DW_AT.calling_convention, DW_CC.pass_by_value);
  else if (flags & DIFlag.TypePassByReference) out.unsigned(DW_AT.calling_convention, DW_CC.pass_by_reference);
  writeCompositeAttributes(fields, out);
  writeTemplateParameters(fields.templateParams, out, context);
  for (const element of nodesOf(fields.elements)) describeElement(element, node, out, context);
  writeAnnotations(fields, out);
  out.close();
}

/** Nested types and the definitions of methods are left until something refers to them. */
function describeElement(element: DebugNode, record: DebugNode, out: EntryWriter, context: UnitContext): void {
  const { tag, scope, spFlags = 0, baseType } = element.fields;
  if (element.kind === "DISubprogram") {
    if (scope === record && !(spFlags & DISPFlag.Definition)) describeSubprogram(element, out, context);
  } else if (tag === DW_TAG.variant_part) {
    describeVariantPart(element, out, context);
  } else if (tag === DW_TAG.friend) {
    out.open(DW_TAG.friend);
    if (baseType !== undefined) out.reference(DW_AT.friend, baseType);
    out.close();
  } else if (isMember(element)) {
    describeMember(element, out, context);
  }
}

export function isMember({ kind, fields: { tag } }: DebugNode): boolean {
  return kind === "DIDerivedType" && (tag === DW_TAG.member || tag === DW_TAG.inheritance || tag === DW_TAG.variable);
}

/** A field, a static member or a base class. */
export function describeMember(node: DebugNode, out: EntryWriter, context: UnitContext): void {
  const { fields } = node;
  const { flags = 0, baseType } = fields;
  out.open(fields.tag!, node);
  writeName(fields, out);
  writeType(baseType, out);
  writeSourceLine(fields, out);
  if (flags & DIFlag.StaticMember) {
    out.flag(DW_AT.external);
    out.flag(DW_AT.declaration);
    writeExtraNumber(DW_AT.const_value, node, baseType, out, context);
    writeAlignment(fields, out);
  } else {
    writePlacement(node, out, context);
  }
  writeAccess(flags, out);
  if (flags & DIFlag.Virtual) out.unsigned(DW_AT.virtuality, DW_VIRTUALITY.virtual);
  if (flags & DIFlag.Artificial) out.flag(DW_AT.artificial);
  writeAnnotations(fields, out);
  out.close();
}

/** The number in a member's `extraData`, if it has one. Some front ends wrap that in a tuple. */
function writeExtraNumber(
  attribute: number,
  { fields: { extraData } }: DebugNode,
  type: DebugNode | undefined,
  out: EntryWriter,
  context: UnitContext,
): void {
  const constant = isNode(extraData) ? extraData.fields.members?.[0] : extraData;
  if (isNumber(constant)) writeNumber(attribute, numberOf(constant, type), type, out, context);
}

/** Where a member lies in its object. */
function writePlacement({ fields }: DebugNode, out: EntryWriter, context: UnitContext): void {
  const { tag, flags = 0, offset = 0n, size } = fields;
  if (tag === DW_TAG.inheritance && flags & DIFlag.Virtual) {
    // The offset of a virtual base is in the vtable. The node says how many bytes before the vtable's address.
    const slot = [DW_OP.dup, DW_OP.deref, DW_OP.constu, ...unsignedOperand(bitsOf(offset)), DW_OP.minus];
    out.expression(DW_AT.data_member_location, [...slot, DW_OP.deref, DW_OP.plus]);
  } else if (flags & DIFlag.BitField && out.version < 4) {
    writeBitsInUnit(fields, out, context);
  } else if (flags & DIFlag.BitField || typeof offset !== "bigint") {
    // Bits count from the object's start in either byte order, as they do in the node.
    writeBound(DW_AT.bit_size, size, out);
    writeBound(DW_AT.data_bit_offset, offset, out);
  } else {
    writeAlignment(fields, out);
    writeByteOffset(offset >> 3n, out);
  }
}

function writeByteOffset(bytes: bigint, out: EntryWriter): void {
  if (out.version > 2) out.unsigned(DW_AT.data_member_location, bytes);
  else out.expression(DW_AT.data_member_location, [DW_OP.plus_uconst, ...unsignedOperand(bytes)]);
}

/** Before DWARF 4, a bit field is counted from the most significant bit of a unit of storage that holds all of it. */
function writeBitsInUnit(fields: DebugFields, out: EntryWriter, { module }: UnitContext): void {
  const [offset, size] = [bitsOf(fields.offset), bitsOf(fields.size)];
  const typeBits = bitsOf(underlyingType(fields.baseType)?.fields.size) || 8n;
  const isStraddling = offset % typeBits + size > typeBits;
  const before = offset % (isStraddling ? 8n : typeBits);
  const unitBits = isStraddling ? before + size + 7n & ~7n : typeBits;
  out.unsigned(DW_AT.byte_size, unitBits >> 3n);
  out.unsigned(DW_AT.bit_size, size);
  out.unsigned(DW_AT.bit_offset, module.layout.littleEndian ? unitBits - before - size : before);
  writeByteOffset(offset - before >> 3n, out);
}

/** The alternatives of a tagged union, such as a Rust enum. The variant that has no value is the default. */
function describeVariantPart(node: DebugNode, out: EntryWriter, context: UnitContext): void {
  const discriminant = isNode(node.fields.discriminator) ? node.fields.discriminator : undefined;
  const type = discriminant?.fields.baseType;
  out.open(DW_TAG.variant_part, node);
  if (discriminant !== undefined) {
    out.reference(DW_AT.discr, discriminant);
    describeMember(discriminant, out, context);
  }
  for (const member of nodesOf(node.fields.elements).filter(isMember)) {
    out.open(DW_TAG.variant);
    writeExtraNumber(DW_AT.discr_value, member, type, out, context);
    describeMember(member, out, context);
    out.close();
  }
  out.close();
}
