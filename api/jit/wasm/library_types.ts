/**
 * Fits a function of the small C library to the type that a program declares it with. IR without a triple often has
 * `i64` for a size, or no result where it wants none.
 *
 * @module
 */

import type { GlobalFunction } from "../../../core/ir/module.ts";
import type { Type } from "../../../core/ir/type.ts";
import { type FunctionType, partsOf } from "../../../targets/wasm/types.ts";
import type { RawFunction } from "../crossing.ts";
import type { HostFunction } from "./libc.ts";

const LARGEST_SIZE = 2n ** 32n - 1n;

/** A size that no memory has must not wrap round to one that fits. */
function narrowed(raw: unknown): number {
  return typeof raw !== "bigint" ? raw as number : Number(raw > LARGEST_SIZE ? LARGEST_SIZE : raw) | 0;
}

function isOneValue(type: Type): boolean {
  if (type.kind === "integer") return type.bits <= 64;
  return type.kind === "float" ? ["float", "double"].includes(type.name) : ["pointer", "void"].includes(type.kind);
}

/** Whether a type in WebAssembly or in the library's list is a float's. */
const isFloat = (name: string): boolean => ["f32", "f64", "float", "double"].includes(name);

/** `undefined` if the types do not fit. `declared` is absent where the compiler itself makes the call. */
export function fitted(
  { parameters, result, work }: HostFunction,
  type: FunctionType,
  declared: GlobalFunction | undefined,
): RawFunction | undefined {
  const given = partsOf(type);
  const written = declared?.signature.attributes.has("no-prototype") ? undefined : declared?.signature.type;
  if (written && ![written.result, ...written.parameters].every(isOneValue)) return undefined;
  const named = given.parameters.slice(0, written?.variadic ? -1 : undefined);
  const wanted = parameters.filter((each) => each !== "...");
  const isVariadic = wanted.length < parameters.length;
  if (isVariadic ? named.length !== wanted.length : named.length < wanted.length) return undefined;
  if (wanted.some((each, i) => isFloat(each) !== isFloat(named[i].name))) return undefined;
  const returned = given.results.at(0)?.name;
  if (returned && result !== "void" && isFloat(returned) !== isFloat(result)) return undefined;
  if (returned !== "i64" && named.every(({ name }) => name !== "i64") && result !== "void") return work as RawFunction;
  return (...raw) => {
    const value = work(...raw.map(narrowed)) ?? 0;
    return returned === "i64" ? BigInt(value) : value;
  };
}
