/**
 * The types of LLVM IR. All but named structs are interned, so `===` compares them. Typed pointers
 * are read as opaque ones, which leaves no recursive types.
 *
 * @module
 */

import { bf16, f128, f16, f32, f64, f80, ppcf128, type ValueType } from "../dag/value_type.ts";

export type FloatName = "half" | "bfloat" | "float" | "double" | "x86_fp80" | "fp128";

/** An integer of any width, with no sign of its own. */
export interface IntegerType {
  readonly kind: "integer";
  readonly bits: number;
  /** Only the builder's C types have one. `bits` is then the most that any target gives it. */
  readonly name?: string;
}

/** One of the floating-point formats. */
export interface FloatType {
  readonly kind: "float";
  /** Only the builder has `long double`, whose format is the target's. */
  readonly name: FloatName | "ppc_fp128" | "long double";
  readonly format: ValueType;
}

/** An opaque pointer into an address space. */
export interface PointerType {
  readonly kind: "pointer";
  readonly addressSpace: number;
}

/** A fixed number of lanes. */
export interface VectorType {
  readonly kind: "vector";
  readonly length: number;
  readonly element: Type;
}

/** `vscale` times `length` lanes, where `vscale` is a positive number that only the processor knows. */
export interface ScalableType {
  readonly kind: "scalable";
  readonly length: number;
  readonly element: Type;
}

/** Elements of one type, one after another. */
export interface ArrayType {
  readonly kind: "array";
  readonly length: number;
  readonly element: Type;
}

/** Fields of any types. */
export interface StructType {
  readonly kind: "struct";
  readonly fields: readonly Type[];
  readonly packed: boolean;
  readonly name: string | undefined;
  /** Only the builder's C types have fields that all lie at the start. */
  readonly isUnion?: boolean;
}

/** What a function takes and gives. */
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

/** Any of IR's types. */
export type Type =
  | IntegerType
  | FloatType
  | PointerType
  | VectorType
  | ScalableType
  | ArrayType
  | StructType
  | FunctionType
  | MarkerType;

/** Gives every type every field, so that the engine sees one layout wherever types are read. */
function define<T extends Type>(fields: T): T {
  return Object.assign({
    kind: "",
    bits: 0,
    addressSpace: 0,
    length: 0,
    packed: false,
    variadic: false,
    name: undefined,
    format: undefined,
    element: undefined,
    fields: undefined,
    result: undefined,
    parameters: undefined,
  }, fields);
}

export const VOID: Type = define({ kind: "void" });
export const LABEL: Type = define({ kind: "label" });
export const METADATA: Type = define({ kind: "metadata" });
export const TOKEN: Type = define({ kind: "token" });

export const FLOAT_TYPES: Readonly<Record<FloatName, FloatType>> = {
  half: define({ kind: "float", name: "half", format: f16 }),
  bfloat: define({ kind: "float", name: "bfloat", format: bf16 }),
  float: define({ kind: "float", name: "float", format: f32 }),
  double: define({ kind: "float", name: "double", format: f64 }),
  x86_fp80: define({ kind: "float", name: "x86_fp80", format: f80 }),
  fp128: define({ kind: "float", name: "fp128", format: f128 }),
};

const DOUBLE_DOUBLE: FloatType = define({ kind: "float", name: "ppc_fp128", format: ppcf128 });

let hasMadeDoubleDouble = false;

/** The type `ppc_fp128`. */
export function doubleDoubleType(): FloatType {
  hasMadeDoubleDouble = true;
  return DOUBLE_DOUBLE;
}

/** False until that type is first asked for, so that a search for it can stop at once. */
export function mayBeDoubleDouble(): boolean {
  return hasMadeDoubleDouble;
}

/** Whether the type is `ppc_fp128`, or a vector of those. */
export function isDoubleDouble(type: Type): boolean {
  return scalarOf(type) === DOUBLE_DOUBLE;
}

const integerTypes: IntegerType[] = [];
const pointerTypes: PointerType[] = [];

export function integerType(bits: number): IntegerType {
  return integerTypes[bits] ??= define({ kind: "integer", bits });
}

export function pointerType(addressSpace = 0): PointerType {
  return pointerTypes[addressSpace] ??= define({ kind: "pointer", addressSpace });
}

/** A trie over member types. Its keys are weak, so a module's named structs go when the module does. */
interface Interned {
  longer: WeakMap<Type, Interned> | undefined;
  /** By length, and the struct or the function whose list of members ends here. */
  arrays: Map<number, ArrayType> | undefined;
  vectors: Map<number, VectorType> | undefined;
  scalables: Map<number, ScalableType> | undefined;
  struct: StructType | undefined;
  packedStruct: StructType | undefined;
  function: FunctionType | undefined;
  variadicFunction: FunctionType | undefined;
}

