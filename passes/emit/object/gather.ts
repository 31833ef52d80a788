/**
 * Gathers pieces into one object. Their parts are laid end to end in each section, and each reference then becomes
 * either a number or a relocation.
 *
 * A private label gets no symbol: a relocation names its section instead. It needs one only where the linker may move
 * it within the section, or looks the symbol up in a table of its own.
 *
 * @module
 */

import { LIMITS, within } from "../../../core/ir/limits.ts";
import { type Encoding, NO_RELOCATION } from "../../../core/machine/encoding.ts";
import type { Machine } from "../../../core/machine/machine.ts";
import { HERE, type Section } from "../../../core/object/writer.ts";
import { alignUp } from "../../../core/support/bits.ts";
import { NO_POSITION, refuse } from "../../../core/support/refusal.ts";
import type { Surroundings } from "../../../core/target/target.ts";
import { closeLineTable, openLineTable } from "./line_table.ts";
import type {
  NameFacts,
  ObjectFile,
  ObjectSection,
  ObjectSymbol,
  Part,
  Piece,
  Reference,
  Relocation,
} from "./object.ts";
import { ObjectWriter, sectionKey } from "./object_writer.ts";
import { writeCommonEntry } from "./unwinding.ts";

interface SectionDraft {
  readonly section: Section;
  readonly index: number;
  align: number;
  size: number;
  readonly parts: { readonly part: Part; readonly start: number }[];
}

/** All that the pieces say of a name. */
interface Name extends NameFacts {
  section?: SectionDraft;
  symbol?: ObjectSymbol;
}

/** Undoes an assembler's quoting. */
function unquoted(name: string): string {
  return name[0] === '"' ? name.slice(1, -1).replace(/\\(.)/gs, "$1") : name;
}

function isPrivate(name: string): boolean {
  return name.startsWith(".L");
}

class Gatherer {
  readonly sections = new Map<string, SectionDraft>();
  readonly symbols: ObjectSymbol[] = [];
  readonly #names = new Map<string, Name>();
  readonly #sectionSymbols: ObjectSymbol[] = [];

  constructor(private readonly encoding: Encoding) {}

  add({ parts, names }: Piece): void {
    const places = parts.map((part) => {
      const key = sectionKey(part.section);
      const { sections } = this;
      if (!sections.has(key)) {
        sections.set(key, { section: part.section, index: sections.size, align: 1, size: 0, parts: [] });
      }
      const section = sections.get(key)!;
      const start = alignUp(section.size, part.align);
      section.align = Math.max(section.align, part.align);
      section.size = start + part.size;
      section.parts.push({ part, start });
      return { section, start };
    });
    for (const [text, facts] of names) {
      const name = Object.assign(this.#name(text), facts);
      if (facts.part === undefined) continue;
      name.section = places[facts.part].section;
      name.offset = places[facts.part].start + facts.offset!;
    }
  }

  #name(text: string): Name {
    let name = this.#names.get(text);
    if (name === undefined) this.#names.set(text, name = {});
    return name;
  }

