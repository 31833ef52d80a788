/**
 * ELF: how symbols are bound, and what goes round each function and variable.
 *
 * @module
 */

import type { DataLayout } from "../../core/ir/layout.ts";
import type { Global, GlobalAlias, GlobalFunction, GlobalVariable, Module } from "../../core/ir/module.ts";
import type { ObjectFormat, Prefix } from "../../core/object/format.ts";
import type { Section } from "../../core/object/section.ts";
import type { LinkSymbol } from "../../core/object/symbol.ts";
import type { SymbolType, Writer } from "../../core/object/writer.ts";
import { alignUp } from "../../core/support/bits.ts";
import type { CompileOptions } from "../../core/target/options.ts";
import { ELF_LINKER, ELF_WRITER } from "../parts.ts";
import { writeConstant, writePointer } from "./data.ts";
import { declareStandIn, definedName, libraryName, symbolName } from "./elf_names.ts";
import { writeNamedMetadata, writeProtections } from "./elf_notes.ts";
import { variableSections } from "./elf_variables.ts";
import { RELATIVE } from "./exceptions.ts";
import { aliasValue, emittedFunctions, usedGlobals } from "./globals.ts";
import { GNU_DIRECTIVES } from "./gnu_directives.ts";
import { mangle } from "./text.ts";
import { findTrampolineWriter } from "./trampolines.ts";

import * as sections from "./elf_sections.ts";

/** Who can see the symbol. */
function bind(out: Writer, global: Global): void {
  const { linkage, visibility } = global;
  if (linkage === "private" || linkage === "internal") return;
  const name = definedName(global);
  const isStrong = linkage === "external" || linkage === "common" || linkage === "available_externally";
  if (!isStrong) out.scope(name, global.isDeclaration ? "weakReference" : "weak");
  else if (!global.isDeclaration) out.scope(name, "global");
  if (visibility !== "default") out.scope(name, visibility);
}

function describe(out: Writer, global: Global, type: SymbolType): void {
  if (global.linkage === "private") return;
  bind(out, global);
  out.type(definedName(global), type);
}

function measure(out: Writer, global: Global, size?: number): void {
  if (global.linkage !== "private") out.size(definedName(global), size);
}

function openFunction(
  out: Writer,
  owner: GlobalFunction,
  align: number,
  options: CompileOptions,
  prefix?: Prefix,
): void {
  out.section(sections.functionSection(owner, options));
  describe(out, owner, "function");
  out.align(align);
  prefix?.write();
  const words = owner.attachments?.func_sanitize;
  if (words) {
    if (!prefix) out.zeros(alignUp(4 * words.length, align) - 4 * words.length);
    for (const word of words) out.integer(4, BigInt(word));
  }
  out.define(definedName(owner));
}

/** Gives the section of a variable that a machine keeps apart, unless the variable names its own. */
type Placing = (variable: GlobalVariable) => Section | undefined;

function variableWriter(
  out: Writer,
  module: Module,
  options: CompileOptions,
  placing?: Placing,
): (variable: GlobalVariable) => void {
  const usual = variableSections(module, options);
  const sectionOf = (variable: GlobalVariable): Section => {
    const own = variable.section ? undefined : placing?.(variable);
    return own ? sections.ownSection(own, variable, options.dataSections) : usual(variable);
  };
  const { layout } = module;
  return (variable) => {
    const name = definedName(variable);
    const size = layout.sizeOf(variable.valueType);
    describe(out, variable, "object");
    if (variable.linkage === "common" && !variable.threadLocal) return out.common(name, size || 1, variable.align);
    out.section(sectionOf(variable));
    out.align(variable.align);
    out.define(name);
    writeConstant(out, variable.initializer!, layout, variable.position, symbolName, { start: symbolName(variable) });
    measure(out, variable, size);
  };
}

/** An ifunc, or an alias of one. */
function isIndirect(global: Global): boolean {
  while (global.kind === "alias" && global.aliasee.kind === "global") global = global.aliasee.global;
  return global.kind === "ifunc";
}

function alias(out: Writer, global: GlobalAlias, layout: DataLayout): void {
  const isCode = global.valueType.kind === "function";
  // Without this type, even on a private name, a call would reach the resolver.
  if (isIndirect(global)) {
    bind(out, global);
    out.type(definedName(global), "indirectFunction");
  } else describe(out, global, isCode ? "function" : "object");
  out.alias(definedName(global), aliasValue(global, layout, definedName));
  if (!isCode) measure(out, global, layout.sizeOf(global.valueType));
}

/** The word through which a module's functions find their personality routine. */
function personalityPointer(routine: LinkSymbol): string {
  return `.LP.${mangle(routine.name)}`;
}

/** The linker drops no retained section, nor anything that one has a relocation against. */
function keepUsed(out: Writer, module: Module): void {
  for (const used of usedGlobals(module)) {
    out.section(sections.retainedSection(used));
    out.keep(symbolName(used));
    out.zeros(1);
  }
}

function closeModule(out: Writer, module: Module): void {
  const routines = new Set(
    emittedFunctions(module).flatMap(({ personality }) => personality?.kind === "global" ? [personality.global] : []),
  );
  const pointers = sections.auxiliarySection("pointers");
  for (const [i, routine] of [...routines].entries()) {
    // GNU ld tells local pointers apart only by their sections, and would give every function the same routine.
    out.section(i === 0 ? pointers : { ...pointers, name: `${pointers.name}.personality${i}` });
    writePointer(out, personalityPointer(routine), symbolName(routine), module.layout);
  }
  keepUsed(out, module);
  writeNamedMetadata(out, module);
  out.section(findTrampolineWriter(module) ? sections.EXECUTABLE_STACK : sections.NO_EXECUTABLE_STACK);
}

/** Sections and symbols as on Linux. */
export const ELF: ObjectFormat = {
  family: "elf",
  directives: GNU_DIRECTIVES,
  file: () => ELF_WRITER.get().ELF_FILE,
  image: (request, first) => ELF_LINKER.get().elfImage(request, first),
  honours: [
    "associated",
    "exclude",
    "func_sanitize",
    "llvm.cmdline",
    "llvm.commandline",
    "llvm.dependent-libraries",
    "llvm.embedded.",
    "llvm.linker.options",
    "prefix",
  ],
  labelPrefix: ".L",
  dataPrefix: ".L",
  symbolName,
  libraryName,
  openModule: (out, { globals }) => globals.forEach((global) => declareStandIn(out, global)),
  closeModule,
  openFunction,
  closeFunction: measure,
  emptyBodyBytes: 0,
  openAuxiliary: (out, kind, owner, options) => out.section(sections.auxiliarySection(kind, owner, options)),
  poolSection: sections.poolSection,
  declaration: bind,
  variableWriter,
  alias,
  initializerSection: sections.initializerSection,
  exceptionHandling: (routine, lsda) => ({ personality: personalityPointer(routine), lsda, lsdaEncoding: RELATIVE }),
  pointerTo: (symbol, makeWord) => ({ plus: makeWord(symbol) }),
  debugSection: sections.debugSection,
  keepsDebugApart: false,
};

/** ELF for a machine whose objects list their protections, as `writeProtections` describes. */
export function elfWithProtections(property: number, flags: readonly string[]): ObjectFormat {
  return {
    ...ELF,
    closeModule(out, module): void {
      writeProtections(out, module, property, flags);
      closeModule(out, module);
    },
  };
}

/** ELF for a machine that has sections of its own for some variables, as for those in program memory. */
export function elfPlacing(placing: Placing): ObjectFormat {
  return { ...ELF, variableWriter: (out, module, options) => variableWriter(out, module, options, placing) };
}
