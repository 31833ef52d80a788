/**
 * The directives for sections and symbols that COFF has of its own, or reads differently from ELF.
 *
 * @module
 */

import { type Cursor, mistake } from "../../../core/assembler/cursor.ts";
import { LIMITS, within } from "../../../core/ir/limits.ts";
import type { Comdat } from "../../../core/ir/module.ts";
import { DataFixup } from "../../../core/object/fixup.ts";
import { type Group, type Section, SectionAttribute } from "../../../core/object/section.ts";
import { NO_POSITION } from "../../../core/support/refusal.ts";
import { SELECTIONS } from "../coff/directives.ts";
import { quotedName } from "../text.ts";
import type { Directives, ModuleAssembler } from "./module_assembler.ts";
import { SYMBOL_DIRECTIVES } from "./symbol_directives.ts";

const { none, loaded, writable, code, data, threadData, excluded } = SectionAttribute;

/** What a section is if only its name is given. */
const USUAL: readonly (readonly [RegExp, SectionAttribute])[] = [
  [/^\.text($|\$)/, code],
  [/^\.[rpx]data($|\$)/, loaded],
  [/^\.tls($|\$)/, threadData],
  [/^\.debug/, none],
  [/^\.drectve$/, excluded],
];

const EXTERNAL = 2n, FUNCTION = 32n;

interface State {
  /** The symbol between `.def` and `.endef`. */
  described?: string;
  /** By name, the sections that `.linkonce` has made comdats. */
  readonly comdats: Map<string, Section>;
}

const states = new WeakMap<ModuleAssembler, State>();

function stateOf(assembler: ModuleAssembler): State {
  if (!states.has(assembler)) states.set(assembler, { comdats: new Map() });
  return states.get(assembler)!;
}

function attributesOf(flags: string, usual: SectionAttribute): SectionAttribute {
  const unknown = /[^abdinrwxyD]/.exec(flags);
  if (unknown) mistake(`unknown flag of a section "${unknown[0]}"`);
  if (/[ni]/.test(flags) || usual === excluded) return excluded;
  if (usual === none || usual === threadData) return usual;
  if (flags.includes("D")) return none;
  const isWritable = flags.lastIndexOf("w") > flags.lastIndexOf("r") || !/[rxy]/.test(flags);
  return (flags.includes("x") ? code : loaded) | (isWritable ? writable : none);
}

function selectionOf(word: string | undefined): Comdat["selection"] {
  const selections = Object.keys(SELECTIONS) as Comdat["selection"][];
  return selections.find((each) => SELECTIONS[each] === word) ?? mistake(`unknown kind of comdat "${word ?? ""}"`);
}

function readGroup(cursor: Cursor, { symbols }: ModuleAssembler): Group {
  const word = cursor.word();
  const isAssociated = word === "associative";
  const selection = isAssociated ? undefined : selectionOf(word);
  cursor.expect(",");
  return { name: symbols.spelled(cursor.name()), isComdat: true, selection, isAssociated };
}

/** Reads `name, "flags", selection, symbol`, as far as they go. */
function enterNamed(cursor: Cursor, assembler: ModuleAssembler): void {
  const { sections } = assembler;
  const written = cursor.peek() === '"' ? cursor.name() : cursor.match(/[^\s,]+/y)?.[0] ?? cursor.expected("a name");
  const name = /^[\w.][\w.$]*$/.test(written) ? written : quotedName(written);
  const usual = USUAL.find(([pattern]) => pattern.test(written))?.[1] ?? data;
  const flags = cursor.accept(",") ? String.fromCharCode(...cursor.string().slice(0, 64)) : undefined;
  const group = cursor.accept(",") ? readGroup(cursor, assembler) : stateOf(assembler).comdats.get(name)?.group;
  const kind = flags?.includes("b") ?? /^\.bss($|\$)/.test(written) ? "zeros" : "bytes";
  const attributes = flags === undefined ? usual : attributesOf(flags, usual);
  sections.enter(sections.reconciled({ name, kind, attributes, group }, flags !== undefined));
}

/** The comdat's leader is the symbol that follows the `$` in the section's name. */
function linkOnce(cursor: Cursor, assembler: ModuleAssembler): void {
  const { sections, symbols, writer } = assembler;
  const { section } = sections.current;
  const selection = selectionOf(cursor.isAtEnd ? "discard" : cursor.word());
  if (section.group) return;
  const leader = /\$+(.+?)"?$/.exec(section.name)?.[1] ?? mistake('its section needs a name like ".text$symbol"');
  if (writer.buffer.size > 0) mistake("it must come before the contents of its section");
  const comdat = { ...section, group: { name: symbols.spelled(leader), isComdat: true, selection } };
  stateOf(assembler).comdats.set(section.name, comdat);
  sections.enter(sections.reconciled(comdat, true));
}

function describing(describe: (value: bigint, label: string, assembler: ModuleAssembler) => void): Directives[string] {
  return (cursor, assembler) => {
    const label = stateOf(assembler).described ?? mistake('on COFF it must follow a ".def"');
    describe(assembler.constant(cursor), label, assembler);
  };
}

/** Writes four bytes that the linker fills in. */
export function writeOffset(assembler: ModuleAssembler, kind: DataFixup, label: string): void {
  assembler.fixup(kind, label, 0);
  assembler.number(4, 0);
}

function offsets(kind: DataFixup): Directives[string] {
  return (cursor, assembler) =>
    void cursor.list(() => writeOffset(assembler, kind, assembler.labelFor(assembler.expression(cursor))));
}

export const COFF_SECTION_DIRECTIVES: Directives = {
  ".section": enterNamed,
  ".pushsection"(cursor, assembler): void {
    assembler.sections.push();
    enterNamed(cursor, assembler);
  },
  ".linkonce": linkOnce,
  ".def": (cursor, assembler) => void (stateOf(assembler).described = assembler.symbols.spelled(cursor.name())),
  ".endef": (_, assembler) => void (stateOf(assembler).described = undefined),
  ".scl": describing((storage, label, { symbols }) => {
    if (storage === EXTERNAL) symbols.entry(label).binding ??= "global";
  }),
  ".type": describing((type, label, { symbols }) => {
    if (type === FUNCTION) symbols.entry(label).type = "function";
  }),
  ".rva": offsets(DataFixup.imageRelative32),
  ".secrel32": offsets(DataFixup.sectionRelative32),
  // Here the alignment is an exponent.
  ".comm"(cursor, assembler): void {
    const name = quotedName(cursor.name());
    cursor.expect(",");
    const size = assembler.constant(cursor);
    const exponent = cursor.accept(",") ? Number(assembler.constant(cursor)) : 0;
    const align = within(LIMITS.alignment, 2 ** Math.max(0, exponent), NO_POSITION);
    SYMBOL_DIRECTIVES[".comm"](assembler.cursorOver(`${name}, ${size}, ${align}`), assembler);
  },
  ".ident": (cursor) => void cursor.rest(),
};
