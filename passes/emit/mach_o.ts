/**
 * Mach-O, in clang's directives.
 *
 * The linker cuts each section into atoms at its symbols, and moves, merges and drops them one by one,
 * which does the work of comdats and of separate sections. A label that starts with `L` lies inside
 * the atom before it; one that starts with `l` begins a private atom. No atom may be empty.
 *
 * @module
 */

import { storeBytes } from "../../core/dag/value_type.ts";
import type { DataLayout } from "../../core/ir/layout.ts";
import type { Global, GlobalAlias, GlobalVariable, Module } from "../../core/ir/module.ts";
import type { ObjectFormat } from "../../core/object/format.ts";
import type { LinkSymbol } from "../../core/object/symbol.ts";
import type { Writer } from "../../core/object/writer.ts";
import { refuse } from "../../core/support/refusal.ts";
import { isAllZero, isMergeableString, mentionsAddress, writeConstant } from "./data.ts";
import { PC_RELATIVE } from "./exceptions.ts";
import { aliasValue, usedGlobals } from "./globals.ts";
import { bytesOf, linkedName, mangle, stringLiteral } from "./text.ts";

const TEXT = "__TEXT,__text,regular,pure_instructions";
const READ_ONLY = "__TEXT,__const";
const STRINGS = "__TEXT,__cstring,cstring_literals";
const RELOCATED = "__DATA,__const";
const DATA = "__DATA,__data";
const THREAD_DATA = "__DATA,__thread_data,thread_local_regular";
const THREAD_DESCRIPTORS = "__DATA,__thread_vars,thread_local_variables";
const COMPANIONS = { tables: READ_ONLY, exceptions: "__TEXT,__gcc_except_tab", pointers: RELOCATED };
const INITIALIZERS = { start: "__DATA,__mod_init_func,mod_init_funcs", exit: "__DATA,__mod_term_func,mod_term_funcs" };

