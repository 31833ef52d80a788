/**
 * Mach-O's usual sections, and the words and numbers for a section's type and attributes.
 *
 * @module
 */

import { hasAttribute, type Section, SectionAttribute } from "../../core/object/section.ts";

const { none, loaded, code, data, threadData } = SectionAttribute;

export const TEXT: Section = { name: "__TEXT,__text", kind: "bytes", attributes: code };
export const READ_ONLY: Section = { name: "__TEXT,__const", kind: "bytes", attributes: loaded };
export const STRINGS: Section = { name: "__TEXT,__cstring", kind: "strings", attributes: loaded, entrySize: 1 };
export const RELOCATED: Section = { name: "__DATA,__const", kind: "bytes", attributes: data };
export const DATA: Section = { name: "__DATA,__data", kind: "bytes", attributes: data };
export const ZEROED: Section = { name: "__DATA,__bss", kind: "zeros", attributes: data };
export const THREAD_DATA: Section = { name: "__DATA,__thread_data", kind: "bytes", attributes: threadData };
export const THREAD_ZEROED: Section = { name: "__DATA,__thread_bss", kind: "zeros", attributes: threadData };
export const THREAD_DESCRIPTORS: Section = {
  name: "__DATA,__thread_vars",
  kind: "threadDescriptors",
  attributes: data,
};
export const CONSTRUCTORS: Section = { name: "__DATA,__mod_init_func", kind: "constructors", attributes: data };
export const DESTRUCTORS: Section = { name: "__DATA,__mod_term_func", kind: "destructors", attributes: data };
export const COMPACT_UNWIND: Section = { name: "__LD,__compact_unwind", kind: "debug", attributes: none };
export const EH_FRAME: Section = {
  name: "__TEXT,__eh_frame",
  kind: "bytes",
  attributes: loaded,
  qualifiers: ["coalesced", "no_toc+strip_static_syms+live_support"],
};

/** How the entries of `EH_FRAME` point to things. */
export const FRAME_POINTERS = { pointerBytes: 8, reachesPersonalityByGot: true } as const;

export const MOST_ALIGNED = 2 ** 15;

/** The section for constants of 4, 8 or 16 bytes, which the linker shares with their equals. */
export function literalSection(bytes: number): Section {
  return { name: `__TEXT,__literal${bytes}`, kind: "literals", attributes: loaded, entrySize: bytes };
}

/** These keep their types, whatever a program that names them says. */
const USUAL: readonly Section[] = [
  TEXT,
  STRINGS,
  ZEROED,
  THREAD_DATA,
  THREAD_ZEROED,
  THREAD_DESCRIPTORS,
  CONSTRUCTORS,
  DESTRUCTORS,
  ...[4, 8, 16].map(literalSection),
];

/** The types that an object's section may have. The others need tables that only a linker makes. */
// deno-fmt-ignore
const TYPES: ReadonlyMap<string, number> = new Map(Object.entries({
  regular: 0, zerofill: 1, cstring_literals: 2, "4byte_literals": 3, "8byte_literals": 4, literal_pointers: 5,
  mod_init_funcs: 9, mod_term_funcs: 10, coalesced: 11, interposing: 13, "16byte_literals": 14,
  thread_local_regular: 17, thread_local_zerofill: 18, thread_local_variables: 19,
  thread_local_init_function_pointers: 21,
}));

// deno-fmt-ignore
const ATTRIBUTES: ReadonlyMap<string, number> = new Map(Object.entries({
  none: 0, pure_instructions: 1 << 31, no_toc: 1 << 30, strip_static_syms: 1 << 29, no_dead_strip: 1 << 28,
  live_support: 1 << 27, self_modifying_code: 1 << 26, debug: 1 << 25,
}));

const SOME_INSTRUCTIONS = 1 << 10;

/** A segment, a section, and perhaps a type, attributes and a stub size. */
const SPECIFIER = /^\s*[\w.$]{1,16}\s*,\s*[\w.$]{1,16}\s*(,[\w+\s]+){0,3}$/;

/** The section that a program names, with the attributes of its `natural` one, or `undefined` if that is no name. */
export function specifiedSection(specifier: string, natural: Section): Section | undefined {
  if (!SPECIFIER.test(specifier)) return undefined;
  const [segment, section, ...qualifiers] = specifier.replace(/\s/g, "").split(",");
  const name = `${segment},${section}`;
  const usual = USUAL.find((each) => each.name === name);
  if (usual && qualifiers.length === 0) return usual;
  const kind = usual?.kind ?? (qualifiers[0]?.endsWith("zerofill") ? "zeros" : "bytes");
  return { name, kind, attributes: usual?.attributes ?? natural.attributes, qualifiers };
}

/** The section's type and then its attributes, as far as they are not the default. */
export function qualifiersOf(section: Omit<Section, "group" | "linkedTo">): readonly string[] {
  if (section.qualifiers?.length) return section.qualifiers;
  const isThreadLocal = hasAttribute(section, SectionAttribute.threadLocal);
  switch (section.kind) {
    case "zeros":
      return [isThreadLocal ? "thread_local_zerofill" : "zerofill"];
    case "strings":
      return ["cstring_literals"];
    case "literals":
      return [`${section.entrySize}byte_literals`];
    case "constructors":
      return ["mod_init_funcs"];
    case "destructors":
      return ["mod_term_funcs"];
    case "threadDescriptors":
      return ["thread_local_variables"];
    case "debug":
      return ["regular", "debug"];
    default:
      if (hasAttribute(section, SectionAttribute.executable)) return ["regular", "pure_instructions"];
      return isThreadLocal ? ["thread_local_regular"] : [];
  }
}

/** The `flags` of a section's header, or else the word that has no number. */
export function flagsOf(section: Omit<Section, "group" | "linkedTo">): number | string {
  const [type = "regular", attributes = "none"] = qualifiersOf(section);
  let flags = TYPES.get(type);
  if (flags === undefined) return type;
  for (const attribute of attributes.split("+")) {
    if (!ATTRIBUTES.has(attribute)) return attribute;
    flags |= ATTRIBUTES.get(attribute)!;
  }
  return hasAttribute(section, SectionAttribute.executable) ? flags | SOME_INSTRUCTIONS : flags;
}

/** Whether the linker cuts the section up by what it holds, and not at its symbols. */
export function holdsLiterals(section: Omit<Section, "group" | "linkedTo">): boolean {
  return qualifiersOf(section)[0]?.endsWith("_literals") ?? false;
}
