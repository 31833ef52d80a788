/**
 * The types that have no members: base types, those derived from another, functions, arrays and enumerations.
 *
 * @module
 */

import type { DebugFields, DebugNode } from "../../../../core/ir/debug/node.ts";
import { DIFlag, DW_AT, DW_END, DW_TAG } from "../constants.ts";
import type { EntryWriter } from "../entries.ts";
import {
  bitsOf,
  isNode,
  nodesOf,
  writeAccess,
  writeAlignment,
  writeAnnotations,
  writeConvention,
  writeName,
  writePrototyped,
  writeReferenceQualifier,
  writeSourceLine,
  writeType,
} from "./attributes.ts";
import type { UnitContext } from "./context.ts";
import { writeTemplateParameters } from "./templates.ts";
import { isPointerTag, numberOf, underlyingType, widthOf, writeBound, writeNumber } from "./values.ts";

export function writeByteSize({ size }: DebugFields, out: EntryWriter): void {
  out.unsigned(DW_AT.byte_size, bitsOf(size) + 7n >> 3n);
}

export function describeBasicType(node: DebugNode, out: EntryWriter): void {
  const { fields } = node;
  const { tag = DW_TAG.base_type, flags = 0, encoding, dataSize } = fields;
  out.open(tag, node);
  writeName(fields, out);
  if (tag !== DW_TAG.unspecified_type) {
    if (encoding !== undefined) out.unsigned(DW_AT.encoding, encoding);
    writeByteSize(fields, out);
    if (dataSize !== undefined) out.unsigned(DW_AT.bit_size, dataSize);
    if (flags & DIFlag.BigEndian) out.unsigned(DW_AT.endianity, DW_END.big);
    if (flags & DIFlag.LittleEndian) out.unsigned(DW_AT.endianity, DW_END.little);
  }
  out.close();
}

/** Fortran's `character`. */
export function describeString(node: DebugNode, out: EntryWriter): void {
  const { fields } = node;
  const length = fields.stringLength ?? fields.stringLengthExpression;
  out.open(DW_TAG.string_type, node);
  writeName(fields, out);
  if (length === undefined) writeByteSize(fields, out);
  else writeBound(DW_AT.string_length, length, out);
  writeBound(DW_AT.data_location, fields.stringLocationExpression, out);
  if (fields.encoding !== undefined) out.unsigned(DW_AT.encoding, fields.encoding);
  out.close();
}

/** A pointer, a reference, a qualified type or an alias. */
export function describeDerivedType(node: DebugNode, out: EntryWriter, context: UnitContext): void {
  const { fields } = node;
  const { tag = DW_TAG.typedef, flags = 0, extraData, dwarfAddressSpace } = fields;
  out.open(tag, node);
  writeType(fields.baseType, out);
  writeName(fields, out);
  if (tag === DW_TAG.typedef && out.version >= 5) writeAlignment(fields, out);
  if (bitsOf(fields.size) !== 0n && (!isPointerTag(tag) || context.sizesPointers)) writeByteSize(fields, out);
  if (tag === DW_TAG.ptr_to_member_type && isNode(extraData)) out.reference(DW_AT.containing_type, extraData);
  writeAccess(flags, out);
  if (!(flags & DIFlag.FwdDecl)) writeSourceLine(fields, out);
  if (dwarfAddressSpace !== undefined) out.unsigned(DW_AT.address_class, dwarfAddressSpace);
  writeAnnotations(fields, out);
  if (tag === DW_TAG.template_alias && isNode(extraData)) writeTemplateParameters(extraData, out, context);
  out.close();
}

export function describeSubroutineType(node: DebugNode, out: EntryWriter, context: UnitContext): void {
  const { fields } = node;
  const { flags = 0 } = fields;
  const types = fields.types?.fields.members ?? [];
  const isUnprototyped = types.length === 2 && types[1] === undefined;
  out.open(DW_TAG.subroutine_type, node);
  writeType(resultOf(node), out);
  if (!isUnprototyped) writePrototyped(DIFlag.Prototyped, out, context);
  writeConvention(fields, out);
  writeReferenceQualifier(flags, out);
  writeParameterTypes(node, out);
  out.close();
}

/** Of a subroutine type. */
export function resultOf(type: DebugNode | undefined): DebugNode | undefined {
  const result = type?.fields.types?.fields.members?.[0];
  return isNode(result) ? result : undefined;
}

