/**
 * Sections' kinds and attributes as ELF's types and flags, for both assembly and files.
 *
 * @module
 */

import { type Section, SectionAttribute, type SectionKind } from "../../core/object/section.ts";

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
  registerUsage: { number: 0x70000006 },
  abiFlags: { number: 0x7000002a },
  unwindIndex: { number: 0x70000001 },
  buildAttributes: { number: 0x70000003 },
  gnuAttributes: { number: 0x6ffffff5 },
};

/** What decides a section's flags. Its group and link only have to be there or not. */
type Flagged = Pick<Section, "kind" | "attributes" | "entrySize"> & {
  readonly group?: unknown;
  readonly linkedTo?: unknown;
};

/** The flag of a section that is in a group. */
export const SHF_GROUP = 0x200;

/** The bits of `sh_flags`, by their letters in assembly. */
const FLAGS = {
  a: 0x2,
  e: 0x80000000,
  w: 0x1,
  x: 0x4,
  M: 0x10,
  S: 0x20,
  T: 0x400,
  R: 0x200000,
  o: 0x80,
  G: SHF_GROUP,
  l: 0x10000000,
};

/** By `sh_flags`. */
const spellings = new Map<number, string>();

/** A section's flags as an assembler takes them. */
export function flagLetters(section: Flagged): string {
  const bits = flagBits(section);
  let letters = spellings.get(bits);
  if (letters === undefined) {
    letters = Object.entries(FLAGS).filter(([, bit]) => bits & bit).map(([letter]) => letter).join("");
    spellings.set(bits, letters);
  }
  return letters;
}

/** A section's `sh_flags`. */
export function flagBits({ kind, attributes, entrySize, linkedTo, group }: Flagged): number {
  let bits = 0;
  if (attributes & SectionAttribute.loaded) bits += FLAGS.a;
  if (attributes & SectionAttribute.excluded) bits += FLAGS.e;
  if (attributes & SectionAttribute.writable) bits += FLAGS.w;
  if (attributes & SectionAttribute.executable) bits += FLAGS.x;
  if (entrySize !== undefined) bits += FLAGS.M;
  if (kind === "strings" || kind === "dependentLibraries") bits += FLAGS.S;
  if (attributes & SectionAttribute.threadLocal) bits += FLAGS.T;
  if (attributes & SectionAttribute.retained) bits += FLAGS.R;
  if (attributes & SectionAttribute.large) bits += FLAGS.l;
  if (linkedTo !== undefined) bits += FLAGS.o;
  if (group !== undefined) bits += FLAGS.G;
  return bits;
}
