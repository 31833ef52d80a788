/**
 * The tables that the linker makes for the loader and the start code, as ordinary sections with relocations.
 *
 * @module
 */

import type { ObjectSymbol, Relocation } from "../../../core/object/file.ts";
import { DataFixup } from "../../../core/object/fixup.ts";
import type { LinkedSection } from "../../../core/object/image.ts";
import { SectionAttribute } from "../../../core/object/section.ts";
import { ByteBuffer } from "../../../core/support/byte_buffer.ts";
import { groupBy } from "../../../core/support/collections.ts";
import { labelAt, madeSection, WORD } from "../tables.ts";
import { PAGE } from "./file.ts";
import { TABLE } from "./groups.ts";
import type { Import } from "./libraries.ts";

/** The symbols at the edges of a group. The linker gives them their values, as it does `__ImageBase`. */
export const EDGE = /^seldag\.(start|end)\.(.*)/;

function edge(which: "start" | "end", group: string): ObjectSymbol {
  return { ...labelAt(0, 0, `seldag.${which}.${group}`), section: "undefined" };
}

class Table extends ByteBuffer {
  readonly relocations: Relocation[] = [];

  constructor(private readonly index: number, readonly name: string) {
    super();
  }

  here(): ObjectSymbol {
    return labelAt(this.index, this.length);
  }

  /** Adds an address relative to the image. */
  rva(symbol: ObjectSymbol): void {
    this.relocations.push({ offset: this.extend(4), kind: DataFixup.imageRelative32, symbol, addend: 0 });
  }

  pointer(symbol: ObjectSymbol): void {
    this.relocations.push({ offset: this.extend(WORD), kind: DataFixup.absolute64, symbol, addend: 0 });
  }
}

/** Tables that are to follow an object's sections, from `firstIndex` on. */
export class Tables {
  readonly #tables: Table[] = [];
  readonly #names: Table;

  constructor(private readonly firstIndex: number) {
    this.#names = this.#add("names");
  }

  #add(group: string, name = TABLE + group): Table {
    this.#tables.push(new Table(this.firstIndex + this.#tables.length, name));
    return this.#tables.at(-1)!;
  }

  /** An import's name starts with a guess at its index among the DLL's exports, and lies at an even address. */
  #name(text: string, hasHint = false): ObjectSymbol {
    this.#names.align(2);
    const label = this.#names.here();
    if (hasHint) this.#names.number(2, 0);
    this.#names.text(text);
    return label;
  }

  /** The import directory and the import address table (IAT). Gives the word that will hold each import's address. */
  imports(imports: ReadonlyMap<ObjectSymbol, Import>, dlls: readonly string[]): Map<ObjectSymbol, ObjectSymbol> {
    const [directory, lookups, addresses] = ["imports", "lookups", "addresses"].map((group) => this.#add(group));
    const slots = new Map<ObjectSymbol, ObjectSymbol>();
    const byDll = groupBy(imports, ([, { dll }]) => dll);
    for (const [dll, own] of byDll) {
      if (dll === undefined) continue;
      directory.rva(lookups.here());
      directory.extend(8);
      directory.rva(this.#name(dll));
      directory.rva(addresses.here());
      for (const [name, users] of groupBy(own, ([, { name }]) => name)) {
        for (const [symbol] of users) slots.set(symbol, addresses.here());
        const entry = this.#name(name, true);
        for (const table of [lookups, addresses]) {
          table.rva(entry);
          table.extend(4);
        }
      }
      for (const table of [lookups, addresses]) table.extend(WORD);
    }
    directory.extend(20);

    const [searches, libraries, found] = ["searches", "libraries", "found"].map((group) => this.#add(group));
    for (const dll of byDll.has(undefined) ? dlls : []) libraries.rva(this.#name(dll));
    for (const [symbol, { name }] of byDll.get(undefined) ?? []) {
      slots.set(symbol, found.here());
      searches.rva(found.here());
      searches.rva(this.#name(name));
      searches.rva(this.#name(`Cannot start: "${name}" is in none of ${dlls.join(", ")}\n`));
      found.extend(WORD);
    }
    return slots;
  }

  /** The words to which the start code must add the address that lies in a slot. */
  pointers(pairs: readonly (readonly [place: ObjectSymbol, slot: ObjectSymbol])[]): void {
    const table = this.#add("pointers");
    for (const symbol of pairs.flat()) table.rva(symbol);
  }

  /** The loader searches the names by halving, so they are sorted. */
  exports(symbols: readonly ObjectSymbol[]): void {
    const sorted = symbols.toSorted((a, b) => a.name < b.name ? -1 : 1);
    const [addresses, names, ordinals, directory] = ["exported", "exportNames", "ordinals", "exports"]
      .map((group) => this.#add(group));
    directory.extend(12);
    directory.rva(this.#name("a.exe"));
    directory.numbers(4, 1, sorted.length, sorted.length);
    for (const table of [addresses, names, ordinals]) directory.rva(table.here());
    sorted.forEach((symbol, i) => {
      addresses.rva(symbol);
      names.rva(this.#name(symbol.name));
      ordinals.number(2, i);
    });
  }

  /** The TLS directory: each thread's first values, where the loader puts the image's index, and what it calls. */
  threadStorage(index: ObjectSymbol, align: number): void {
    const directory = this.#add("threadStorage");
    for (const symbol of [edge("start", ".tls"), edge("end", ".tls"), index]) {
      directory.pointer(symbol);
    }
    directory.pointer(edge("start", "threadCallbacks"));
    directory.numbers(4, 0, Math.log2(align) + 1 << 20);
    this.#add("threadCallbacks", ".CRT$XL~").extend(WORD);
  }

  sections(): readonly LinkedSection[] {
    return this.#tables.map((table) => {
      const title = { name: table.name, kind: "bytes", attributes: SectionAttribute.loaded } as const;
      return madeSection(title, WORD, table.view(), table.relocations);
    });
  }
}

const DIRECT_64 = 10;

/** The words to which the loader adds the distance by which it moved the image, in a block for each page. */
export function baseRelocations(places: readonly number[]): Uint8Array {
  const out = new ByteBuffer();
  for (const [page, own] of groupBy(places.toSorted((a, b) => a - b), (place) => place - place % PAGE)) {
    out.numbers(4, page, 8 + 4 * Math.ceil(own.length / 2));
    for (const place of own) out.number(2, DIRECT_64 << 12 | place - page);
    out.align(4);
  }
  return out.view();
}

/** The unwinder searches the functions' entries by halving. Each is three RVAs, of which the first is its start. */
export function sortFunctionTable(bytes: Uint8Array): void {
  const words = new Uint32Array(bytes.slice().buffer);
  const entries = Array.from({ length: words.length / 3 }, (_, i) => words.subarray(3 * i, 3 * i + 3));
  entries.sort((a, b) => a[0] - b[0]);
  entries.forEach(({ buffer, byteOffset }, i) => bytes.set(new Uint8Array(buffer, byteOffset, 12), 12 * i));
}
