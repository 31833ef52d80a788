/**
 * Saves an object as a relocatable ELF file, for 64-bit little-endian machines.
 *
 * The section headers come in this order: the empty one, groups, the object's own sections, their relocations, and then
 * the symbol table, its names, and the section numbers that are too large for it.
 *
 * @module
 */

import { alignUp } from "../../../core/support/bits.ts";
import { ByteBuffer } from "../../../core/support/byte_buffer.ts";
import { bytesOf } from "../text.ts";
import type { ObjectFile, ObjectSection, ObjectSymbol } from "./object.ts";

const HEADER_BYTES = 64;
const SECTION_HEADER_BYTES = 64;
const SYMBOL_BYTES = 24;
const RELOCATION_BYTES = 24;

// deno-fmt-ignore
const SECTION_TYPES = {
  null: 0, progbits: 1, symbols: 2, strings: 3, relocations: 4, note: 7, nobits: 8, init_array: 14, fini_array: 15,
  preinit_array: 16, group: 17, largeNumbers: 18,
};
const SECTION_FLAGS: Readonly<Record<string, number>> = {
  w: 1,
  a: 2,
  x: 4,
  M: 0x10,
  S: 0x20,
  T: 0x400,
  R: 0x200000,
  e: 0x80000000,
};
const LINKS_TO_SECTION = 0x40;
const FOLLOWS_LINK = 0x80;
const IN_GROUP = 0x200;

const SYMBOL_TYPES = { none: 0, object: 1, function: 2, section: 3, thread: 6, gnu_indirect_function: 10 };
const BINDINGS = { local: 0, globl: 1, weak: 2 };
const VISIBILITIES = { default: 0, hidden: 2, protected: 3 };

/** From the first of these on, section numbers have special meanings. */
const FIRST_RESERVED = 0xff00, COMMON = 0xfff2, ELSEWHERE = 0xffff;
const GNU_ABI = 3;

interface Entry {
  readonly name: string;
  readonly type: keyof typeof SECTION_TYPES | number;
  readonly bytes: Uint8Array;
  readonly align: number;
  readonly size?: number;
  readonly flags?: number;
  readonly link?: number;
  readonly info?: number;
  readonly entrySize?: number;
}

/** One table holds the names of both symbols and sections. */
class StringTable {
  readonly buffer = new ByteBuffer();
  readonly #encoder = new TextEncoder();

  constructor() {
    this.buffer.byte(0);
  }

  add(text: string): number {
    if (text === "") return 0;
    const start = this.buffer.extend(3 * text.length + 1);
    this.buffer.length = start + this.#encoder.encodeInto(text, this.buffer.view().subarray(start)).written + 1;
    return start;
  }
}

function table<Row>(
  rows: readonly Row[],
  size: number,
  write: (out: DataView, at: number, row: Row) => void,
): Uint8Array {
  const out = new DataView(new ArrayBuffer(rows.length * size));
  rows.forEach((row, i) => write(out, i * size, row));
  return new Uint8Array(out.buffer);
}

function words(values: readonly number[]): Uint8Array {
  return table(values, 4, (out, at, value) => out.setUint32(at, value, true));
}

function setLong(out: DataView, at: number, value: bigint | number): void {
  if (typeof value === "bigint") return out.setBigInt64(at, value, true);
  out.setUint32(at, value, true);
  out.setInt32(at + 4, Math.floor(value / 2 ** 32), true);
}

function flagsOf({ flags, group, linkedTo }: ObjectSection): number {
  const implied = (group ? IN_GROUP : 0) | (linkedTo === undefined ? 0 : FOLLOWS_LINK);
  return [...flags].reduce((all, letter) => all | SECTION_FLAGS[letter], implied) >>> 0;
}

