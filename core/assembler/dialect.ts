/**
 * Where the built-in assembler meets a machine.
 *
 * The shared front end splits text into statements, expands macros, and does labels, expressions and the usual
 * directives. It hands each instruction to the machine's `Dialect`, which reads the operands and runs the machine's own
 * encoders on an `Assembler`. A dialect gives up by calling `mistake`, or `misfit` as encoders do.
 *
 * @module
 */

import type { SectionCode } from "../machine/encoding.ts";
import type { FixupKind } from "../object/fixup.ts";
import type { FormatFamily } from "../object/format.ts";
import type { Writer } from "../object/writer.ts";
import type { Cursor } from "./cursor.ts";
import type { Expression, Grammar } from "./expression.ts";

/** Puts a number into the instruction at `bytes[at]`, and gives false if it does not fit. */
export type Patch = (bytes: DataView, at: number, value: bigint) => boolean;

/**
 * What a dialect writes to. `names.symbol` gives a symbol's name back as it is, so `privateSymbol(label)` can fill a
 * hole. A `jump` may go to any label: one that is outside the section takes the last size, and a relocation.
 */
export interface Assembler extends SectionCode {
  /** The object format, which has its own operators for relocations. */
  readonly family: FormatFamily;
  /** The relocation model is `pic`, so a pseudo-instruction must reach other modules' symbols through the GOT. */
  readonly isPositionIndependent: boolean;
  /** The statement is in a compiled function. */
  readonly isInFunction: boolean;
  /** That of the current section, for a directive that writes a table of the machine's own. */
  readonly writer: Required<Omit<Writer, "comment" | "directive">>;
  /** For a dialect that cuts a statement up before it reads the parts. */
  cursorOver(text: string): Cursor;
  /** Reads an expression. `.` is the address of what is written next. */
  expression(cursor: Cursor, grammar?: Grammar): Expression;
  /** The expression's value, if that is a number and is known by now. */
  constantOf(expression: Expression): bigint | undefined;
  /** The `PLT` of the first `f@plt` in the expression, or "". */
  modifierIn(expression: Expression): string;
  /** Reads an expression whose value must be known by now. */
  constant(cursor: Cursor): bigint;
  /**
   * A label for `fixup` or `jump` that stands for the whole expression. Its modifier is the dialect's business. If it
   * comes to a number, the `apply` of the fixup's kind is given that.
   */
  labelFor(expression: Expression): string;
  /** Completes what is written next with a number that is known only after layout, such as `2f - 1f`. */
  patch(expression: Expression, fill: Patch): void;
  /** Gives the label of a pooled constant. The pool is written by `.ltorg`, or at the end of the function or section. */
  literal(expression: Expression, bytes: number): string;
  /** Assembles more text here, such as what a pseudo-instruction stands for. */
  assemble(text: string): void;
}

/** A machine's assembly language. One is made for each piece of assembly, so a mode lasts to the end of its piece. */
export interface Dialect {
  /** Starts a comment anywhere in a line. So does `//` on every machine, and `#` where a statement would start. */
  readonly comment: string;
  /** The machine's own directives for integers, such as `.word`, and how many bytes each writes. */
  readonly integers: Readonly<Record<string, number>>;
  /** `.align` takes a number of bytes, and not an exponent. */
  readonly alignsInBytes: boolean;
  /** Reads an operand of a kind that GNU's usual notation lacks, for a dialect without a `grammar`. */
  readonly primary?: Grammar["primary"];
  /** Its notation for expressions, if that is not GNU's usual one. */
  readonly grammar?: Grammar;
  /** Is told of each named label, on a machine that names its instruction sets. Gives the tag of the set that it is in. */
  label?(): { readonly tag: number; readonly isFunction: boolean };
  /**
   * For a machine whose instructions look like assignments or labels, as `r1:0 = x` does: a sticky pattern for the start
   * of those.
   */
  readonly instructionStart?: RegExp;
  /** Is called at the end of the piece, so that it can give up on what is left open. */
  finish?(): void;
  /**
   * Reads the operands and writes the instruction. Gives false if the machine has no such mnemonic. That is in lower
   * case, and empty if the statement does not start with a word.
   */
  instruction(mnemonic: string, operands: Cursor): boolean;
  /** Is offered each directive before the front end is, and gives false for one that is not its own. */
  directive?(name: string, operands: Cursor): boolean;
  /** DWARF's number for a register in a `.cfi` directive. The name is in lower case, without any `%`. */
  dwarfRegister(name: string): number | undefined;
  /** The fixup for data with a modifier, as in `.long f@PLT`. */
  dataFixup?(modifier: string, bytes: number): FixupKind | undefined;
}
