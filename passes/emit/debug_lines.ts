/**
 * Source lines for debuggers. The assembler builds the line table from `.file` and `.loc`; we add the
 * DWARF 4 unit that points to it and names each function, without which a debugger would not look.
 *
 * @module
 */

import type { DebugLocation, SourceFile } from "../../core/ir/instruction.ts";
import type { Module } from "../../core/ir/module.ts";
import type { ObjectFormat } from "../../core/object_format.ts";
import { storeBytes } from "../../core/value_type.ts";
import { stringLiteral } from "./text.ts";

const COMPILE_UNIT = 0x11, SUBPROGRAM = 0x2e;
const NAME = 0x03, STATEMENT_LIST = 0x10, LOW_PC = 0x11, HIGH_PC = 0x12, DIRECTORY = 0x1b, RANGES = 0x55;
const LINKAGE_NAME = 0x6e;
const ADDRESS = 0x01, DATA4 = 0x06, STRING = 0x08, SECTION_OFFSET = 0x17;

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

function quoted(bytes: string): string {
  return stringLiteral(Array.from(bytes.replaceAll("\0", ""), (byte) => byte.charCodeAt(0)));
}

/** Goes before any function. */
export function fileDirectives(module: Module): string {
  return Array.from(numbersOf(module), ([path, number]) => `\t.file\t${number} ${quoted(path)}\n`).join("");
}

/** Gives the directive for each new location in turn. The second that it sees ends the prologue. */
export function lineMarker(module: Module): (location: DebugLocation | undefined) => string {
  const numbers = numbersOf(module);
  let last: DebugLocation | undefined, count = 0;
  return (location) => {
    if (location === undefined || location === last || location.line === 0) return "";
    last = location;
    const file = numbers.get(pathOf(location));
    return file
      ? `\t.loc\t${file} ${location.line} ${location.column & 0xffff}${count++ === 1 ? " prologue_end" : ""}\n`
      : "";
  };
}

export function debugUnit(
  module: Module,
  functions: readonly FunctionExtent[],
  { labelPrefix, debugSection, debugOffset }: ObjectFormat,
): string {
  if (numbersOf(module).size === 0 || functions.length === 0) return "";
  const bytes = storeBytes(module.layout.pointer()),
    address = `\t.${bytes}byte\t`,
    [{ directory, file }] = module.sourceFiles;
  const subprograms = functions.map(({ name, start, end }) =>
    `\t.byte\t2\n${`\t.asciz\t${quoted(name)}\n`.repeat(2)}${address}${start}\n\t.4byte\t${end}-${start}\n`
  );
  const label = (name: string): string => `${labelPrefix}debug_${name}`;
  const section = (name: string): string => `${debugSection(name)}${label(name)}:\n`;
  const offset = (name: string): string => `\t.4byte\t${debugOffset(label(name))}\n`;
  return [
    `${section("abbrev")}\t.byte\t${ABBREVIATIONS.join()}\n`,
    `${section("info")}\t.4byte\t${label("end")}-${label("start")}\n${label("start")}:\n\t.2byte\t4\n`,
    `${offset("abbrev")}\t.byte\t${bytes},1\n`,
    `\t.asciz\t${quoted(module.sourceFileName ?? file)}\n\t.asciz\t${quoted(directory)}\n`,
    `${offset("line")}${address}0\n${offset("ranges")}${subprograms.join("")}\t.byte\t0\n${label("end")}:\n`,
    section("ranges"),
    ...functions.map(({ start, end }) => `${address}${start},${end}\n`),
    `${address}0,0\n${section("line")}`,
  ].join("");
}
