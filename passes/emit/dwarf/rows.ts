/**
 * Decides the rows of a function's line table. The writer encodes them.
 *
 * A row is a statement, where a debugger may put a breakpoint or end a step, if it starts a line or a jump leads to it.
 *
 * @module
 */

import type { BodyDebugInfo, SourceLocation } from "../../../core/ir/debug/info.ts";
import type { SourceRow, Writer } from "../../../core/object/writer.ts";
import type { Position } from "../../../core/support/refusal.ts";
import { ENTRY } from "../../debug/positions.ts";
import { trueScope } from "./scopes.ts";
import type { Setting } from "./setting.ts";

function plainRow(file: number, line: number, column: number, isStatement: boolean): SourceRow {
  return { file, line, column, endsPrologue: false, isStatement, discriminator: 0 };
}

export class RowWriter {
  #position = ENTRY;
  #file: number;
  #line: number;
  #column = 0;
  #discriminator = 0;
  /** The last location that had a row of its own, unless a jump may have led here since. */
  #statement: SourceLocation | undefined = undefined;
  #isInPrologue = true;

  /** Writes the prologue's row. */
  constructor(
    private readonly out: Pick<Writer, "sourceLine">,
    private readonly debug: BodyDebugInfo,
    private readonly setting: Setting,
  ) {
    const { file, line = 0, scopeLine } = debug.subprogram.fields;
    this.#file = setting.files.numberOf(file);
    this.#line = scopeLine || line;
    out.sourceLine(plainRow(this.#file, this.#line, 0, true));
  }

  /** Says that a jump may lead to the next instruction. */
  enterBlock(): void {
    this.#statement = undefined;
  }

  /** Adds rows that have no code, so that a breakpoint on their lines stops at the next instruction. */
  passThrough(locations: readonly SourceLocation[]): void {
    for (const { line, column, scope } of locations) {
      this.out.sourceLine(plainRow(this.setting.files.numberOf(scope.fields.file), line, column & 0xffff, true));
    }
    this.enterBlock();
  }

  /**
   * GNU as and gdb drop a row of line 0, and so would show whatever line came before. Unless that is of the same block
   * and call, a row without code gives them the line of the scope instead.
   */
  #loseLine(location: SourceLocation | undefined): void {
    const last = this.#statement;
    if (last === undefined || last.inlinedAt !== location?.inlinedAt) {
      const { file, line = 0 } = trueScope(location?.scope ?? this.debug.subprogram).fields;
      this.#file = this.setting.files.numberOf(file);
      this.#line = line;
      this.out.sourceLine(plainRow(this.#file, line, 0, false));
      this.#statement = location ?? { line: 0, column: 0, scope: this.debug.subprogram, inlinedAt: undefined };
    }
    if (this.#line !== 0) this.out.sourceLine(plainRow(this.#file, 0, 0, false));
    this.#line = 0;
  }

  /** Goes before each instruction. */
  moveTo(position: Position): void {
    if (position === ENTRY || position === this.#position && this.#statement !== undefined) return;
    this.#position = position;
    const location = this.debug.locations.get(position);
    if (location === undefined || location.line === 0) {
      return this.#loseLine(location);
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
      this.out.sourceLine({ file, line, column, endsPrologue: this.#isInPrologue, isStatement, discriminator });
    }
    this.#statement = location;
    this.#file = file;
    this.#line = line;
    this.#column = column;
    this.#discriminator = discriminator;
    this.#isInPrologue = false;
  }
}
