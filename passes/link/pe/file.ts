/**
 * Saves a PE32+ file: its headers, and then each section's bytes.
 *
 * The image asks for all of the loader's protections: a random base from the whole address space, and no execution of
 * data. It has no time stamp, so equal inputs give equal files.
 *
 * @module
 */

import { hasAttribute, SectionAttribute } from "../../../core/object/section.ts";
import { ByteBuffer } from "../../../core/support/byte_buffer.ts";
import { roundUp, type Span } from "../placement.ts";

/** Where the image would like to lie. Every other address here is relative to it: an RVA. */
export const IMAGE_BASE = 0x140000000;
export const PAGE = 0x1000;

export interface PeSection extends Span {
  readonly name: string;
  readonly attributes: SectionAttribute;
  /** Zeros follow them, up to the section's end. */
  readonly bytes: Uint8Array;
}

/** The tables that the loader finds through the header, by their places there. */
export enum Directory {
  exports = 0,
  imports = 1,
  resources = 2,
  exceptions = 3,
  baseRelocations = 5,
  threadStorage = 9,
  importAddresses = 12,
}

export interface PeImage {
  readonly sections: readonly PeSection[];
  readonly directories: ReadonlyMap<Directory, Span | undefined>;
  readonly entry: number;
  readonly hasConsole: boolean;
  readonly stackBytes: number;
}

const FILE_ALIGN = 0x200;
const DOS_BYTES = 0x40, FILE_HEADER_BYTES = 24, OPTIONAL_HEADER_BYTES = 240, SECTION_HEADER_BYTES = 40;
const DIRECTORY_COUNT = 16;
const NAME_BYTES = 8;
const AMD64 = 0x8664;
const PE32_PLUS = 0x20b;
const EXECUTABLE_IMAGE = 0x2, LARGE_ADDRESS_AWARE = 0x20;
const HIGH_ENTROPY = 0x20, DYNAMIC_BASE = 0x40, NO_EXECUTE = 0x100, TERMINAL_SERVER_AWARE = 0x8000;
const WINDOWED = 2, CONSOLE = 3;
const HEAP_BYTES = 2 ** 20;

enum Flag {
  code = 0x20,
  data = 0x40,
  zeros = 0x80,
  discardable = 0x2000000,
  execute = 0x20000000,
  read = 0x40000000,
  write = 0x80000000,
}

export function headerBytes(sections: number): number {
  return roundUp(DOS_BYTES + FILE_HEADER_BYTES + OPTIONAL_HEADER_BYTES + SECTION_HEADER_BYTES * sections, FILE_ALIGN);
}

function flagsOf(section: PeSection): number {
  if (hasAttribute(section, SectionAttribute.executable)) return Flag.code | Flag.execute | Flag.read;
  return (section.bytes.length > 0 ? Flag.data : Flag.zeros) | Flag.read |
    (hasAttribute(section, SectionAttribute.writable) ? Flag.write : 0) |
    (hasAttribute(section, SectionAttribute.loaded) ? 0 : Flag.discardable);
}

function roomFor({ bytes }: PeSection): number {
  return roundUp(bytes.length, FILE_ALIGN);
}

function writeOptionalHeader(out: ByteBuffer, image: PeImage): void {
  const { sections, directories } = image;
  const total = (flag: Flag): number =>
    sections.filter((each) => flagsOf(each) & flag).reduce((sum, { start, end }) => sum + end - start, 0);
  out.numbers(2, PE32_PLUS, 14);
  out.numbers(4, ...[Flag.code, Flag.data, Flag.zeros].map((flag) => roundUp(total(flag), FILE_ALIGN)));
  out.numbers(4, image.entry, sections[0].start);
  out.integer(8, BigInt(IMAGE_BASE));
  out.numbers(4, PAGE, FILE_ALIGN);
  // The versions of the system, the image and the subsystem.
  out.numbers(2, 6, 0, 0, 0, 6, 0);
  out.numbers(4, 0, roundUp(sections.at(-1)!.end, PAGE), headerBytes(sections.length), 0);
  out.number(2, image.hasConsole ? CONSOLE : WINDOWED);
  out.number(2, HIGH_ENTROPY | DYNAMIC_BASE | NO_EXECUTE | TERMINAL_SERVER_AWARE);
  for (const bytes of [image.stackBytes, PAGE, HEAP_BYTES, PAGE]) out.integer(8, BigInt(bytes));
  out.numbers(4, 0, DIRECTORY_COUNT);
  for (let i = 0; i < DIRECTORY_COUNT; i++) {
    const { start, end } = directories.get(i) ?? { start: 0, end: 0 };
    out.numbers(4, end > start ? start : 0, end - start);
  }
}

/** Requires: the sections are not empty, and each starts on the page after the one before. */
export function writePe(image: PeImage): Uint8Array<ArrayBuffer> {
  const { sections } = image;
  const out = new ByteBuffer();
  // Debuggers find their sections' long names in a table after the symbols, of which there are none.
  const longNames = new ByteBuffer();
  const isLong = ({ name, attributes }: PeSection): boolean =>
    name.length > NAME_BYTES && attributes === SectionAttribute.none;
  let offset = headerBytes(sections.length);
  const end = sections.reduce((sum, section) => sum + roomFor(section), offset);

  out.text("MZ", DOS_BYTES - 4);
  out.number(4, DOS_BYTES);
  out.text("PE", 4);
  out.numbers(2, AMD64, sections.length);
  out.numbers(4, 0, sections.some(isLong) ? end : 0, 0);
  out.numbers(2, OPTIONAL_HEADER_BYTES, EXECUTABLE_IMAGE | LARGE_ADDRESS_AWARE);
  writeOptionalHeader(out, image);
  for (const section of sections) {
    out.text(isLong(section) ? `/${4 + longNames.length}` : section.name, NAME_BYTES);
    if (isLong(section)) longNames.text(section.name);
    out.numbers(4, section.end - section.start, section.start, roomFor(section), roomFor(section) && offset);
    out.numbers(4, 0, 0, 0, flagsOf(section));
    offset += roomFor(section);
  }
  for (const { bytes } of sections) {
    out.align(FILE_ALIGN);
    out.bytes(bytes);
  }
  out.align(FILE_ALIGN);
  if (longNames.length > 0) out.number(4, 4 + longNames.length);
  out.bytes(longNames.view());
  return out.copy();
}
