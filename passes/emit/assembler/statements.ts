/**
 * Cuts assembly into statements, without their comments. A label is a statement of its own.
 *
 * @module
 */

import { Cursor } from "../../../core/assembler/cursor.ts";

/** An instruction, a directive, an assignment, or a label with its colon. */
export interface Statement {
  readonly text: string;
  /** Counts from 0. */
  readonly line: number;
  readonly isLabel: boolean;
}

/** A string, a character, a block comment, two percent signs, a run of harmless characters, or any one character. */
const PIECE = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"?|'(?:\\.|[^\\\n])'|\/\*[^]*?(?:\*\/|$)|%%|[\w .,()\t-]+|[^]/y;
const LABEL = /\s*([\w.$\x80-\uffff]+|"[^"\\]*(?:\\.[^"\\]*)*")\s*:/y;

/** `comment` is the machine's own start of a comment. What starts as `instructionStart` says is no label. */
export function splitStatements(source: string, comment: string, instructionStart?: RegExp): Statement[] {
  // On Apple's arm64 a semicolon starts a comment.
  const separator = comment === ";" ? "%%" : ";";
  const statements: Statement[] = [];
  let text = "";
  let isBlank = true;
  let line = 0;

  function close(): void {
    let start = 0;
    for (let label; (LABEL.lastIndex = start, label = LABEL.exec(text)); start = LABEL.lastIndex) {
      if (instructionStart && new Cursor(text.slice(start)).sees(instructionStart)) break;
      statements.push({ text: `${label[1]}:`, line, isLabel: true });
    }
    const rest = text.slice(start).trim();
    if (rest !== "" && rest[0] !== "#") statements.push({ text: rest, line, isLabel: false });
    text = "";
    isBlank = true;
  }

  for (let at = 0; at < source.length;) {
    // Where `@` starts a comment, it still comes before a symbol's version.
    const isVersion = source[at] === "@" && /^\s*\.symver\b.*\S$/.test(text);
    if (source.startsWith(comment, at) && !isVersion || source.startsWith("//", at) || isBlank && source[at] === "#") {
      const end = source.indexOf("\n", at);
      at = end < 0 ? source.length : end;
      continue;
    }
    PIECE.lastIndex = at;
    const [piece] = PIECE.exec(source)!;
    at += piece.length;
    if (piece.startsWith("/*")) {
      text += " ";
      line += piece.split("\n").length - 1;
    } else if (piece === separator || piece === "\n") {
      close();
      if (piece === "\n") line++;
    } else {
      text += piece;
      isBlank &&= piece.trim() === "";
    }
  }
  close();
  return statements;
}
