/**
 * Mach-O, in clang's directives.
 *
 * The linker cuts each section into atoms at its symbols, and moves, merges and drops them one by one,
 * which does the work of comdats and of separate sections. A label that starts with `L` lies inside
 * the atom before it; one that starts with `l` begins a private atom. No atom may be empty.
 *
 * @module
 */

import type { DataLayout } from "../../core/ir/layout.ts";
import type { Global, GlobalAlias, GlobalVariable, Module } from "../../core/ir/module.ts";
import type { ObjectFormat } from "../../core/object_format.ts";
import { refuse } from "../../core/refusal.ts";
import type { LinkSymbol } from "../../core/symbol.ts";
import { storeBytes } from "../../core/value_type.ts";
import { alignment, constantData, expressionText, isAllZero, isMergeableString, mentionsAddress } from "./data.ts";
import { PC_RELATIVE, RELATIVE_INDIRECT } from "./exceptions.ts";
import { isEmitted } from "./globals.ts";
import { relocatable } from "./relocatable.ts";
import { linkedName, mangle } from "./text.ts";

const TEXT = "__TEXT,__text,regular,pure_instructions";
const READ_ONLY = "__TEXT,__const", STRINGS = "__TEXT,__cstring,cstring_literals";
const RELOCATED = "__DATA,__const", DATA = "__DATA,__data";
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

function section(name: string): string {
  return `\t.section\t${name}\n`;
}

function sectionOf({ section: name, position }: Global, natural: string): string {
  if (name && !SECTION_NAME.test(name)) {
    refuse(`Cannot write the section name ${JSON.stringify(name)}: Mach-O needs one like "__DATA,__mine"`, position);
  }
  return section(name || natural);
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

function naturalSection(variable: GlobalVariable): string {
  if (!variable.isConstant) return DATA;
  if (mentionsAddress(variable.initializer!)) return RELOCATED;
  return variable.linkage === "private" && isMergeableString(variable) ? STRINGS : READ_ONLY;
}

function filled(
  label: string,
  { initializer, valueType, align, position }: GlobalVariable,
  layout: DataLayout,
): string {
  const data = layout.sizeOf(valueType) ? constantData(initializer!, layout, position, symbolName) : "\t.byte\t0\n";
  return `${alignment(align)}${label}:\n${data}`;
}

function reserved(label: string, { valueType, align }: GlobalVariable, layout: DataLayout): string {
  return `${label},${layout.sizeOf(valueType) || 1},${Math.log2(align)}\n`;
}

/** The symbol names a descriptor: the function that finds this thread's copy, a key, and the first value. */
function threadLocal(variable: GlobalVariable, layout: DataLayout): string {
  const first = `lV${variable.index}`, bytes = storeBytes(layout.pointer());
  const value = isAllZero(variable.initializer!)
    ? `\t.tbss\t${reserved(first, variable, layout)}`
    : section(THREAD_DATA) + filled(first, variable, layout);
  return value + section(THREAD_DESCRIPTORS) + binding(variable) +
    `${alignment(bytes)}${symbolName(variable)}:\n\t.${bytes}byte\t__tlv_bootstrap,0,${first}\n`;
}

function define(variable: GlobalVariable, layout: DataLayout): string {
  const name = symbolName(variable);
  if (variable.align > MOST_ALIGNED) {
    refuse(`Cannot align a variable to ${variable.align} bytes: Mach-O's limit is ${MOST_ALIGNED}`, variable.position);
  }
  if (variable.threadLocal) return threadLocal(variable, layout);
  if (variable.linkage === "common") return `${visibility(variable)}\t.comm\t${reserved(name, variable, layout)}`;
  if (!variable.isConstant && !variable.section && !isWeak(variable) && isAllZero(variable.initializer!)) {
    return `${binding(variable)}\t.zerofill\t__DATA,__bss,${reserved(name, variable, layout)}`;
  }
  return sectionOf(variable, naturalSection(variable)) + binding(variable) + filled(name, variable, layout);
}

function alias(global: GlobalAlias, layout: DataLayout): string {
  if (global.kind === "ifunc") refuse("Cannot write an ifunc: Mach-O has none", global.position);
  const name = symbolName(global), value = relocatable(global.aliasee, layout, global.position);
  const inside = value.offset ? `\t.alt_entry\t${name}\n` : "";
  return `${binding(global)}${inside}\t.set\t${name},${expressionText(value, symbolName)}\n`;
}

/** The linker must keep what `llvm.used` lists. */
function closeModule({ globals, layout }: Module): string {
  const list = globals.find(({ name }) => name === "llvm.used");
  const members = list?.kind === "variable" && list.initializer?.kind === "aggregate" ? list.initializer.members : [];
  const used = members.map((member) => relocatable(member, layout, list!.position).plus as Global | undefined);
  return used.map((global) => global && isEmitted(global) ? `\t.no_dead_strip\t${symbolName(global)}\n` : "").join("") +
    "\t.subsections_via_symbols\n";
}

export const MACH_O: ObjectFormat = {
  labelPrefix: "L",
  dataPrefix: "l",
  symbolName,
  openModule: () => "",
  closeModule,
  openFunction: (owner, align) =>
    `${sectionOf(owner, TEXT)}${binding(owner)}${alignment(align)}${symbolName(owner)}:\n`,
  closeFunction: () => "",
  emptyBody: "\t.4byte\t0\n",
  companionSection: (kind) => section(COMPANIONS[kind]),
  poolSection: (bytes) =>
    section([4, 8, 16].includes(bytes) ? `__TEXT,__literal${bytes},${bytes}byte_literals` : READ_ONLY),
  declaration: (global) => global.linkage === "extern_weak" ? `\t.weak_reference\t${symbolName(global)}\n` : "",
  variableWriter: ({ layout }) => (variable) => define(variable, layout),
  alias,
  initializers: (when, entries) => section(INITIALIZERS[when]) + entries.map(({ pointer }) => pointer).join(""),
  unwindDirectives: (personality, table) =>
    `\t.cfi_personality\t${RELATIVE_INDIRECT},${symbolName(personality)}\n\t.cfi_lsda\t${PC_RELATIVE},${table}\n`,
  pointerTo: (symbol) => `${symbolName(symbol)}@GOT`,
  debugSection: (name) => section(`__DWARF,__debug_${name},regular,debug`),
  // Debug sections stay in their object file, so ours is always the first part.
  debugOffset: () => "0",
};
