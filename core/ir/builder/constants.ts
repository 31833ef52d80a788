/**
 * Makes constants. They belong to no function, and to no module unless they hold a global's address.
 *
 * @module
 */

import { fitsSigned } from "../../support/bits.ts";
import { floatFromInteger, floatFromNumber } from "../../support/float.ts";
import { NO_POSITION } from "../../support/refusal.ts";
import { draftConstant, splatConstant } from "../drafts.ts";
import { printType } from "../print/type.ts";
import { arrayType, type IntegerType, isAggregate, isUnion, memberType, type Type } from "../type.ts";
import type { Constant, Operation, Value } from "../value.ts";
import { verifyFixedSize, verifySized } from "../verify/types.ts";
import { checking, mistake } from "./mistake.ts";
import { i32, i64, i8, ptr } from "./types.ts";

/** A value, or a literal that takes its type from where it stands. A list gives an aggregate's members. */
export type Operand = Value | number | bigint | boolean | null | readonly Operand[];

export function isValue(operand: Operand): operand is Value {
  return typeof operand === "object" && operand !== null && "kind" in operand;
}

function make(kind: Constant["kind"], type: Type, fields?: object): Constant {
  return Object.assign(draftConstant(kind, type), fields) as Constant;
}

export function scalar(type: Type, bits: bigint): Constant {
  const width = type.kind === "float" ? type.format.bits : (type as IntegerType).bits;
  return make("scalar", type, { value: BigInt.asIntN(width, bits) });
}

function blank(kind: "zero" | "undef" | "poison", type: Type): Constant {
  checking(() => verifySized(type, NO_POSITION));
  return make(kind, type);
}

/** All zeros: 0, 0.0, the null pointer, or an aggregate of those. */
export function zero(type: Type): Constant {
  return type.kind === "integer" || type.kind === "float" ? scalar(type, 0n) : blank("zero", type);
}

/** Any bits, which may differ at each use. */
export function undef(type: Type): Constant {
  return blank("undef", type);
}

/** A value that must not be used, as a start for `insertValue` or `insertElement`. */
export function poison(type: Type): Constant {
  return blank("poison", type);
}

function cannotHold(type: Type, literal: unknown): never {
  mistake(`The type ${printType(type)} cannot hold ${Array.isArray(literal) ? `${literal.length} members` : literal}`);
}

function aggregate(type: Type, literals: readonly Operand[]): Constant {
  if (isUnion(type)) mistake("A union has no literal: start with ir.zero, and set a member with insertValue");
  const length = type.kind === "struct"
    ? type.fields.length
    : isAggregate(type) || type.kind === "vector"
    ? type.length
    : -1;
  if (length !== literals.length) cannotHold(type, literals);
  const typeAt = (i: number): Type =>
    type.kind === "vector" ? type.element : isAggregate(type) ? memberType(type, i) : type;
  return make("aggregate", type, { members: literals.map((literal, i) => constant(typeAt(i), literal)) });
}

/**
 * The constant of a type. An integer may be given signed or unsigned, a float is rounded to the nearest, `null` is the
 * null pointer, and one number fills every lane of a vector.
 */
export function constant(type: Type, literal: Operand): Constant {
  if (isValue(literal)) {
    if (literal.kind === "local" || literal.kind === "asm" || literal.kind === "metadata") {
      mistake("A constant cannot hold a value that is computed when the program runs");
    }
    return literal.type === type ? literal : cannotHold(type, `a value of type ${printType(literal.type)}`);
  }
  if (Array.isArray(literal)) return aggregate(type, literal);
  if (type.kind === "vector") return aggregate(type, Array(type.length).fill(literal));
  if (type.kind === "scalable") return splatConstant(type, constant(type.element, literal));
  if (type.kind === "pointer" && literal === null) return zero(type);
  if (type.kind === "float" && typeof literal === "number") return scalar(type, floatFromNumber(type.format, literal));
  if (type.kind === "float" && typeof literal === "bigint") return scalar(type, floatFromInteger(type.format, literal));
  const isWhole = typeof literal === "bigint" || typeof literal === "boolean" || Number.isSafeInteger(literal);
  if (type.kind !== "integer" || !isWhole) cannotHold(type, literal);
  const value = BigInt(literal as bigint | boolean | number);
  return fitsSigned(value, value < 0n ? type.bits : type.bits + 1) ? scalar(type, value) : cannotHold(type, literal);
}

/** An array of `i8`. Text becomes its UTF-8, with no NUL added. */
export function bytes(content: string | Uint8Array): Constant {
  const copy = typeof content === "string" ? new TextEncoder().encode(content) : Uint8Array.from(content);
  return make("bytes", arrayType(copy.length, i8), { bytes: copy });
}

function expression(opcode: Operation["opcode"], type: Type, operands: readonly Value[], sourceType?: Type): Constant {
  return make("expression", type, { operation: { opcode, type, operands, flags: 0, indices: [], sourceType } });
}

/** The bytes that a type takes in an array, on whichever target the module is compiled for. */
export function sizeOf(type: Type, result: IntegerType = i64): Constant {
  checking(() => verifyFixedSize(type, NO_POSITION));
  return expression("ptrtoint", result, [expression("getelementptr", ptr, [zero(ptr), scalar(i32, 1n)], type)]);
}
