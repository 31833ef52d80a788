/**
 * Makes types. Equal types are one object, so `===` compares them; but each named struct is a type of its own.
 *
 * @module
 */

import { NO_POSITION } from "../../support/refusal.ts";
import { LIMITS } from "../limits.ts";
import { checkedVectorType } from "../results.ts";
import * as type from "../type.ts";
import type { ArrayType, FloatType, FunctionType, IntegerType, PointerType, StructType, Type } from "../type.ts";
import { verifySized } from "../verify/types.ts";
import { checking, wholeNumber } from "./mistake.ts";
import { localName } from "./names.ts";

/** An integer of any width. */
export function integer(bits: number): IntegerType {
  return type.integerType(wholeNumber("An integer's width", bits, 1, LIMITS.integerBits.most));
}

/** A pointer into an address space. */
export function pointer(addressSpace: number): PointerType {
  return type.pointerType(wholeNumber("An address space", addressSpace, 0, LIMITS.addressSpace.most));
}

/** A boolean. */
export const i1: IntegerType = integer(1);
/** An integer of 8 bits. */
export const i8: IntegerType = integer(8);
/** An integer of 16 bits. */
export const i16: IntegerType = integer(16);
/** An integer of 32 bits. */
export const i32: IntegerType = integer(32);
/** An integer of 64 bits. */
export const i64: IntegerType = integer(64);
/** An integer of 128 bits. */
export const i128: IntegerType = integer(128);
/** IEEE 754's binary16. */
export const half: FloatType = type.FLOAT_TYPES.half;
/** The upper half of a `float`. */
export const bfloat: FloatType = type.FLOAT_TYPES.bfloat;
/** IEEE 754's binary32. */
export const float: FloatType = type.FLOAT_TYPES.float;
/** IEEE 754's binary64. */
export const double: FloatType = type.FLOAT_TYPES.double;
/** The x87's extended precision. */
export const x86_fp80: FloatType = type.FLOAT_TYPES.x86_fp80;
/** IEEE 754's binary128. */
export const fp128: FloatType = type.FLOAT_TYPES.fp128;
/** An ordinary pointer. */
export const ptr: PointerType = pointer(0);
/** The result of a function that gives none. */
export const voidType: Type = type.VOID;

function sized<T extends Type>(made: T): T {
  checking(() => verifySized(made, NO_POSITION));
  return made;
}

/** So many elements, one after another in memory. */
export function array(length: number, element: Type): ArrayType {
  return sized(type.arrayType(wholeNumber("An array's length", length, 0, LIMITS.objectBytes.most), element));
}

/** So many integers, floats or pointers, which operations work on lane by lane. */
export function vector(length: number, element: Type): Type {
  wholeNumber("A vector's length", length, 1, LIMITS.vectorLength.most);
  return checking(() => checkedVectorType(length, element, NO_POSITION));
}

/** `vscale` times so many lanes, where `vscale` is a number that only the processor knows. */
export function scalableVector(length: number, element: Type): Type {
  wholeNumber("A vector's length", length, 1, LIMITS.vectorLength.most);
  return checking(() => checkedVectorType(length, element, NO_POSITION, true));
}

/** A record. With `packed`, its fields have no padding between them. */
export function struct(
  fields: readonly Type[],
  { name, packed = false }: { readonly name?: string; readonly packed?: boolean } = {},
): StructType {
  if (name === undefined) return sized(type.structType([...fields], packed));
  return sized(Object.assign(type.namedStruct(localName(name), packed), { fields: [...fields] }));
}

/** What a function gives and takes. */
export function signature(
  result: Type,
  parameters: readonly Type[],
  { variadic = false }: { readonly variadic?: boolean } = {},
): FunctionType {
  if (result !== voidType) sized(result);
  return type.functionType(result, parameters.map(sized), variadic);
}

/** The type as IR spells it. */
export { printType as typeName } from "../print/type.ts";
