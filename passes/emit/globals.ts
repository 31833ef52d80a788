/**
 * Writes a module's variables, aliases, constructors and declarations.
 *
 * @module
 */

import type { DataLayout } from "../../core/ir/layout.ts";
import type { Global, GlobalAlias, GlobalVariable, Module } from "../../core/ir/module.ts";
import type { CompileOptions } from "../../core/options.ts";
import { refuse } from "../../core/refusal.ts";
import { storeBytes } from "../../core/value_type.ts";
import { constantData, expressionText } from "./data.ts";
import * as elf from "./elf.ts";
import { relocatable } from "./relocatable.ts";
import { symbolName } from "./text.ts";

const CONSTRUCTOR_LISTS = new Map([["llvm.global_ctors", "init_array"], ["llvm.global_dtors", "fini_array"]] as const);

/** Whether this module's output holds the global's definition. */
export function isEmitted(global: Global): boolean {
  return !global.isDeclaration && global.linkage !== "available_externally";
}

export function emitGlobals(module: Module, options: CompileOptions): string {
  const sectionOf = elf.variableSections(module, options), { layout } = module;
  let text = "", current = "";
  for (const global of module.globals) {
    if (global.name.startsWith("llvm.")) {
      const type = CONSTRUCTOR_LISTS.get(global.name as "llvm.global_ctors");
      if (!type || global.kind !== "variable") continue;
      text += emitConstructors(global, type, layout);
      current = "";
    } else if (!isEmitted(global)) text += global.isDeclaration ? elf.binding(global) : "";
    else if (global.kind === "variable") {
      const section = sectionOf(global);
      text += (section === current ? "" : section) + emitVariable(global, layout);
      current = section;
    } else if (global.kind !== "function") text += emitAlias(global, layout);
  }
  return text;
}

function emitVariable(variable: GlobalVariable, layout: DataLayout): string {
  const name = symbolName(variable), size = layout.sizeOf(variable.valueType);
  if (variable.linkage === "appending") refuse("Cannot write a variable with appending linkage", variable.position);
  const header = elf.binding(variable) + elf.symbolType(variable, "object");
  if (variable.linkage === "common" && !variable.threadLocal) {
    return `${header}\t.comm\t${name},${size || 1},${variable.align}\n`;
  }
  const data = constantData(variable.initializer!, layout, variable.position);
  return `${header}${elf.alignment(variable.align)}${name}:\n${data}${elf.symbolSize(variable, size)}`;
}

function emitAlias(alias: GlobalAlias, layout: DataLayout): string {
  const isCode = alias.valueType.kind === "function";
  const type = alias.kind === "ifunc" ? "gnu_indirect_function" : isCode ? "function" : "object";
  const value = expressionText(relocatable(alias.aliasee, layout, alias.position));
  return `${elf.binding(alias)}${elf.symbolType(alias, type)}\t.set\t${symbolName(alias)},${value}\n` +
    (isCode ? "" : elf.symbolSize(alias, layout.sizeOf(alias.valueType)));
}

function emitConstructors(
  { initializer, position }: GlobalVariable,
  type: "init_array" | "fini_array",
  layout: DataLayout,
): string {
  const entries = initializer?.kind === "aggregate" ? initializer.members : [];
  return entries.map((entry) => {
    if (entry.kind !== "aggregate") return "";
    if (entry.members.length < 2) {
      refuse("Cannot read a constructor's entry: expected a priority and a function", position);
    }
    const [priority, routine, key] = entry.members.map((member) => relocatable(member, layout, position));
    const owner = key?.plus as Global | undefined;
    if (!routine.plus || owner && !isEmitted(owner)) return "";
    return elf.constructorSection(type, Number(priority.offset), owner) + elf.alignment(storeBytes(layout.pointer())) +
      constantData(entry.members[1], layout, position);
  }).join("");
}
