/**
 * The types of DAG values: integers of any width, floats, and fixed or scalable vectors of those. Pointers are
 * integers here. Types are interned, so `===` compares them and `id` indexes tables.
 *
 * @module
 */

/** The type of a node's value. Equal types are one object. */
export interface ValueType {
  /** Dense, in order of first use: good for tables, but never for ordering output. */
  readonly id: number;
  readonly name: string;
  /** What the value is, or each lane of a fixed vector. A scalable vector has no `bits` and no `lanes`. */
  readonly kind: "integer" | "float" | "none" | "scalable";
  /** The width of one element. */
  readonly bits: number;
  /** How many lanes a vector has; zero for a scalar. */
  readonly lanes: number;
  /** The type of a vector's lanes. A scalar is its own element. */
  readonly element: ValueType;
  /** A scalable vector has so many lanes for each unit of `vscale`. Any other type has zero. */
  readonly leastLanes: number;
}

let count = 0;
const integers: ValueType[] = [];
const vectors = new Map<number, ValueType>();
const scalables = new Map<string, ValueType>();

function define(
  name: string,
  kind: ValueType["kind"],
  bits: number,
  lanes = 0,
  element?: ValueType,
  leastLanes = 0,
): ValueType {
  const type = { id: count++, name, kind, bits, lanes, element: element as ValueType, leastLanes };
  type.element ??= type;
  // Freezing also stops immer from copying a type, which would break its identity.
  return Object.freeze(type);
}

/** The integer type of any width. */
export function integer(bits: number): ValueType {
  return integers[bits] ??= define(`i${bits}`, "integer", bits);
}

/** So many lanes of a scalar type. */
export function vector(lanes: number, element: ValueType): ValueType {
  const key = element.id * 0x10000 + lanes;
  let type = vectors.get(key);
  if (!type) {
    type = define(`v${lanes}${element.name}`, element.kind, element.bits, lanes, element);
    vectors.set(key, type);
  }
  return type;
}

/** `vscale` times so many lanes of a scalar type. */
export function scalable(leastLanes: number, element: ValueType): ValueType {
  const name = `nxv${leastLanes}${element.name}`;
  if (!scalables.has(name)) scalables.set(name, define(name, "scalable", 0, 0, element, leastLanes));
  return scalables.get(name)!;
}

/** The type of a node that is only an effect, or whose values are read through `result` nodes. */
export const none: ValueType = define("none", "none", 0);
/** A boolean. */
export const i1: ValueType = integer(1);
/** An integer of 8 bits. */
export const i8: ValueType = integer(8);
/** An integer of 16 bits. */
export const i16: ValueType = integer(16);
/** An integer of 32 bits. */
export const i32: ValueType = integer(32);
/** An integer of 64 bits. */
export const i64: ValueType = integer(64);
export const i128: ValueType = integer(128);
/** IEEE's half precision. */
export const f16: ValueType = define("f16", "float", 16);
/** The float that is a `float`'s upper 16 bits. */
export const bf16: ValueType = define("bf16", "float", 16);
/** IEEE 754's single precision. */
export const f32: ValueType = define("f32", "float", 32);
/** IEEE 754's double precision. */
export const f64: ValueType = define("f64", "float", 64);
export const f80: ValueType = define("f80", "float", 80);
/** IEEE 754's quadruple precision. */
export const f128: ValueType = define("f128", "float", 128);
/** PowerPC's double-double: the sum of two doubles. Nodes only move, choose and cast it. */
export const ppcf128: ValueType = define("ppcf128", "float", 128);

export function totalBits(type: ValueType): number {
  return type.bits * (type.lanes || 1);
}

/** How many bytes a store of this type writes. */
export function storeBytes(type: ValueType): number {
  return (totalBits(type) + 7) >> 3;
}

/** The type with `shape`'s lanes, if it has any, and another element. */
export function withElement(shape: ValueType, element: ValueType): ValueType {
  return shape.lanes ? vector(shape.lanes, element) : element;
}

/** The integer type of the same shape and width. */
export function asInteger(type: ValueType): ValueType {
  return withElement(type, integer(type.bits));
}