/** A segment, a section, and perhaps a type, attributes and a stub size. */
const SECTION_NAME = /^ *[\w.$]{1,16} *, *[\w.$]{1,16} *(,[\w+ ]+){0,3}$/;
/** The assembler's own labels, which only a name without the prefix can meet, and what ends a line. */
const RESERVED = /^(L|l[.A-Z]|\.$)|\r/;
/** For Apple's systems clang preprocesses even `.s` files, and leaves only quoted names alone. */
const MAY_BE_MACRO = /^[^"]*\b(_LP64|_Pragma|__[^Z_])/;
const MOST_ALIGNED = 2 ** 15;

function symbolName(symbol: LinkSymbol): string {
  // A block's label, the only name with a NUL, must not cut its function in two.
  return shielded(
    symbol.linkage === "private"
      ? `${symbol.name.includes("\0") ? "L" : "l"}.${mangle(symbol.name)}`
      : linkedName(symbol, "_", RESERVED),
  );
}

function shielded(name: string): string {
  return MAY_BE_MACRO.test(name) ? `"${name}"` : name;
}

function open(out: Writer, name: string): void {
  out.text(`\t.section\t${name}\n`);
}

function sectionOf({ section: name, position }: Pick<Global, "section" | "position">, natural: string): string {
  if (name && !SECTION_NAME.test(name)) {
    refuse(`Cannot write the section name ${JSON.stringify(name)}: Mach-O needs one like "__DATA,__mine"`, position);
  }
  return name || natural;
}

function isWeak({ linkage }: Global): boolean {
  return linkage.startsWith("weak") || linkage.startsWith("linkonce") || linkage === "common";
}

function visibility(global: Global): string {
  return global.visibility === "hidden" ? `\t.private_extern\t${symbolName(global)}\n` : "";
}

function binding(global: Global): string {
  if (global.linkage === "private" || global.linkage === "internal") return "";
  const name = symbolName(global);
  return `\t.globl\t${name}\n${isWeak(global) ? `\t.weak_definition\t${name}\n` : ""}${visibility(global)}`;
}

function begin(out: Writer, global: Global, section: string, align: number): void {
  open(out, section);
  out.text(binding(global));
  out.align(align);
  out.define(symbolName(global));
}

function naturalSection(variable: GlobalVariable): string {
  if (!variable.isConstant) return DATA;
  if (mentionsAddress(variable.initializer!)) return RELOCATED;
  return variable.linkage === "private" && isMergeableString(variable) ? STRINGS : READ_ONLY;
}

function fill(out: Writer, { initializer, valueType, position }: GlobalVariable, layout: DataLayout): void {
  if (layout.sizeOf(valueType)) writeConstant(out, initializer!, layout, position, symbolName);
  else out.zeros(1);
}

function reserved(label: string, { valueType, align }: GlobalVariable, layout: DataLayout): string {
  return `${label},${layout.sizeOf(valueType) || 1},${Math.log2(align)}\n`;
}

/** The symbol names a descriptor: the function that finds this thread's copy, a key, and the first value. */
function threadLocal(out: Writer, variable: GlobalVariable, layout: DataLayout): void {
  const first = `lV${variable.index}`;
  const bytes = storeBytes(layout.pointer());
  if (isAllZero(variable.initializer!)) out.text(`\t.tbss\t${reserved(first, variable, layout)}`);
  else {
    open(out, THREAD_DATA);
    out.align(variable.align);
    out.label(first);
    fill(out, variable, layout);
  }
  begin(out, variable, THREAD_DESCRIPTORS, bytes);
  out.text(`\t.${bytes}byte\t__tlv_bootstrap,0,${first}\n`);
}

function define(out: Writer, variable: GlobalVariable, layout: DataLayout): void {
  const name = symbolName(variable);
  if (variable.align > MOST_ALIGNED) {
    refuse(`Cannot align a variable to ${variable.align} bytes: Mach-O's limit is ${MOST_ALIGNED}`, variable.position);
  }
  if (variable.threadLocal) threadLocal(out, variable, layout);
  else if (variable.linkage === "common") {
    out.text(`${visibility(variable)}\t.comm\t${reserved(name, variable, layout)}`);
  } else if (!variable.isConstant && !variable.section && !isWeak(variable) && isAllZero(variable.initializer!)) {
    out.text(`${binding(variable)}\t.zerofill\t__DATA,__bss,${reserved(name, variable, layout)}`);
  } else {
    begin(out, variable, sectionOf(variable, naturalSection(variable)), variable.align);
    fill(out, variable, layout);
  }
}

function alias(out: Writer, global: GlobalAlias, layout: DataLayout): void {
  if (global.kind === "ifunc") refuse("Cannot write an ifunc: Mach-O has none", global.position);
  const name = symbolName(global);
  const value = aliasValue(global, layout, symbolName);
  out.text(binding(global) + (value.offset ? `\t.alt_entry\t${name}\n` : ""));
  out.alias(name, value);
}

/** The module flags that make up the second word of Objective-C's image information, each with its shift. */
const IMAGE_FLAGS: Readonly<Record<string, number>> = {
  "Objective-C Garbage Collection": 0,
  "Objective-C GC Only": 0,
  "Objective-C Is Simulated": 0,
  "Objective-C Class Properties": 0,
  "Objective-C Image Swift Version": 0,
  "Swift ABI Version": 8,
  "Swift Minor Version": 16,
  "Swift Major Version": 24,
};

function writeImageInfo(out: Writer, { flags, namedMetadata }: Module): void {
  const section = flags.get("Objective-C Image Info Section");
  if (!section) return;
  const valueOf = (flag: string): number => Number(flags.get(flag)) | 0;
  open(out, sectionOf({ section: `${section}`, position: namedMetadata.get("llvm.module.flags")! }, ""));
  out.integer(4, BigInt(valueOf("Objective-C Image Info Version")));
  out.integer(4, BigInt(Object.entries(IMAGE_FLAGS).reduce((all, [flag, shift]) => all | valueOf(flag) << shift, 0)));
}

function closeModule(out: Writer, module: Module): void {
  for (const option of module.namedStrings("llvm.linker.options").filter((words) => words.length > 0)) {
    out.text(`\t.linker_option\t${option.map((word) => stringLiteral(bytesOf(word))).join(", ")}\n`);
  }
  writeImageInfo(out, module);
  for (const global of usedGlobals(module)) out.text(`\t.no_dead_strip\t${symbolName(global)}\n`);
  out.text("\t.subsections_via_symbols\n");
}

export const MACH_O: ObjectFormat = {
  honours: ["Objective-C Image Info Section", "llvm.cmdline", "llvm.embedded.", "llvm.linker.options"],
  labelPrefix: "L",
  dataPrefix: "l",
  symbolName,
  openModule: () => {},
  closeModule,
  openFunction: (out, owner, align) => begin(out, owner, sectionOf(owner, TEXT), align),
  closeFunction: () => {},
  emptyBodyBytes: 4,
  companionSection: (out, kind) => open(out, COMPANIONS[kind]),
  poolSection: (out, bytes) =>
    open(out, [4, 8, 16].includes(bytes) ? `__TEXT,__literal${bytes},${bytes}byte_literals` : READ_ONLY),
  declaration: (out, global) =>
    out.text(global.linkage === "extern_weak" ? `\t.weak_reference\t${symbolName(global)}\n` : ""),
  variableWriter: (out, { layout }) => (variable) => define(out, variable, layout),
  alias,
  initializerSection: (out, when) => open(out, INITIALIZERS[when]),
  catching: (routine, table) => ({ personality: symbolName(routine), table, tableEncoding: PC_RELATIVE }),
  pointerTo: (symbol) => `${symbolName(symbol)}@GOT`,
  debugSection: (out, name) => open(out, `__DWARF,__debug_${name},regular,debug`),
  keepsDebugApart: true,
};
