/**
 * Saves an object as a COFF file: a header, the sections' headers, each section's bytes and relocations, the symbols,
 * and the long names. With more sections than 16 bits can number, it is the "bigobj" variant, whose header and symbols
 * are wider.
 *
 * @module
 */

import type { Comdat } from "../../../core/ir/module.ts";
import type { CoffFlavor, CoffMachine } from "../../../core/object/coff.ts";
import type { ObjectFile, ObjectFileFormat, ObjectSection } from "../../../core/object/file.ts";
import { DATA_FIELDS, DataFixup, fillData, isDataFixup } from "../../../core/object/fixup.ts";
import { hasAttribute, SectionAttribute } from "../../../core/object/section.ts";
import { ByteBuffer } from "../../../core/support/byte_buffer.ts";
import { NO_POSITION, refuse } from "../../../core/support/refusal.ts";
import { bytesOf } from "../text.ts";
import { type SectionDefinition, SymbolTable } from "./symbol_table.ts";
import { UNWIND_INFO } from "./unwind_info.ts";

/** The bits of a section's characteristics. */
enum Flag {
  code = 0x20,
  data = 0x40,
  zeros = 0x80,
  forLinker = 0x200,
  removed = 0x800,
  comdat = 0x1000,
  manyRelocations = 0x1000000,
  discardable = 0x2000000,
  executable = 0x20000000,
  readable = 0x40000000,
  writable = 0x80000000,
}

// deno-fmt-ignore
const SELECTIONS: Readonly<Record<Comdat["selection"], number>> = {
  nodeduplicate: 1, any: 2, samesize: 3, exactmatch: 4, largest: 6,
};
const ASSOCIATIVE = 5;

const MOST_SECTIONS = 0xfeff;
const MOST_RELOCATIONS = 0xffff;
const MOST_ALIGNED = 8192;
const HEADER_BYTES = 20, BIG_HEADER_BYTES = 56, SECTION_BYTES = 40;
// deno-fmt-ignore
const BIG_CLASS = [0xc7, 0xa1, 0xba, 0xd1, 0xee, 0xba, 0xa9, 0x4b, 0xaf, 0x20, 0xfa, 0xf6, 0x6a, 0xa4, 0xdc, 0xb8];
const DIRECTIVES = ".drectve";

function flagsOf(section: ObjectSection): number {
  const { name, kind, align, group, relocations } = section;
  const has = (attribute: SectionAttribute): boolean => hasAttribute(section, attribute);
  if (align > MOST_ALIGNED) refuse(`Cannot align the section ${name} to more than ${MOST_ALIGNED} bytes`, NO_POSITION);
  const common = Math.log2(align) + 1 << 20 | (group ? Flag.comdat : 0) |
    (relocations.length >= MOST_RELOCATIONS ? Flag.manyRelocations : 0);
  if (name === DIRECTIVES) return common | Flag.forLinker | Flag.removed;
  if (has(SectionAttribute.excluded)) return common | Flag.removed | Flag.discardable;
  const contents = kind === "zeros" ? Flag.zeros : Flag.data;
  return common | Flag.readable | (has(SectionAttribute.executable) ? Flag.code | Flag.executable : contents) |
    (has(SectionAttribute.writable) ? Flag.writable : 0) | (has(SectionAttribute.loaded) ? 0 : Flag.discardable);
}

/** The sections, with the linker's options after any that assembly gave. A linker reads only one such section. */
function withDirectives(
  { sections, symbols, linkerOptions }: ObjectFile,
  flavor: CoffFlavor,
): readonly ObjectSection[] {
  const text = new ByteBuffer();
  const at = sections.findIndex(({ name }) => name === DIRECTIVES);
  if (at >= 0) text.bytes(sections[at].bytes);
  for (const word of linkerOptions.flat()) text.bytes(bytesOf(` ${word}`));
  for (const { name, section, value } of flavor === "mingw" ? symbols : []) {
    if (section !== "common" || value <= 1) continue;
    text.bytes(new TextEncoder().encode(` -aligncomm:"${name}",${Math.log2(value)}`));
  }
  if (text.length === 0) return sections;
  const directives: ObjectSection = {
    name: DIRECTIVES,
    kind: "linkerOptions",
    attributes: SectionAttribute.excluded,
    linkedTo: undefined,
    group: undefined,
    align: 1,
    size: text.length,
    bytes: text.view(),
    relocations: [],
  };
  return at < 0 ? [...sections, directives] : sections.with(at, directives);
}

