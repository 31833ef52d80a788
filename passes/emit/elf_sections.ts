/**
 * Which ELF section each thing goes in.
 *
 * @module
 */

import type { Global, GlobalFunction, GlobalVariable, Module } from "../../core/ir/module.ts";
import type { Companion } from "../../core/object_format.ts";
import type { CompileOptions } from "../../core/options.ts";
import { refuse } from "../../core/refusal.ts";
import type { Section } from "../../core/writer.ts";
import { isAllZero, isMergeableString, mentionsAddress } from "./data.ts";
import { groupName } from "./elf_names.ts";
import { exactName, mangle } from "./text.ts";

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
  ...(["init_array", "fini_array", "preinit_array"] as const).map((type) => ({ name: `.${type}`, flags: "aw", type })),
  { name: ".note", flags: "a", type: "note" },
];

export const NO_EXECUTABLE_STACK: Section = { name: '".note.GNU-stack"', flags: "", type: "progbits" };

/** The section with its name as assembly spells it, in its owner's group. */
function owned(section: Section, owner: Global | undefined): Section {
  const { name } = section, comdat = owner?.comdat;
  const quoted = /^[\w.]+$/.test(name) ? name : exactName(name) ??
    refuse(`Cannot write the section name ${JSON.stringify(name)}: it must be one line of UTF-8`, owner!.position);
  const group = comdat && { name: groupName(comdat), isComdat: comdat.selection !== "nodeduplicate" };
  return { ...section, name: quoted, group };
}

function ownSection(section: Section, owner: Global, separate: boolean | undefined): Section {
  if (!separate && !owner.comdat) return section;
  return owned({ ...section, name: `${section.name}.${mangle(owner.name).replaceAll("$", "_")}` }, owner);
}

export function functionSection(owner: GlobalFunction, options: CompileOptions): Section {
  if (owner.section) return owned({ ...TEXT, name: owner.section }, owner);
  return ownSection(TEXT, owner, options.functionSections);
}

const COMPANIONS = { tables: READ_ONLY, exceptions: { ...READ_ONLY, name: ".gcc_except_table" }, pointers: RELOCATED };

/** For a function's data, which must go when it does. Without an owner, for the module's. */
export function companionSection(
  kind: Companion,
  owner?: GlobalFunction,
  options?: CompileOptions,
): Section {
  return owner ? ownSection(COMPANIONS[kind], owner, options?.functionSections) : COMPANIONS[kind];
}

export function retainedSection(owner: Global): Section {
  return owned({ ...READ_ONLY, name: ".rodata.llvm.used", flags: "aR" }, owner);
}

export function debugSection(name: string): Section {
  return { name: `.debug_${name}`, flags: "", type: "progbits" };
}

export function poolSection(bytes: number): Section {
  return bytes >= 4 ? { ...READ_ONLY, name: `.rodata.cst${bytes}`, flags: "aM", entrySize: bytes } : READ_ONLY;
}

/** `key` names the global whose group the entry belongs to. */
export function constructorSection(
  type: "init_array" | "fini_array",
  priority: number,
  key: Global | undefined,
): Section {
  const suffix = priority === 65535 ? "" : `.${String(priority).padStart(5, "0")}`;
  return owned({ name: `.${type}${suffix}`, flags: "aw", type }, key);
}

function naturalSection(variable: GlobalVariable): Section {
  const { threadLocal, isConstant } = variable, value = variable.initializer!;
  if (threadLocal) return isAllZero(value) ? THREAD_ZEROED : THREAD_DATA;
  if (!isConstant) return isAllZero(value) ? ZEROED : DATA;
  if (mentionsAddress(value)) return RELOCATED;
  return isMergeableString(variable) ? STRINGS : READ_ONLY;
}

/** Gives each variable's section. Variables that share a named section agree on its flags. */
export function variableSections(module: Module, options: CompileOptions): (variable: GlobalVariable) => Section {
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
      return owned({ name, flags: known?.flags ?? flags.get(name)!, type: known?.type ?? "progbits" }, variable);
    }
    const section = naturalSection(variable);
    if (section !== STRINGS) return ownSection(section, variable, options.dataSections);
    return variable.linkage === "private" ? STRINGS : READ_ONLY;
  };
}
