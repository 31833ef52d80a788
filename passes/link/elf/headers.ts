/**
 * The headers of an image: the file's own, one for each segment, and one for each section.
 *
 * @module
 */

import { hasAttribute, SectionAttribute } from "../../../core/object/section.ts";
import { ELF_TYPES, flagBits } from "../../emit/elf_types.ts";
import type { StringTable } from "../../emit/object/elf_records.ts";
import type { Table } from "./dynamic.ts";
import { FRAME_INDEX } from "./frame_index.ts";
import type { Extent, Layout, PlacedSection, SegmentName } from "./layout.ts";
import { joinBytes, pack, type Row } from "./pack.ts";
import { PROPERTIES } from "./protections.ts";

export const INTERPRETER = ".interp";

const FILE_HEADER_BYTES = 64, PROGRAM_HEADER_BYTES = 56, SECTION_HEADER_BYTES = 64;
/** The magic number, 64 bits, little-endian, and the version. */
const IDENTIFICATION = [0x7f, 0x45, 0x4c, 0x46, 2, 1, 1];
const ELFOSABI_GNU = 3;
const ET_DYN = 3;

/** The `p_type`s. */
enum Segment {
  load = 1,
  dynamic = 2,
  interpreter = 3,
  note = 4,
  headers = 6,
  threadData = 7,
  frameIndex = 0x6474e550,
  stack = 0x6474e551,
  relro = 0x6474e552,
  properties = 0x6474e553,
}

const READ = 4, WRITE = 2, EXECUTE = 1;
const PERMISSIONS: Readonly<Record<SegmentName, number>> = {
  constants: READ,
  code: READ | EXECUTE,
  relro: READ | WRITE,
  variables: READ | WRITE,
};

const { loaded, code, data, threadLocal, none } = SectionAttribute;
const ATTRIBUTES: Readonly<Record<SegmentName, SectionAttribute>> = {
  constants: loaded,
  code,
  relro: data,
  variables: data,
};

/** The program headers. How many there are does not depend on where the layout starts. */
export function programHeaders({ sections, segments, threadData }: Layout): Row[] {
  const header = (type: Segment, flags: number, extent: Extent | undefined): Row[] => {
    if (extent === undefined) return [];
    const { offset, start, end, fileBytes, align } = extent;
    return [[type, flags, offset, start, start, fileBytes, end - start, align]];
  };
  const named = (name: string): Extent | undefined => sections.find((section) => section.name === name);
  const notes = sections.filter(({ segment, members }) => segment && members[0].kind === "note");
  const others = [
    ...header(Segment.interpreter, READ, named(INTERPRETER)),
    ...[...segments].flatMap(([name, extent]) => header(Segment.load, PERMISSIONS[name], extent)),
    ...header(Segment.dynamic, READ | WRITE, named(".dynamic")),
    ...notes.flatMap((note) => header(Segment.note, READ, note)),
    ...header(Segment.properties, READ, named(PROPERTIES)),
    ...header(Segment.threadData, READ, threadData),
    ...header(Segment.frameIndex, READ, named(FRAME_INDEX)),
    ...header(Segment.stack, READ | WRITE, { start: 0, end: 0, offset: 0, fileBytes: 0, align: 16 }),
    ...header(Segment.relro, READ, { ...segments.get("relro")!, align: 1 }),
  ];
  const fileBytes = (1 + others.length) * PROGRAM_HEADER_BYTES;
  const own = {
    start: FILE_HEADER_BYTES,
    end: FILE_HEADER_BYTES + fileBytes,
    offset: FILE_HEADER_BYTES,
    fileBytes,
    align: 8,
  };
  return [...header(Segment.headers, READ, own), ...others];
}

/** The size of what `leadingHeaders` gives. */
export function leadingBytes(layout: Layout): number {
  return FILE_HEADER_BYTES + programHeaders(layout).length * PROGRAM_HEADER_BYTES;
}

export interface FileFacts {
  readonly machine: number;
  readonly flags: number;
  readonly entry: number;
  readonly hasIfuncs: boolean;
  readonly sectionHeadersAt: number;
}

/** The file's header and the program headers. The last section holds the sections' names. */
export function leadingHeaders(layout: Layout, facts: FileFacts): Uint8Array {
  const { machine, flags, entry, hasIfuncs, sectionHeadersAt } = facts;
  const programs = programHeaders(layout);
  const sectionCount = 1 + layout.sections.length;
  return joinBytes([
    Uint8Array.of(...IDENTIFICATION, hasIfuncs ? ELFOSABI_GNU : 0),
    pack([8, 2, 2, 4, 8, 8, 8, 4], [[0, ET_DYN, machine, 1, entry, FILE_HEADER_BYTES, sectionHeadersAt, flags]]),
    pack([2, 2, 2], [
      [FILE_HEADER_BYTES, PROGRAM_HEADER_BYTES, programs.length],
      [SECTION_HEADER_BYTES, sectionCount, sectionCount - 1],
    ]),
    pack([4, 4, 8, 8, 8, 8, 8, 8], programs),
  ]);
}

/** Adds each name to `names`, in order, and gives its offset. */
export function addSectionNames(sections: readonly { readonly name: string }[], names: StringTable): number[] {
  return sections.map(({ name }) => names.add(name));
}

function typeOf({ isZeros, members: [{ kind }] }: PlacedSection): number {
  return ELF_TYPES[isZeros ? "zeros" : kind === "zeros" ? "bytes" : kind].number;
}

/** `nameOffsets` has an entry for each of the layout's sections. */
export function sectionHeaders(
  { sections }: Layout,
  tables: readonly Table[],
  nameOffsets: readonly number[],
): Uint8Array {
  const rows = sections.map((section, i): Row => {
    const { segment, members: [first], start, end, offset, align } = section;
    const table = first.input === undefined ? tables.find(({ name }) => name === section.name) : undefined;
    const attributes = (segment ? ATTRIBUTES[segment] : none) | (hasAttribute(first, threadLocal) ? threadLocal : none);
    const link = 1 + sections.findIndex(({ name }) => name === table?.link);
    const { type = typeOf(section), info = 0, entrySize = 0 } = table ?? {};
    return [
      nameOffsets[i],
      type,
      flagBits({ kind: "bytes", attributes }),
      start,
      offset,
      end - start,
      link,
      info,
      align,
      entrySize,
    ];
  });
  return pack([4, 4, 8, 8, 8, 8, 4, 4, 8, 8], [new Array(10).fill(0), ...rows]);
}
