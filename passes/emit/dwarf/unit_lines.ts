/**
 * Line tables that an assembler cannot make: one for each of several units, or one with addresses of two bytes.
 * Functions keep their rows as data, and the tables are spelled out when the module is joined.
 *
 * @module
 */

import type { DebugNode } from "../../../core/ir/debug/node.ts";
import type { SourceRow, Writer } from "../../../core/object/writer.ts";
import type { FunctionNames } from "../names.ts";
import { closeLineTable, LineProgram, openLineTable } from "../object/line_table.ts";
import { withoutZeros } from "./files.ts";
import type { FunctionShare } from "./function.ts";
import type { Setting } from "./setting.ts";

/** The numbers of one row. */
const enum Field {
  file,
  line,
  column,
  endsPrologue,
  isStatement,
  discriminator,
  offset,
  count,
}

/** A function's rows. */
export interface KeptRows {
  readonly fields: Uint32Array;
  /** The size of the code, if that and the rows' offsets are known. */
  readonly size: number | undefined;
  /** With a row's index after it, this is the label of that row's code. */
  readonly prefix: string;
}

/** Stands in for the writer, as far as rows go. */
export class RowKeeper implements Pick<Writer, "sourceLine"> {
  readonly #fields: number[] = [];
  readonly #prefix: string;

  constructor(private readonly out: Writer, private readonly names: FunctionNames) {
    this.#prefix = `${names.label("DQ", 0)}_`;
  }

  sourceLine({ file, line, column, endsPrologue, isStatement, discriminator }: SourceRow): void {
    const label = this.#prefix + this.#fields.length / Field.count;
    if (this.out.measure) this.out.label(label);
    else this.out.define(label);
    this.#fields.push(file, line, column, Number(endsPrologue), Number(isStatement), discriminator, 0);
  }

  /** Requires: the function's frame has been closed. */
  finish(): KeptRows {
    const { out, names: { start, end } } = this;
    const fields = Uint32Array.from(this.#fields);
    for (let row = 0; out.measure && row < fields.length / Field.count; row++) {
      fields[row * Field.count + Field.offset] = out.measure(start, this.#prefix + row);
    }
    return { fields, size: out.measure?.(start, end), prefix: this.#prefix };
  }
}

/** One unit's table. It lists only the files that the unit uses, so their numbers are not the module's. */
export class UnitLines {
  /** By the module's number. */
  readonly #numbers = new Map<number, number>();

  constructor(private readonly unit: DebugNode, readonly label: string, private readonly setting: Setting) {
    this.renumber(setting.files.numberOf(unit.fields.file));
  }

  readonly renumber = (file: number): number => {
    let number = this.#numbers.get(file);
    if (number === undefined) this.#numbers.set(file, number = this.setting.files.first + this.#numbers.size);
    return number;
  };

  /** Requires: nothing else will ask for a file's number. */
  write(out: Writer, shares: readonly FunctionShare[]): void {
    const { label, setting: { format, files, version, module: { layout } } } = this;
    for (const { rows } of shares) {
      for (let at = 0; at < rows!.fields.length; at += Field.count) this.renumber(rows!.fields[at + Field.file]);
    }
    const directory = withoutZeros(this.unit.fields.file?.fields.directory ?? "");
    const listed = Array.from(this.#numbers, ([file, number]) => ({ number, file: files.pathOf(file), directory }));
    out.section(format.debugSection("line"));
    out.label(label);
    openLineTable(out, listed, { format, layout, dwarfVersion: version }, label);
    for (const share of shares) this.#writeRows(out, share);
    closeLineTable(out, { format }, label);
  }

  #writeRows(out: Writer, { start, end, rows }: FunctionShare): void {
    const { fields, size, prefix } = rows!;
    const { addressBytes, format } = this.setting;
    const program = new LineProgram(out, start, addressBytes);
    // A writer of bytes has no distances between another's labels, nor has an assembler if the linker shortens code.
    const usesAddresses = out.measure !== undefined || format.hasLinkerRelaxation === true;
    let lastLabel = start;
    let lastOffset = 0;
    /** Gives the bytes that are still to be passed. */
    function moveTo(label: string, offset: number): number {
      const bytes = offset - lastOffset;
      lastOffset = offset;
      if (size !== undefined) return bytes;
      if (usesAddresses) program.jumpTo(label);
      else program.pass(lastLabel, label);
      lastLabel = label;
      return 0;
    }

    for (let at = 0; at < fields.length; at += Field.count) {
      const row = {
        file: this.renumber(fields[at + Field.file]),
        line: fields[at + Field.line],
        column: fields[at + Field.column],
        endsPrologue: fields[at + Field.endsPrologue] === 1,
        isStatement: fields[at + Field.isStatement] === 1,
        discriminator: fields[at + Field.discriminator],
      };
      program.add(row, moveTo(prefix + at / Field.count, fields[at + Field.offset]));
    }
    program.end(moveTo(end, size ?? 0));
  }
}
