/**
 * A Mach-O object's symbol table, and the atoms that its symbols cut the sections into.
 *
 * @module
 */

import type { ObjectFile, ObjectSection, ObjectSymbol, Relocation } from "../../../../core/object/file.ts";
import { DataFixup } from "../../../../core/object/fixup.ts";
import { ByteBuffer } from "../../../../core/support/byte_buffer.ts";
import { COMPACT_UNWIND, holdsLiterals } from "../../mach_o_sections.ts";
import { RECORD_BYTES } from "./unwind.ts";

/** The bits of `n_type`. */
enum Type {
  undefined = 0,
  external = 0x01,
  absolute = 0x02,
  inSection = 0x0e,
  privateExternal = 0x10,
}

/** The bits of `n_desc`. A common symbol has its alignment's exponent in the upper byte. */
enum Description {
  noDeadStrip = 0x20,
  weakReference = 0x40,
  weakDefinition = 0x80,
  alternateEntry = 0x200,
}

/** The table lists its symbols in these groups, in this order. */
export enum Group {
  local,
  defined,
  undefined,
}

function groupOf({ binding, section }: ObjectSymbol): Group {
  if (section === "undefined" || section === "common") return Group.undefined;
  return binding === "local" ? Group.local : Group.defined;
}

/** Nothing precedes a section's first byte, so an atom starts there in any case. */
function startsAtom({ isInterior, value }: ObjectSymbol): boolean {
  return !isInterior || value === 0;
}

function byName(a: ObjectSymbol, b: ObjectSymbol): number {
  return a.name < b.name ? -1 : a.name > b.name ? 1 : 0;
}

export class SymbolTable {
  /** By `Group`. */
  readonly groups: readonly ObjectSymbol[][] = [[], [], []];
  /** By section, the symbols that start its atoms, in order of address. */
  readonly #atoms: ObjectSymbol[][];
  readonly #indices = new Map<ObjectSymbol, number>();
  /** The symbols within atoms, by section and offset. */
  readonly #interior = new Map<string, ObjectSymbol>();
  readonly #omitted = new Set<ObjectSymbol>();
  readonly #kept = new Set<ObjectSymbol>();

  constructor({ sections, symbols }: ObjectFile) {
    this.#atoms = sections.map(() => []);
    const named = symbols.filter(({ type }) => type !== "section");
    for (const symbol of named) if (startsAtom(symbol)) this.#add(symbol);
    sections.forEach((section, index) => {
      const needsStart = section.size > 0 && section.kind !== "debug" && !holdsLiterals(section);
      if (needsStart && !this.#atoms[index].some(({ value }) => value === 0)) this.#addLocal(`ltmp${index}`, index, 0);
    });
    // Among the symbols at one address, the last is chosen. No other definition can replace one that is not weak.
    const firmness = ({ binding }: ObjectSymbol): number => binding === "weak" ? 0 : 1;
    for (const atoms of this.#atoms) atoms.sort((a, b) => a.value - b.value || firmness(a) - firmness(b));
    this.#addInterior(named.filter((symbol) => !startsAtom(symbol)), sections);
    for (const { relocations } of sections) {
      for (const each of relocations) if (each.kind === DataFixup.none) this.#kept.add(this.anchorOf(each));
    }
    this.groups[Group.defined].sort(byName);
    this.groups[Group.undefined].sort(byName);
    for (const symbol of this.groups.flat()) this.#indices.set(symbol, this.#indices.size);
  }

  #add(symbol: ObjectSymbol): void {
    this.groups[groupOf(symbol)].push(symbol);
    if (typeof symbol.section === "number" && startsAtom(symbol)) this.#atoms[symbol.section].push(symbol);
  }

  /** ld64.lld ends a function's unwind information at the next symbol, so a local one within a function is left out. */
  #addInterior(symbols: readonly ObjectSymbol[], sections: readonly ObjectSection[]): void {
    if (symbols.length === 0) return;
    const records = sections.find(({ name }) => name === COMPACT_UNWIND.name)?.relocations ?? [];
    const entries = new Map(
      records.filter(({ offset }) => offset % RECORD_BYTES === 0).map((
        each,
      ) => [this.anchorOf(each), Number(each.addend)]),
    );
    for (const symbol of symbols) {
      const entry = entries.get(this.atomAt(symbol.section as number, symbol.value)!) ?? Infinity;
      if (symbol.binding === "local" && symbol.value > entry) this.#omitted.add(symbol);
      else {
        this.#add(symbol);
        this.#interior.set(`${symbol.section} ${symbol.value}`, symbol);
      }
    }
  }

  #addLocal(name: string, section: number, value: number): void {
    this.#add({ name, type: "none", binding: "local", visibility: "default", section, value, size: 0 });
  }

  get size(): number {
    return this.#indices.size;
  }

  indexOf(symbol: ObjectSymbol): number {
    return this.#indices.get(symbol)!;
  }

  /** The symbol of the atom that holds this byte of a section, if the section has atoms. */
  atomAt(section: number, offset: number): ObjectSymbol | undefined {
    const atoms = this.#atoms[section];
    let [low, high] = [0, atoms.length];
    while (low < high) {
      const middle = low + high >> 1;
      if (atoms[middle].value <= offset) low = middle + 1;
      else high = middle;
    }
    return atoms[low - 1];
  }

  /** The symbol that a relocation must name, so that its target moves with the right atom. */
  anchorOf({ symbol, beside }: Relocation): ObjectSymbol {
    const isListed = symbol.type !== "section" && !this.#omitted.has(symbol);
    return isListed ? symbol : this.atomAt(symbol.section as number, beside ?? symbol.value) ?? symbol;
  }

  /** A symbol within an atom that lies just where the relocation leads. */
  interiorAt({ symbol, addend }: Relocation): ObjectSymbol | undefined {
    return this.#interior.get(`${symbol.section} ${symbol.value + Number(addend)}`);
  }

  /** The `nlist_64` entries and their strings. `numbers` and `addresses` are those of the sections. */
  encode(numbers: readonly number[], addresses: readonly number[]): [entries: Uint8Array, strings: Uint8Array] {
    const encoder = new TextEncoder();
    const entries = new ByteBuffer();
    const strings = new ByteBuffer();
    strings.byte(0);
    for (const symbol of this.#indices.keys()) {
      const { name, section, value, size, absolute } = symbol;
      const isPlaced = typeof section === "number";
      entries.number(4, strings.length);
      entries.byte(typeOf(symbol));
      entries.byte(isPlaced ? numbers[section] : 0);
      entries.number(2, descriptionOf(symbol) | (this.#kept.has(symbol) ? Description.noDeadStrip : 0));
      entries.integer(8, absolute ?? BigInt(isPlaced ? addresses[section] + value : section === "common" ? size : 0));
      strings.bytes(encoder.encode(`${name}\0`));
    }
    strings.extend(-strings.length & 7);
    return [entries.view(), strings.view()];
  }
}

function typeOf({ section, binding, visibility }: ObjectSymbol): number {
  const place = typeof section === "number" ? Type.inSection : section === "absolute" ? Type.absolute : Type.undefined;
  if (binding === "local") return place;
  return place | Type.external | (visibility === "hidden" && section !== "undefined" ? Type.privateExternal : 0);
}

function descriptionOf(symbol: ObjectSymbol): number {
  const { section, binding, value } = symbol;
  if (section === "common") return Math.log2(value) << 8;
  if (section === "undefined") return binding === "weak" ? Description.weakReference : 0;
  return (binding === "weak" ? Description.weakDefinition : 0) | (startsAtom(symbol) ? 0 : Description.alternateEntry);
}
