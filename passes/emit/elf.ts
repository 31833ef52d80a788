/**
 * ELF, in the directives that GNU as and clang share.
 *
 * @module
 */

import type { DataLayout } from "../../core/ir/layout.ts";
import type { Global, GlobalAlias, GlobalVariable, Module } from "../../core/ir/module.ts";
import type { ObjectFormat } from "../../core/object_format.ts";
import type { CompileOptions } from "../../core/options.ts";
import type { LinkSymbol } from "../../core/symbol.ts";
import { alignment, constantData, expressionText, pointerData } from "./data.ts";
import { declareStandIn, definedName, libraryName, symbolName } from "./elf_names.ts";
import * as sections from "./elf_sections.ts";
import { RELATIVE, RELATIVE_INDIRECT } from "./exceptions.ts";
import { emittedFunctions, isEmitted } from "./globals.ts";
import { relocatable } from "./relocatable.ts";
import { mangle } from "./text.ts";

/** Who can see the symbol. */
function binding(global: Global): string {
  const { linkage, visibility } = global;
  if (linkage === "private" || linkage === "internal") return "";
  const name = definedName(global);
  const isStrong = linkage === "external" || linkage === "common" || linkage === "available_externally";
  const scope = !isStrong ? `\t.weak\t${name}\n` : global.isDeclaration ? "" : `\t.globl\t${name}\n`;
  return visibility === "default" ? scope : `${scope}\t.${visibility}\t${name}\n`;
}

function header(global: Global, type: "function" | "object" | "gnu_indirect_function"): string {
  return global.linkage === "private" ? "" : `${binding(global)}\t.type\t${definedName(global)},%${type}\n`;
}

function symbolSize(global: Global, size: string | number): string {
  return global.linkage === "private" ? "" : `\t.size\t${definedName(global)},${size}\n`;
}

function variableWriter(module: Module, options: CompileOptions): (variable: GlobalVariable) => string {
  const sectionOf = sections.variableSections(module, options), { layout } = module;
  let current = "";
  return (variable) => {
    const name = definedName(variable), size = layout.sizeOf(variable.valueType);
    if (variable.linkage === "common" && !variable.threadLocal) {
      return `${header(variable, "object")}\t.comm\t${name},${size || 1},${variable.align}\n`;
    }
    const previous = current, data = constantData(variable.initializer!, layout, variable.position, symbolName);
    current = sectionOf(variable);
    return (current === previous ? "" : current) + header(variable, "object") +
      `${alignment(variable.align)}${name}:\n${data}${symbolSize(variable, size)}`;
  };
}

function alias(global: GlobalAlias, layout: DataLayout): string {
  const isCode = global.valueType.kind === "function";
  const type = global.kind === "ifunc" ? "gnu_indirect_function" : isCode ? "function" : "object";
  const value = expressionText(relocatable(global.aliasee, layout, global.position), definedName);
  return `${header(global, type)}\t.set\t${definedName(global)},${value}\n` +
    (isCode ? "" : symbolSize(global, layout.sizeOf(global.valueType)));
}

/** The word through which a module's functions find their personality routine. */
function personalityPointer(routine: LinkSymbol): string {
  return `.LP.${mangle(routine.name)}`;
}

/** The linker drops no retained section, nor anything that one has a relocation against. */
function keepUsed({ globals, layout }: Module): string {
  const list = globals.find(({ name }) => name === "llvm.used");
  if (list?.kind !== "variable" || list.initializer?.kind !== "aggregate") return "";
  return list.initializer.members.map((member) => {
    const used = relocatable(member, layout, list.position).plus as Global | undefined;
    if (!used || !isEmitted(used)) return "";
    return `${sections.retainedSection(used)}\t.reloc\t.,BFD_RELOC_NONE,${symbolName(used)}\n\t.byte\t0\n`;
  }).join("");
}

function closeModule(module: Module): string {
  const routines = new Set(
    emittedFunctions(module).flatMap(({ personality }) => personality?.kind === "global" ? [personality.global] : []),
  );
  const pointers = Array.from(
    routines,
    (routine) =>
      sections.companionSection("pointers") +
      pointerData(personalityPointer(routine), symbolName(routine), module.layout),
  );
  return pointers.join("") + keepUsed(module) + sections.NO_EXECUTABLE_STACK;
}

export const ELF: ObjectFormat = {
  labelPrefix: ".L",
  dataPrefix: ".L",
  symbolName,
  libraryName,
  openModule: ({ globals }) => globals.map(declareStandIn).join(""),
  closeModule,
  openFunction: (owner, align, options) =>
    `${sections.functionSection(owner, options)}${header(owner, "function")}${alignment(align)}${
      definedName(owner)
    }:\n`,
  closeFunction: (owner) => symbolSize(owner, `.-${definedName(owner)}`),
  emptyBody: "",
  companionSection: sections.companionSection,
  poolSection: sections.poolSection,
  declaration: binding,
  variableWriter,
  alias,
  initializers: (when, entries) =>
    entries.map(({ priority, key, pointer }) =>
      sections.constructorSection(when === "start" ? "init_array" : "fini_array", priority, key) + pointer
    ).join(""),
  unwindDirectives: (personality, table) =>
    `\t.cfi_personality\t${RELATIVE_INDIRECT},${personalityPointer(personality)}\n\t.cfi_lsda\t${RELATIVE},${table}\n`,
  pointerTo: (symbol, makeWord) => makeWord(symbol),
  debugSection: sections.debugSection,
  debugOffset: (label) => label,
};
