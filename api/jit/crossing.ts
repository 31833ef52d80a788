/**
 * Converts arguments and results between TypeScript and compiled code.
 *
 * @module
 */

import { formOf, hasCounterpart } from "../../core/ir/builder/c/forms.ts";
import type { Global, GlobalFunction, Module, ParameterAttributes, Signature } from "../../core/ir/module.ts";
import { printType } from "../../core/ir/print/type.ts";
import type { ModuleSource } from "../../core/ir/source.ts";
import type { Type } from "../../core/ir/type.ts";
import { refuse } from "../../core/support/refusal.ts";
import { emittedFunctions } from "../../passes/emit/globals.ts";
import { decodeBytes, prefixedName } from "../../passes/emit/text.ts";
import { Helpers } from "./memory/helpers.ts";
import type { Space } from "./memory/space.ts";
import type { Callback, Functions, Import, JitOptions, JitValue } from "./program.ts";
import { type Crossing, scalarCrossing } from "./scalars.ts";

/** What one module's values cross by. */
export interface Border {
  readonly space: Space;
  readonly source: Pick<ModuleSource, "prototypeOf">;
  /** How a struct that C passes by value crosses, if it does. */
  readonly structCrossing: (type: Type, space: Space) => Crossing | "address" | undefined;
}

/** A struct that crosses as the address of a copy, which the caller makes. For a result, that comes first of all. */
interface Copied extends Crossing {
  readonly struct?: Type;
}

export interface Crossings {
  readonly parameters: readonly Copied[];
  readonly result: Copied;
  /** The function's signature as it was written, if any of its structs cross by address. */
  readonly prototype?: Signature;
}

export type RawFunction = (...raw: unknown[]) => unknown;

/** For a type of a signature that follows C's rules. */
function writtenCrossing(type: Type, attributes: ParameterAttributes, border: Border): Copied | undefined {
  const { space } = border;
  if (type.kind === "struct") {
    const crossing = hasCounterpart(type) ? border.structCrossing(type, space) : undefined;
    return crossing === "address" ? { ...space.pointer, struct: type } : crossing;
  }
  if (formOf(type) === undefined) return scalarCrossing(type, attributes, space.pointer);
  const shape = space.shapes().of(type);
  return scalarCrossing(
    shape.type,
    { ...attributes, extension: shape.isSigned ? "signext" : "zeroext" },
    space.pointer,
  );
}

/** How the function's arguments and result cross, or the reason why they cannot. */
function crossingsOf(owner: GlobalFunction, border: Border): Crossings | string {
  const prototype = border.source.prototypeOf?.(owner.name);
  const signature = prototype ?? owner.signature;
  const { type, convention } = signature;
  const crossingOf = (type: Type, attributes: ParameterAttributes): Copied | undefined =>
    prototype ? writtenCrossing(type, attributes, border) : scalarCrossing(type, attributes, border.space.pointer);
  const parameters = type.parameters.map((each, i) => crossingOf(each, signature.parameters[i]));
  const result = crossingOf(type.result, signature.result);
  if (convention !== "ccc") return `its convention is ${convention}, not C's`;
  if (result && !type.variadic && parameters.every((each) => each !== undefined)) {
    return {
      parameters,
      result,
      prototype: [result, ...parameters].some(({ struct }) => struct) ? prototype : undefined,
    };
  }
  return `its type is ${printType(type)}, but only plain pointers, floats, doubles, integers of up to 64 bits ` +
    "and the builder's C structs cross, and a fixed number of them";
}

function callWithCopies(raw: RawFunction, { parameters, result }: Crossings, space: Space, args: unknown[]): unknown {
  const memory = new Helpers(space);
  const copies: unknown[] = [];
  function copy(type: Type, value?: unknown): unknown {
    copies.push(memory.allocate(type, value as JitValue));
    return copies.at(-1);
  }
  try {
    // Without a value, a copy would hold zeros.
    const values = parameters.map(({ struct, toCode }, i) => struct ? copy(struct, args[i] ?? null) : toCode(args[i]));
    if (result.struct === undefined) return result.fromCode(raw(...values));
    const room = copy(result.struct);
    raw(room, ...values);
    return memory.read(result.struct, room as JitValue);
  } finally {
    for (const each of copies) space.free(each);
  }
}

function calledWithCopies(call: RawFunction, { parameters, result }: Crossings, space: Space): RawFunction {
  const memory = new Helpers(space);
  return (...raw) => {
    const room = result.struct && result.fromCode(raw.shift()) as JitValue;
    const value = call(
      ...parameters.map(({ struct, fromCode }, i) =>
        struct ? memory.read(struct, fromCode(raw[i]) as JitValue) : fromCode(raw[i])
      ),
    );
    return result.struct ? memory.write(result.struct, room, value as JitValue) : result.toCode(value);
  };
}

/** The name that the outside knows a global by. */
export function outerName(global: Module["globals"][number]): string {
  return decodeBytes(prefixedName(global, "")) ?? global.name;
}

/** `link` is asked for each function when it is first called. */
export function exportsOf(
  module: Module,
  border: Border,
  link: (owner: GlobalFunction, crossings: Crossings) => RawFunction,
): Functions {
  function callable(owner: GlobalFunction): RawFunction {
    let crossings: Crossings | string | undefined;
    let raw: RawFunction | undefined;
    return (...args) => {
      const cannot = (reason: string): never => {
        throw new TypeError(`Cannot call "${outerName(owner)}": ${reason}`);
      };
      crossings ??= crossingsOf(owner, border);
      if (typeof crossings === "string") return cannot(crossings);
      const { parameters, result, prototype } = crossings;
      if (args.length !== parameters.length) cannot(`it takes ${parameters.length} arguments, not ${args.length}`);
      raw ??= link(owner, crossings);
      if (prototype) return callWithCopies(raw, crossings, border.space, args);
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
  border: Border,
): Crossings & { readonly raw: RawFunction } {
  const crossings = crossingsOf(declared, border);
  if (typeof crossings === "string") refuse(`Cannot import "@${declared.name}": ${crossings}`, declared.position);
  const { parameters, result } = crossings;
  const call = callback as RawFunction;
  if (crossings.prototype) return { ...crossings, raw: calledWithCopies(call, crossings, border.space) };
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
