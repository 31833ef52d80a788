/**
 * Gathers chunks into one object. Their contributions are laid end to end in each section, and each fixup then becomes
 * either a number or a relocation.
 *
 * A private label gets no symbol: a relocation names its section instead. It needs one only where the linker may move
 * it within the section, or looks the symbol up in a table of its own.
 *
 * @module
 */

import { LIMITS, within } from "../../../core/ir/limits.ts";
import type { Encoding, InstructionSet } from "../../../core/machine/encoding.ts";
import type {
  CodeRun,
  ObjectFile,
  ObjectSection,
  ObjectSymbol,
  ObjectTarget,
  Relocation,
} from "../../../core/object/file.ts";
import {
  DATA_FIELDS,
  fillData,
  type FixupKind,
  isDataFixup,
  relativeFixup,
  viaOf,
} from "../../../core/object/fixup.ts";
import { hasAttribute, type Section, SectionAttribute } from "../../../core/object/section.ts";
import { HERE } from "../../../core/object/writer.ts";
import { alignUp } from "../../../core/support/bits.ts";
import { NO_POSITION, refuse } from "../../../core/support/refusal.ts";
import type { HeaderAndTrailer } from "../../../core/target/target.ts";
import type { Chunk, Contribution, Fixup, NameFacts } from "./chunk.ts";
import { closeLineTable, openLineTable } from "./line_table.ts";
import { ObjectWriter, sectionKey } from "./object_writer.ts";

/** A section, with the contributions that have been placed in it so far. */
interface SectionDraft {
  readonly section: Section;
  readonly index: number;
  align: number;
  size: number;
  readonly placed: { readonly contribution: Contribution; readonly start: number }[];
}

/** All that the chunks say of a name. */
interface Name extends NameFacts {
  section?: SectionDraft;
  symbol?: ObjectSymbol;
  /** It follows the last byte of its contribution. */
  isAtEnd?: boolean;
}

/** Undoes an assembler's quoting. */
export function unquoted(name: string): string {
  return name[0] === '"' ? name.slice(1, -1).replace(/\\(.)/gs, "$1") : name;
}

/** Whether the linker finds a label in the section by other means than adding its offset to the section's address. */
function movesLabels(section: Section): boolean {
  // Debug information names each string by its first byte, so the linker can tell which from the offset alone.
  if (!hasAttribute(section, SectionAttribute.loaded)) return false;
  return section.entrySize !== undefined || hasAttribute(section, SectionAttribute.threadLocal);
}

class Gatherer {
  readonly sections = new Map<string, SectionDraft>();
  readonly symbols: ObjectSymbol[] = [];
  readonly #names = new Map<string, Name>();
  readonly #sectionSymbols: ObjectSymbol[] = [];
  readonly #encoding: Encoding;

  constructor(private readonly target: ObjectTarget) {
    this.#encoding = target.encoding;
  }

  add({ contributions, names }: Chunk): void {
    const places = contributions.map((contribution) => {
      const draft = this.#draftFor(contribution.section);
      const start = alignUp(draft.size, contribution.align);
      draft.align = Math.max(draft.align, contribution.align);
      draft.size = start + contribution.size;
      draft.placed.push({ contribution, start });
      return { draft, start };
    });
    for (const [text, facts] of names) {
      const name = Object.assign(this.#name(text), facts);
      if (facts.contribution === undefined) continue;
      const { draft, start } = places[facts.contribution];
      name.section = draft;
      name.offset = start + facts.offset!;
      name.isAtEnd = facts.offset! > 0 && name.offset === draft.size;
    }
  }

  #draftFor(section: Section): SectionDraft {
    const { sections } = this;
    const key = sectionKey(section);
    if (!sections.has(key)) sections.set(key, { section, index: sections.size, align: 1, size: 0, placed: [] });
    return sections.get(key)!;
  }

