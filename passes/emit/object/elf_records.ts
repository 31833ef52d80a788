/**
 * The structures of an ELF file as bytes. This is all that depends on the file's class, 32 or 64 bits, and its byte order.
 *
 * @module
 */

import type { DataLayout } from "../../../core/ir/layout.ts";
import { ByteBuffer } from "../../../core/support/byte_buffer.ts";
import { NO_POSITION, refuse } from "../../../core/support/refusal.ts";

const MAGIC = [0x7f, 0x45, 0x4c, 0x46];
const IDENTIFICATION_BYTES = 16;
const VERSION = 1;
const ET_REL = 1;

/** The fields of an `Elf_Ehdr` that vary. */
export interface FileHeader {
  readonly abi: number;
  readonly machine: number;
  readonly flags: number;
  /** The offset of the section headers. */
  readonly headersAt: number;
  readonly sectionCount: number;
  /** The number of the section that holds the sections' names. */
  readonly stringTable: number;
}

/** An `Elf_Shdr`. A field that is left out is zero. */
export interface SectionHeader {
  /** An offset in the string table. */
  readonly name: number;
  readonly type: number;
  readonly flags?: number;
  readonly address?: number;
  readonly offset: number;
  readonly size: number;
  readonly link?: number;
  readonly info?: number;
  readonly align: number;
  readonly entrySize?: number;
}

/** An `Elf_Sym`. */
export interface SymbolEntry {
  /** An offset in the string table. */
  readonly name: number;
  readonly info: number;
  readonly other: number;
  readonly section: number;
  readonly value: bigint | number;
  readonly size: number;
}

/** One table holds the names of both symbols and sections. */
export class StringTable {
  readonly #buffer = new ByteBuffer();
  readonly #encoder = new TextEncoder();

  constructor() {
    this.#buffer.byte(0);
  }

  get bytes(): Uint8Array {
    return this.#buffer.view();
  }

  /** Gives the text's offset. */
  add(text: string): number {
    if (text === "") return 0;
    const start = this.#buffer.extend(3 * text.length + 1);
    const { written } = this.#encoder.encodeInto(text, this.#buffer.view().subarray(start));
    this.#buffer.length = start + written + 1;
    return start;
  }
}

/** Writes structures one after another, into zeroed bytes. */
export class ElfRecords {
  /** The size of an address or an offset in the file. A machine with narrower pointers still has 32-bit files. */
  readonly addressBytes: number;
  readonly fileHeaderBytes: number;
  readonly sectionHeaderBytes: number;
  readonly symbolBytes: number;
  readonly #is64: boolean;
  readonly #littleEndian: boolean;
  #view!: DataView;
  #at = 0;

  constructor(layout: DataLayout) {
    this.#is64 = layout.pointer().bits > 32;
    this.#littleEndian = layout.littleEndian;
    this.addressBytes = this.#is64 ? 8 : 4;
    this.fileHeaderBytes = this.#is64 ? 64 : 52;
    this.sectionHeaderBytes = this.#is64 ? 64 : 40;
    this.symbolBytes = this.#is64 ? 24 : 16;
  }

  relocationBytes(hasAddend: boolean): number {
    return this.addressBytes * (hasAddend ? 3 : 2);
  }

  /** Says where the next structure goes. */
  moveTo(bytes: Uint8Array, at: number): void {
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.#at = at;
  }

  /** The bytes of a table, in which `write` gives each row's structure or leaves it zero. */
  table<Row>(rows: readonly Row[], rowBytes: number, write: (row: Row) => void): Uint8Array {
    const bytes = new Uint8Array(rows.length * rowBytes);
    this.moveTo(bytes, 0);
    for (let i = 0; i < rows.length; i++) {
      this.#at = i * rowBytes;
      write(rows[i]);
    }
    return bytes;
  }

  /** A table of 32-bit numbers. */
  words(values: readonly number[]): Uint8Array {
    return this.table(values, 4, (value) => this.#word(value));
  }

  fileHeader({ abi, machine, flags, headersAt, sectionCount, stringTable }: FileHeader): void {
    const identification = [...MAGIC, this.#is64 ? 2 : 1, this.#littleEndian ? 1 : 2, VERSION, abi];
    for (let i = 0; i < IDENTIFICATION_BYTES; i++) this.#byte(identification[i] ?? 0);
    this.#half(ET_REL);
    this.#half(machine);
    this.#word(VERSION);
    this.#address(0); // No entry point.
    this.#address(0); // No program headers.
    this.#address(headersAt);
    this.#word(flags);
    this.#half(this.fileHeaderBytes);
    this.#half(0); // The size of a program header.
    this.#half(0); // Their count.
    this.#half(this.sectionHeaderBytes);
    this.#half(sectionCount);
    this.#half(stringTable);
  }

  sectionHeader(
    { name, type, flags = 0, address = 0, offset, size, link = 0, info = 0, align, entrySize = 0 }: SectionHeader,
  ): void {
    this.#word(name);
    this.#word(type);
    this.#address(flags);
    this.#address(address);
    this.#address(offset);
    this.#address(size);
    this.#word(link);
    this.#word(info);
    this.#address(align);
    this.#address(entrySize);
  }

  /** The two classes order the fields differently, so that each is aligned. */
  symbol({ name, info, other, section, value, size }: SymbolEntry): void {
    this.#word(name);
    if (!this.#is64) {
      this.#address(value);
      this.#address(size);
    }
    this.#byte(info);
    this.#byte(other);
    this.#half(section);
    if (this.#is64) {
      this.#address(value);
      this.#address(size);
    }
  }

  /** An `Elf_Rela`, or without an addend an `Elf_Rel`. */
  relocation(offset: number, symbol: number, type: number, addend: bigint | number | undefined): void {
    this.#address(offset);
    if (this.#is64) this.#halves(symbol, type);
    else this.#address(symbol * 256 + type);
    if (addend !== undefined) this.#address(addend);
  }

  #byte(value: number): void {
    this.#view.setUint8(this.#at, value);
    this.#at += 1;
  }

  #half(value: number): void {
    this.#view.setUint16(this.#at, value, this.#littleEndian);
    this.#at += 2;
  }

  #word(value: number): void {
    this.#view.setUint32(this.#at, value, this.#littleEndian);
    this.#at += 4;
  }

  /** A 64-bit number, from its two words. */
  #halves(high: number, low: number): void {
    this.#word(this.#littleEndian ? low : high);
    this.#word(this.#littleEndian ? high : low);
  }

  /** A field as wide as the class's addresses, signed or not. */
  #address(value: bigint | number): void {
    if (!this.#is64) {
      if (value < -(2 ** 31) || value >= 2 ** 32) refuse(`Cannot write ${value} in a 32-bit ELF file`, NO_POSITION);
      this.#word(Number(value));
    } else if (typeof value === "number") this.#halves(Math.floor(value / 2 ** 32), value);
    else {
      this.#view.setBigInt64(this.#at, value, this.#littleEndian);
      this.#at += 8;
    }
  }
}
