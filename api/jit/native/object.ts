/**
 * Compiles a module to an object that suits a loader which is no linker.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import type { DebugNode } from "../../../core/ir/debug/node.ts";
import type { Global, Module } from "../../../core/ir/module.ts";
import type { ModuleSource, Reading } from "../../../core/ir/source.ts";
import type { ObjectFile } from "../../../core/object/file.ts";
import { runtimeSymbol } from "../../../core/object/symbol.ts";
import { E, pipe } from "../../../core/support/deps.ts";
import { attempt, type Refusal, refuse } from "../../../core/support/refusal.ts";
import { amended } from "../../../core/target/features.ts";
import type { CompileOptions } from "../../../core/target/options.ts";
import { callRuntime } from "../../../core/target/runtime_call.ts";
import type { Abi, HeaderAndTrailer, Target, Unit } from "../../../core/target/target.ts";
import { definedName } from "../../../passes/emit/elf_names.ts";
import { emittedFunctions, isEmitted } from "../../../passes/emit/globals.ts";
import type { Chunk } from "../../../passes/emit/object/chunk.ts";
import { unquoted } from "../../../passes/emit/object/gather.ts";
import { findTrampolineWriter } from "../../../passes/emit/trampolines.ts";
import { gatherObject } from "../../../passes/native.ts";
import { compileFunction, headerAndTrailerOf, optimizedUnit } from "../../../passes/pipeline.ts";
import { GDB } from "../../parts.ts";
import { readUnit, readUnverifiedUnit } from "../../unit.ts";
import { isOffered } from "../crossing.ts";

/** With a thread-local variable's index, it names the record that the loader makes for it. */
export const THREAD_RECORD = "seldag.thread.";

/** The name of a global's symbol in the object, which is escaped if an assembler would misread it. */
export function symbolNameOf(global: Global): string {
  return unquoted(definedName(global));
}

/** Only the dynamic linker can add to a thread's own storage, so libgcc keeps a copy of the variable for each. */
const lowerThreadLocal: Abi["lowerThreadLocal"] = (b, symbol, lowering) => {
  const { pointer } = lowering;
  const record = runtimeSymbol(THREAD_RECORD + (symbol as Global).index);
  return callRuntime(b, lowering, "__emutls_get_address", [b.leaf(Op.symbol, pointer, 0, record)], [pointer])[0];
};

function withEmulatedThreads({ abi }: Target): Partial<Target> {
  return { abi: { ...abi, lowerThreadLocal } };
}

function checkLoadable(global: Global, isKnown: (global: Global) => boolean): void {
  if (global.threadLocal && (!isEmitted(global) && !isKnown(global) || global.kind === "alias")) {
    const what = "a thread-local variable that is declared, or an alias";
    refuse(`Cannot load ${what}: write an object file, and link it`, global.position);
  }
}

/** The global as the loader needs it, which is mostly the very same object. Requires: the module is verified. */
function loadable(global: Global): Global {
  let changed = global;
  // Whatever the IR promised, what is outside the image is far away.
  if (!isEmitted(global) && (global.dsoLocal || global.visibility !== "default")) {
    changed = { ...changed, dsoLocal: false, visibility: "default" };
  }
  // All of an image is near.
  if (global.area) changed = { ...changed, area: undefined };
  // The loader needs a symbol to find a resolver, or a variable's first value.
  if ((changed.threadLocal || changed.kind === "ifunc") && changed.linkage === "private") {
    changed = { ...changed, linkage: "internal" };
  }
  return changed;
}

/** A debugger would look for a thread-local variable in the thread's own storage, and find something else there. */
function withoutThreadPlaces(module: Module): Module {
  const { debug } = module;
  if (debug === undefined) return module;
  const attachedTo = (global: Global): readonly DebugNode[] => global.threadLocal ? [] : debug.attachedTo(global);
  return { ...module, debug: { ...debug, attachedTo } };
}

/** `isKnown` tells whether a module that was loaded before defines the global. */
export function readForLoading(
  source: ModuleSource,
  given: CompileOptions,
  isKnown: (global: Global) => boolean = () => false,
): Unit {
  const options: CompileOptions = {
    ...given,
    triple: Deno.build.target,
    fileType: "obj",
    relocationModel: "pic",
    codeModel: "small",
  };
  // A missing part makes the caller start again, which is best done before any work or warning.
  function read(reading: Reading): Module {
    const module = source.read(reading);
    if (module.debug) GDB.get();
    return module;
  }
  const unit = readUnit({ ...source, read }, options);
  const { globals } = unit.module;
  for (const global of globals) checkLoadable(global, isKnown);
  const writer = findTrampolineWriter(unit.module);
  if (writer) {
    refuse(
      "Cannot load a function that writes a trampoline, as the stack is not executable: write an object file, and link it",
      writer.position,
    );
  }
  const isLoadable = globals.every((global) => loadable(global) === global);
  const { module } = isLoadable ? unit : readUnverifiedUnit(source, options, loadable);
  const target = amended(unit.target, withEmulatedThreads);
  return optimizedUnit({ ...unit, module: withoutThreadPlaces(module), target }, isOffered);
}

export function objectFor(unit: Unit): E.Either<Refusal, ObjectFile> {
  return pipe(
    emittedFunctions(unit.module),
    E.traverseArray((owner) => compileFunction(unit, owner)),
    E.chain((chunks) =>
      pipe(
        headerAndTrailerOf(unit),
        E.chain((ends) =>
          attempt(() => gatherObject(chunks as readonly Chunk[], ends as HeaderAndTrailer<Chunk>, unit))
        ),
      )
    ),
  );
}
