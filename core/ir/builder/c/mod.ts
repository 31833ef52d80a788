/**
 * C's types. They stand wherever a type can, and take their sizes from the target that the module is compiled for.
 *
 * @module
 */

import type { Shape } from "../../../target/c_abi.ts";
import { DataLayout } from "../../layout.ts";
import { NO_POSITION } from "../../../support/refusal.ts";
import { printType } from "../../print/type.ts";
import type { ArrayType, FloatType, FunctionType, IntegerType, PointerType, StructType, Type } from "../../type.ts";
import { checking, mistake } from "../mistake.ts";
import { alignment } from "../signature.ts";
import * as plain from "../types.ts";
import { type Form, hasCounterpart, withForm } from "./forms.ts";
import { C_LOWERING, type TargetChoice, TARGETS } from "./part.ts";

export type { Shape, ShapeMember } from "../../../target/c_abi.ts";

type Width = Extract<Form, { kind: "integer" }>["width"];

function integer(name: string, width: Width, isSigned: boolean | undefined): IntegerType {
  const most = typeof width === "number" ? width : width === "int" ? 32 : 64;
  return withForm(plain.integer(most), { kind: "integer", width, isSigned }, { name });
}

/** `bool`, which is `ir.i1`. */
export const bool: IntegerType = plain.i1;
/** `char`, which has a sign on some targets. */
export const char: IntegerType = integer("char", 8, undefined);
/** `signed char`. */
export const int8_t: IntegerType = integer("int8_t", 8, true);
/** `unsigned char`. */
export const uint8_t: IntegerType = integer("uint8_t", 8, false);
/** `short`. */
export const int16_t: IntegerType = integer("int16_t", 16, true);
/** `unsigned short`. */
export const uint16_t: IntegerType = integer("uint16_t", 16, false);
/** A signed integer of 32 bits. */
export const int32_t: IntegerType = integer("int32_t", 32, true);
/** An unsigned integer of 32 bits. */
export const uint32_t: IntegerType = integer("uint32_t", 32, false);
/** `long long`. */
export const int64_t: IntegerType = integer("int64_t", 64, true);
/** `unsigned long long`. */
export const uint64_t: IntegerType = integer("uint64_t", 64, false);
/** `short`, which is `int16_t`. */
export const short: IntegerType = int16_t;
/** `int`, of 16 or 32 bits. */
export const int: IntegerType = integer("int", "int", true);
/** `unsigned int`. */
export const unsigned: IntegerType = integer("unsigned", "int", false);
/** `long`, of 32 or 64 bits. */
export const long: IntegerType = integer("long", "long", true);
/** `unsigned long`. */
export const unsignedLong: IntegerType = integer("unsigned long", "long", false);
/** `long long`, which is `int64_t`. */
export const longLong: IntegerType = int64_t;
/** The type of an object's size. */
export const size_t: IntegerType = integer("size_t", "size", false);
/** The signed twin of `size_t`, which is also `ptrdiff_t`. */
export const ssize_t: IntegerType = integer("ssize_t", "size", true);
/** A signed integer as wide as a pointer. */
export const intptr_t: IntegerType = integer("intptr_t", "pointer", true);
/** An unsigned integer as wide as a pointer. */
export const uintptr_t: IntegerType = integer("uintptr_t", "pointer", false);
/** `float`, which is `ir.float`. */
export const float: FloatType = plain.float;
/** `double`, which is `ir.double`. AVR's is a `float`, so there a signature of C's refuses this one. */
export const double: FloatType = plain.double;
/** `long double`, in the target's format. */
export const longDouble: FloatType = withForm(plain.fp128, { kind: "longDouble" }, { name: "long double" });
/** Any pointer, which is `ir.ptr`. */
export const pointer: PointerType = plain.ptr;

function checked(type: Type): Type {
  return hasCounterpart(type) ? type : mistake(`No type of C that seldag can pass is like ${printType(type)}`);
}

/** An array within a struct or a union, or in memory. */
export function array(length: number, element: Type): ArrayType {
  return checked(plain.array(length, element)) as ArrayType;
}

/** What a struct or a union has besides its fields. */
export interface RecordOptions {
  /** For the printed IR, messages and debuggers. */
  readonly name?: string;
  /** As `__attribute__((packed))`: its fields have no padding between them. */
  readonly packed?: boolean;
  /** As `__attribute__((aligned(n)))`: its address and its size are multiples of at least this. */
  readonly align?: number;
}

function record(kind: "struct" | "union", fields: Readonly<Record<string, Type>>, options: RecordOptions): StructType {
  const names = Object.keys(fields);
  if (names.length === 0) mistake(`A ${kind} of C needs a field`);
  // An object lists such keys first, whatever their order in the source.
  if (names.some((name) => /^\d+$/.test(name))) mistake(`A field of a ${kind} cannot be named by a number`);
  const standIn = plain.struct(Object.values(fields).map(checked), options);
  return withForm(standIn, { kind: "record", names, align: alignment(options.align) }, { isUnion: kind === "union" });
}

/** A struct, whose fields `extractValue`, `insertValue` and `fieldPointer` know by name. Each is a type of its own. */
export function struct(fields: Readonly<Record<string, Type>>, options: RecordOptions = {}): StructType {
  return record("struct", fields, options);
}

/** A union. Its one constant is `ir.zero`: `insertValue` makes the others. */
export function union(fields: Readonly<Record<string, Type>>, options: RecordOptions = {}): StructType {
  return record("union", fields, options);
}

const signatures = new WeakMap<FunctionType, FunctionType>();

/** A prototype. Its calls and definitions pass each value as the target's C compiler does. */
export function signature(
  result: Type,
  parameters: readonly Type[],
  options: { readonly variadic?: boolean } = {},
): FunctionType {
  for (const type of result === plain.voidType ? parameters : [result, ...parameters]) {
    if (checked(type).kind === "array") mistake("C passes no array by value: pass a pointer, or put it in a struct");
  }
  const standIn = plain.signature(result, parameters, options);
  if (!signatures.has(standIn)) signatures.set(standIn, withForm(standIn, { kind: "signature" }));
  return signatures.get(standIn)!;
}

/** A type's size, alignment and offsets on a target. */
export function layoutOf(type: Type, target: TargetChoice): Shape {
  return checking(() => {
    const found = TARGETS.find!(undefined, target);
    return new (C_LOWERING.get().Shapes)(found, new DataLayout(found.dataLayout, NO_POSITION)).of(type);
  });
}
