/**
 * The directives of Apple's assembler.
 *
 * The assembler fills in jumps and distances between its own labels. So no symbol that it defines starts an atom: all that
 * assembly puts in one section stays in one piece.
 *
 * @module
 */

import { type Cursor, mistake } from "../../../core/assembler/cursor.ts";
import { LIMITS, within } from "../../../core/ir/limits.ts";
import { DataFixup } from "../../../core/object/fixup.ts";
import { hasAttribute, type Section, SectionAttribute } from "../../../core/object/section.ts";
import { NO_POSITION } from "../../../core/support/refusal.ts";
import {
  CONSTRUCTORS,
  DATA,
  DESTRUCTORS,
  EH_FRAME,
  flagsOf,
  FRAME_POINTERS,
  holdsLiterals,
  literalSection,
  MOST_ALIGNED,
  READ_ONLY,
  RELOCATED,
  specifiedSection,
  STRINGS,
  TEXT,
  THREAD_DATA,
  THREAD_DESCRIPTORS,
  THREAD_ZEROED,
  ZEROED,
} from "../mach_o_sections.ts";
import { aligning } from "./data.ts";
import type { FormatSyntax } from "./format_syntax.ts";
import type { Directives, ModuleAssembler } from "./module_assembler.ts";
import { marking, readSymbol } from "./symbol_directives.ts";

type Directive = Directives[string];

const SHORTHANDS: Readonly<Record<string, Section>> = {
  ".text": TEXT,
  ".const": READ_ONLY,
  ".static_const": { ...READ_ONLY, name: "__TEXT,__static_const" },
  ".cstring": STRINGS,
  ".literal4": literalSection(4),
  ".literal8": literalSection(8),
  ".literal16": literalSection(16),
  ".data": DATA,
  ".static_data": { ...DATA, name: "__DATA,__static_data" },
  ".const_data": RELOCATED,
  ".bss": ZEROED,
  ".tdata": THREAD_DATA,
  ".tlv": THREAD_DESCRIPTORS,
  ".mod_init_func": CONSTRUCTORS,
  ".mod_term_func": DESTRUCTORS,
};

/** These change nothing that a program does. The triple gives the version, and hints to the linker may be left out. */
// deno-fmt-ignore
const IGNORED = [
  ".build_version", ".macosx_version_min", ".ios_version_min", ".loh", ".data_region", ".end_data_region", ".ident",
  ".subsections_via_symbols", ".alt_entry", ".cold",
];

const ONLY_ELF = [".rodata", ".subsection", ".symver", ".reloc", ".protected", ".internal", ".local"];

function sectionNamed(specifier: string, natural: Section): Section {
  const section = specifiedSection(specifier, natural) ?? mistake('a section has a name like "__DATA,__mine"');
  const flags = flagsOf(section);
  return typeof flags === "string" ? mistake(`a Mach-O object has no "${flags}"`) : section;
}

const enterNamed: Directive = (cursor, { sections }) => {
  const specifier = cursor.rest();
  const natural = specifier.includes("pure_instructions") ? TEXT : specifier.startsWith("__TEXT") ? READ_ONLY : DATA;
  sections.enter(sections.reconciled(sectionNamed(specifier, natural), false));
};

interface Room {
  readonly label: string;
  readonly size: number;
  readonly align: number;
}

/** Reads a symbol, its size, and perhaps the exponent of its alignment. */
function readRoom(cursor: Cursor, assembler: ModuleAssembler): Room {
  const label = readSymbol(cursor, assembler);
  cursor.expect(",");
  const size = within(LIMITS.objectBytes, Number(assembler.constant(cursor)), NO_POSITION);
  const align = cursor.accept(",") ? 2 ** Number(assembler.constant(cursor)) : 1;
  if (size < 0 || align < 1 || align > MOST_ALIGNED) mistake("its size or its alignment is impossible");
  return { label, size: size || 1, align };
}

function reserve(section: Section, { label, size, align }: Room, assembler: ModuleAssembler): void {
  const { sections } = assembler;
  sections.visit({ section: sections.reconciled(section, false), subsection: 0 }, () => {
    sections.writer.align(align);
    assembler.place(label);
    sections.writer.zeros(size);
  });
}

const zerofill: Directive = (cursor, assembler) => {
  const name = cursor.match(/[^,]+,[^,]+/y)?.[0] ?? cursor.expected("a segment and a section");
  const section = sectionNamed(`${name},zerofill`, ZEROED);
  if (cursor.accept(",")) reserve(section, readRoom(cursor, assembler), assembler);
};

const common: Directive = (cursor, assembler) => {
  const { label, size, align } = readRoom(cursor, assembler);
  assembler.symbols.claim(label).isCommon = true;
  assembler.summary.common(label, size, align);
};

const keep: Directive = (cursor, assembler) =>
  void cursor.list(() => assembler.fixup(DataFixup.none, readSymbol(cursor, assembler), 0));

const markWeak = marking((entry) => entry.binding = "weak");

function each<Item>(names: readonly string[], item: Item): Record<string, Item> {
  return Object.fromEntries(names.map((name) => [name, item]));
}

const DIRECTIVES: Directives = {
  ...Object.fromEntries(
    Object.entries(SHORTHANDS).map(([name, section]): [string, Directive] => [
      name,
      (_, { sections }) => sections.enter(section),
    ]),
  ),
  ...each<Directive>(IGNORED, (cursor) => void cursor.rest()),
  ...each<Directive>(ONLY_ELF, () => mistake("Mach-O has no such directive")),
  ...each([".weak_definition", ".weak_def_can_be_hidden", ".weak_reference"], markWeak),
  ...each([".no_dead_strip", ".reference", ".lazy_reference"], keep),
  ".private_extern": marking((entry) => {
    entry.binding ??= "global";
    entry.visibility = "hidden";
  }),
  ".section": enterNamed,
  ".pushsection"(cursor, assembler): void {
    assembler.sections.push();
    enterNamed(cursor, assembler);
  },
  ".align": aligning(false),
  ".comm": common,
  ".lcomm": (cursor, assembler) => reserve(ZEROED, readRoom(cursor, assembler), assembler),
  ".tbss": (cursor, assembler) => reserve(THREAD_ZEROED, readRoom(cursor, assembler), assembler),
  ".zerofill": zerofill,
  ".linker_option": (cursor, { summary }) =>
    summary.linkerOption(cursor.list(() => Array.from(cursor.string(), (byte) => String.fromCharCode(byte)).join(""))),
};

export const MACH_O_SYNTAX: FormatSyntax = {
  text: TEXT,
  frames: EH_FRAME,
  pointers: FRAME_POINTERS,
  directives: DIRECTIVES,
  dataAddends: { GOTPCREL: -4 },
  isCutAtSymbols: (section) =>
    !holdsLiterals(section) && section.kind !== "threadDescriptors" && hasAttribute(section, SectionAttribute.loaded),
};
