/**
 * Attributes that hold a value: constants, which are read as their type says, and bounds known only at run time.
 *
 * @module
 */

import type { Bound, DebugExpression, DebugNode } from "../../../../core/ir/debug/node.ts";
import { signedLeb } from "../../../../core/support/leb128.ts";
import { DW_ATE, DW_OP, DW_TAG } from "../constants.ts";
import type { EntryWriter } from "../entries.ts";
import { bitsOf, type NumberConstant } from "./attributes.ts";
import type { UnitContext } from "./context.ts";

/** That of the widest integer in IR. */
const MOST_BITS = 1 << 23;

/** How many bits a constant of the type has, or zero if that is not known. */
export function widthOf(type: DebugNode | undefined): number {
  return Math.min(Number(bitsOf(underlyingType(type)?.fields.size)), MOST_BITS);
}

/** Looks through typedefs and qualifiers, and from an enumeration to the integer that holds it. */
export function underlyingType(type: DebugNode | undefined): DebugNode | undefined {
  while (type?.fields.baseType !== undefined && isAlias(type)) type = type.fields.baseType;
  return type;
}

function isAlias({ kind, fields: { tag } }: DebugNode): boolean {
  if (kind !== "DIDerivedType") return tag === DW_TAG.enumeration_type;
  return !isPointerTag(tag);
}

export function isPointerTag(tag: number | undefined): boolean {
  return tag === DW_TAG.pointer_type || tag === DW_TAG.ptr_to_member_type || tag === DW_TAG.reference_type ||
    tag === DW_TAG.rvalue_reference_type;
}

function isSigned(type: DebugNode | undefined): boolean {
  const { tag, encoding } = type?.fields ?? {};
  return tag === DW_TAG.enumeration_type || encoding === DW_ATE.signed || encoding === DW_ATE.signed_char ||
    encoding === DW_ATE.signed_fixed;
}

/** The number that a constant's bits stand for in a type. */
export function numberOf({ bits, width }: NumberConstant, type: DebugNode | undefined): bigint {
  return isSigned(underlyingType(type)) ? BigInt.asIntN(width, bits) : BigInt.asUintN(width, bits);
}

/** Debuggers hold a number in 64 bits. What needs more is given as the bytes that it has in memory. */
export function writeNumber(
  attribute: number,
  value: bigint,
  type: DebugNode | undefined,
  out: EntryWriter,
  context: UnitContext,
): void {
  const underlying = underlyingType(type);
  const typeBits = widthOf(underlying);
  const isWideFloat = typeBits > 64 && underlying?.fields.encoding === DW_ATE.float;
  if (!isWideFloat && value === BigInt.asIntN(64, value) && (value < 0n || isSigned(underlying))) {
    out.signed(attribute, value);
  } else if (!isWideFloat && value === BigInt.asUintN(64, value) && !isSigned(underlying)) {
    out.unsigned(attribute, value);
  } else {
    const bytes = Array.from(
      { length: Math.ceil((typeBits || 128) / 8) },
      (_, index) => Number(BigInt.asUintN(8, value >> BigInt(index * 8))),
    );
    out.block(attribute, context.module.layout.littleEndian ? bytes : bytes.reverse());
  }
}

/** A number, the variable that holds it, or the expression that computes it. */
export function writeBound(attribute: number, bound: Bound | undefined, out: EntryWriter): void {
  if (bound === undefined) return;
  if (typeof bound === "bigint") {
    if (bound < 0n) out.signed(attribute, bound);
    else out.unsigned(attribute, bound);
  } else if (bound.kind !== "DIExpression") {
    out.reference(attribute, bound);
  } else {
    const bytes = encodeOperations(bound.fields.operations ?? []);
    if (bytes !== undefined) out.expression(attribute, bytes);
  }
}

export function unsignedOperand(value: bigint): number[] {
  const bytes: number[] = [];
  let rest = BigInt.asUintN(64, value);
  for (; rest >= 0x80n; rest >>= 7n) bytes.push(Number(rest & 0x7fn) | 0x80);
  bytes.push(Number(rest));
  return bytes;
}

/** Gives `undefined` if an operation means nothing outside a function, or is not DWARF's. */
export function encodeOperations(operations: DebugExpression): number[] | undefined {
  const bytes: number[] = [];
  for (let index = 0; index < operations.length; index++) {
    const code = Number(operations[index]);
    const operand = operations[index + 1] ?? 0n;
    bytes.push(code);
    if (hasNoOperand(code)) continue;
    if (code === DW_OP.constu || code === DW_OP.plus_uconst) bytes.push(...unsignedOperand(operand));
    else if (code === DW_OP.consts) bytes.push(...signedLeb(BigInt.asIntN(64, operand)));
    else if (code === DW_OP.deref_size || code === DW_OP.xderef_size) bytes.push(Number(operand & 0xffn));
    else return undefined;
    index++;
  }
  return bytes;
}

function hasNoOperand(code: number): boolean {
  const isStackOrArithmetic = code >= DW_OP.dup && code <= DW_OP.ne;
  if (isStackOrArithmetic) return code !== DW_OP.pick && code !== DW_OP.plus_uconst && code !== DW_OP.bra;
  return code >= DW_OP.lit0 && code <= DW_OP.lit31 || code === DW_OP.deref || code === DW_OP.push_object_address ||
    code === DW_OP.stack_value;
}
