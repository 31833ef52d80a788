/**
 * Which section assembly goes in, and the directives that change it.
 *
 * The section that the compiler was in belongs to the function's writer. Every other one belongs to the header's, so
 * that what all the functions push into it lies end to end. Each subsection has a writer that comes after the functions.
 *
 * @module
 */

import { type Cursor, mistake } from "../../../core/assembler/cursor.ts";
import { type Section, SectionAttribute, type SectionKind } from "../../../core/object/section.ts";
import { DATA, READ_ONLY, TEXT, THREAD_DATA, THREAD_ZEROED, ZEROED } from "../elf_sections.ts";
import { ELF_TYPES } from "../elf_types.ts";
import type { Chunk } from "../object/chunk.ts";
import { type ObjectWriter, sectionKey } from "../object/object_writer.ts";
import { isWord, quotedName } from "../text.ts";
import type { Directives, ModuleAssembler } from "./module_assembler.ts";

interface Location {
  readonly section: Section;
  readonly subsection: number;
}

const { none, loaded, writable, executable, threadLocal, retained, excluded, code, data } = SectionAttribute;

/** What a section is if only its name is given. A name also stands for those that go on after a dot. */
const USUAL: readonly Section[] = [
  TEXT,
  READ_ONLY,
  DATA,
  ZEROED,
  THREAD_DATA,
  THREAD_ZEROED,
  { name: ".init", kind: "bytes", attributes: code },
  { name: ".fini", kind: "bytes", attributes: code },
  { name: ".init_array", kind: "constructors", attributes: data },
  { name: ".fini_array", kind: "destructors", attributes: data },
  { name: ".preinit_array", kind: "earlyConstructors", attributes: data },
  { name: ".note", kind: "note", attributes: none },
];

/** The other letters give no attribute, but say what follows the type. */
// deno-fmt-ignore
const FLAGS: Readonly<Record<string, SectionAttribute | undefined>> = {
  a: loaded, w: writable, x: executable, T: threadLocal, R: retained, e: excluded,
  M: none, S: none, G: none, o: none, "?": none,
};

const MOST_SUBSECTIONS = 8192;

export class Sections {
  /** The writer of the current section, which is in that section. */
  writer: ObjectWriter;
  readonly subsections = new Map<number, ObjectWriter>();
  #current: Location;
  #previous: Location | undefined;
  #stack: (readonly [current: Location, previous: Location | undefined])[] = [];
  #home: { readonly writer: ObjectWriter; readonly key: string } | undefined;
  /** By key, as the compiler or the first directive described them. */
  readonly #known = new Map<string, Section>();

  constructor(
    private readonly header: ObjectWriter,
    private readonly newWriter: (id: string) => ObjectWriter,
    chunks: readonly Chunk[],
    private readonly text: Section,
  ) {
    this.#current = { section: text, subsection: 0 };
    this.writer = header;
    for (const { contributions } of chunks) for (const { section } of contributions) this.know(section);
  }

  get current(): Location {
    return this.#current;
  }

  /** Notes a section that the compiler uses. */
  know(section: Section): void {
    if (!this.#known.has(sectionKey(section))) this.#known.set(sectionKey(section), section);
  }

  /** Starts in the section where a function's writer is. */
  enterFunction(writer: ObjectWriter): void {
    const { section } = writer.buffer;
    this.#home = { writer, key: sectionKey(section) };
    this.#moveTo({ section, subsection: 0 });
  }

  /** The section as one that suits both this directive and all that has been put in it. */
  reconciled(given: Section, hasFlags: boolean): Section {
    this.know(given);
    const known = this.#known.get(sectionKey(given))!;
    if (!hasFlags || known === given) return known;
    const attributes = known.attributes | given.attributes;
    const isPlain = known.entrySize !== given.entrySize || known.kind === "zeros" && given.kind !== "zeros";
    return isPlain ? { ...known, attributes, kind: "bytes", entrySize: undefined } : { ...known, attributes };
  }

  enter(section: Section, subsection = 0): void {
    if (subsection < 0 || subsection >= MOST_SUBSECTIONS) mistake(`a subsection is from 0 to ${MOST_SUBSECTIONS - 1}`);
    this.#previous = this.#current;
    this.#moveTo({ section, subsection });
  }

  push(): void {
    this.#stack.push([this.#current, this.#previous]);
  }

  pop(): void {
    const [current, previous] = this.#stack.pop() ?? mistake('it has no ".pushsection"');
    this.#previous = previous;
    this.#moveTo(current);
  }

  swap(): void {
    const { section, subsection } = this.#previous ?? mistake("there is no previous section");
    this.enter(section, subsection);
  }

  /** Runs `work` in another section. */
  visit({ section, subsection }: Location, work: () => void): void {
    this.push();
    this.enter(section, subsection);
    work();
    this.pop();
  }

  #moveTo(location: Location): void {
    const { section, subsection } = location;
    if (subsection > 0 && !this.subsections.has(subsection)) {
      this.subsections.set(subsection, this.newWriter(`subsection${subsection}`));
    }
    const home = this.#home?.key === sectionKey(section) ? this.#home.writer : this.header;
    this.#current = location;
    this.writer = this.subsections.get(subsection) ?? home;
    this.writer.section(section);
    // Other assemblers start so, and machines whose instructions are words count on it.
    const { buffer } = this.writer;
    if (section.name === this.text.name && this.writer === this.header) buffer.align = Math.max(buffer.align, 4);
  }
}