  #name(text: string): Name {
    let name = this.#names.get(text);
    if (name === undefined) {
      name = {};
      this.#names.set(text, name);
    }
    return name;
  }

  /** What is known of the name, or of the one that it stands for. */
  #meant(text: string): Name {
    return this.#name(this.#name(text).standsFor ?? text);
  }

  #isPrivate(text: string): boolean {
    return text.startsWith(this.target.format.labelPrefix);
  }

  /** Places the aliases, and makes a symbol for each definition that is not private. */
  defineSymbols(): void {
    if (this.#encoding.instructionSet) {
      for (const name of this.#names.values()) if (name.tag && name.type === "function") name.offset! += name.tag;
    }
    for (const name of this.#names.values()) {
      if (!name.alias) continue;
      let target = name;
      let offset = 0;
      for (; target.alias; target = this.#meant(target.alias.plus)) offset += Number(target.alias.offset ?? 0);
      if (!target.section) refuse(`Cannot make an alias of ${name.alias.plus}: it has no place here`, NO_POSITION);
      Object.assign(name, { section: target.section, offset: target.offset! + offset, size: name.size ?? target.size });
      // A linker learns from its type that a jump to the name may have to change the instruction set.
      if (target.tag !== undefined) name.type ??= target.type;
      name.hasTwoEntries = offset === 0 && target.hasTwoEntries;
      name.isInterior = offset !== 0 || target.isInterior || this.#isPrivate(name.alias.plus);
    }
    for (const [text, { section, commonAlign, binding, absolute, standsFor }] of this.#names) {
      const isWanted = section || commonAlign || absolute !== undefined || binding === "global" && !standsFor;
      if (isWanted && !this.#isPrivate(text)) this.#symbolFor(text, false);
    }
  }

  #symbolFor(text: string, isUsedAsThreadLocal: boolean): ObjectSymbol {
    const name = this.#name(text);
    if (name.symbol) return name.symbol;
    const { section: draft, commonAlign, absolute } = name;
    const isThreadLocal = isUsedAsThreadLocal || draft && hasAttribute(draft.section, SectionAttribute.threadLocal);
    name.symbol = {
      name: unquoted(text),
      type: isThreadLocal ? "thread" : name.type ?? "none",
      binding: name.binding ?? (draft || absolute !== undefined ? "local" : "global"),
      visibility: name.visibility ?? "default",
      section: draft?.index ?? (commonAlign ? "common" : absolute === undefined ? "undefined" : "absolute"),
      value: name.offset ?? commonAlign ?? 0,
      absolute,
      isInterior: name.isInterior,
      isVariant: name.isVariant,
      hasTwoEntries: name.hasTwoEntries,
      size: name.size ?? 0,
    };
    this.symbols.push(name.symbol);
    return name.symbol;
  }

  #localSymbol(name: string, type: ObjectSymbol["type"], section: number): ObjectSymbol {
    const symbol: ObjectSymbol = { name, type, binding: "local", visibility: "default", section, value: 0, size: 0 };
    this.symbols.push(symbol);
    return symbol;
  }

  #sectionSymbol({ index }: SectionDraft): ObjectSymbol {
    this.#sectionSymbols[index] ??= this.#localSymbol("", "section", index);
    return this.#sectionSymbols[index];
  }

  #relocation(offset: number, kind: FixupKind, text: string, addend: bigint | number): Relocation {
    const { section: draft, offset: value, standsFor, type, isAtEnd, binding } = this.#name(text);
    if (standsFor) return this.#relocation(offset, kind, standsFor, addend);
    const via = viaOf(kind, this.#encoding.fixups);
    const isPlain = (via === "address" || via === "call") && type !== "indirectFunction" &&
      !this.#encoding.fixups.get(kind)?.needsSymbol;
    const isBySection = this.#encoding.elf?.namesLocalsBySection && draft && !binding;
    if (!isPlain || !isBySection && (!this.#isPrivate(text) || movesLabels(draft!.section))) {
      return { offset, kind, symbol: this.#symbolFor(text, via === "thread"), addend };
    }
    const fromSection = typeof addend === "number" ? addend + value! : addend + BigInt(value!);
    return {
      offset,
      kind,
      symbol: this.#sectionSymbol(draft!),
      addend: fromSection,
      beside: isAtEnd ? value! - 1 : value,
    };
  }

  /** The relocation that a fixup at `offset` needs, or `undefined` if it has filled in the bytes instead. */
  #resolve(fixup: Fixup, home: SectionDraft, offset: number, bytes: Uint8Array): Relocation | undefined {
    const { kind, plus, minus, addend } = fixup;
    if (!minus) return this.#relocation(offset, this.#checked(kind, fixup), plus, addend);

    if (this.target.file.hasDifferences && minus !== HERE && !this.#isPrivate(minus)) {
      const relocation = this.#relocation(offset, this.#checked(kind, fixup), plus, addend);
      return { ...relocation, minus: this.#symbolFor(this.#name(minus).standsFor ?? minus, false) };
    }

    const placeOf = (text: string): Name => text === HERE ? { section: home, offset } : this.#meant(text);
    const to = placeOf(plus);
    const from = placeOf(minus);
    const { bytes: size, via } = DATA_FIELDS[kind];
    const isFixed = to.section && to.section === from.section && to.binding !== "weak" && from.binding !== "weak";
    const mayMove = this.target.file.hasDifferences && plus !== HERE && !this.#isPrivate(plus);
    if (isFixed && !mayMove && via === "address") {
      const distance = BigInt(to.offset! - from.offset!) + BigInt(addend);
      fillData(kind, bytes, offset, distance, this.target.layout.littleEndian);
      return undefined;
    }
    if (from.section !== home) refuseFixup(fixup);
    const relative = this.#checked(via === "got" ? kind : relativeFixup(size), fixup);
    return this.#relocation(offset, relative, plus, BigInt(addend) + BigInt(offset - from.offset!));
  }

  #checked(kind: FixupKind, fixup: Fixup): FixupKind {
    return this.target.file.canRelocate(kind, this.#encoding) ? kind : refuseFixup(fixup);
  }

  /** A group that is not named after one of its symbols needs a symbol just for that. */
  #signature(text: string, section: number): ObjectSymbol {
    const name = this.#name(`group ${text}`);
    name.symbol ??= this.#name(text).section
      ? this.#symbolFor(text, false)
      : this.#localSymbol(unquoted(text), "none", section);
    return name.symbol;
  }

  /** Requires: the sections are finished. A private label counts for its section, and an unused name for nothing. */
  symbolsOf(texts: readonly string[]): ObjectSymbol[] {
    return texts.flatMap((text) => {
      const { symbol, section } = this.#meant(text);
      return symbol ?? (section ? this.#sectionSymbol(section) : []);
    });
  }

  finishSection(draft: SectionDraft): ObjectSection {
    const { section, align, size, index } = draft;
    const { group } = section;
    const isZeros = section.kind === "zeros";
    const isCode = hasAttribute(section, SectionAttribute.executable);
    const relocations: Relocation[] = [];
    const bytes = new Uint8Array(isZeros ? 0 : within(LIMITS.sectionBytes, size, NO_POSITION));
    let end = 0;
    let set: InstructionSet | undefined;
    for (const { contribution, start } of isZeros ? [] : draft.placed) {
      if (start > end && isCode) bytes.set(this.#encoding.padding(start - end, set), end);
      bytes.set(contribution.bytes, start);
      end = start + contribution.size;
      set = contribution.runs?.at(-1)?.set ?? set;
      for (const fixup of contribution.fixups) {
        const relocation = this.#resolve(fixup, draft, start + fixup.offset, bytes);
        if (relocation) relocations.push(relocation);
      }
    }
    const grouped = group &&
      { signature: this.#signature(group.name, index), isComdat: group.isComdat, selection: group.selection };
    const linkedTo = section.linkedTo === undefined ? undefined : this.#meant(section.linkedTo).section?.index;
    const runs = this.#encoding.instructionSet && runsIn(draft);
    return {
      ...section,
      name: unquoted(section.name),
      group: grouped,
      linkedTo,
      align,
      size,
      bytes,
      relocations,
      runs,
    };
  }
}

/** The padding after a contribution counts as code if that ends in code. */
function runsIn({ placed }: SectionDraft): CodeRun[] {
  return placed.flatMap(({ contribution: { runs = [], size }, start: base }, i) =>
    runs.map(({ set, start, end }) => ({
      set,
      start: base + start,
      end: end === size && i + 1 < placed.length ? placed[i + 1].start : base + end,
    }))
  );
}

function refuseFixup({ kind, plus, minus }: Fixup): never {
  const value = minus ? `${plus} - ${minus}` : plus;
  const field = isDataFixup(kind) ? `${DATA_FIELDS[kind].bytes} bytes` : "an instruction";
  refuse(`Cannot write ${value} in ${field}: no relocation gives it`, NO_POSITION);
}

/** What the functions' unwind and line tables need before and after them. */
function tableEnds(chunks: readonly Chunk[], target: ObjectTarget): [before: Chunk, after: Chunk] {
  const before = new ObjectWriter(target, "before");
  const after = new ObjectWriter(target, "after");
  for (const personality of new Set(chunks.flatMap(({ personalities }) => personalities))) {
    if (!target.encoding.lacksUnwindTables) target.file.unwindTables.writeShared(before, personality, target);
  }
  const paths = chunks.flatMap(({ sourceFiles }) => sourceFiles);
  if (paths.length > 0) {
    const name = `${target.format.labelPrefix}line`;
    openLineTable(before, paths, target, name);
    closeLineTable(after, target, name);
  }
  return [before.finish(), after.finish()];
}

/** Joins a module's chunks, in order. The `last` follow the tables that the functions add to. */
export function gather(
  functions: readonly Chunk[],
  { header, trailer }: HeaderAndTrailer<Chunk>,
  target: ObjectTarget,
  last: readonly Chunk[] = [],
): ObjectFile {
  const gatherer = new Gatherer(target);
  const [before, after] = tableEnds([header, ...functions], target);
  const chunks = [header, trailer, before, ...functions, after, ...last];
  for (const chunk of chunks) gatherer.add(chunk);
  gatherer.defineSymbols();
  return {
    encoding: target.encoding,
    layout: target.layout,
    sections: Array.from(gatherer.sections.values(), (section) => gatherer.finishSection(section)),
    significantSymbols: trailer.significantNames && gatherer.symbolsOf(trailer.significantNames),
    symbols: gatherer.symbols,
    linkerOptions: chunks.flatMap(({ linkerOptions }) => linkerOptions),
    isDividedAtSymbols: chunks.some(({ isDividedAtSymbols }) => isDividedAtSymbols),
  };
}
