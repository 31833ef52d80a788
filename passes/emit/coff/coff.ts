/**
 * COFF: how symbols are bound, what goes round each function and variable, and what the linker is told.
 *
 * @module
 */

import type { Global, GlobalVariable, Module } from "../../../core/ir/module.ts";
import type { CoffFlavor } from "../../../core/object/coff.ts";
import type { ObjectFormat } from "../../../core/object/format.ts";
import { hasLocalLinkage, type LinkSymbol } from "../../../core/object/symbol.ts";
import type { Writer } from "../../../core/object/writer.ts";
import { refuse } from "../../../core/support/refusal.ts";
import type { CompileOptions } from "../../../core/target/options.ts";
import { COFF_WRITER, PE_LINKER } from "../../parts.ts";
import { writeConstant } from "../data.ts";
import { aliasValue, isEmitted, listedAsUsed } from "../globals.ts";
import { prefixedName } from "../text.ts";
import { coffDirectives } from "./directives.ts";
import { symbolName } from "./names.ts";
import * as sections from "./sections.ts";

/** The most that a section's header can ask for. */
const MOST_ALIGNED = 8192;
/** Microsoft's linker aligns a common symbol by its size, up to this. */
const MOST_ALIGNED_BY_SIZE = 32;

function bind(out: Writer, global: Global, flavor: CoffFlavor): void {
  if (hasLocalLinkage(global)) return;
  out.scope(symbolName(global), sections.isWeakDefinition(global, flavor) ? "weak" : "global");
}

function checkAlignment({ align, position }: Global, most: number): void {
  if (align > most) refuse(`Cannot align this to ${align} bytes: COFF's limit is ${most}`, position);
}

function writeCommon(out: Writer, variable: GlobalVariable, size: number, flavor: CoffFlavor): void {
  const { align } = variable;
  if (flavor === "msvc") checkAlignment(variable, MOST_ALIGNED_BY_SIZE);
  out.common(symbolName(variable), flavor === "msvc" ? Math.max(size, align) : size || 1, align);
}

function variableWriter(
  out: Writer,
  module: Module,
  options: CompileOptions,
  flavor: CoffFlavor,
): (variable: GlobalVariable) => void {
  const sectionOf = sections.variableSections(module, flavor, options);
  const { layout } = module;
  return (variable) => {
    const size = layout.sizeOf(variable.valueType);
    checkAlignment(variable, MOST_ALIGNED);
    if (variable.linkage === "common" && !variable.threadLocal) return writeCommon(out, variable, size, flavor);
    const section = sectionOf(variable);
    out.section(section);
    bind(out, variable, flavor);
    out.align(variable.align);
    out.define(symbolName(variable));
    writeConstant(out, variable.initializer!, layout, variable.position, symbolName, { imageBase: "__ImageBase" });
  };
}

/** Microsoft's linker finds a comdat by its leader's symbol. */
function checkLeaders(module: Module): void {
  const aliased = sections.ledByAliases(module);
  const members = module.globals.filter((global) => global.comdat && isEmitted(global));
  const leaders = new Set(
    members.filter(({ name, comdat, linkage }) => name === comdat!.name && linkage !== "private"),
  );
  for (const member of members) if (aliased.has(member)) leaders.add(member);
  const led = new Set(Array.from(leaders, ({ comdat }) => comdat!.name));
  for (const { comdat, position } of members) {
    if (led.has(comdat!.name)) continue;
    const name = JSON.stringify(comdat!.name);
    refuse(`Cannot write the comdat ${name}: COFF needs a member of that name, which is not private`, position);
  }
}

