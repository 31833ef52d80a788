/**
 * Writes constants as data.
 *
 * @module
 */

import { storeBytes } from "../../core/dag/value_type.ts";
import { namesCode } from "../../core/ir/block_label.ts";
import type { DataLayout } from "../../core/ir/layout.ts";
import type { GlobalVariable } from "../../core/ir/module.ts";
import type { VectorType } from "../../core/ir/type.ts";
import type { Constant } from "../../core/ir/value.ts";
import type { Spelling } from "../../core/object/format.ts";
import type { Address, Writer } from "../../core/object/writer.ts";
import { type Position, refuse } from "../../core/support/refusal.ts";
import { type Relocatable, relocatable } from "./relocatable.ts";

/** A labelled word that holds the address of `target`. */
export function writePointer(out: Writer, label: string, target: string, layout: DataLayout): void {
  const bytes = storeBytes(layout.pointer());
  out.align(bytes);
  out.define(label);
  out.address(bytes, { plus: target });
}

/** Requires: the value names a symbol. */
export function spelled({ offset, plus, minus }: Relocatable, symbolName: Spelling): Address {
  return { plus: symbolName(plus!), offset, minus: minus && symbolName(minus) };
}

/** Whether every byte of the constant is zero, or may be. */
export function isAllZero(constant: Constant): boolean {
  switch (constant.kind) {
    case "scalar":
      return constant.value === 0n;
    case "aggregate":
      return constant.members.every(isAllZero);
    case "bytes":
      return constant.bytes.every((byte) => byte === 0);
    default:
      return constant.kind === "zero" || constant.kind === "undef" || constant.kind === "poison";
  }
}

export function mentionsAddress(constant: Constant): boolean {
  if (constant.kind === "aggregate") return constant.members.some(mentionsAddress);
  return constant.kind === "global" || constant.kind === "blockaddress" || constant.kind === "expression";
}

/** A constant C string whose address does not matter, which the linker may share with its equals. */
export function isMergeableString({ initializer: value, unnamedAddress, align, comdat }: GlobalVariable): boolean {
  return value?.kind === "bytes" && value.bytes.length > 0 && value.bytes.indexOf(0) === value.bytes.length - 1 &&
    unnamedAddress && align === 1 && !comdat;
}

/** Receives a constant's parts by rising offset. The bytes between them are zero. */
export interface DataVisitor {
  readonly string: (offset: number, bytes: Uint8Array) => void;
  /** `bits` is unsigned. */
  readonly integer: (offset: number, size: number, bits: bigint) => void;
  readonly address: (offset: number, size: number, value: Relocatable, constant: Constant) => void;
}

export function visitData(root: Constant, layout: DataLayout, position: Position, visitor: DataVisitor): void {
  /** Lanes that are not whole bytes are packed into one integer. */
  function packLanes(members: readonly Constant[], type: VectorType): bigint {
    const { bits } = layout.valueType(type);
    return (layout.littleEndian ? members.toReversed() : members).reduce((high, member) => {
      const { offset, plus } = relocatable(member, layout, position);
      if (plus) refuse("Cannot write this initializer: an address does not fill a lane of whole bytes", position);
      return high << BigInt(bits) | BigInt.asUintN(bits, offset);
    }, 0n);
  }

  function visit(constant: Constant, offset: number): void {
    const { type } = constant;
    const scalar = layout.valueType(type);
    const bytes = storeBytes(scalar);
    if (constant.kind === "zero" || constant.kind === "undef" || constant.kind === "poison") return;
    if (constant.kind === "bytes") return visitor.string(offset, constant.bytes);
    if (constant.kind === "aggregate") {
      if (type.kind === "vector" && scalar.bits % 8) {
        return visitor.integer(offset, bytes, packLanes(constant.members, type));
      }
      const fields = type.kind === "struct" ? layout.fieldOffsets(type) : undefined;
      const stride = type.kind === "array" ? layout.sizeOf(type.element) : scalar.bits / 8;
      return constant.members.forEach((member, i) => visit(member, offset + (fields ? fields[i] : i * stride)));
    }
    const value = constant.kind === "scalar" ? { offset: constant.value } : relocatable(constant, layout, position);
    if (!value.plus) return visitor.integer(offset, bytes, BigInt.asUintN(scalar.bits, value.offset));
    if (![1, 2, 4, 8].includes(bytes) || scalar.bits % 8) {
      refuse(`Cannot write this initializer: an address in ${scalar.name}`, position);
    }
    visitor.address(offset, bytes, value, constant);
  }

  visit(root, 0);
}

/** The names of places that a constant's addresses may count from. */
export interface Origins {
  /** That of the image's start, in a format that has one. */
  readonly imageBase?: string;
  /** That of the constant's own start. */
  readonly start?: string;
}

/** Exactly `layout.sizeOf(root.type)` bytes. */
export function writeConstant(
  out: Writer,
  root: Constant,
  layout: DataLayout,
  position: Position,
  symbolName: Spelling,
  { imageBase, start }: Origins = {},
): void {
  let written = 0;
  function addressOf(value: Relocatable, bytes: number, offset: number): Address {
    const address = spelled(value, symbolName);
    if (start !== undefined && address.minus === start) return { ...address, pastMinus: offset };
    const isInImage = imageBase !== undefined && address.minus === imageBase && bytes === 4;
    if (isInImage) return { plus: address.plus, offset: address.offset, origin: "image" };
    return namesCode(value.plus!) ? { ...address, isCode: true } : address;
  }

  function skipTo(offset: number, bytes: number): Writer {
    out.zeros(offset - written);
    written = offset + bytes;
    return out;
  }

  visitData(root, layout, position, {
    string: (offset, bytes) => skipTo(offset, bytes.length).string(bytes),
    integer: (offset, size, bits) => skipTo(offset, size).integer(size, bits),
    address: (offset, size, value) => skipTo(offset, size).address(size, addressOf(value, size, offset)),
  });
  skipTo(layout.sizeOf(root.type), 0);
}
