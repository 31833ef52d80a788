/**
 * Reads a module for the WebAssembly JIT, fitting it to the C library.
 *
 * IR without a triple was nearly always written for a 64-bit machine, whose conventions forgive much. So there a `long`
 * has 64 bits, and each variadic argument takes 8 bytes: `%d` and `%ld` then both print an `i32` or an `i64`.
 *
 * @module
 */

import type { CTarget } from "../../../core/ir/builder/c/part.ts";
import type { Body } from "../../../core/ir/instruction.ts";
import type { DataLayout } from "../../../core/ir/layout.ts";
import {
  type Global,
  type GlobalFunction,
  type GlobalVariable,
  type Module,
  NO_ATTRIBUTES,
} from "../../../core/ir/module.ts";
import type { ModuleSource } from "../../../core/ir/source.ts";
import { FLOAT_TYPES, functionType, integerType, pointerType, type Type } from "../../../core/ir/type.ts";
import { E } from "../../../core/support/deps.ts";
import { attempt } from "../../../core/support/refusal.ts";
import { BodyWriter } from "../../../passes/lower/build/body_writer.ts";
import { parseTriple } from "../../../targets/triple.ts";
import { WIDE_VARARGS } from "../../../targets/wasm/abi.ts";
import { outerName } from "../crossing.ts";
import type { HostFunction } from "./libc/functions.ts";
import { type Library, STREAM_VARIABLES } from "./libc/library.ts";
import { type DataModel, ERRNO_VARIABLE } from "./libc/process.ts";

/** A module that cannot be read is refused later. */
function hasNarrowLayout(source: ModuleSource): boolean {
  const module = attempt(() => source.read({ layoutFor: () => "" }));
  return E.isRight(module) && module.right.layout.pointer().bits !== 64;
}

export function dataModelOf(source: ModuleSource, widePointers: boolean): DataModel {
  const triple = source.triple() ?? "";
  const isPortable = !parseTriple(triple).architecture && !hasNarrowLayout(source);
  return {
    longBytes: isPortable ? 8 : 4,
    pointerBytes: isPortable && widePointers ? 8 : 4,
    isWasi: /wasi|emscripten/.test(triple),
  };
}

function typeNamed(name: string): Type {
  if (name === "float" || name === "double") return FLOAT_TYPES[name];
  return name === "ptr" ? pointerType() : integerType(name === "i64" ? 64 : 32);
}

/** Calls put `...` where their callee's declaration has it, so that must be where the library has it. */
function redeclared(declared: GlobalFunction, { parameters }: HostFunction): GlobalFunction {
  const { signature } = declared;
  const named = parameters.filter((each) => each !== "...");
  const isVariadic = named.length < parameters.length;
  if (!isVariadic && !signature.type.variadic) return declared;
  const types = named.map((name, i) => signature.type.parameters[i] ?? typeNamed(name));
  return {
    ...declared,
    signature: {
      ...signature,
      type: functionType(signature.type.result, types, isVariadic),
      parameters: named.map((_, i) => signature.parameters[i] ?? NO_ATTRIBUTES),
      attributes: new Map([...signature.attributes].filter(([name]) => name !== "no-prototype")),
    },
  };
}

/** Defines the variable if it is the library's. It may be read as a pointer or as an integer of any width. */
function defined(declared: GlobalVariable): GlobalVariable {
  const name = outerName(declared);
  const value = name === "errno" ? 0 : STREAM_VARIABLES.get(name);
  if (value === undefined) return declared;
  const type = integerType(64);
  return {
    ...declared,
    ...name === "errno" ? { name: ERRNO_VARIABLE, linkage: "external" } : { linkage: "internal" },
    visibility: "default",
    isDeclaration: false,
    valueType: type,
    initializer: { kind: "scalar", type, value: BigInt(value) },
  };
}

/** Each store of a pointer fills its 8 bytes, since a union may be read back as an `i64`. */
function withWideStores(body: Body, layout: DataLayout): Body {
  const out = new BodyWriter(body, layout);
  for (const [block, { instructions }] of body.blocks.entries()) {
    out.moveTo(block);
    for (const instruction of instructions) {
      const { opcode, operands: [value, address], position } = instruction;
      out.position = position;
      if (opcode !== "store" || value.type !== pointerType()) out.add(instruction);
      else out.add({ ...instruction, operands: [out.compute("ptrtoint", integerType(64), [value]), address] });
    }
  }
  return out.finish();
}

/** C's `long` and `size_t` are as wide as the library takes them to be. */
export function withWords(target: CTarget, { longBytes }: DataModel): CTarget {
  return { ...target, abi: target.abi && { ...target.abi, longBits: 8 * longBytes, sizeBits: 8 * longBytes } };
}

/** A pointer that is aligned to 64 bits leaves every other value where a 64-bit machine has it. */
export function withPointers(layout: string, { pointerBytes }: DataModel): string {
  return pointerBytes === 8 ? `${layout}-p:32:64` : layout;
}

/** `isGiven` tells whether a name is the user's, and so not the library's. */
export function fittedSource(
  source: ModuleSource,
  library: Library,
  model: DataModel,
  isGiven: (name: string) => boolean,
): ModuleSource {
  const isWide = model.pointerBytes === 8;
  let module: Module;

  function fit(global: Global): Global {
    if (isWide && global.kind === "function" && global.readBody) {
      return { ...global, readBody: () => withWideStores(global.readBody!(), module.layout) };
    }
    if (!global.isDeclaration || isGiven(outerName(global))) return global;
    if (global.kind === "variable") return defined(global);
    const own = global.kind === "function" && library(outerName(global));
    return own ? redeclared(global, own) : global;
  }

  const isPortable = model.longBytes === 8;
  return {
    ...source,
    read({ layoutFor, cTarget, amend, typeTags }): Module {
      let standard: string;
      module = source.read({
        typeTags,
        cTarget: cTarget && (() => withWords(cTarget(), model)),
        layoutFor: (triple, position) => standard = layoutFor(triple, position),
        amend: (global) => fit(amend?.(global) ?? global),
        amendLayout: (written) => withPointers(written || standard, model),
      });
      return isPortable ? { ...module, flags: new Map([...module.flags, [WIDE_VARARGS, 1]]) } : module;
    },
  };
}