function entriesOf({ sections, symbols: unordered }: ObjectFile, strings: StringTable): Entry[] {
  const locals = unordered.filter(({ binding }) => binding === "local");
  const symbols = [undefined, ...locals, ...unordered.filter(({ binding }) => binding !== "local")];
  const symbolNumbers = new Map(symbols.map((symbol, number) => [symbol, number]));
  const groups = Map.groupBy(sections.filter(({ group }) => group), ({ group }) => group!.signature);
  const relocated = sections.filter(({ relocations }) => relocations.length > 0);
  const first = 1 + groups.size;
  const symbolTable = first + sections.length + relocated.length;
  const numbers = new Map(sections.map((section, i) => [section, first + i]));
  const relocationNumbers = new Map(relocated.map((section, i) => [section, first + sections.length + i]));
  const homeOf = (symbol: ObjectSymbol | undefined): number =>
    typeof symbol?.section === "number" ? first + symbol.section : 0;

  const groupEntry = ([signature, members]: [ObjectSymbol, ObjectSection[]]): Entry => ({
    name: ".group",
    type: "group",
    bytes: words([
      Number(members[0].group!.isComdat),
      ...members.flatMap((member) => [numbers.get(member)!, relocationNumbers.get(member) ?? []].flat()),
    ]),
    align: 4,
    link: symbolTable,
    info: symbolNumbers.get(signature),
    entrySize: 4,
  });

  const relocationEntry = (section: ObjectSection): Entry => ({
    name: `.rela${section.name}`,
    type: "relocations",
    bytes: table(section.relocations, RELOCATION_BYTES, (out, at, { offset, type, symbol, addend }) => {
      setLong(out, at, offset);
      out.setUint32(at + 8, type, true);
      out.setUint32(at + 12, symbolNumbers.get(symbol)!, true);
      setLong(out, at + 16, addend);
    }),
    align: 8,
    flags: LINKS_TO_SECTION | (section.group ? IN_GROUP : 0),
    link: symbolTable,
    info: numbers.get(section),
    entrySize: RELOCATION_BYTES,
  });

  const symbolBytes = table(symbols, SYMBOL_BYTES, (out, at, symbol) => {
    if (!symbol) return;
    const home = homeOf(symbol);
    out.setUint32(at, strings.add(symbol.name), true);
    out.setUint8(at + 4, BINDINGS[symbol.binding] << 4 | SYMBOL_TYPES[symbol.type]);
    out.setUint8(at + 5, VISIBILITIES[symbol.visibility]);
    out.setUint16(at + 6, symbol.section === "common" ? COMMON : home < FIRST_RESERVED ? home : ELSEWHERE, true);
    setLong(out, at + 8, symbol.value);
    setLong(out, at + 16, symbol.size);
  });

  const entries: Entry[] = [
    { name: "", type: "null", bytes: new Uint8Array(0), align: 1 },
    ...Array.from(groups, groupEntry),
    ...sections.map((section) => ({
      ...section,
      flags: flagsOf(section),
      link: section.linkedTo === undefined ? 0 : first + section.linkedTo,
    })),
    ...relocated.map(relocationEntry),
  ];
  const largeNumbers = symbolTable < FIRST_RESERVED
    ? undefined
    : words(symbols.map(homeOf).map((home) => home < FIRST_RESERVED ? 0 : home));
  const stringTable = symbolTable + (largeNumbers ? 2 : 1);
  entries.push({
    name: ".symtab",
    type: "symbols",
    bytes: symbolBytes,
    align: 8,
    link: stringTable,
    info: locals.length + 1,
    entrySize: SYMBOL_BYTES,
  });
  if (largeNumbers) {
    entries.push({
      name: ".symtab_shndx",
      type: "largeNumbers",
      bytes: largeNumbers,
      align: 4,
      link: symbolTable,
      entrySize: 4,
    });
  }
  return entries;
}

export function elfFile(object: ObjectFile, headerFlags: number): Uint8Array<ArrayBuffer> {
  const strings = new StringTable();
  const entries = entriesOf(object, strings);
  const names = [...entries.map(({ name }) => strings.add(name)), strings.add(".strtab")];
  const last = entries.push({ name: ".strtab", type: "strings", bytes: strings.buffer.view(), align: 1 }) - 1;

  let end = HEADER_BYTES;
  const offsets = entries.map(({ bytes, align }) =>
    (end = alignUp(end, Math.min(align, 64)) + bytes.length) - bytes.length
  );
  const headers = alignUp(end, 8);
  const file = new Uint8Array(headers + entries.length * SECTION_HEADER_BYTES);
  const out = new DataView(file.buffer);
  const isLarge = entries.length >= FIRST_RESERVED;
  const usesGnu = object.symbols.some(({ type }) => type === "gnu_indirect_function") ||
    object.sections.some(({ flags }) => flags.includes("R"));

  file.set([0x7f, ...bytesOf("ELF"), 2, 1, 1, usesGnu ? GNU_ABI : 0]);
  out.setUint16(16, 1, true);
  out.setUint16(18, object.encoding.elfMachine, true);
  out.setUint32(20, 1, true);
  setLong(out, 40, headers);
  out.setUint32(48, headerFlags, true);
  out.setUint16(52, HEADER_BYTES, true);
  out.setUint16(58, SECTION_HEADER_BYTES, true);
  out.setUint16(60, isLarge ? 0 : entries.length, true);
  out.setUint16(62, isLarge ? ELSEWHERE : last, true);
  // The empty section's header holds the two numbers that do not fit in the file's.
  if (isLarge) entries[0] = { ...entries[0], size: entries.length, link: last };

  entries.forEach(({ type, bytes, align, size = bytes.length, flags = 0, link = 0, info = 0, entrySize = 0 }, i) => {
    const at = headers + i * SECTION_HEADER_BYTES;
    file.set(bytes, offsets[i]);
    out.setUint32(at, names[i], true);
    out.setUint32(at + 4, typeof type === "number" ? type : SECTION_TYPES[type], true);
    setLong(out, at + 8, flags);
    setLong(out, at + 24, i && offsets[i]);
    setLong(out, at + 32, size);
    out.setUint32(at + 40, link, true);
    out.setUint32(at + 44, info, true);
    setLong(out, at + 48, i && align);
    setLong(out, at + 56, entrySize);
  });
  return file;
}
