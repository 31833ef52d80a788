/**
 * Sections, in terms that no file format owns. Each format maps a kind and its attributes to its own types and flags.
 *
 * @module
 */

import type { Comdat } from "../ir/module.ts";

/** What a section holds, as far as a linker or a loader treats it differently. */
export type SectionKind =
  /** Code or data that is only laid end to end. */
  | "bytes"
  /** Zeros, which take no room in the file. */
  | "zeros"
  /** Strings that end in a zero, which the linker may share with their equals. */
  | "strings"
  /** Constants of `entrySize` bytes, which the linker may share with their equals. */
  | "literals"
  /** The addresses of functions that run before any library's constructors. */
  | "earlyConstructors"
  /** The addresses of functions that run before `main`. */
  | "constructors"
  /** The addresses of functions that run after `main`. */
  | "destructors"
  /** The records through which code finds a thread's copy of a variable. */
  | "threadDescriptors"
  | "debug"
  | "note"
  /** The names of libraries that the linker should add. */
  | "dependentLibraries"
  | "linkerOptions"
  /** Embedded code for another device. */
  | "offloading"
  /** Embedded IR, for link-time optimization. */
  | "embeddedIr"
  /** A table, in the order of the code, of how to unwind each function. */
  | "unwindIndex"
  /** What the code needs of the processor, and which variant of the ABI it follows. */
  | "buildAttributes"
  /** The same, on a machine that has no type of section for that. */
  | "gnuAttributes"
  /** The same, as flags in a record that the loader reads too. */
  | "abiFlags"
  /** Which registers the code uses, and what its global pointer is relative to. */
  | "registerUsage";

/** How a section is loaded and linked. A section has any union of these bits. */
export enum SectionAttribute {
  none = 0,
  /** It takes memory in the running program. */
  loaded = 1 << 0,
  writable = 1 << 1,
  executable = 1 << 2,
  /** Each thread has its own copy. */
  threadLocal = 1 << 3,
  /** The linker keeps it even if nothing refers to it. */
  retained = 1 << 4,
  /** The linker leaves it out of its output. */
  excluded = 1 << 5,
  /** Code reaches it from any distance, so the linker may put it out of the others' way. Only x86-64 has this. */
  large = 1 << 6,

  code = loaded | executable,
  data = loaded | writable,
  threadData = loaded | writable | threadLocal,
}

/** Sections that belong together. Only COFF has the optional fields. */
export interface Group {
  readonly name: string;
  readonly isComdat: boolean;
  /** Which of the comdats of one name the linker keeps. */
  readonly selection?: Comdat["selection"];
  /** The section does not hold the symbol that the group is named after. */
  readonly isAssociated?: boolean;
  /** The writer has been in the section before. */
  readonly isDeclared?: boolean;
}

/** A part of an object file that the linker places as a whole. */
export interface Section {
  /** As assembly spells it. On Mach-O it is a segment, a comma and a section. */
  readonly name: string;
  readonly kind: SectionKind;
  readonly attributes: SectionAttribute;
  /** The size of the entries that the linker merges, in a section that has such entries. */
  readonly entrySize?: number;
  /** Sets the section apart from others of the same name. */
  readonly unique?: number;
  /** The linker keeps the section for just as long as it keeps this symbol's. */
  readonly linkedTo?: string;
  /** The linker keeps or drops a group whole, and keeps only one comdat of each name. */
  readonly group?: Group;
  /** The type and flags that the program itself gave, in the format's own words. They override `kind` and `attributes`. */
  readonly qualifiers?: readonly string[];
}

/** Whether a section has all the bits of an attribute. */
export function hasAttribute({ attributes }: Pick<Section, "attributes">, attribute: SectionAttribute): boolean {
  return (attributes & attribute) === attribute;
}
