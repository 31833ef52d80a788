/**
 * Saves a Mach-O executable. Its header and load commands lie at the start of the first segment, and its tables in a
 * last one, `__LINKEDIT`, which ends with the signature. Its UUID is a digest of it, so equal inputs give equal files.
 *
 * @module
 */

import { type Deployment, type MachOMachine, packedVersion, PLATFORM_NUMBERS } from "../../../core/object/mach_o.ts";
import { ByteBuffer } from "../../../core/support/byte_buffer.ts";
import { sha256 } from "../../../core/support/sha256.ts";
import { roundUp, type Span } from "../placement.ts";
import { CONSTANT_SEGMENT, TEXT_SEGMENT } from "./segments.ts";
import { signatureBytes, signatureOf } from "./signature.ts";
import type { SymbolTables } from "./symbols.ts";

/** Where the image would like to lie. Nothing may be mapped below it. Every span here is relative to it. */
export const IMAGE_BASE = 2 ** 32;

export interface SectionHeader extends Span {
  readonly name: string;
  readonly align: number;
  readonly flags: number;
  readonly isBlank: boolean;
  /** For stubs and the GOT: the index of the first of their indirect symbols, and the size of a stub. */
  readonly firstIndirect?: number;
  readonly stubBytes?: number;
}

export interface Segment extends Span {
  readonly name: string;
  readonly sections: readonly SectionHeader[];
}

/** The segment with DWARF, and its whole pages. */
export interface DebugSegment extends Segment {
  readonly bytes: Uint8Array;
}

/** What does not depend on the layout. */
export interface Setting {
  readonly machine: MachOMachine;
  readonly deployment: Deployment;
  readonly libraries: readonly string[];
  readonly folders: readonly string[];
}

export interface Executable {
  readonly segments: readonly Segment[];
  /** The segments' bytes, with room for the header. */
  readonly bytes: Uint8Array;
  readonly debug: DebugSegment | undefined;
  readonly entry: number;
  readonly fixups: Uint8Array;
  readonly exports: Uint8Array;
  readonly symbols: SymbolTables;
  readonly hasThreadLocals: boolean;
  /** Libraries then look here for what they may share or replace, such as `operator new`. */
  readonly hasWeakExports: boolean;
}

const NEEDED = 0x80000000;

enum Command {
  symbols = 0x02,
  dynamicSymbols = 0x0b,
  library = 0x0c,
  loader = 0x0e,
  segment = 0x19,
  uuid = 0x1b,
  runPath = NEEDED | 0x1c,
  signature = 0x1d,
  main = NEEDED | 0x28,
  buildVersion = 0x32,
  exports = NEEDED | 0x33,
  fixups = NEEDED | 0x34,
}

enum Flag {
  noUndefined = 0x1,
  dynamic = 0x4,
  twoLevel = 0x80,
  weakExports = 0x8000,
  positionIndependent = 0x200000,
  threadLocals = 0x800000,
}

const MAGIC = 0xfeedfacf;
const EXECUTE = 2;
const READ = 1, WRITE = 2, RUN = 4;
const READ_ONLY_AFTER_FIXUPS = 0x10;
const NAME_BYTES = 16, UUID_BYTES = 16, HEADER_BYTES = 32, SEGMENT_BYTES = 72, SECTION_BYTES = 80;
/** The commands that every file has, and spare room for tools that add some. */
const OTHER_COMMAND_BYTES = 1024;

/** A number takes four bytes and a bigint eight. A string is a name of 16 bytes. */
type Field = number | bigint | string | Uint8Array;

function command(kind: Command, ...fields: Field[]): Uint8Array {
  const out = new ByteBuffer();
  out.numbers(4, kind, 0);
  for (const field of fields) {
    if (typeof field === "number") out.number(4, field);
    else if (typeof field === "bigint") out.integer(8, field);
    else if (typeof field === "string") out.text(field, NAME_BYTES);
    else out.bytes(field);
  }
  out.align(8);
  new DataView(out.view().buffer).setUint32(4, out.length, true);
  return out.view();
}

/** A command that holds its path's offset, then `fields`, and then the path. */
function pathCommand(kind: Command, path: string, ...fields: number[]): Uint8Array {
  return command(kind, 12 + 4 * fields.length, ...fields, new TextEncoder().encode(`${path}\0`));
}

function pathCommands({ libraries, folders }: Setting): Uint8Array[] {
  return [
    pathCommand(Command.loader, "/usr/lib/dyld"),
    // Any version of a library will do.
    ...libraries.map((path) => pathCommand(Command.library, path, 0, 0, 0)),
    ...folders.map((path) => pathCommand(Command.runPath, path)),
  ];
}

