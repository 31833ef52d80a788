/**
 * How an instruction is written: lines of assembly with a hole for each operand. `{2}` stands for operand 2, `{2:w}`
 * adds a modifier that the target understands, and `{{` is a brace.
 *
 * This is the only reader of that notation. A template is parsed when it is first asked for, since a compile meets few
 * of the forms that a target declares. Printers read its `rows`, and encoders its `lines`. What an instruction *does*
 * is never read from here, but from its form's traits.
 *
 * @module
 */

import type { OperandSpec } from "./form.ts";
import { type Hole, type Line, parseLine, type Segment } from "./line.ts";

const HOLE_OR_BRACE = /\{\{|\{(\d+)(?::([^}]*))?\}/g;
const BLOCK_COMMENT = /^\/\*((?!\*\/).)*\*\/$/;

/** A template's text, or a function that gives it when it is first needed. What that gives must not be empty. */
export type TemplateSource = string | (() => string);

/** Text and holes by turns, starting and ending with text. */
export interface IndentedText {
  readonly texts: readonly string[];
  readonly holes: readonly Hole[];
}

/** An instruction's text, with holes for its operands. */
export class Template {
  #source: TemplateSource;
  readonly #operands: readonly OperandSpec[];
  #rows: readonly (readonly Segment[])[] | undefined;
  #lines: readonly Line[] | undefined;
  #mostStatements = 0;
  /** It has no text at all. */
  readonly isEmpty: boolean;

  constructor(source: TemplateSource | Template, operands: readonly OperandSpec[]) {
    this.#source = typeof source === "object" ? source.#source : source;
    this.#operands = operands;
    this.isEmpty = this.#source === "";
  }

  get #text(): string {
    if (typeof this.#source !== "string") this.#source = this.#source();
    return this.#source;
  }

  /** Each line that is not empty, exactly as it was written, cut at its holes. */
  get rows(): readonly (readonly Segment[])[] {
    this.#rows ??= this.#text.split("\n").filter(Boolean).map((row) => cutAtHoles(row, this.#operands));
    return this.#rows;
  }

  /** Each instruction, directive and label, as an opcode and operands. */
  get lines(): readonly Line[] {
    this.#lines ??= this.rows.flatMap(parseLine);
    return this.#lines;
  }

  /** All its holes, in order. */
  get holes(): Hole[] {
    return this.rows.flat().filter((segment) => typeof segment !== "string");
  }

  /** Its rows as a printer writes them, each after a tab. The texts lie before, between and after the holes. */
  indented(): IndentedText {
    const texts: string[] = [];
    const holes: Hole[] = [];
    let run: string[] = [];
    for (const row of this.rows) {
      run.push("\t");
      for (const segment of row) {
        if (typeof segment === "string") {
          run.push(segment);
          continue;
        }
        texts.push(run.join(""));
        holes.push(segment);
        run = [];
      }
      run.push("\n");
    }
    texts.push(run.join(""));
    return { texts, holes };
  }

  /** Whether a line of it is a label. */
  get definesLabel(): boolean {
    return this.#text.includes(":") && this.lines.some(({ kind }) => kind === "label");
  }

  /** An upper bound on its statements. Inline assembly may put several on a line. */
  get mostStatements(): number {
    this.#mostStatements ||= this.#text.split(/[\n;]/).length;
    return this.#mostStatements;
  }

  /** A number that is the same for equal templates. */
  get hash(): number {
    return this.#text.length;
  }

  /** Whether the two are written alike. */
  equals(other: Template): boolean {
    return this.#text === other.#text;
  }

  /** Whether it holds nothing but comments. `marker` starts one that runs to the end of its line. */
  isOnlyComments(marker: string): boolean {
    const rows = this.#text.split("\n").map((row) => row.trim());
    return rows.every((row) => row === "" || row.startsWith(marker) || BLOCK_COMMENT.test(row));
  }

  /** Its text on one line, for people. */
  get summary(): string {
    return this.#text.replaceAll("\n", "; ");
  }

  /** Its text on one line and in quotes, for a message. */
  get quoted(): string {
    return `"${this.summary}"`;
  }
}

function cutAtHoles(row: string, operands: readonly OperandSpec[]): Segment[] {
  const segments: Segment[] = [];
  let text = "";
  let from = 0;
  for (const { 0: whole, 1: index, 2: modifier = "", index: at } of row.matchAll(HOLE_OR_BRACE)) {
    text += row.slice(from, at);
    from = at + whole.length;
    if (index === undefined) {
      text += "{";
      continue;
    }
    if (text !== "") segments.push(text);
    segments.push(holeFor(Number(index), modifier, operands));
    text = "";
  }
  text += row.slice(from);
  if (text !== "") segments.push(text);
  return segments;
}

/** The hole for the operand at `index`. */
export function holeFor(index: number, modifier: string, operands: readonly OperandSpec[]): Hole {
  const spec: OperandSpec | undefined = operands[index];
  if (spec !== undefined && "class" in spec) {
    const holds = operands[index + 2]?.kind === "displacement" ? "address" : "register";
    return { kind: "hole", index, modifier: modifier || spec.modifier, holds, class: spec.class };
  }
  const holds = spec === undefined ? "missing" : spec.kind === "displacement" ? "symbol" : spec.kind;
  return { kind: "hole", index, modifier, holds, class: undefined };
}

/** How a template writes the operand at `index`. */
export function hole(index: number, modifier = ""): string {
  return modifier === "" ? `{${index}}` : `{${index}:${modifier}}`;
}

/** The text of a template that has these rows, for deriving one form from another. */
export function spellRows(rows: readonly (readonly Segment[])[]): string {
  const spell = (segment: Segment): string =>
    typeof segment === "string" ? segment.replaceAll("{", "{{") : hole(segment.index, segment.modifier);
  return rows.map((row) => row.map(spell).join("")).join("\n");
}
