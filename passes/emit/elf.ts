/**
 * ELF's sections and symbols, in the GNU assembler's directives.
 *
 * @module
 */

import type { Global, GlobalFunction, GlobalVariable, Module } from "../../core/ir/module.ts";
import type { CompileOptions } from "../../core/options.ts";
import { isAllZero, mentionsAddress } from "./data.ts";
import { exactName, symbolName } from "./text.ts";

interface Section {
  readonly name: string;
  readonly flags: string;
  readonly type: string;
  /** For sections whose entries the linker merges. */
  readonly entrySize?: number;
}

const TEXT: Section = { name: ".text", flags: "ax", type: "progbits" };
const READ_ONLY: Section = { name: ".rodata", flags: "a", type: "progbits" };
const STRINGS: Section = { name: ".rodata.str1.1", flags: "aMS", type: "progbits", entrySize: 1 };
const RELOCATED: Section = { name: ".data.rel.ro", flags: "aw", type: "progbits" };
const DATA: Section = { name: ".data", flags: "aw", type: "progbits" };
const ZEROED: Section = { name: ".bss", flags: "aw", type: "nobits" };
const THREAD_DATA: Section = { name: ".tdata", flags: "awT", type: "progbits" };
const THREAD_ZEROED: Section = { name: ".tbss", flags: "awT", type: "nobits" };

/** Sections whose names fix their kind, and those that extend the names after a dot. */
const WELL_KNOWN: readonly Section[] = [
  TEXT,
  RELOCATED,
  DATA,
  ZEROED,
  THREAD_DATA,
  THREAD_ZEROED,
  ...["init_array", "fini_array", "preinit_array"].map((type) => ({ name: `.${type}`, flags: "aw", type })),
  { name: ".note", flags: "a", type: "note" },
];

export const NO_EXECUTABLE_STACK = '\t.section\t".note.GNU-stack","",%progbits\n';

function directive({ name, flags, type, entrySize }: Section, owner?: Global): string {
  const position = owner?.position ?? 0, comdat = owner?.comdat;
  const quoted = /^[\w.]+$/.test(name) ? name : exactName(name, position);
  const group = comdat
    ? `,${exactName(comdat.name, position)}${comdat.selection === "nodeduplicate" ? "" : ",comdat"}`
    : "";
  return `\t.section\t${quoted},"${flags}${comdat ? "G" : ""}",%${type}${entrySize ? `,${entrySize}` : ""}${group}\n`;
}

function ownSection(section: Section, owner: Global, separate: boolean | undefined): string {
  const suffix = symbolName(owner).replace(/[^\w.]/g, "_");
  return directive(separate || owner.comdat ? { ...section, name: `${section.name}.${suffix}` } : section, owner);
}

export function functionSection(owner: GlobalFunction, options: CompileOptions): string {
  if (owner.section) return directive({ ...TEXT, name: owner.section }, owner);
  return ownSection(TEXT, owner, options.functionSections);
}

const COMPANIONS = { tables: READ_ONLY, exceptions: { ...READ_ONLY, name: ".gcc_except_table" }, pointers: RELOCATED };

/** For a function's data, which must go when it does. Without an owner, for the module's. */
export function companionSection(
  kind: keyof typeof COMPANIONS,
  owner?: GlobalFunction,
  options?: CompileOptions,
): string {
  return owner ? ownSection(COMPANIONS[kind], owner, options?.functionSections) : directive(COMPANIONS[kind]);
}

export function debugSection(name: string): string {
  return directive({ name: `.debug_${name}`, flags: "", type: "progbits" });
}

export function poolSection(bytes: number): string {
  return directive(
    bytes >= 4 ? { ...READ_ONLY, name: `.rodata.cst${bytes}`, flags: "aM", entrySize: bytes } : READ_ONLY,
  );
}

/** `key` names the global whose group the entry belongs to. */
export function constructorSection(
  type: "init_array" | "fini_array",
  priority: number,
  key: Global | undefined,
): string {
  const suffix = priority === 65535 ? "" : `.${String(priority).padStart(5, "0")}`;
  return directive({ name: `.${type}${suffix}`, flags: "aw", type }, key);
}

function naturalSection(
  { initializer, threadLocal, isConstant, unnamedAddress, align, comdat }: GlobalVariable,
): Section {
  const value = initializer!;
  if (threadLocal) return isAllZero(value) ? THREAD_ZEROED : THREAD_DATA;
  if (!isConstant) return isAllZero(value) ? ZEROED : DATA;
  if (mentionsAddress(value)) return RELOCATED;
  const isString = value.kind === "bytes" && value.bytes.length > 0 &&
    value.bytes.indexOf(0) === value.bytes.length - 1;
  return isString && unnamedAddress && align === 1 && !comdat ? STRINGS : READ_ONLY;
}

/** Gives the directive that starts each variable's section. Variables that share a named section agree on its flags. */
export function variableSections(module: Module, options: CompileOptions): (variable: GlobalVariable) => string {
  const flags = new Map<string, string>();
  for (const global of module.globals) {
    if (!global.section || global.isDeclaration) continue;
    const own = global.kind === "variable" ? naturalSection(global).flags.replace("MS", "") : TEXT.flags;
    flags.set(global.section, [...new Set((flags.get(global.section) ?? "") + own)].join(""));
  }
  return (variable) => {
    const name = variable.section;
    if (name) {
      const known = WELL_KNOWN.find((section) => `${name}.`.startsWith(`${section.name}.`));
      return directive({ name, flags: known?.flags ?? flags.get(name)!, type: known?.type ?? "progbits" }, variable);
    }
    const section = naturalSection(variable);
    if (section !== STRINGS) return ownSection(section, variable, options.dataSections);
    return directive(variable.linkage === "private" ? STRINGS : READ_ONLY);
  };
}

/** Who can see the symbol. */
export function binding(global: Global): string {
  const { linkage, visibility } = global;
  if (linkage === "private" || linkage === "internal") return "";
  const name = symbolName(global);
  const isStrong = linkage === "external" || linkage === "common" || linkage === "available_externally";
  const scope = !isStrong ? `\t.weak\t${name}\n` : global.isDeclaration ? "" : `\t.globl\t${name}\n`;
  return visibility === "default" ? scope : `${scope}\t.${visibility}\t${name}\n`;
}

export function symbolType(global: Global, type: "function" | "object" | "gnu_indirect_function"): string {
  return global.linkage === "private" ? "" : `\t.type\t${symbolName(global)},%${type}\n`;
}

export function symbolSize(global: Global, size: string | number): string {
  return global.linkage === "private" ? "" : `\t.size\t${symbolName(global)},${size}\n`;
}

export function alignment(bytes: number): string {
  return bytes > 1 ? `\t.p2align\t${Math.log2(bytes)}\n` : "";
}
