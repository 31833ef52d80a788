/**
 * Converts arguments and results between TypeScript and compiled code.
 *
 * @module
 */

import type { Global, GlobalFunction, Module, ParameterAttributes } from "../../core/ir/module.ts";
import { printType } from "../../core/ir/print/type.ts";
import type { Type } from "../../core/ir/type.ts";
import { refuse } from "../../core/support/refusal.ts";
import { emittedFunctions } from "../../passes/emit/globals.ts";
import { decodeBytes, prefixedName } from "../../passes/emit/text.ts";
import type { Callback, Functions, Import, JitOptions } from "./program.ts";

export interface Crossing {
  /** As Deno's FFI names it. */
  readonly carrier: "void" | "i32" | "i64" | "f32" | "f64" | "pointer";
  readonly toCode: (value: unknown) => unknown;
  readonly fromCode: (raw: unknown) => unknown;
}

export interface Crossings {
  readonly parameters: readonly Crossing[];
  readonly result: Crossing;
}

export type RawFunction = (...raw: unknown[]) => unknown;

/** A value as an error names it. */
export function described(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "function") return "a function";
  if (typeof value !== "object" || value === null) return String(value);
  const { constructor, length } = value as unknown[];
  if (constructor === undefined) return "a pointer";
  const kind = constructor === Object
    ? "an object"
    : `${/^[AEIO]/.test(constructor.name) ? "an" : "a"} ${constructor.name}`;
  return length === undefined ? kind : `${kind} of length ${length}`;
}

export function wrongValue(wanted: string, value: unknown): never {
  throw new TypeError(`Expected ${wanted}, but got ${described(value)}`);
}

function integerCrossing(bits: number, isSigned: boolean): Crossing {
  const whole = (value: unknown): number | bigint | boolean =>
    typeof value === "bigint" || typeof value === "boolean" || Number.isInteger(value)
      ? value as number | bigint | boolean
      : wrongValue("an integer", value);
  if (bits > 32) {
    const fit = (value: unknown): bigint => (isSigned ? BigInt.asIntN : BigInt.asUintN)(bits, BigInt(whole(value)));
    return { carrier: "i64", toCode: (value) => BigInt.asIntN(64, fit(value)), fromCode: fit };
  }
  const spare = 32 - bits;
  const fit = (value: number): number => isSigned ? value << spare >> spare : value << spare >>> spare;
  return {
    carrier: "i32",
    toCode: (value) => fit(Number(typeof value === "bigint" ? BigInt.asIntN(32, value) : whole(value))) | 0,
    fromCode: (raw) => bits === 1 ? (Number(raw) & 1) === 1 : fit(raw as number),
  };
}

function crossingOf(
  type: Type,
  { extension, affectsPlace }: ParameterAttributes,
  pointer: Crossing,
): Crossing | undefined {
  if (affectsPlace) return undefined;
  if (type.kind === "pointer") return pointer;
  if (type.kind === "void") return { carrier: "void", toCode: () => undefined, fromCode: () => undefined };
  if (type.kind === "integer" && type.bits <= 64) {
    return integerCrossing(type.bits, extension === "signext" || extension === "none" && type.bits > 1);
  }
  if (type.kind !== "float" || type.name !== "float" && type.name !== "double") return undefined;
  const toCode = (value: unknown): number => typeof value === "number" ? value : wrongValue("a number", value);
  return { carrier: type.name === "float" ? "f32" : "f64", toCode, fromCode: (raw) => raw };
}

/** How the function's arguments and result cross, or the reason why they cannot. */
function crossingsOf({ signature }: GlobalFunction, pointer: Crossing): Crossings | string {
  const { type, convention } = signature;
  const parameters = type.parameters.map((each, i) => crossingOf(each, signature.parameters[i], pointer));
  const result = crossingOf(type.result, signature.result, pointer);
  if (convention !== "ccc") return `its convention is ${convention}, not C's`;
  if (result && !type.variadic && parameters.every((each) => each !== undefined)) return { parameters, result };
  return `its type is ${
    printType(type)
  }, but only plain pointers, floats, doubles and integers of up to 64 bits cross, ` +
    "and a fixed number of them";
}

/** The name that the outside knows a global by. */
export function outerName(global: Module["globals"][number]): string {
  return decodeBytes(prefixedName(global, "")) ?? global.name;
}

/** `link` is asked for each function when it is first called. */
export function exportsOf(
  module: Module,
  pointer: Crossing,
  link: (owner: GlobalFunction, crossings: Crossings) => RawFunction,
): Functions {
  function callable(owner: GlobalFunction): RawFunction {
    let crossings: Crossings | string | undefined;
    let raw: RawFunction | undefined;
    return (...args) => {
      const cannot = (reason: string): never => {
        throw new TypeError(`Cannot call "${outerName(owner)}": ${reason}`);
      };
      crossings ??= crossingsOf(owner, pointer);
      const { parameters, result } = typeof crossings === "string" ? cannot(crossings) : crossings;
      if (args.length !== parameters.length) cannot(`it takes ${parameters.length} arguments, not ${args.length}`);
      raw ??= link(owner, { parameters, result });
      return result.fromCode(raw(...args.map((value, i) => parameters[i].toCode(value))));
    };
  }
  const offered = emittedFunctions(module).filter(isOffered);
  return Object.setPrototypeOf(Object.fromEntries(offered.map((owner) => [outerName(owner), callable(owner)])), null);
}

/** Whether TypeScript may ask for the global by name. */
export function isOffered({ linkage }: Global): boolean {
  return linkage !== "private" && linkage !== "internal";
}

export function userImport({ imports = {} }: JitOptions, name: string): Import | undefined {
  return Object.hasOwn(imports, name) ? imports[name] : undefined;
}

/** The user's function as compiled code calls it. */
export function adapt(
  callback: Callback,
  declared: GlobalFunction,
  pointer: Crossing,
): Crossings & { readonly raw: RawFunction } {
  const crossings = crossingsOf(declared, pointer);
  if (typeof crossings === "string") refuse(`Cannot import "@${declared.name}": ${crossings}`, declared.position);
  const { parameters, result } = crossings;
  const call = callback as RawFunction;
  return {
    ...crossings,
    raw: (...raw) => result.toCode(call(...parameters.map(({ fromCode }, i) => fromCode(raw[i])))),
  };
}

/** Calls `main` with as many of `argc`, `argv` and `envp` as it takes. */
export function callMain(module: Module, functions: Functions, all: readonly (number | object | null)[]): number {
  // Clang gives WebAssembly's `main` another name if it has parameters.
  const main = emittedFunctions(module).find(({ name }) =>
    (name === "main" || name === "__main_argc_argv") && name in functions
  );
  if (!main) throw new TypeError('Cannot run the module: it defines no function "@main"');
  return Number(functions[main.name](...all.slice(0, main.signature.type.parameters.length)) ?? 0);
}
