/**
 * Writes a module's variables, aliases, constructors and declarations.
 *
 * @module
 */

import type { DataLayout } from "../../core/ir/layout.ts";
import type { Global, GlobalFunction, GlobalVariable, Module } from "../../core/ir/module.ts";
import type { Initializer, ObjectFormat, Spelling } from "../../core/object_format.ts";
import { type CompileOptions, isForExecutable } from "../../core/options.ts";
import { refuse } from "../../core/refusal.ts";
import { storeBytes } from "../../core/value_type.ts";
import { alignment, constantData } from "./data.ts";
import { relocatable } from "./relocatable.ts";
import { TextBuffer } from "./text_buffer.ts";

const INITIALIZER_LISTS = new Map<string, "start" | "exit">([["llvm.global_ctors", "start"], [
  "llvm.global_dtors",
  "exit",
]]);

/** Whether this module's output holds the global's definition. */
export function isEmitted(global: Global): boolean {
  return !global.isDeclaration && global.linkage !== "available_externally";
}

export function emittedFunctions({ globals }: Module): GlobalFunction[] {
  return globals.filter((global): global is GlobalFunction => global.kind === "function" && isEmitted(global));
}

/** How the module's instructions name symbols. */
export function spellingInCode(module: Module, format: ObjectFormat, options: CompileOptions): Spelling {
  return format.libraryName && !isForExecutable(module, options) ? format.libraryName : format.symbolName;
}

export function libraryAliases(module: Module, format: ObjectFormat, options: CompileOptions): string {
  const spell = spellingInCode(module, format, options);
  if (spell === format.symbolName) return "";
  return module.globals.filter((global) => global.dsoLocal && isEmitted(global)).map((global) => {
    const alias = spell(global), name = format.symbolName(global);
    return alias === name ? "" : `\t.set\t${alias},${name}\n`;
  }).join("");
}

export function emitGlobals(module: Module, format: ObjectFormat, options: CompileOptions): string {
  const define = format.variableWriter(module, options), { layout } = module;
  const text = new TextBuffer();
  let lists = "";
  for (const global of module.globals) {
    if (global.name.startsWith("llvm.")) {
      const when = INITIALIZER_LISTS.get(global.name);
      if (when && global.kind === "variable") {
        lists += format.initializers(when, initializersOf(global, format, layout));
      }
    } else if (!isEmitted(global)) text.add(global.isDeclaration ? format.declaration(global) : "");
    else if (global.linkage === "appending") refuse("Cannot write a variable with appending linkage", global.position);
    else if (global.kind === "variable") text.add(define(global));
    else if (global.kind !== "function") text.add(format.alias(global, layout));
  }
  return text.text() + lists;
}

function initializersOf(
  { initializer, position }: GlobalVariable,
  format: ObjectFormat,
  layout: DataLayout,
): Initializer[] {
  const entries = initializer?.kind === "aggregate" ? initializer.members : [];
  return entries.flatMap((entry) => {
    if (entry.kind !== "aggregate") return [];
    if (entry.members.length < 2) {
      refuse("Cannot read a constructor's entry: expected a priority and a function", position);
    }
    const [priority, routine, owner] = entry.members.map((member) => relocatable(member, layout, position));
    const key = owner?.plus as Global | undefined;
    if (!routine.plus || key && !isEmitted(key)) return [];
    const pointer = alignment(storeBytes(layout.pointer())) +
      constantData(entry.members[1], layout, position, format.symbolName);
    return [{ priority: Number(priority.offset), key, pointer }];
  }).sort((a, b) => a.priority - b.priority);
}
