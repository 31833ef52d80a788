/**
 * The usual ELF sections, and which of them functions and their data go in.
 *
 * @module
 */

import type { Global, GlobalFunction } from "../../core/ir/module.ts";
import type { Companion } from "../../core/object/format.ts";
import type { Section } from "../../core/object/writer.ts";
import { refuse } from "../../core/support/refusal.ts";
import type { CompileOptions } from "../../core/target/options.ts";
import { groupName } from "./elf_names.ts";
import { exactName, mangle } from "./text.ts";

export const TEXT: Section = { name: ".text", flags: "ax", type: "progbits" };
export const READ_ONLY: Section = { name: ".rodata", flags: "a", type: "progbits" };
export const STRINGS: Section = { name: ".rodata.str1.1", flags: "aMS", type: "progbits", entrySize: 1 };
export const RELOCATED: Section = { name: ".data.rel.ro", flags: "aw", type: "progbits" };
export const DATA: Section = { name: ".data", flags: "aw", type: "progbits" };
export const ZEROED: Section = { name: ".bss", flags: "aw", type: "nobits" };
export const THREAD_DATA: Section = { name: ".tdata", flags: "awT", type: "progbits" };
export const THREAD_ZEROED: Section = { name: ".tbss", flags: "awT", type: "nobits" };

export const NO_EXECUTABLE_STACK: Section = { name: '".note.GNU-stack"', flags: "", type: "progbits" };

/** The section with its name as assembly spells it, in its owner's group. */
export function owned(section: Section, owner: Global | undefined): Section {
  const { name } = section;
  const comdat = owner?.comdat;
  const quoted = /^[\w.]+$/.test(name) ? name : exactName(name) ??
    refuse(`Cannot write the section name ${JSON.stringify(name)}: it must be one line of UTF-8`, owner!.position);
  if (comdat && comdat.selection !== "any" && comdat.selection !== "nodeduplicate") {
    refuse(`Cannot write a comdat of the kind "${comdat.selection}": ELF has none`, owner.position);
  }
  const group = comdat && { name: groupName(comdat), isComdat: comdat.selection !== "nodeduplicate" };
  return { ...section, name: quoted, group };
}

export function ownSection(section: Section, owner: Global, separate: boolean | undefined): Section {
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