/** Of a subroutine type, as children. A null among them stands for `...`. */
export function writeParameterTypes(type: DebugNode | undefined, out: EntryWriter): void {
  const types = type?.fields.types?.fields.members ?? [];
  for (let index = 1; index < types.length; index++) {
    const parameter = types[index];
    if (isNode(parameter)) {
      out.open(DW_TAG.formal_parameter);
      writeType(parameter, out);
      if ((parameter.fields.flags ?? 0) & DIFlag.Artificial) out.flag(DW_AT.artificial);
    } else {
      out.open(DW_TAG.unspecified_parameters);
    }
    out.close();
  }
}

/** An array or a vector. */
export function describeArray(node: DebugNode, out: EntryWriter): void {
  const { fields } = node;
  const dimensions = nodesOf(fields.elements);
  out.open(DW_TAG.array_type, node);
  writeName(fields, out);
  if ((fields.flags ?? 0) & DIFlag.Vector) {
    out.flag(DW_AT.GNU_vector);
    const laneBits = bitsOf(underlyingType(fields.baseType)?.fields.size);
    const lanes = dimensions[0]?.fields.count;
    const isPadded = typeof lanes === "bigint" && lanes * laneBits !== bitsOf(fields.size);
    if (isPadded) writeByteSize(fields, out);
  }
  // A Fortran array may be reached through a descriptor.
  writeBound(DW_AT.data_location, fields.dataLocation, out);
  writeBound(DW_AT.associated, fields.associated, out);
  writeBound(DW_AT.allocated, fields.allocated, out);
  writeBound(DW_AT.rank, fields.rank, out);
  writeBound(DW_AT.bit_stride, fields.bitStride, out);
  writeType(fields.baseType, out);
  for (const dimension of dimensions) describeDimension(dimension, out);
  out.close();
}

/** The count of an array such as `int a[]`. */
const UNKNOWN_COUNT = -1n;

function describeDimension({ kind, fields }: DebugNode, out: EntryWriter): void {
  const { count } = fields;
  out.open(kind === "DIGenericSubrange" ? DW_TAG.generic_subrange : DW_TAG.subrange_type);
  writeBound(DW_AT.lower_bound, fields.lowerBound, out);
  if (count !== UNKNOWN_COUNT) writeBound(DW_AT.count, count, out);
  writeBound(DW_AT.upper_bound, fields.upperBound, out);
  writeBound(DW_AT.byte_stride, fields.stride, out);
  out.close();
}

export function describeEnumeration(node: DebugNode, out: EntryWriter, context: UnitContext): void {
  const { fields } = node;
  out.open(DW_TAG.enumeration_type, node);
  writeType(fields.baseType, out);
  if ((fields.flags ?? 0) & DIFlag.EnumClass) out.flag(DW_AT.enum_class);
  writeCompositeAttributes(fields, out);
  for (const { fields: enumerator } of nodesOf(fields.elements)) {
    const value = typeof enumerator.value === "bigint" ? enumerator.value : 0n;
    out.open(DW_TAG.enumerator);
    writeName(enumerator, out);
    writeNumber(DW_AT.const_value, enumeratorValue(value, node), node, out, context);
    out.close();
  }
  writeAnnotations(fields, out);
  out.close();
}

/** Some front ends write the upper half of an unsigned type as negative numbers, and others the reverse. */
function enumeratorValue(value: bigint, enumeration: DebugNode): bigint {
  const integer = underlyingType(enumeration)!;
  const width = widthOf(integer);
  return integer.fields.encoding === undefined || width === 0 ? value : numberOf({ bits: value, width }, integer);
}

/** What structures, classes, unions and enumerations all say. */
export function writeCompositeAttributes(fields: DebugFields, out: EntryWriter): void {
  const { flags = 0 } = fields;
  const isDeclaration = (flags & DIFlag.FwdDecl) !== 0;
  // An enumeration that is only declared may still have a size, which debuggers need to read a value.
  const isSizedEnumeration = fields.tag === DW_TAG.enumeration_type && bitsOf(fields.size) !== 0n;
  writeName(fields, out);
  if (typeof fields.size === "object") writeBound(DW_AT.bit_size, fields.size, out);
  else if (!isDeclaration || isSizedEnumeration) writeByteSize(fields, out);
  if (isDeclaration) out.flag(DW_AT.declaration);
  else writeSourceLine(fields, out);
  writeAccess(flags, out);
  writeAlignment(fields, out);
}
