/**
 * Writes constants as data directives.
 *
 * @module
 */

import type { DataLayout } from "../../core/ir/layout.ts";
import type { GlobalVariable } from "../../core/ir/module.ts";
import type { VectorType } from "../../core/ir/type.ts";
import type { Constant } from "../../core/ir/value.ts";
import type { Spelling } from "../../core/object_format.ts";
import { type Position, refuse } from "../../core/refusal.ts";
import { storeBytes } from "../../core/value_type.ts";
import { type Relocatable, relocatable } from "./relocatable.ts";
import { stringLiteral } from "./text.ts";
import { TextBuffer } from "./text_buffer.ts";

const DIRECTIVES: Readonly<Record<number, string>> = { 1: ".byte", 2: ".2byte", 4: ".4byte", 8: ".8byte" };

/** A longer string goes on several lines. */
const BYTES_PER_LINE = 256;

export function alignment(bytes: number): string {
  return bytes > 1 ? `\t.p2align\t${Math.log2(bytes)}\n` : "";
}

/** An integer of any number of bytes, as a store would leave it. */
export function integerData(bits: bigint, bytes: number, littleEndian: boolean): string {
  let text = "";
  for (let done = 0, step = 8; done < bytes; done += step) {
    while (done + step > bytes) step /= 2;
    const shift = littleEndian ? done : bytes - done - step;
    text += `\t${DIRECTIVES[step]}\t${BigInt.asUintN(step * 8, shift ? bits >> BigInt(shift * 8) : bits)}\n`;
  }
  return text;
}

/** A labelled word that holds the address of `target`. */
export function pointerData(label: string, target: string, layout: DataLayout): string {
  const bytes = storeBytes(layout.pointer());
  return `\t.balign\t${bytes}\n${label}:\n\t${DIRECTIVES[bytes]}\t${target}\n`;
}

export function expressionText({ offset, plus, minus }: Relocatable, symbolName: Spelling): string {
  if (!plus) return `${offset}`;
  return symbolName(plus) + (minus ? `-${symbolName(minus)}` : "") +
    (offset > 0n ? `+${offset}` : offset ? `${offset}` : "");
}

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
    const { type } = constant, scalar = layout.valueType(type), bytes = storeBytes(scalar);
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
    if (!DIRECTIVES[bytes] || scalar.bits % 8) {
      refuse(`Cannot write this initializer: an address in ${scalar.name}`, position);
    }
    visitor.address(offset, bytes, value, constant);
  }

  visit(root, 0);
}

/** Exactly `layout.sizeOf(root.type)` bytes. */
export function constantData(root: Constant, layout: DataLayout, position: Position, symbolName: Spelling): string {
  const text = new TextBuffer();
  let written = 0;

  function put(offset: number, bytes: number, directives: string): void {
    if (offset > written) text.add(`\t.zero\t${offset - written}\n`);
    text.add(directives);
    written = offset + bytes;
  }

  visitData(root, layout, position, {
    string(offset, bytes): void {
      for (let at = 0; at < bytes.length; at += BYTES_PER_LINE) {
        const line = bytes.length > BYTES_PER_LINE ? bytes.subarray(at, at + BYTES_PER_LINE) : bytes;
        put(offset + at, line.length, `\t.ascii\t${stringLiteral(line)}\n`);
      }
    },
    integer: (offset, size, bits) => put(offset, size, integerData(bits, size, layout.littleEndian)),
    address: (offset, size, value) =>
      put(offset, size, `\t${DIRECTIVES[size]}\t${expressionText(value, symbolName)}\n`),
  });
  put(layout.sizeOf(root.type), 0, "");
  return text.text();
}
