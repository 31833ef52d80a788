/**
 * Functions between a prototype of C that has structs by value and its _flat_ twin, which is all that Deno's FFI is asked
 * to do. The twin takes each struct by address, and first of all the address for a struct that is the result:
 *
 *     Point add(Point a, int n)    void flat(Point *result, Point *a, int n)
 *
 * They are built with the prototype itself, so they follow the very rules that the module does.
 *
 * @module
 */

import { ModuleBuilder } from "../../../core/ir/builder/module.ts";
import type { Passing, SignatureOptions } from "../../../core/ir/builder/signature.ts";
import type { ParameterAttributes, Signature } from "../../../core/ir/module.ts";
import { type FunctionType, functionType, pointerType, type Type, VOID } from "../../../core/ir/type.ts";
import type { Image } from "./loader.ts";
import { loadSupport } from "./support.ts";

const isStruct = (type: Type): boolean => type.kind === "struct";

function passingOf({ extension }: ParameterAttributes): Passing {
  return extension === "none" ? {} : { extension };
}

function optionsOf({ result, parameters }: Signature): SignatureOptions {
  return { result: passingOf(result), parameters: parameters.map(passingOf) };
}

/** TypeScript extends what it gives and cuts what it gets, so the twin needs no attributes. */
function flatType({ result, parameters }: FunctionType): FunctionType {
  const flat = parameters.map((each) => isStruct(each) ? pointerType() : each);
  return isStruct(result) ? functionType(VOID, [pointerType(), ...flat]) : functionType(result, flat);
}

/** An image whose function `shim` is the flat twin of the function at `callee`. */
export function flatShim(prototype: Signature, callee: number): Image {
  const { type } = prototype;
  const module = new ModuleBuilder();
  const f = module.define("shim", flatType(type));
  const flat = f.parameters.slice(isStruct(type.result) ? 1 : 0);
  const values = type.parameters.map((each, i) => isStruct(each) ? f.load(each, flat[i]) : flat[i]);
  const result = f.call(module.declare("callee", type, optionsOf(prototype)), values);
  if (isStruct(type.result)) f.store(result, f.parameters[0]);
  f.ret(isStruct(type.result) || type.result === VOID ? undefined : result);
  return loadSupport(module, { callee });
}

/** An image whose function `shim` has the prototype, and calls its flat twin at `callee`. */
export function prototypedShim(prototype: Signature, callee: number): Image {
  const { type } = prototype;
  const module = new ModuleBuilder();
  const f = module.define("shim", type, optionsOf(prototype));
  const room = isStruct(type.result) ? [f.variable(type.result)] : [];
  const flat = f.parameters.map((value) => {
    if (!isStruct(value.type)) return value;
    const copy = f.variable(value.type);
    f.set(copy, value);
    return copy;
  });
  const result = f.call(module.declare("callee", flatType(type)), [...room, ...flat]);
  f.ret(room[0] ? f.get(room[0]) : type.result === VOID ? undefined : result);
  return loadSupport(module, { callee });
}
