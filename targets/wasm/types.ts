/**
 * WebAssembly's value types, as register classes, and the types of its functions.
 *
 * @module
 */

import { f32, f64, i16, i32, i64, i8, type ValueType, vector } from "../../core/dag/value_type.ts";
import { physical, type RegisterClass } from "../../core/machine/register.ts";

/** The engine allocates the real registers. This only tells code motion how many values a loop may keep. */
const LIKELY_REGISTERS = 12;

function classOf(name: string, bank: number, bytes: number): RegisterClass {
  return { name, bank, bytes, registers: Array.from({ length: LIKELY_REGISTERS }, (_, i) => physical(bank, i)) };
}

export const I32: RegisterClass = classOf("i32", 0, 4);
const I64: RegisterClass = classOf("i64", 0, 8);
export const F32: RegisterClass = classOf("f32", 1, 4);
export const F64: RegisterClass = classOf("f64", 1, 8);
export const V128: RegisterClass = classOf("v128", 1, 16);
export const CLASSES: readonly RegisterClass[] = [I32, I64, F32, F64, V128];

/** A caught exception. It is no value of the DAG's. */
export const EXNREF: RegisterClass = classOf("exnref", 0, 0);

export const INTEGERS: readonly ValueType[] = [i32, i64];
export const FLOATS: readonly ValueType[] = [f32, f64];
export const SCALARS: readonly ValueType[] = [...INTEGERS, ...FLOATS];
export const INTEGER_VECTORS: readonly ValueType[] = [i8, i16, i32, i64].map((lane) => vector(128 / lane.bits, lane));
export const FLOAT_VECTORS: readonly ValueType[] = FLOATS.map((lane) => vector(128 / lane.bits, lane));
export const VECTORS: readonly ValueType[] = [...INTEGER_VECTORS, ...FLOAT_VECTORS];

export function classFor(type: ValueType): RegisterClass {
  return type.lanes > 0 ? V128 : CLASSES[SCALARS.indexOf(type)];
}

/** What a mnemonic starts with: `i32`, or `f32x4`. */
export function prefixOf({ element, lanes }: ValueType): string {
  return lanes > 0 ? `${element.name}x${lanes}` : element.name;
}

/** As assembly spells it: `(i32, f64) -> (i32)`. */
export type FunctionType = string;

export interface FunctionParts {
  readonly parameters: readonly RegisterClass[];
  readonly results: readonly RegisterClass[];
}

export function functionType({ parameters, results }: FunctionParts): FunctionType {
  return [parameters, results].map((list) => `(${list.map(({ name }) => name).join(", ")})`).join(" -> ");
}

export function partsOf(type: FunctionType): FunctionParts {
  const [parameters, results] = type.split("->").map((list) =>
    (list.match(/\w+/g) ?? []).map((word) => CLASSES.find(({ name }) => name === word) ?? EXNREF)
  );
  return { parameters, results };
}
