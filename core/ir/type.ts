/**
 * The types of LLVM IR. All but named structs are interned, so `===` compares them. Typed pointers
 * are read as opaque ones, which leaves no recursive types.
 *
 * @module
 */

import { bf16, f128, f16, f32, f64, f80, type ValueType } from "../value_type.ts";

export type FloatName = "half" | "bfloat" | "float" | "double" | "x86_fp80" | "fp128";

export interface IntegerType {
  readonly kind: "integer";
  readonly bits: number;
}

export interface FloatType {
  readonly kind: "float";
  readonly name: FloatName;
  readonly format: ValueType;
}

export interface PointerType {
  readonly kind: "pointer";
  readonly addressSpace: number;
}

export interface VectorType {
  readonly kind: "vector";
  readonly length: number;
  readonly element: Type;
}

export interface ArrayType {
  readonly kind: "array";
  readonly length: number;
  readonly element: Type;
}

export interface StructType {
  readonly kind: "struct";
  readonly fields: readonly Type[];
  readonly packed: boolean;
  readonly name: string | undefined;
}

export interface FunctionType {
  readonly kind: "function";
  readonly result: Type;
  readonly parameters: readonly Type[];
  readonly variadic: boolean;
}

/** A type without a size. */
export interface MarkerType {
  readonly kind: "void" | "label" | "metadata" | "token" | "opaque";
  /** An opaque struct's. */
  readonly name?: string;
}

export type Type =
  | IntegerType
  | FloatType
  | PointerType
  | VectorType
  | ArrayType
  | StructType
  | FunctionType
  | MarkerType;

export const VOID: Type = { kind: "void" };
export const LABEL: Type = { kind: "label" };
export const METADATA: Type = { kind: "metadata" };
export const TOKEN: Type = { kind: "token" };

export const FLOAT_TYPES: Readonly<Record<FloatName, FloatType>> = {
  half: { kind: "float", name: "half", format: f16 },
  bfloat: { kind: "float", name: "bfloat", format: bf16 },
  float: { kind: "float", name: "float", format: f32 },
  double: { kind: "float", name: "double", format: f64 },
  x86_fp80: { kind: "float", name: "x86_fp80", format: f80 },
  fp128: { kind: "float", name: "fp128", format: f128 },
};

const integerTypes: IntegerType[] = [];
const pointerTypes: PointerType[] = [];

export function integerType(bits: number): IntegerType {
  return integerTypes[bits] ??= { kind: "integer", bits };
}

export function pointerType(addressSpace = 0): PointerType {
  return pointerTypes[addressSpace] ??= { kind: "pointer", addressSpace };
}

/** A trie over member types. Its keys are weak, so a module's named structs go when the module does. */
interface Interned {
  readonly longer: WeakMap<Type, Interned>;
  readonly types: Map<string, Type>;
}

const interned: Interned = { longer: new WeakMap(), types: new Map() };

function intern<T extends Type>(members: readonly Type[], tag: string, fresh: T): T {
  let at = interned;
  for (const member of members) {
    let next = at.longer.get(member);
    if (!next) at.longer.set(member, next = { longer: new WeakMap(), types: new Map() });
    at = next;
  }
  const known = at.types.get(tag);
  if (!known) at.types.set(tag, fresh);
  return (known ?? fresh) as T;
}

export function vectorType(length: number, element: Type): VectorType {
  return intern([element], `<${length}`, { kind: "vector", length, element });
}

export function arrayType(length: number, element: Type): ArrayType {
  return intern([element], `[${length}`, { kind: "array", length, element });
}

export function structType(fields: readonly Type[], packed = false): StructType {
  return intern(fields, packed ? "<{" : "{", { kind: "struct", fields, packed, name: undefined });
}

export function functionType(result: Type, parameters: readonly Type[], variadic = false): FunctionType {
  return intern([result, ...parameters], variadic ? "(..." : "(", { kind: "function", result, parameters, variadic });
}

/** A vector's element, or the type itself. */
export function scalarOf(type: Type): Type {
  return type.kind === "vector" ? type.element : type;
}

export function isAggregate(type: Type): type is ArrayType | StructType {
  return type.kind === "array" || type.kind === "struct";
}

export function memberType(type: ArrayType | StructType, index: number): Type {
  return type.kind === "array" ? type.element : type.fields[index];
}
