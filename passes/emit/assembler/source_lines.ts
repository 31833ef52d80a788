/**
 * The directives `.file` and `.loc`. Assembly shares the compiler's line table. Its files come after the compiler's, and
 * so keep their numbers only in a module that has none. A row within a function joins that function's own, and the rows
 * in any other buffer make a sequence that runs to its end.
 *
 * @module
 */

import { type Cursor, mistake } from "../../../core/assembler/cursor.ts";
import type { SourceRow } from "../../../core/object/writer.ts";
import type { SourceFile } from "../object/chunk.ts";
import type { SectionBuffer } from "../object/fragments.ts";
import { type Row, writeRows } from "../object/line_table.ts";
import type { Directives, ModuleAssembler } from "./module_assembler.ts";

const MOST_FILES = 2 ** 16;
/** Fills a gap between two numbers. */
const NO_FILE: SourceFile = { file: "<unknown>", directory: "" };

export class SourceLines {
  /** The numbers that the compiler has given to files, in order. */
  readonly compilerFiles: number[] = [];
  /** `is_stmt` holds until it is given again. */
  isStatement = true;
  /** By the number that assembly gave. */
  readonly #files: (SourceFile | undefined)[] = [];
  readonly #sequences = new Map<SectionBuffer, { readonly label: string; readonly rows: Row[] }>();

  constructor(private readonly assembler: ModuleAssembler) {}

  /** What turns one of assembly's numbers into the table's. */
  get #shift(): number {
    return (this.compilerFiles.at(-1) ?? -1) + 1;
  }

  addFile(number: number, file: SourceFile): void {
    if (number >= MOST_FILES) mistake(`a file's number is below ${MOST_FILES}`);
    const known = this.#files[number] ??= file;
    if (known.file !== file.file || known.directory !== file.directory) mistake("another file has this number");
  }

  addRow(given: SourceRow): void {
    const { assembler, assembler: { writer } } = this;
    const isOwn = this.#files[given.file] !== undefined;
    if (!isOwn && !this.compilerFiles.includes(given.file)) mistake('no ".file" has given this number');
    const file = given.file + (isOwn ? this.#shift : 0);
    if (assembler.frames.isInFunction(writer)) return writer.sourceLine({ ...given, file });
    if (!this.#sequences.has(writer.buffer)) {
      const label = assembler.here();
      writer.share(label);
      this.#sequences.set(writer.buffer, { label, rows: [] });
    }
    this.#sequences.get(writer.buffer)!.rows.push({ ...given, file, point: writer.buffer.here() });
  }

  /** Requires: the layout is finished. */
  write(): void {
    const { summary, target } = this.assembler;
    for (let number = this.#shift > 0 || this.#files[0] ? 0 : 1; number < this.#files.length; number++) {
      const { file, directory } = this.#files[number] ?? NO_FILE;
      const isWhole = directory === "" || file.startsWith("/") || this.#shift + number === 0;
      summary.sourceFile(this.#shift + number, isWhole ? file : `${directory}/${file}`, directory);
    }
    for (const [{ size }, { label, rows }] of this.#sequences) {
      writeRows(summary, { label, start: rows[0].point.at, end: size }, rows, target);
    }
  }
}

function acceptNumber(cursor: Cursor): number | undefined {
  const digits = cursor.match(/(0x[\da-f]+|\d+)\b/iy)?.[1];
  return digits === undefined ? undefined : Number(digits);
}

function readNumber(cursor: Cursor): number {
  const number = acceptNumber(cursor) ?? cursor.expected("a number");
  return number < 2 ** 31 ? number : mistake("a number is too large");
}

function readPath(cursor: Cursor): string {
  return cursor.string().filter(Boolean).map((byte) => String.fromCharCode(byte)).join("");
}

export const LINE_DIRECTIVES: Directives = {
  ".file"(cursor, { lines }): void {
    const number = acceptNumber(cursor);
    if (number !== undefined) {
      const first = readPath(cursor);
      const [directory, file] = cursor.peek() === '"' ? [first, readPath(cursor)] : ["", first];
      lines.addFile(number, { directory, file: file || NO_FILE.file });
    }
    // The table has no place for a checksum or for the file's text.
    cursor.rest();
  },
  ".loc"(cursor, { lines }): void {
    const [file, line, column] = [readNumber(cursor), readNumber(cursor), acceptNumber(cursor) ?? 0];
    let endsPrologue = false;
    let discriminator = 0;
    for (let option = cursor.word(); option !== undefined; option = cursor.word()) {
      if (option === "prologue_end") endsPrologue = true;
      else if (option === "is_stmt") lines.isStatement = readNumber(cursor) !== 0;
      else if (option === "discriminator") discriminator = readNumber(cursor);
      else if (option === "isa") readNumber(cursor);
      else if (option !== "basic_block" && option !== "epilogue_begin") mistake(`unknown option "${option}"`);
    }
    lines.addRow({ file, line, column: column & 0xffff, endsPrologue, isStatement: lines.isStatement, discriminator });
  },
};
