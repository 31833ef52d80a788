/**
 * A COFF file's symbols, and the table of long names that follows them.
 *
 * Each section has a symbol, and then an auxiliary record that says what kind of comdat it is. A comdat's leader comes
 * next. A weak symbol is undefined, with an auxiliary record that names what stands for it if nothing else defines it:
 * its own definition under another name, or zero.
 *
 * @module
 */

import type { ObjectSymbol } from "../../../core/object/file.ts";
import { ByteBuffer } from "../../../core/support/byte_buffer.ts";

/** What a section's auxiliary record says. */
export interface SectionDefinition {
  readonly name: string;
  readonly size: number;
  readonly relocationCount: number;
  readonly selection?: number;
  readonly checksum?: number;
  readonly leader?: ObjectSymbol;
  /** The index of the section that this one is kept with. */
  readonly associated?: number;
}

enum StorageClass {
  external = 2,
  static = 3,
  weakExternal = 105,
}

const UNDEFINED = 0, ABSOLUTE = -1;
const FUNCTION = 0x20;
const SEARCH_ALIAS = 3;
const SHORT_NAME_BYTES = 8;
/** The most that fits after a slash in a section's header. */
const MOST_IN_DECIMAL = 9_999_999;
const BASE_64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

const utf8 = new TextEncoder();

function padded(name: Uint8Array): Uint8Array {
  const field = new Uint8Array(SHORT_NAME_BYTES);
  field.set(name);
  return field;
}

function sectionNumberOf({ section }: ObjectSymbol): number {
  return typeof section === "number" ? section + 1 : section === "absolute" ? ABSOLUTE : UNDEFINED;
}

function valueOf({ section, size, absolute, value }: ObjectSymbol): number {
  return section === "common" ? size : section === "absolute" ? Number(BigInt.asUintN(32, absolute!)) : value;
}

export class SymbolTable {
  readonly #records = new ByteBuffer();
  readonly #strings = new ByteBuffer();
  readonly #stringOffsets = new Map<string, number>();
  readonly #indices = new Map<ObjectSymbol, number>();
  readonly #sectionIndices: number[] = [];
  readonly #recordBytes: number;
  /** Ends the names of weak symbols' stand-ins, which are external, so that no other object has the same ones. */
  readonly #ownSuffix: string;

  constructor(sections: readonly SectionDefinition[], symbols: readonly ObjectSymbol[], isBig: boolean) {
    this.#recordBytes = isBig ? 20 : 18;
    this.#strings.extend(4);
    const defined = symbols.filter(({ binding, section }) => binding === "global" && typeof section === "number");
    const own = defined.find(({ section }) => !sections[section as number].selection) ?? defined[0];
    this.#ownSuffix = own ? `.${own.name}` : "";
    sections.forEach((section, index) => this.#addSection(section, index));
    for (const symbol of symbols) if (symbol.type !== "section" && !this.#indices.has(symbol)) this.#add(symbol);
  }

  /** How many records there are, auxiliary ones included. */
  get count(): number {
    return this.#records.length / this.#recordBytes;
  }

  indexOf(symbol: ObjectSymbol): number {
    return symbol.type === "section" ? this.#sectionIndices[symbol.section as number] : this.#indices.get(symbol)!;
  }

  /** The name as a section's header holds it. */
  sectionName(name: string): Uint8Array {
    const bytes = utf8.encode(name);
    if (bytes.length <= SHORT_NAME_BYTES) return padded(bytes);
    const offset = this.#offsetOf(name, bytes);
    if (offset <= MOST_IN_DECIMAL) return padded(utf8.encode(`/${offset}`));
    const digits = [5, 4, 3, 2, 1, 0].map((place) => BASE_64[Math.floor(offset / 64 ** place) % 64]);
    return utf8.encode(`//${digits.join("")}`);
  }

  writeTo(out: ByteBuffer): void {
    out.bytes(this.#records.view());
    out.number(4, this.#strings.length);
    out.bytes(this.#strings.view().subarray(4));
  }

  #offsetOf(name: string, bytes: Uint8Array): number {
    if (!this.#stringOffsets.has(name)) {
      this.#stringOffsets.set(name, this.#strings.length);
      this.#strings.bytes(bytes);
      this.#strings.byte(0);
    }
    return this.#stringOffsets.get(name)!;
  }

  #record(name: string, value: number, section: number, type: number, storage: StorageClass, extras = 0): void {
    const out = this.#records;
    const bytes = utf8.encode(name);
    if (bytes.length <= SHORT_NAME_BYTES) out.bytes(padded(bytes));
    else for (const word of [0, this.#offsetOf(name, bytes)]) out.number(4, word);
    out.number(4, value);
    out.number(this.#recordBytes - 16, section);
    out.number(2, type);
    out.bytes([storage, extras]);
  }

  #addSection(definition: SectionDefinition, index: number): void {
    const { name, size, relocationCount, checksum = 0, selection = 0, associated = -1, leader } = definition;
    const out = this.#records;
    this.#sectionIndices.push(this.count);
    this.#record(name, 0, index + 1, 0, StorageClass.static, 1);
    for (const word of [size, relocationCount, checksum]) out.number(4, word);
    for (const half of [associated + 1, selection, associated + 1 >> 16]) out.number(2, half);
    out.extend(this.#recordBytes - 18);
    if (leader) this.#add(leader);
  }

  #add(symbol: ObjectSymbol): void {
    const { name, binding } = symbol;
    const type = symbol.type === "function" ? FUNCTION : 0;
    const section = sectionNumberOf(symbol);
    if (binding !== "weak") {
      this.#indices.set(symbol, this.count);
      const storage = binding === "local" ? StorageClass.static : StorageClass.external;
      return this.#record(name, valueOf(symbol), section, type, storage);
    }
    const standIn = this.count;
    const standInName = `.weak.${name}.default${this.#ownSuffix}`;
    this.#record(standInName, valueOf(symbol), section || ABSOLUTE, type, StorageClass.external);
    this.#indices.set(symbol, this.count);
    this.#record(name, 0, UNDEFINED, type, StorageClass.weakExternal, 1);
    for (const word of [standIn, SEARCH_ALIAS]) this.#records.number(4, word);
    this.#records.extend(this.#recordBytes - 8);
  }
}
