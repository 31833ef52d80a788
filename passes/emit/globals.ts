/**
 * Writes a module's variables, aliases, constructors and declarations.
 *
 * @module
 */

import { storeBytes } from "../../core/dag/value_type.ts";
import type { DataLayout } from "../../core/ir/layout.ts";
import type { Global, GlobalAlias, GlobalFunction, Module } from "../../core/ir/module.ts";
import { treatmentOf } from "../../core/ir/requests.ts";
import type { Constant } from "../../core/ir/value.ts";
import type { ObjectFormat, Spelling } from "../../core/object/format.ts";
import type { Address, Writer } from "../../core/object/writer.ts";
import { type Position, refuse } from "../../core/support/refusal.ts";
import { type CompileOptions, isForExecutable } from "../../core/target/options.ts";
import { spelled, writeConstant } from "./data.ts";
import { relocatable } from "./relocatable.ts";

/** Whether this module's output holds the global's definition. */
export function isEmitted(global: Global): boolean {
  return !global.isDeclaration && global.linkage !== "available_externally" && global.section !== "llvm.metadata";
}

export function emittedFunctions({ globals }: Module): GlobalFunction[] {
  return globals.filter((global): global is GlobalFunction => global.kind === "function" && isEmitted(global));
}

/** How the module's instructions name symbols. */
export function spellingInCode(module: Module, format: ObjectFormat, options: CompileOptions): Spelling {
  return format.libraryName && !isForExecutable(module, options) ? format.libraryName : format.symbolName;
}

export function writeLibraryAliases(out: Writer, module: Module, format: ObjectFormat, options: CompileOptions): void {
  const spell = spellingInCode(module, format, options);
  if (spell === format.symbolName) return;
  for (const global of module.globals.filter((global) => global.dsoLocal && isEmitted(global))) {
    const alias = spell(global);
    const name = format.symbolName(global);
    if (alias !== name) out.alias(alias, { plus: name });
  }
}

/** The globals that `llvm.used` lists, declared ones too. */
export function listedAsUsed({ globals, layout }: Module): Global[] {
  const list = globals.find(({ name }) => name === "llvm.used");
  if (list?.kind !== "variable" || list.initializer?.kind !== "aggregate") return [];
  return list.initializer.members.flatMap((member) => relocatable(member, layout, list.position).plus as Global ?? []);
}

/** The module's own globals that `llvm.used` lists, which the linker must keep. */
export function usedGlobals(module: Module): Global[] {
  return listedAsUsed(module).filter(isEmitted);
}

export function aliasValue({ aliasee, position }: GlobalAlias, layout: DataLayout, spell: Spelling): Address {
  const value = relocatable(aliasee, layout, position);
  return value.plus && !value.minus
    ? spelled(value, spell)
    : refuse("Cannot write this alias: it must lie at a fixed distance from one global", position);
}

export function writeGlobals(out: Writer, module: Module, format: ObjectFormat, options: CompileOptions): void {
  const define = format.variableWriter(out, module, options);
  const { layout } = module;
  for (const global of module.globals) {
    if (global.name.startsWith("llvm.") && treatmentOf("variable", global.name) !== "byFormat") continue;
    if (global.isDeclaration) format.declaration(out, global);
    else if (!isEmitted(global)) continue;
    else if (global.linkage === "appending") refuse("Cannot write a variable with appending linkage", global.position);
    else if (global.kind === "variable") define(global);
    else if (global.kind !== "function") format.alias(out, global, layout);
  }
  for (const when of ["start", "exit"] as const) {
    const initializers = initializersOf(module, when);
    if (format.reversesInitializers) initializers.reverse();
    for (const { priority, key, routine, position } of initializers) {
      out.section(format.initializerSection(when, priority, key));
      out.align(storeBytes(layout.pointer()));
      writeConstant(out, routine, layout, position, format.symbolName);
    }
  }
}

/** A function to run before or after `main`. */
export interface Initializer {
  readonly priority: number;
  readonly routine: Constant;
  /** The global without which it is not wanted. */
  readonly key: Global | undefined;
  readonly position: Position;
}

/** In order of priority. */
export function initializersOf({ globals, layout }: Module, when: "start" | "exit"): Initializer[] {
  const list = globals.find(({ name }) => name === (when === "start" ? "llvm.global_ctors" : "llvm.global_dtors"));
  if (list?.kind !== "variable" || list.initializer?.kind !== "aggregate") return [];
  const { position } = list;
  return list.initializer.members.flatMap((entry) => {
    if (entry.kind !== "aggregate") return [];
    if (entry.members.length < 2) {
      refuse("Cannot read a constructor's entry: expected a priority and a function", position);
    }
    const [priority, routine, owner] = entry.members.map((member) => relocatable(member, layout, position));
    const key = owner?.plus as Global | undefined;
    if (!routine.plus || key && !isEmitted(key)) return [];
    return [{ priority: Number(priority.offset), routine: entry.members[1], key, position }];
  }).sort((a, b) => a.priority - b.priority);
}
