/**
 * The usual ELF sections, and which of them functions and their data go in.
 *
 * @module
 */

import type { Global, GlobalFunction } from "../../core/ir/module.ts";
import type { AuxiliaryData } from "../../core/object/format.ts";
import { type Section, SectionAttribute } from "../../core/object/section.ts";
import { refuse } from "../../core/support/refusal.ts";
import type { CompileOptions } from "../../core/target/options.ts";
import { groupName } from "./elf_names.ts";
import { exactName, isWord, mangle } from "./text.ts";

const { none, loaded, code, data, threadData, retained, large } = SectionAttribute;

export const TEXT: Section = { name: ".text", kind: "bytes", attributes: code };
export const READ_ONLY: Section = { name: ".rodata", kind: "bytes", attributes: loaded };
export const STRINGS: Section = { name: ".rodata.str1.1", kind: "strings", attributes: loaded, entrySize: 1 };
export const RELOCATED: Section = { name: ".data.rel.ro", kind: "bytes", attributes: data };
export const DATA: Section = { name: ".data", kind: "bytes", attributes: data };
export const ZEROED: Section = { name: ".bss", kind: "zeros", attributes: data };
export const THREAD_DATA: Section = { name: ".tdata", kind: "bytes", attributes: threadData };
export const THREAD_ZEROED: Section = { name: ".tbss", kind: "zeros", attributes: threadData };
export const CONSTRUCTORS: Section = { name: ".init_array", kind: "constructors", attributes: data };
export const DESTRUCTORS: Section = { name: ".fini_array", kind: "destructors", attributes: data };
export const EH_FRAME: Section = { name: ".eh_frame", kind: "bytes", attributes: loaded };

export const NO_EXECUTABLE_STACK: Section = { name: '".note.GNU-stack"', kind: "bytes", attributes: none };
/** The note that makes the linker give the whole program a stack on which code can run. */
export const EXECUTABLE_STACK: Section = { ...NO_EXECUTABLE_STACK, attributes: SectionAttribute.executable };

/** The priority of a constructor or destructor that asks for none. */
const LAST_PRIORITY = 65535;

/** The section with its name as assembly spells it, in its owner's group. */
export function owned(section: Section, owner: Global | undefined): Section {
  const { name } = section;
  const quoted = isWord(name) ? name : exactName(name) ??
    refuse(`Cannot write the section name ${JSON.stringify(name)}: it must be one line of UTF-8`, owner!.position);
  return inGroup(section, quoted, owner);
}

function inGroup(section: Section, name: string, owner: Global | undefined): Section {
  const { kind, attributes, entrySize, unique, linkedTo, qualifiers } = section;
  const comdat = owner?.comdat;
  if (comdat && comdat.selection !== "any" && comdat.selection !== "nodeduplicate") {
    refuse(`Cannot write a comdat of the kind "${comdat.selection}": ELF has none`, owner.position);
  }
  const group = comdat && { name: groupName(comdat), isComdat: comdat.selection !== "nodeduplicate" };
  return { name, kind, attributes, entrySize, unique, linkedTo, group, qualifiers };
}

/** `section` is one of the usual ones, whose names need no quotes. */
export function ownSection(section: Section, owner: Global, separate: boolean | undefined): Section {
  if (!separate && !owner.comdat) return section;
  const suffix = isWord(owner.name) ? owner.name : mangle(owner.name).replaceAll("$", "_");
  return inGroup(section, `${section.name}.${suffix}`, owner);
}

/** One of the usual sections, or its large twin if the global lies there: `.ldata` for `.data`. */
export function inArea(section: Section, { area }: Global): Section {
  if (area !== "large") return section;
  return { ...section, name: `.l${section.name.slice(1)}`, attributes: section.attributes | large };
}

export function functionSection(owner: GlobalFunction, options: CompileOptions): Section {
  const text = inArea(TEXT, owner);
  return owner.section
    ? owned({ ...text, name: owner.section }, owner)
    : ownSection(text, owner, options.functionSections);
}

const AUXILIARY: Readonly<Record<AuxiliaryData, Section>> = {
  jumpTables: READ_ONLY,
  lsda: { ...READ_ONLY, name: ".gcc_except_table" },
  pointers: RELOCATED,
};

/** The section for a function's data, which must go when it does. Without an owner, that for the module's. */
export function auxiliarySection(kind: AuxiliaryData, owner?: GlobalFunction, options?: CompileOptions): Section {
  return owner ? ownSection(AUXILIARY[kind], owner, options?.functionSections) : AUXILIARY[kind];
}

export function retainedSection(owner: Global): Section {
  return owned({ name: ".rodata.llvm.used", kind: "bytes", attributes: loaded | retained }, owner);
}

export function debugSection(name: string): Section {
  if (name === "str") return { name: ".debug_str", kind: "strings", attributes: none, entrySize: 1 };
  return { name: `.debug_${name}`, kind: "debug", attributes: none };
}

export function poolSection(bytes: number): Section {
  if (bytes < 4) return READ_ONLY;
  return { name: `.rodata.cst${bytes}`, kind: "literals", attributes: loaded, entrySize: bytes };
}

/** `key` names the global whose group the entry belongs to. */
export function initializerSection(when: "start" | "exit", priority: number, key: Global | undefined): Section {
  const list = when === "start" ? CONSTRUCTORS : DESTRUCTORS;
  const suffix = priority === LAST_PRIORITY ? "" : `.${String(priority).padStart(5, "0")}`;
  return owned({ ...list, name: list.name + suffix }, key);
}
