/**
 * Source lines for debuggers. The writer makes the line table from the lines that we mark; we add the
 * DWARF 4 unit that points to it and names each function, without which a debugger would not look.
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

// deno-fmt-ignore
const ABBREVIATIONS = [
  1, COMPILE_UNIT, 1, NAME, STRING, DIRECTORY, STRING, STATEMENT_LIST, SECTION_OFFSET, LOW_PC, ADDRESS,
  RANGES, SECTION_OFFSET, 0, 0,
  2, SUBPROGRAM, 0, NAME, STRING, LINKAGE_NAME, STRING, LOW_PC, ADDRESS, HIGH_PC, DATA4, 0, 0,
  0,
];

export interface FunctionExtent {
  readonly name: string;
  readonly start: string;
  readonly end: string;
}

const fileNumbers = new WeakMap<Module, ReadonlyMap<string, number>>();

function pathOf({ directory, file }: SourceFile): string {
  return file.startsWith("/") || !directory ? file : `${directory}/${file}`;
}

function numbersOf(module: Module): ReadonlyMap<string, number> {
  if (!fileNumbers.has(module)) {
    const paths = new Set(module.sourceFiles.map(pathOf).filter(Boolean));
    fileNumbers.set(module, new Map(Array.from(paths, (path, i) => [path, i + 1])));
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
    if (file) out.sourceLine(file, location.line, location.column & 0xffff, count++ === 1);
  };
}

export function writeDebugUnit(
  out: Writer,
  module: Module,
  functions: readonly FunctionExtent[],
  { labelPrefix, debugSection, keepsDebugApart }: ObjectFormat,
): void {
  if (numbersOf(module).size === 0 || functions.length === 0) return;
  const bytes = storeBytes(module.layout.pointer());
  const [{ directory, file }] = module.sourceFiles;
  const label = (name: string): string => `${labelPrefix}debug_${name}`;
  const offsetOf = (name: string): void => keepsDebugApart ? out.zeros(4) : out.address(4, { plus: label(name) });
  function open(name: string): void {
    out.section(debugSection(name));
    out.label(label(name));
  }

  open("abbrev");
  out.bytes(ABBREVIATIONS);

  open("info");
  out.address(4, { plus: label("end"), minus: label("start") });
  out.label(label("start"));
  out.integer(2, 4n);
  offsetOf("abbrev");
  out.bytes([bytes, 1]);
  writeName(out, module.sourceFileName ?? file);
  writeName(out, directory);
  offsetOf("line");
  out.zeros(bytes);
  offsetOf("ranges");
  for (const { name, start, end } of functions) {
    out.bytes([2]);
    writeName(out, name);
    writeName(out, name);
    out.address(bytes, { plus: start });
    out.address(4, { plus: end, minus: start });
  }
  out.zeros(1);
  out.label(label("end"));

  open("ranges");
  for (const { start, end } of functions) for (const plus of [start, end]) out.address(bytes, { plus });
  out.zeros(2 * bytes);

  open("line");
}