/** A symbol as a linker's option names it. */
function inOption(global: Global): string {
  const name = prefixedName(global, "");
  if (/["\0\n]/.test(name)) {
    refuse("Cannot name this global to the linker, which has no way to quote it", global.position);
  }
  return /^[\w$@?#]+$/.test(name) ? name : `"${name}"`;
}

function exportOption(global: Global, flavor: CoffFlavor): string {
  const isData = global.kind !== "function" && global.valueType.kind !== "function";
  const [option, data] = flavor === "msvc" ? ["/EXPORT", ",DATA"] : ["-export", ",data"];
  return `${option}:${inOption(global)}${isData ? data : ""}`;
}

function writeLinkerOptions(out: Writer, module: Module, flavor: CoffFlavor): void {
  const exported = module.globals.filter((global) => global.dllStorage === "dllexport" && isEmitted(global));
  const kept = flavor === "msvc" ? listedAsUsed(module).filter((global) => !hasLocalLinkage(global)) : [];
  for (const words of module.namedStrings("llvm.linker.options")) if (words.length > 0) out.linkerOption(words);
  for (const global of exported) out.linkerOption([exportOption(global, flavor)]);
  for (const global of kept) out.linkerOption([`/INCLUDE:${inOption(global)}`]);
}

/** GCC's routines have other names where Windows does the unwinding. */
function personalityName(routine: LinkSymbol): string {
  const name = symbolName(routine);
  return routine.isDeclaration ? name.replace(/^(__g(?:cc|xx)_personality)_v0$/, "$1_seh0") : name;
}

function coffFor(flavor: CoffFlavor): ObjectFormat {
  return {
    family: "coff",
    directives: coffDirectives(flavor),
    file: () => COFF_WRITER.get().COFF_FILES[flavor],
    image: (request) => PE_LINKER.get().peImage(request),
    honours: ["exclude", "llvm.cmdline", "llvm.embedded.", "llvm.linker.options", "prefix"],
    labelPrefix: ".L",
    dataPrefix: ".L",
    symbolName,
    openModule: (_, module) => flavor === "msvc" ? checkLeaders(module) : undefined,
    closeModule: (out, module) => writeLinkerOptions(out, module, flavor),
    openFunction(out, owner, align, options, prefix): void {
      checkAlignment(owner, MOST_ALIGNED);
      out.section(sections.functionSection(owner, flavor, options));
      bind(out, owner, flavor);
      // GNU as gets the address of a weak symbol wrong if it knows that for a function.
      const isUntyped = flavor === "mingw" && sections.isWeakDefinition(owner, flavor);
      if (!hasLocalLinkage(owner) && !isUntyped) out.type(symbolName(owner), "function");
      out.align(align);
      prefix?.write();
      out.define(symbolName(owner));
    },
    openFunclet(out, owner, symbol, options): void {
      out.section(sections.reentered(sections.functionSection(owner, flavor, options)));
      out.define(symbol);
    },
    closeFunction: () => {},
    emptyBodyBytes: 0,
    openAuxiliary(out, kind, owner, options): void {
      if (kind === "lsda") return out.openHandlerData();
      // What names a comdat's code must be dropped with it.
      const isInCode = kind === "jumpTables" && sections.comdatOf(owner, flavor) !== undefined;
      out.section(isInCode ? sections.reentered(sections.functionSection(owner, flavor, options)) : sections.READ_ONLY);
    },
    closeUnwinding(out, owner, hasLsda, options): void {
      if (!hasLsda) return;
      out.section(sections.reentered(sections.functionSection(owner, flavor, options)));
      out.closeHandlerData();
    },
    poolSection: () => sections.READ_ONLY,
    declaration(out, global): void {
      if (global.linkage === "extern_weak") out.scope(symbolName(global), "weakReference");
    },
    variableWriter: (out, module, options) => variableWriter(out, module, options, flavor),
    alias(out, global, layout): void {
      if (global.kind === "ifunc") refuse("Cannot write an ifunc: COFF has none", global.position);
      bind(out, global, flavor);
      out.alias(symbolName(global), aliasValue(global, layout, symbolName));
    },
    initializerSection: (when, priority, key) => sections.initializerSection(when, priority, key, flavor),
    reversesInitializers: flavor === "mingw",
    exceptionHandling: (routine, lsda) => ({ personality: personalityName(routine), lsda, lsdaEncoding: 0 }),
    pointerTo: (symbol, makeWord) => ({ plus: makeWord(symbol) }),
    debugSection: sections.debugSection,
    keepsDebugApart: false,
    debugOrigin: "section",
    threadOperand: { bytes: 4, origin: "section" },
  };
}

/** Sections and symbols as on Windows. */
export const COFF: Readonly<Record<CoffFlavor, ObjectFormat>> = { msvc: coffFor("msvc"), mingw: coffFor("mingw") };