  #meant(text: string): Name {
    return this.#name(this.#name(text).standsFor ?? text);
  }

  /** Places the aliases, and makes a symbol for each definition that is not private. */
  defineSymbols(): void {
    for (const name of this.#names.values()) {
      if (!name.alias) continue;
      let target = name;
      let offset = 0;
      for (; target.alias; target = this.#meant(target.alias.plus)) offset += Number(target.alias.offset ?? 0);
      if (!target.section) refuse(`Cannot make an alias of ${name.alias.plus}: it has no place here`, NO_POSITION);
      Object.assign(name, { section: target.section, offset: target.offset! + offset, size: name.size ?? target.size });
    }
    for (const [text, { section, commonAlign, binding }] of this.#names) {
      if ((section || commonAlign || binding === "globl") && !isPrivate(text)) this.#symbolFor(text, false);
    }
  }

  #symbolFor(text: string, isThreadLocal: boolean): ObjectSymbol {
    const name = this.#name(text);
    const { section, commonAlign } = name;
    if (name.symbol) return name.symbol;
    this.symbols.push(
      name.symbol = {
        name: unquoted(text),
        type: isThreadLocal || section?.section.flags.includes("T") ? "thread" : name.type ?? "none",
        binding: name.binding ?? (section ? "local" : "globl"),
        visibility: name.visibility ?? "default",
        section: section?.index ?? (commonAlign ? "common" : "undefined"),
        value: name.offset ?? commonAlign ?? 0,
        size: name.size ?? 0,
      },
    );
    return name.symbol;
  }

  #localSymbol(name: string, type: ObjectSymbol["type"], section: number): ObjectSymbol {
    const symbol: ObjectSymbol = { name, type, binding: "local", visibility: "default", section, value: 0, size: 0 };
    this.symbols.push(symbol);
    return symbol;
  }

  #relocation(offset: number, type: number, text: string, addend: bigint | number): Relocation {
    const { section, offset: value, standsFor, type: kind } = this.#name(text);
    if (standsFor) return this.#relocation(offset, type, standsFor, addend);
    const via = type === NO_RELOCATION ? "address" : this.encoding.relocations.get(type)!.via;
    const isPlain = (via === "address" || via === "call") && kind !== "gnu_indirect_function";
    if (!isPrivate(text) || !isPlain || /[MT]/.test(section!.section.flags)) {
      return { offset, type, symbol: this.#symbolFor(text, via === "thread"), addend };
    }
    const symbol = this.#sectionSymbols[section!.index] ??= this.#localSymbol("", "section", section!.index);
    return { offset, type, symbol, addend: typeof addend === "number" ? addend + value! : addend + BigInt(value!) };
  }

  /** Gives `undefined` if it has filled in the bytes instead. */
  #resolve(reference: Reference, home: SectionDraft, offset: number, bytes: Uint8Array): Relocation | undefined {
    const { type, plus, minus, addend, bytes: size } = reference;
    const { absolute, relative } = this.encoding;
    if (type !== undefined) return this.#relocation(offset, type, plus, addend);
    const cannot = (): never =>
      refuse(`Cannot write ${plus}${minus ? ` - ${minus}` : ""} in ${size} bytes: no relocation gives it`, NO_POSITION);
    if (!minus) return this.#relocation(offset, absolute[size] ?? cannot(), plus, addend);

    const placeOf = (text: string): Name => text === HERE ? { section: home, offset } : this.#meant(text);
    const to = placeOf(plus);
    const from = placeOf(minus);
    if (to.section && to.section === from.section && to.binding !== "weak" && from.binding !== "weak") {
      const distance = BigInt(to.offset! - from.offset!) + BigInt(addend);
      for (let i = 0; i < size; i++) bytes[offset + i] = Number(distance >> BigInt(8 * i) & 0xffn);
      return undefined;
    }
    const distanceType = from.section === home && relative[size] || cannot();
    return this.#relocation(offset, distanceType, plus, BigInt(addend) + BigInt(offset - from.offset!));
  }

  /** A group that is not named after one of its symbols needs a symbol just for that. */
  #signature(text: string, section: number): ObjectSymbol {
    const name = this.#name(`group ${text}`);
    return name.symbol ??= this.#name(text).section
      ? this.#symbolFor(text, false)
      : this.#localSymbol(unquoted(text), "none", section);
  }

  finishSection(draft: SectionDraft): ObjectSection {
    const { section, align, size, index } = draft;
    const { group, type, flags } = section;
    const relocations: Relocation[] = [];
    const bytes = new Uint8Array(type === "nobits" ? 0 : within(LIMITS.sectionBytes, size, NO_POSITION));
    let end = 0;
    for (const { part, start } of type === "nobits" ? [] : draft.parts) {
      if (start > end && flags.includes("x")) bytes.set(this.encoding.padding(start - end), end);
      bytes.set(part.bytes, start);
      end = start + part.size;
      for (const reference of part.references) {
        const relocation = this.#resolve(reference, draft, start + reference.offset, bytes);
        if (relocation) relocations.push(relocation);
      }
    }
    const grouped = group && { signature: this.#signature(group.name, index), isComdat: group.isComdat };
    const linkedTo = section.linkedTo === undefined ? undefined : this.#meant(section.linkedTo).section?.index;
    return { ...section, name: unquoted(section.name), group: grouped, linkedTo, align, size, bytes, relocations };
  }
}

/** What the functions' tables need before and after them. */
function tableEnds(pieces: readonly Piece[], machine: Machine): Piece[] {
  const [before, after] = ["before", "after"].map((id) => new ObjectWriter(machine, id));
  for (const personality of new Set(pieces.flatMap(({ personalities }) => personalities))) {
    writeCommonEntry(before, personality, machine.encoding!.unwinding);
  }
  const paths = pieces.flatMap(({ sourceFiles }) => sourceFiles);
  if (paths.length > 0) {
    openLineTable(before, paths);
    closeLineTable(after);
  }
  return [before.finish(), after.finish()];
}

export function gather(functions: readonly Piece[], { head, tail }: Surroundings<Piece>, machine: Machine): ObjectFile {
  const encoding = machine.encoding!;
  const gatherer = new Gatherer(encoding);
  const [before, after] = tableEnds([head, ...functions], machine);
  // The tail marks where the line table starts.
  for (const piece of [head, tail, before, ...functions, after]) gatherer.add(piece);
  gatherer.defineSymbols();
  const sections = Array.from(gatherer.sections.values(), (section) => gatherer.finishSection(section));
  return { encoding, sections, symbols: gatherer.symbols };
}
