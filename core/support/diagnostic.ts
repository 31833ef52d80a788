/**
 * Refusals as people read them.
 *
 * @module
 */

// deno-lint-ignore-file no-control-regex

import { NO_POSITION, type Refusal } from "./refusal.ts";

/** Why some input could not be compiled, and where. */
export interface CompileError {
  /** One sentence, without the place. */
  readonly message: string;
  /** The `fileName` option. */
  readonly file: string;
  /** From 1; zero if the fault lies in no one line. */
  readonly line: number;
  /** From 1, in UTF-16 code units; zero with `line`. */
  readonly column: number;
  /** The whole of that line, without its ending. */
  readonly sourceLine: string;
  /** Set if the compile went on. */
  readonly isWarning?: boolean;
  /** More about the fault, if there is any to say. */
  readonly notes?: readonly string[];
}

/** A value, or why there is none. It is an fp-ts `Either`, but can be read without fp-ts. */
export type Result<T> =
  | { readonly _tag: "Left"; readonly left: CompileError }
  | { readonly _tag: "Right"; readonly right: T };

/** Finds the line of a refusal whose position is an offset into `source`. */
export function locate({ message, position, notes }: Refusal, source: string, file: string): CompileError {
  const unplaced = { message, file, line: 0, column: 0, sourceLine: "", ...notes && { notes } };
  if (position === NO_POSITION) return unplaced;
  const ending = /\r\n?|\n/g;
  let line = 1;
  let start = source.startsWith("\ufeff") ? 1 : 0;
  let match = ending.exec(source);
  for (; match && ending.lastIndex <= position; match = ending.exec(source)) {
    line++;
    start = ending.lastIndex;
  }
  return {
    ...unplaced,
    line,
    column: Math.max(position - start, 0) + 1,
    sourceLine: source.slice(start, match?.index),
  };
}

/** How much of a line is shown on each side of the column, and how much of a message. */
const CONTEXT = 100, MESSAGE_LENGTH = 1000;

/** Leaves nothing that a terminal would obey, or that would reorder the text. */
function harmless(text: string): string {
  return text.toWellFormed().replace(/[\0-\x08\n-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g, "\ufffd");
}

function clipEnd(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length)}...` : text;
}

/** `file:line:column: error: message`, then the line and a caret under the column, then any notes. It ends without a newline. */
export function formatError({ message, file, line, column, sourceLine, isWarning, notes = [] }: CompileError): string {
  const severity = isWarning ? "warning" : "error";
  const heading = harmless(
    `${file}${line ? `:${line}:${column}` : ""}: ${severity}: ${clipEnd(message, MESSAGE_LENGTH)}`,
  );
  const more = notes.map((note) => `\nnote: ${harmless(clipEnd(note, MESSAGE_LENGTH))}`).join("");
  if (line === 0) return heading + more;
  const at = column - 1;
  const before = at > CONTEXT ? `...${sourceLine.slice(at - CONTEXT, at)}` : sourceLine.slice(0, at);
  const shown = harmless(before + clipEnd(sourceLine.slice(at), CONTEXT));
  return `${heading}\n${shown}\n${before.replace(/[^\t]/gu, " ")}^${more}`;
}

/** The value, or a throw: an `Error` whose message is the formatted one, and whose `cause` is the `CompileError`. */
export function unwrap<T>(result: Result<T>): T {
  if (result._tag === "Left") throw new Error(formatError(result.left), { cause: result.left });
  return result.right;
}
