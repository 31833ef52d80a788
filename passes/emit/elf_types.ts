/**
 * Sections' kinds and attributes as ELF's types and flags, for both assembly and files.
 *
 * @module
 */

import { hasAttribute, type Section, SectionAttribute, type SectionKind } from "../../core/object/section.ts";

/** An `sh_type`. */
interface ElfType {
  readonly number: number;
  /** Absent where not every assembler has a name for the type. */
  readonly name?: string;
}

const PROGBITS: ElfType = { number: 1, name: "progbits" };

/** ELF's type for each kind of section. */
export const ELF_TYPES: Readonly<Record<SectionKind, ElfType>> = {
  bytes: PROGBITS,
  strings: PROGBITS,
  literals: PROGBITS,
  threadDescriptors: PROGBITS,
  debug: PROGBITS,
  note: { number: 7, name: "note" },
  zeros: { number: 8, name: "nobits" },
  constructors: { number: 14, name: "init_array" },
  destructors: { number: 15, name: "fini_array" },
  earlyConstructors: { number: 16, name: "preinit_array" },
  linkerOptions: { number: 0x6fff4c01 },
  dependentLibraries: { number: 0x6fff4c04 },
  offloading: { number: 0x6fff4c0b },
  embeddedIr: { number: 0x6fff4c0c },
};

/** What decides a section's flags. Its group and link only have to be there or not. */
type Flagged = Pick<Section, "kind" | "attributes" | "entrySize"> & {
  readonly group?: unknown;
  readonly linkedTo?: unknown;
};

/** A bit of `sh_flags`, and its letter in assembly. */
interface ElfFlag {
  readonly letter: string;
  readonly bit: number;
  readonly isSetFor: (section: Flagged) => boolean;
}

function having(attribute: SectionAttribute): ElfFlag["isSetFor"] {
  return (section) => hasAttribute(section, attribute);
}

/** The flag of a section that is in a group. */
export const SHF_GROUP = 0x200;

const FLAGS: readonly ElfFlag[] = [
  { letter: "a", bit: 0x2, isSetFor: having(SectionAttribute.loaded) },
  { letter: "e", bit: 0x80000000, isSetFor: having(SectionAttribute.excluded) },
  { letter: "w", bit: 0x1, isSetFor: having(SectionAttribute.writable) },
  { letter: "x", bit: 0x4, isSetFor: having(SectionAttribute.executable) },
  { letter: "M", bit: 0x10, isSetFor: ({ entrySize }) => entrySize !== undefined },
  { letter: "S", bit: 0x20, isSetFor: ({ kind }) => kind === "strings" || kind === "dependentLibraries" },
  { letter: "T", bit: 0x400, isSetFor: having(SectionAttribute.threadLocal) },
  { letter: "R", bit: 0x200000, isSetFor: having(SectionAttribute.retained) },
  { letter: "o", bit: 0x80, isSetFor: ({ linkedTo }) => linkedTo !== undefined },
  { letter: "G", bit: SHF_GROUP, isSetFor: ({ group }) => group !== undefined },
];

/** A section's flags as an assembler takes them. */
export function flagLetters(section: Flagged): string {
  let letters = "";
  for (const { letter, isSetFor } of FLAGS) if (isSetFor(section)) letters += letter;
  return letters;
}

/** A section's `sh_flags`. */
export function flagBits(section: Flagged): number {
  let bits = 0;
  for (const { bit, isSetFor } of FLAGS) if (isSetFor(section)) bits += bit;
  return bits;
}
