/**
 * DWARF's line table: a header, and then one sequence of rows for each function.
 *
 * @module
 */

import { storeBytes } from "../../../core/dag/value_type.ts";
import type { ObjectTarget } from "../../../core/object/file.ts";
import type { SourceRow, Writer } from "../../../core/object/writer.ts";
import { pushSignedLeb, pushUnsignedLeb, unsignedLeb } from "../../../core/support/leb128.ts";
import { bytesOf } from "../text.ts";
import type { SourceFile } from "./chunk.ts";

const EXTENDED = 0;
const ADVANCE_ADDRESS = 2;
const ADVANCE_LINE = 3;
const SET_FILE = 4;
const SET_COLUMN = 5;
const NEGATE_STATEMENT = 6;
const END_PROLOGUE = 10;
const END_SEQUENCE = 1;
const SET_ADDRESS = 2;
const SET_DISCRIMINATOR = 4;

/** How many operands each standard opcode takes. The opcodes after them move both the address and the line. */
const OPERAND_COUNTS = [0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1];
const FIRST_SPECIAL = OPERAND_COUNTS.length + 1;
const LINE_BASE = -5;
const LINE_RANGE = 14;
/** The format of entries with one field: a path, as a string. */
const ONLY_PATHS = [1, 0x01, 0x08];

/** A table's files are numbered in order. Only DWARF 5 has a file 0, so the first number decides the table's version. */
export interface NumberedFile extends SourceFile {
  readonly number: number;
}

/** Where the code from one point on came from. */
export interface Row extends SourceRow {
  readonly point: { readonly at: number };
}

/** What a sequence starts with. */
const INITIAL: SourceRow = { file: 1, line: 1, column: 0, endsPrologue: false, isStatement: true, discriminator: 0 };

/** A function's code, by its first label and by its offsets in the section. */
interface Extent {
  readonly label: string;
  readonly start: number;
  readonly end: number;
}

/** Version 5 describes its lists of directories and files, and numbers both from 0. The only directory is the unit's. */
function fileList(files: readonly SourceFile[], version: number): Uint8Array {
  if (version < 5) return bytesOf(`\0${files.map(({ file }) => `${file}\0\0\0\0`).join("")}\0`);
  const list = (paths: readonly string[]): string =>
    `${String.fromCharCode(...ONLY_PATHS, ...unsignedLeb(paths.length))}${paths.join("\0")}\0`;
  return bytesOf(list([files[0].directory]) + list(files.map(({ file }) => file)));
}

/** `name` sets the table's labels apart. */
export function openLineTable(
  out: Writer,
  paths: readonly NumberedFile[],
  target: Pick<ObjectTarget, "format" | "layout" | "dwarfVersion">,
  name: string,
): void {
  const { format, layout } = target;
  const dwarfVersion = paths[0].number === 0 ? 5 : Math.min(target.dwarfVersion, 4);
  const start = `${name}_start`;
  const files = fileList(paths, dwarfVersion);
  const operationsPerInstruction = dwarfVersion < 4 ? [] : [1];
  const settings = [1, ...operationsPerInstruction, 1, LINE_BASE & 0xff, LINE_RANGE, FIRST_SPECIAL, ...OPERAND_COUNTS];
  out.section(format.debugSection("line"));
  out.address(4, { plus: `${name}_end`, minus: start });
  out.label(start);
  out.integer(2, BigInt(dwarfVersion));
  if (dwarfVersion === 5) out.bytes([storeBytes(layout.pointer()), 0]);
  out.integer(4, BigInt(settings.length + files.length));
  out.bytes(settings);
  out.string(files);
}

export function closeLineTable(out: Writer, { format }: Pick<ObjectTarget, "format">, name: string): void {
  out.section(format.debugSection("line"));
  out.define(`${name}_end`);
}

/** Adds a row, so many bytes and lines after the last. */
function advance(program: number[], bytes: number, lines: number): void {
  if (lines < LINE_BASE || lines >= LINE_BASE + LINE_RANGE) {
    program.push(ADVANCE_LINE);
    pushSignedLeb(program, lines);
    lines = 0;
  }
  const special = FIRST_SPECIAL + lines - LINE_BASE;
  if (special + LINE_RANGE * bytes > 0xff) {
    program.push(ADVANCE_ADDRESS);
    pushUnsignedLeb(program, bytes);
    bytes = 0;
  }
  program.push(special + LINE_RANGE * bytes);
}

/** Writes one sequence of rows, in the section that the writer is in. */
export class LineProgram {
  /** Bytes that the writer has not been given yet. */
  #program: number[] = [];
  #last = INITIAL;

  constructor(private readonly out: Writer, start: string, private readonly addressBytes: number) {
    this.jumpTo(start);
  }

  jumpTo(label: string): void {
    this.#program.push(EXTENDED, 1 + this.addressBytes, SET_ADDRESS);
    this.#flush();
    this.out.address(this.addressBytes, { plus: label });
  }

  /** Moves on by the distance between two labels. */
  pass(from: string, to: string): void {
    this.#program.push(ADVANCE_ADDRESS);
    this.#flush();
    this.out.distance(from, to);
  }

  /** Adds a row so many bytes further on. */
  add(row: SourceRow, bytes: number): void {
    const program = this.#program;
    const last = this.#last;
    if (row.file !== last.file) {
      program.push(SET_FILE);
      pushUnsignedLeb(program, row.file);
    }
    if (row.column !== last.column) {
      program.push(SET_COLUMN);
      pushUnsignedLeb(program, row.column);
    }
    if (row.discriminator) {
      const operand = unsignedLeb(row.discriminator);
      program.push(EXTENDED, 1 + operand.length, SET_DISCRIMINATOR, ...operand);
    }
    if (row.isStatement !== last.isStatement) program.push(NEGATE_STATEMENT);
    if (row.endsPrologue) program.push(END_PROLOGUE);
    advance(program, bytes, row.line - last.line);
    this.#last = row;
  }

  /** Ends the code so many bytes further on. */
  end(bytes: number): void {
    this.#program.push(ADVANCE_ADDRESS, ...unsignedLeb(bytes), EXTENDED, 1, END_SEQUENCE);
    this.#flush();
  }

  #flush(): void {
    this.out.bytes(this.#program);
    this.#program = [];
  }
}

export function writeRows(
  out: Writer,
  { label, start, end }: Extent,
  rows: readonly Row[],
  { format, layout }: ObjectTarget,
): void {
  out.section(format.debugSection("line"));
  const program = new LineProgram(out, label, storeBytes(layout.pointer()));
  let at = start;
  for (const row of rows) {
    program.add(row, row.point.at - at);
    at = row.point.at;
  }
  program.end(end - at);
}
