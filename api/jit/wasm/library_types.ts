/**
 * Fits a function of the C library to the type that a program calls it with. IR without a triple often has
 * `i64` for a size, or no result where it wants none.
 *
 * @module
 */

import type { GlobalFunction } from "../../../core/ir/module.ts";
import type { Type } from "../../../core/ir/type.ts";
import { type FunctionType, partsOf } from "../../../targets/wasm/types.ts";
import type { RawFunction } from "../crossing.ts";
import type { HostFunction } from "./libc/functions.ts";

type Raw = number | bigint;
type Conversion = (raw: Raw) => Raw;

const LARGEST_SIZE = 2n ** 32n - 1n;

const unchanged: Conversion = (raw) => raw;
const toWord = (raw: Raw): number => typeof raw === "bigint" ? Number(BigInt.asIntN(32, raw)) : raw;

/** By the library's name for the type. */
const TO_LIBRARY: Readonly<Record<string, Conversion | undefined>> = {
  i32: toWord,
  i64: BigInt,
  ptr: (raw) => toWord(raw) >>> 0,
  // A size that no memory has must not wrap round to one that fits.
  size: (raw) => typeof raw === "bigint" ? Number(raw < 0n || raw > LARGEST_SIZE ? LARGEST_SIZE : raw) : raw >>> 0,
};

function isOneValue(type: Type): boolean {
  if (type.kind === "integer") return type.bits <= 64;
  return type.kind === "float" ? ["float", "double"].includes(type.name) : ["pointer", "void"].includes(type.kind);
}

/** Whether a type in WebAssembly or in the library's list is a float's. */
const isFloat = (name: string): boolean => ["f32", "f64", "float", "double"].includes(name);

/** A narrow integer comes with anything in its upper bits, unless an attribute says how it is extended. */
function parameterConversion(wanted: string, { signature }: GlobalFunction, index: number): Conversion | undefined {
  const type = signature.type.parameters[index];
  if (type?.kind !== "integer" || type.bits >= 32 || signature.parameters[index].extension !== "none") return undefined;
  return (raw) => TO_LIBRARY[wanted]!(Number(raw) & (1 << type.bits) - 1);
}

/** `undefined` if the types do not fit. `declared` is absent unless `type` is a declaration's. */
export function fitted(
  { parameters, result, work }: HostFunction,
  type: FunctionType,
  declared: GlobalFunction | undefined,
): RawFunction | undefined {
  const given = partsOf(type);
  const written = declared?.signature.type;
  if (written && ![written.result, ...written.parameters].every(isOneValue)) return undefined;
  // The unnamed arguments come as one pointer.
  const wanted = parameters.map((each) => each === "..." ? "ptr" : each);
  if (given.parameters.length < wanted.length) return undefined;
  if (wanted.some((each, i) => isFloat(each) !== isFloat(given.parameters[i].name))) return undefined;
  const returned = given.results.at(0)?.name;
  if (returned && result !== "void" && isFloat(returned) !== isFloat(result)) return undefined;
  const conversions = wanted.map((each, i) =>
    (declared && parameterConversion(each, declared, i)) ?? TO_LIBRARY[each] ?? unchanged
  );
  return (...raw) => {
    const value = work(...conversions.map((convert, i) => convert(raw[i] as Raw) as number)) ?? 0;
    if (returned === "i64") return BigInt(value);
    return typeof value === "bigint" ? toWord(value) : value;
  };
}