function emptyTrie(): Interned {
  return {
    longer: undefined,
    arrays: undefined,
    vectors: undefined,
    scalables: undefined,
    struct: undefined,
    packedStruct: undefined,
    function: undefined,
    variadicFunction: undefined,
  };
}

const interned = emptyTrie();

function step(at: Interned, member: Type): Interned {
  const longer = at.longer ??= new WeakMap();
  let next = longer.get(member);
  if (!next) {
    next = emptyTrie();
    longer.set(member, next);
  }
  return next;
}

export function vectorType(length: number, element: Type): VectorType {
  const known = step(interned, element).vectors ??= new Map();
  if (!known.has(length)) known.set(length, define({ kind: "vector", length, element }));
  return known.get(length)!;
}

let hasMadeScalable = false;

export function scalableType(length: number, element: Type): ScalableType {
  const known = step(interned, element).scalables ??= new Map();
  hasMadeScalable = true;
  if (!known.has(length)) known.set(length, define({ kind: "scalable", length, element }));
  return known.get(length)!;
}

/** False until the first scalable type is made, so that a search for one can stop at once. */
export function mayBeScalable(): boolean {
  return hasMadeScalable;
}

const holders = new WeakMap<Type, boolean>();

/** Whether the type is a scalable vector, or has one among its members, its parameters or its result. */
export function holdsScalable(type: Type): boolean {
  if (!hasMadeScalable) return false;
  if (type.kind === "array") return holdsScalable(type.element);
  if (type.kind !== "struct" && type.kind !== "function") return type.kind === "scalable";
  if (!holders.has(type)) {
    holders.set(type, (type.kind === "struct" ? type.fields : [type.result, ...type.parameters]).some(holdsScalable));
  }
  return holders.get(type)!;
}

const leastTypes = new WeakMap<Type, Type>();

/** The type as it would be if `vscale` were 1. */
export function leastType(type: Type): Type {
  if (!holdsScalable(type)) return type;
  if (type.kind === "scalable") return vectorType(type.length, type.element);
  if (type.kind === "array") return arrayType(type.length, leastType(type.element));
  if (!leastTypes.has(type)) {
    leastTypes.set(
      type,
      type.kind === "function"
        ? functionType(leastType(type.result), type.parameters.map(leastType), type.variadic)
        : structType((type as StructType).fields.map(leastType), (type as StructType).packed),
    );
  }
  return leastTypes.get(type)!;
}

/** As many lanes as `shape` has, of another element. For a scalar, that is the element itself. */
export function shapedLike(shape: Type, element: Type): Type {
  if (shape.kind === "vector") return vectorType(shape.length, element);
  return shape.kind === "scalable" ? scalableType(shape.length, element) : element;
}

export function arrayType(length: number, element: Type): ArrayType {
  const known = step(interned, element).arrays ??= new Map();
  if (!known.has(length)) known.set(length, define({ kind: "array", length, element }));
  return known.get(length)!;
}

export function structType(fields: readonly Type[], packed = false): StructType {
  return fields.reduce(step, interned)[packed ? "packedStruct" : "struct"] ??= define({
    kind: "struct",
    fields,
    packed,
    name: undefined,
  });
}

export function functionType(result: Type, parameters: readonly Type[], variadic = false): FunctionType {
  return parameters.reduce(step, step(interned, result))[variadic ? "variadicFunction" : "function"] ??= define({
    kind: "function",
    result,
    parameters,
    variadic,
  });
}

/** A new type, whose fields the parser fills in later. */
export function namedStruct(name: string, packed: boolean): StructType {
  return define({ kind: "struct", fields: [], packed, name });
}

export function opaqueStruct(name: string): Type {
  return define({ kind: "opaque", name });
}

/** A fixed vector's element, or the type itself. */
export function scalarOf(type: Type): Type {
  return type.kind === "vector" ? type.element : type;
}

export function isAggregate(type: Type): type is ArrayType | StructType {
  return type.kind === "array" || type.kind === "struct";
}

export function isUnion(type: Type): boolean {
  return type.kind === "struct" && type.isUnion === true;
}

export function memberType(type: ArrayType | StructType, index: number): Type {
  return type.kind === "array" ? type.element : type.fields[index];
}

/** What LLVM has read `x86_mmx` as since version 20. */
export const X86_MMX: Type = vectorType(1, integerType(64));