/** A relocation has no addend of its own: that is what its field holds. */
function withAddends({ bytes, relocations }: ObjectSection, machine: CoffMachine): Uint8Array {
  const filled = relocations.length > 0 ? bytes.slice() : bytes;
  for (const { offset, kind, symbol, addend } of relocations) {
    const isWide = isDataFixup(kind) && DATA_FIELDS[kind].bytes === 8;
    const value = BigInt(addend) + (machine.relocations.get(kind) === machine.relative ? 4n : 0n);
    if (fillData(isWide ? DataFixup.absolute64 : DataFixup.absolute32, filled, offset, value, true)) continue;
    refuse(`Cannot write an address that is ${addend} bytes from ${symbol.name} in four bytes`, NO_POSITION);
  }
  return filled;
}

/** CRC-32 without its two inversions, by which Microsoft's linker compares comdats that must match. */
function checksumOf(bytes: Uint8Array): number {
  let sum = 0;
  for (const byte of bytes) {
    sum ^= byte;
    for (let bit = 0; bit < 8; bit++) sum = sum >>> 1 ^ (sum & 1 ? 0xedb88320 : 0);
  }
  return sum;
}

function definitionOf(section: ObjectSection, index: number, flavor: CoffFlavor): SectionDefinition {
  const { name, size, group, bytes } = section;
  const plain = { name, size, relocationCount: Math.min(section.relocations.length, MOST_RELOCATIONS) };
  if (!group) return plain;
  const { signature, selection = "any" } = group;
  if (signature.section === index) {
    const checksum = selection === "exactmatch" ? checksumOf(bytes) : 0;
    return { ...plain, selection: SELECTIONS[selection], leader: signature, checksum };
  }
  // GNU ld would keep an associated table whose code it has dropped. It drops one that has the name of another.
  if (flavor === "mingw" && /^\.[px]data\$/.test(name)) return { ...plain, selection: SELECTIONS.any };
  return { ...plain, selection: ASSOCIATIVE, associated: signature.section as number };
}

function writeRelocations(
  out: ByteBuffer,
  { relocations }: ObjectSection,
  table: SymbolTable,
  machine: CoffMachine,
): void {
  function write(offset: number, symbol: number, type: number): void {
    out.number(4, offset);
    out.number(4, symbol);
    out.number(2, type);
  }
  // A first record then holds the count, itself included.
  if (relocations.length >= MOST_RELOCATIONS) write(relocations.length + 1, 0, 0);
  for (const { offset, kind, symbol } of relocations) {
    write(offset, table.indexOf(symbol), machine.relocations.get(kind)!);
  }
}

function headerOf(machine: number, sections: number, symbolsAt: number, symbols: number): ByteBuffer {
  const out = new ByteBuffer();
  if (sections > MOST_SECTIONS) {
    for (const half of [0, 0xffff, 2, machine]) out.number(2, half);
    out.extend(4);
    out.bytes(BIG_CLASS);
    out.extend(16);
    for (const word of [sections, symbolsAt, symbols]) out.number(4, word);
  } else {
    for (const half of [machine, sections]) out.number(2, half);
    for (const word of [0, symbolsAt, symbols, 0]) out.number(4, word);
  }
  return out;
}

function write(object: ObjectFile, flavor: CoffFlavor): Uint8Array<ArrayBuffer> {
  const machine = object.encoding.coff!;
  const sections = withDirectives(object, flavor);
  const isBig = sections.length > MOST_SECTIONS;
  const definitions = sections.map((section, index) => definitionOf(section, index, flavor));
  const table = new SymbolTable(definitions, object.symbols, isBig);

  const headers = new ByteBuffer();
  const file = new ByteBuffer();
  file.extend((isBig ? BIG_HEADER_BYTES : HEADER_BYTES) + SECTION_BYTES * sections.length);
  sections.forEach((section, index) => {
    const bytesAt = section.bytes.length > 0 ? file.length : 0;
    file.bytes(withAddends(section, machine));
    const relocationsAt = section.relocations.length > 0 ? file.length : 0;
    writeRelocations(file, section, table, machine);
    headers.bytes(table.sectionName(section.name));
    for (const word of [0, 0, section.size, bytesAt, relocationsAt, 0]) headers.number(4, word);
    headers.number(4, definitions[index].relocationCount);
    headers.number(4, flagsOf(section));
  });

  const header = headerOf(machine.machine, sections.length, file.length, table.count);
  header.bytes(headers.view());
  file.view().set(header.view());
  table.writeTo(file);
  return file.copy();
}

function fileFor(flavor: CoffFlavor): ObjectFileFormat {
  return {
    unwindTables: UNWIND_INFO,
    canRelocate: (kind, { coff }) => coff!.relocations.has(kind),
    write: (object) => write(object, flavor),
  };
}

export const COFF_FILES: Readonly<Record<CoffFlavor, ObjectFileFormat>> = {
  msvc: fileFor("msvc"),
  mingw: fileFor("mingw"),
};
