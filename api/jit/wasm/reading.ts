/**
 * Reads a module for the WebAssembly JIT, fitting it to the C library.
 *
 * IR without a triple was nearly always written for a 64-bit machine, whose conventions forgive much. So there a `long`
 * has 64 bits, and each variadic argument takes 8 bytes: `%d` and `%ld` then both print an `i32` or an `i64`.
 *
 * @module
 */

import { DataLayout } from "../../../core/ir/layout.ts";
import type { Call, Instruction } from "../../../core/ir/instruction.ts";
import {
  type Global,
  type GlobalFunction,
  type GlobalVariable,
  type Module,
  NO_ATTRIBUTES,
} from "../../../core/ir/module.ts";
import type { ModuleSource } from "../../../core/ir/source.ts";
import { FLOAT_TYPES, functionType, integerType, pointerType, type Type } from "../../../core/ir/type.ts";
import type { Value } from "../../../core/ir/value.ts";
import { NO_POSITION } from "../../../core/support/refusal.ts";
import { emittedFunctions } from "../../../passes/emit/globals.ts";
import { parseTriple } from "../../../targets/triple.ts";
import { WIDE_VARARGS } from "../../../targets/wasm/abi.ts";
import { outerName } from "../crossing.ts";
import type { HostFunction } from "./libc/functions.ts";
import { type Library, STREAM_VARIABLES } from "./libc/library.ts";
import { type DataModel, ERRNO_VARIABLE } from "./libc/process.ts";

export function dataModelOf(source: ModuleSource, widePointers: boolean): DataModel {
  const triple = source.triple() ?? "";
  const isPortable = !parseTriple(triple).architecture;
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

/** `library` lacks the names that the user's imports have. */
export function fittedSource(source: ModuleSource, library: Library, model: DataModel): ModuleSource {
  function fit(global: Global): Global {
    if (!global.isDeclaration) return global;
    if (global.kind === "variable") return defined(global);
    const own = global.kind === "function" && library(outerName(global));
    return own ? redeclared(global, own) : global;
  }

  const isPortable = model.longBytes === 8;
  return {
    ...source,
    read({ layoutFor, amend }): Module {
      let standard: string;
      /** A pointer that is aligned to 64 bits leaves every other value where a 64-bit machine has it. */
      function amendLayout(written: string): string {
        const layout = written || standard;
        if (model.pointerBytes === 4) return layout;
        const isNarrow = layout !== standard && new DataLayout(layout, NO_POSITION).pointer().bits !== 64;
        return isNarrow ? layout : `${layout}-p:32:64`;
      }
      const module = source.read({
        layoutFor: (triple, position) => standard = layoutFor(triple, position),
        amend: (global) => fit(amend?.(global) ?? global),
        amendLayout,
      });
      return isPortable ? { ...module, flags: new Map([...module.flags, [WIDE_VARARGS, 1]]) } : module;
    },
  };
}

function calleeOf(instruction: Instruction): string | undefined {
  const [callee] = instruction.operands;
  return (instruction as Call).signature && callee.kind === "global" ? callee.global.name : undefined;
}

/**
 * Whether the module hands on a `va_list` as x86-64 Linux does, by its address. Other systems load it first, so that is
 * so if it starts a list, and loads none that it starts.
 */
export function passesListsByAddress(module: Module): boolean {
  let startsAny = false;
  for (const owner of emittedFunctions(module).filter(({ signature }) => signature.type.variadic)) {
    const instructions = owner.readBody!().blocks.flatMap((block) => block.instructions);
    const bases = new Map<Value | undefined, Value>();
    for (const { opcode, result, operands } of instructions) {
      if (opcode === "bitcast" || opcode === "getelementptr") bases.set(result, bases.get(operands[0]) ?? operands[0]);
    }
    const baseOf = (value: Value): Value => bases.get(value) ?? value;
    const starts = instructions.filter((each) => calleeOf(each)?.startsWith("llvm.va_start"));
    const lists = new Set(starts.map(({ operands }) => baseOf(operands[1])));
    if (instructions.some(({ opcode, operands }) => opcode === "load" && lists.has(baseOf(operands[0])))) return false;
    startsAny ||= lists.size > 0;
  }
  return startsAny;
}