function readSectionName(cursor: Cursor): string {
  return cursor.peek() === '"' ? cursor.name() : cursor.match(/[^\s,]+/y)?.[0] ?? cursor.expected("a name");
}

function readKind(cursor: Cursor): SectionKind {
  const written = cursor.match(/[@%]\w+|"\w+"/y)?.[0].replace(/\W/g, "") ?? cursor.expected("a section's type");
  const kinds = Object.keys(ELF_TYPES) as SectionKind[];
  const isIt = (kind: SectionKind): boolean =>
    ELF_TYPES[kind].name === written || ELF_TYPES[kind].number === Number(written);
  return written === "unwind" ? "bytes" : kinds.find(isIt) ?? mistake(`unknown type of section "${written}"`);
}

/** Reads `"flags", @type, entry size, linked symbol, group, comdat, unique, number`, each as far as the flags ask. */
function readDescription(usual: Section, cursor: Cursor, assembler: ModuleAssembler): Section {
  const flags = String.fromCharCode(...cursor.string().slice(0, 64));
  const attributes = [...flags].reduce(
    (all, letter) => all | (FLAGS[letter] ?? mistake(`unknown flag of a section "${letter}"`)),
    usual.attributes,
  );
  const type = cursor.accept(",") ? readKind(cursor) : usual.kind;
  const after = <Item>(flag: string, read: () => Item): Item | undefined =>
    flags.includes(flag) ? (cursor.expect(","), read()) : undefined;
  const entrySize = after("M", () => Number(assembler.constant(cursor)));
  if (entrySize !== undefined && entrySize <= 0) mistake("the size of an entry must be positive");
  const linkedTo = after("o", () => assembler.symbols.spelled(cursor.name()));
  const ownGroup = after("G", () => ({
    name: quotedName(readSectionName(cursor)),
    isComdat: cursor.match(/,\s*comdat\b/y) !== undefined,
  }));
  const group = flags.includes("?") ? assembler.sections.current.section.group : ownGroup;
  // The compiler's own numbers are positive, and 0 would mean none.
  const unique = cursor.match(/,\s*unique\s*,/y) && -1 - Number(assembler.constant(cursor));
  const kind = type !== "bytes" || entrySize === undefined ? type : flags.includes("S") ? "strings" : "literals";
  return { name: usual.name, kind, attributes, entrySize, linkedTo, group, unique };
}

function enterNamed(cursor: Cursor, assembler: ModuleAssembler, takesSubsection: boolean): void {
  const name = readSectionName(cursor);
  const like = USUAL.find((each) => name === each.name || name.startsWith(`${each.name}.`));
  const usual: Section = {
    name: isWord(name) ? name : quotedName(name),
    kind: like?.kind ?? "bytes",
    attributes: like?.attributes ?? none,
  };
  const subsection = takesSubsection && cursor.match(/,\s*(?=[^"\s])/y) ? Number(assembler.constant(cursor)) : 0;
  const hasFlags = cursor.accept(",");
  const given = hasFlags ? readDescription(usual, cursor, assembler) : usual;
  assembler.sections.enter(assembler.sections.reconciled(given, hasFlags), subsection);
}

function entering(section: Section | undefined): Directives[string] {
  return (cursor, assembler) => {
    const { sections } = assembler;
    sections.enter(section ?? sections.current.section, cursor.isAtEnd ? 0 : Number(assembler.constant(cursor)));
  };
}

export const SECTION_DIRECTIVES: Directives = {
  ".text": entering(TEXT),
  ".data": entering(DATA),
  ".bss": entering(ZEROED),
  ".rodata": entering(READ_ONLY),
  ".tdata": entering(THREAD_DATA),
  ".tbss": entering(THREAD_ZEROED),
  ".subsection": entering(undefined),
  ".section": (cursor, assembler) => enterNamed(cursor, assembler, false),
  ".pushsection"(cursor, assembler): void {
    assembler.sections.push();
    enterNamed(cursor, assembler, true);
  },
  ".popsection": (_, { sections }) => sections.pop(),
  ".previous": (_, { sections }) => sections.swap(),
};
