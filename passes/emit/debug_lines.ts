/**
 * Source lines for debuggers. The writer makes the line table from the lines that we mark; we add the
 * DWARF unit that points to it and names each function, without which a debugger would not look.
 *
 * @module
 */

import { storeBytes } from "../../core/dag/value_type.ts";
import type { DebugLocation, SourceFile } from "../../core/ir/instruction.ts";
import type { Module } from "../../core/ir/module.ts";
import type { ObjectFormat } from "../../core/object/format.ts";
import type { Writer } from "../../core/object/writer.ts";
import { bytesOf } from "./text.ts";

const COMPILE_UNIT = 0x11;
const SUBPROGRAM = 0x2e;
const NAME = 0x03;
const STATEMENT_LIST = 0x10;
const LOW_PC = 0x11;
const HIGH_PC = 0x12;
const DIRECTORY = 0x1b;
const RANGES = 0x55;
const LINKAGE_NAME = 0x6e;
const ADDRESS = 0x01;
const DATA4 = 0x06;
const STRING = 0x08;
const SECTION_OFFSET = 0x17;
const FULL_UNIT = 0x01;
const FROM_START_TO_END = 0x06;
/** A table of range lists starts with its length, its version, two sizes, and a count of offsets. */
const RANGE_HEADER_BYTES = 12;

/** Before version 4, an offset is plain data, and a function's end is an address. */
function abbreviations(version: number): number[] {
  const offset = version < 4 ? DATA4 : SECTION_OFFSET;
  // deno-fmt-ignore
  return [
    1, COMPILE_UNIT, 1, NAME, STRING, DIRECTORY, STRING, STATEMENT_LIST, offset, LOW_PC, ADDRESS, RANGES, offset, 0, 0,
    2, SUBPROGRAM, 0, NAME, STRING, LINKAGE_NAME, STRING, LOW_PC, ADDRESS, HIGH_PC, version < 4 ? ADDRESS : DATA4, 0, 0,
    0,
  ];
}

/** The nearest version that we write to the one that the module asks for. */
export function dwarfVersionOf({ flags }: Module): number {
  return Math.min(Math.max(Number(flags.get("Dwarf Version")) || 4, 2), 5);
}

export interface FunctionExtent {
  readonly name: string;
  readonly start: string;
  readonly end: string;
}

const fileNumbers = new WeakMap<Module, ReadonlyMap<string, number>>();

/** A path that starts at the root, or at one of Windows' drives or shares. */
const ABSOLUTE = /^([a-z]:)?[/\\]/i;

function pathOf({ directory, file }: SourceFile): string {
  return ABSOLUTE.test(file) || !directory ? file : `${directory}/${file}`;
}

function numbersOf(module: Module): ReadonlyMap<string, number> {
  if (!fileNumbers.has(module)) {
    const paths = new Set(module.sourceFiles.map(pathOf).filter(Boolean));
    // Only DWARF 5 has a file 0, so naming one makes an assembler write that version.
    const first = dwarfVersionOf(module) === 5 ? 0 : 1;
    fileNumbers.set(module, new Map(Array.from(paths, (path, i) => [path, first + i])));
  }
  return fileNumbers.get(module)!;
}

function writeName(out: Writer, name: string): void {
  out.string(bytesOf(`${name.replaceAll("\0", "")}\0`));
}

/** Goes before any function. */
export function writeSourceFiles(out: Writer, module: Module): void {
  for (const [path, number] of numbersOf(module)) out.sourceFile(number, path.replaceAll("\0", ""));
}

/** Marks each new location in turn. The second that it sees ends the prologue. */
export function lineMarker(out: Writer, module: Module): (location: DebugLocation | undefined) => void {
  const numbers = numbersOf(module);
  let last: DebugLocation | undefined;
  let count = 0;
  return (location) => {
    if (location === undefined || location === last || location.line === 0) return;
    last = location;
    const file = numbers.get(pathOf(location));
    if (file !== undefined) out.sourceLine(file, location.line, location.column & 0xffff, count++ === 1);
  };
}

export function writeDebugUnit(
  out: Writer,
  module: Module,
  functions: readonly FunctionExtent[],
  { labelPrefix, debugSection, keepsDebugApart, debugOrigin }: ObjectFormat,
): void {
  if (numbersOf(module).size === 0 || functions.length === 0) return;
  const bytes = storeBytes(module.layout.pointer());
  const [{ directory, file }] = module.sourceFiles;
  const label = (name: string): string => `${labelPrefix}debug_${name}`;
  const version = dwarfVersionOf(module);
  function offsetOf(name: string, offset = 0n): void {
    if (!keepsDebugApart) out.address(4, { plus: label(name), offset, origin: debugOrigin });
    else if (offset) out.integer(4, offset);
    else out.zeros(4);
  }
  function open(name: string): void {
    out.section(debugSection(name));
    out.label(label(name));
  }

  open("abbrev");
  out.bytes(abbreviations(version));

  open("info");
  out.address(4, { plus: label("end"), minus: label("start") });
  out.label(label("start"));
  out.integer(2, BigInt(version));
  if (version === 5) out.bytes([FULL_UNIT, bytes]);
  offsetOf("abbrev");
  out.bytes(version === 5 ? [1] : [bytes, 1]);
  writeName(out, module.sourceFileName ?? file);
  writeName(out, directory);
  offsetOf("line");
  out.zeros(bytes);
  if (version === 5) offsetOf("rnglists", BigInt(RANGE_HEADER_BYTES));
  else offsetOf("ranges");
  for (const { name, start, end } of functions) {
    out.bytes([2]);
    writeName(out, name);
    writeName(out, name);
    out.address(bytes, { plus: start });
    if (version < 4) out.address(bytes, { plus: end });
    else out.address(4, { plus: end, minus: start });
  }
  out.zeros(1);
  out.label(label("end"));

  open(version === 5 ? "rnglists" : "ranges");
  (version === 5 ? writeRangeList : writeRanges)(out, functions, bytes);

  open("line");
}

function writeRanges(out: Writer, functions: readonly FunctionExtent[], addressBytes: number): void {
  for (const { start, end } of functions) for (const plus of [start, end]) out.address(addressBytes, { plus });
  out.zeros(2 * addressBytes);
}

function writeRangeList(out: Writer, functions: readonly FunctionExtent[], addressBytes: number): void {
  const listBytes = functions.length * (1 + 2 * addressBytes) + 1;
  out.integer(4, BigInt(RANGE_HEADER_BYTES - 4 + listBytes));
  out.integer(2, 5n);
  out.bytes([addressBytes, 0]);
  out.zeros(4);
  for (const { start, end } of functions) {
    out.bytes([FROM_START_TO_END]);
    for (const plus of [start, end]) out.address(addressBytes, { plus });
  }
  out.zeros(1);
}
