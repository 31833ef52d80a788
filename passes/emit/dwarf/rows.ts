/**
 * Decides the rows of a function's line table. The writer encodes them.
 *
 * A row is a statement, where a debugger may put a breakpoint or end a step, if it starts a line or a jump leads to it.
 *
 * @module
 */

import type { BodyDebugInfo, SourceLocation } from "../../../core/ir/debug/info.ts";
import type { Writer } from "../../../core/object/writer.ts";
import type { Position } from "../../../core/support/refusal.ts";
import { ENTRY } from "../../debug/positions.ts";
import type { Setting } from "./setting.ts";

export class RowWriter {
  #position = ENTRY;
  #file: number;
  #line: number;
  #column = 0;
  #discriminator = 0;
  /** The last location that had a line, since a jump could last have led here. */
  #statement: SourceLocation | undefined = undefined;
  #isInPrologue = true;

  /** Writes the prologue's row. */
  constructor(private readonly out: Writer, private readonly debug: BodyDebugInfo, private readonly setting: Setting) {
    const { file, line = 0, scopeLine } = debug.subprogram.fields;
    this.#file = setting.files.numberOf(file);
    this.#line = scopeLine || line;
    out.sourceLine(this.#file, this.#line, 0, false, true, 0);
  }

  /** Says that a jump may lead to the next instruction. */
  enterBlock(): void {
    this.#statement = undefined;
  }

  /** Goes before each instruction. */
  moveTo(position: Position): void {
    if (position === ENTRY || position === this.#position && this.#statement !== undefined) return;
    this.#position = position;
    const location = this.debug.locations.get(position);
    if (location === undefined || location.line === 0) {
      if (this.#line !== 0) this.out.sourceLine(this.#file, 0, 0, false, false, 0);
      this.#line = 0;
      return;
    }
    const { line, scope: { fields }, inlinedAt } = location;
    const file = this.setting.files.numberOf(fields.file);
    const column = location.column & 0xffff;
    const discriminator = this.setting.version >= 4 && typeof fields.discriminator === "number"
      ? fields.discriminator
      : 0;
    const last = this.#statement;
    const isStatement = last === undefined || line !== last.line || file !== this.#file || inlinedAt !== last.inlinedAt;
    if (isStatement || line !== this.#line || column !== this.#column || discriminator !== this.#discriminator) {
      this.out.sourceLine(file, line, column, this.#isInPrologue, isStatement, discriminator);
    }
    this.#statement = location;
    this.#file = file;
    this.#line = line;
    this.#column = column;
    this.#discriminator = discriminator;
    this.#isInPrologue = false;
  }
}