/** Room for the header and the load commands. */
export function headerBytes(setting: Setting, segments: number, sections: number): number {
  const own = HEADER_BYTES + SEGMENT_BYTES * segments + SECTION_BYTES * sections + OTHER_COMMAND_BYTES;
  return pathCommands(setting).reduce((sum, { length }) => sum + length, own);
}

function segmentCommand({ name, start, end, sections }: Segment, inFile: Span, access: number): Uint8Array {
  const headers = sections.flatMap((section): Field[] => {
    const { isBlank, align, flags, firstIndirect = 0, stubBytes = 0 } = section;
    const offset = isBlank ? 0 : inFile.start + section.start - start;
    const extent = [BigInt(IMAGE_BASE + section.start), BigInt(section.end - section.start), offset, Math.log2(align)];
    return [section.name, name, ...extent, 0, 0, flags, firstIndirect, stubBytes, 0];
  });
  const extent = [IMAGE_BASE + start, end - start, inFile.start, inFile.end - inFile.start].map(BigInt);
  const flags = name === CONSTANT_SEGMENT ? READ_ONLY_AFTER_FIXUPS : 0;
  return command(Command.segment, name, ...extent, access, access, sections.length, flags, ...headers);
}

export function writeExecutable(executable: Executable, setting: Setting): Uint8Array<ArrayBuffer> {
  const { segments, bytes, debug, symbols } = executable;
  const { machine, deployment } = setting;
  const out = new ByteBuffer();
  out.bytes(bytes);
  if (debug) out.bytes(debug.bytes);
  const tablesOffset = out.length;
  function append(table: Uint8Array): [offset: number, size: number] {
    const offset = out.length;
    out.bytes(table);
    out.align(8);
    return [offset, out.length - offset];
  }

  const [fixups, exports, [entriesAt], [indirectAt], strings] = [
    executable.fixups,
    executable.exports,
    symbols.entries,
    symbols.indirect,
    symbols.strings,
  ].map(append);
  out.align(16);
  const signedBytes = out.length;
  out.extend(signatureBytes(signedBytes));

  const tablesAt = (debug ?? segments.at(-1)!).end;
  const tablesEnd = tablesAt + roundUp(out.length - tablesOffset, machine.pageBytes);
  const [local, exported, imported] = symbols.counts;
  const version = packedVersion(deployment.version);
  const indirect = symbols.indirect.length > 0 ? [indirectAt, symbols.indirect.length / 4] : [0, 0];
  const unused = (count: number): number[] => Array(count).fill(0);
  const commands = [
    segmentCommand({ name: "__PAGEZERO", start: -IMAGE_BASE, end: 0, sections: [] }, { start: 0, end: 0 }, 0),
    ...segments.map((segment) => {
      const inFile = { start: segment.start, end: Math.min(segment.end, bytes.length) };
      return segmentCommand(segment, inFile, READ | (segment.name === TEXT_SEGMENT ? RUN : WRITE));
    }),
    ...debug ? [segmentCommand(debug, { start: bytes.length, end: tablesOffset }, READ)] : [],
    segmentCommand(
      { name: "__LINKEDIT", start: tablesAt, end: tablesEnd, sections: [] },
      { start: tablesOffset, end: out.length },
      READ,
    ),
    command(Command.fixups, ...fixups),
    command(Command.exports, ...exports),
    command(Command.symbols, entriesAt, local + exported + imported, ...strings),
    command(
      Command.dynamicSymbols,
      0,
      local,
      local,
      exported,
      local + exported,
      imported,
      ...unused(6),
      ...indirect,
      ...unused(4),
    ),
    command(Command.uuid, sha256(out.view()).subarray(0, UUID_BYTES)),
    // The SDK's version decides which behaviours the system keeps for old programs.
    command(Command.buildVersion, PLATFORM_NUMBERS[deployment.platform], version, version, 0),
    command(Command.main, BigInt(executable.entry), 0n),
    ...pathCommands(setting),
    command(Command.signature, signedBytes, out.length - signedBytes),
  ];

  const flags = Flag.noUndefined | Flag.dynamic | Flag.twoLevel | Flag.positionIndependent |
    (executable.hasThreadLocals ? Flag.threadLocals : 0) | (executable.hasWeakExports ? Flag.weakExports : 0);
  const header = new ByteBuffer();
  const commandBytes = commands.reduce((sum, { length }) => sum + length, 0);
  header.numbers(4, MAGIC, machine.cpuType, machine.cpuSubtype, EXECUTE, commands.length, commandBytes, flags, 0);
  for (const each of commands) header.bytes(each);

  const file = out.copy();
  file.set(header.view());
  file.set(signatureOf(file.subarray(0, signedBytes), segments[0].end), signedBytes);
  return file;
}
