/**
 * Macros' parameters and arguments, which are text.
 *
 * @module
 */

import { type Cursor, mistake } from "../../../core/assembler/cursor.ts";

interface Parameter {
  readonly name: string;
  readonly fallback: string;
  readonly isRequired: boolean;
  /** It takes all the arguments that are left, with their commas. */
  readonly isVariadic: boolean;
}

export interface Macro {
  readonly parameters: readonly Parameter[];
  readonly body: string;
  /** How often it has been expanded. */
  uses: number;
}

const PIECE = /"[^"\\]*(?:\\.[^"\\]*)*"|\s+|[^]/y;
const OPERATOR = /[-+*\/~=|&^!<>]/;
const KEYWORD = /([\w.$]+)\s*=(?!=)/y;
const REFERENCE = /\\(\(\)|[@+]|[\w.$]+)/g;

/** Reads up to a comma, or to a space that stands next to no operator. Quotes are dropped. */
function readArgument(cursor: Cursor): string {
  const { text } = cursor;
  let argument = "";
  let depth = 0;
  let last = "";
  cursor.peek();
  while (cursor.at < text.length && (depth > 0 || text[cursor.at] !== ",")) {
    PIECE.lastIndex = cursor.at;
    const [piece] = PIECE.exec(text)!;
    cursor.at += piece.length;
    if (depth === 0 && piece.trim() === "") {
      if (OPERATOR.test(last) || OPERATOR.test(cursor.peek())) continue;
      break;
    }
    if (piece === "(") depth++;
    else if (piece === ")" && depth > 0) depth--;
    argument += piece.length > 1 && piece[0] === '"' ? piece.slice(1, -1) : piece;
    last = piece[0];
  }
  return argument;
}

/** Reads the values that `.irp` goes through. */
export function readArguments(cursor: Cursor): string[] {
  const values: string[] = [];
  while (!cursor.isAtEnd) {
    values.push(readArgument(cursor));
    cursor.accept(",");
  }
  return values;
}

/** Reads what follows the name in `.macro`. */
export function readParameters(cursor: Cursor): Parameter[] {
  const parameters: Parameter[] = [];
  for (cursor.accept(","); !cursor.isAtEnd; cursor.accept(",")) {
    const name = cursor.name();
    const qualifier = cursor.accept(":") ? cursor.match(/req|vararg/y) ?? cursor.expected('"req" or "vararg"') : [];
    const fallback = cursor.accept("=") ? readArgument(cursor) : "";
    parameters.push({ name, fallback, isRequired: qualifier[0] === "req", isVariadic: qualifier[0] === "vararg" });
  }
  return parameters;
}

/** Reads a use of a macro, and gives each parameter's value. */
export function bindArguments({ parameters }: Macro, cursor: Cursor): Map<string, string> {
  const values = new Map<string, string>();
  for (let next = 0; !cursor.isAtEnd; cursor.accept(",")) {
    const keyword = parameters[next]?.isVariadic ? undefined : cursor.match(KEYWORD)?.[1];
    const parameter = keyword === undefined
      ? parameters[next++] ?? mistake("the macro has too many arguments")
      : parameters.find(({ name }) => name === keyword) ?? mistake(`the macro has no parameter "${keyword}"`);
    values.set(parameter.name, parameter.isVariadic ? cursor.rest() : readArgument(cursor));
  }
  for (const { name, fallback, isRequired } of parameters) {
    if (values.get(name)) continue;
    values.set(name, isRequired ? mistake(`the macro needs a value for "${name}"`) : fallback);
  }
  return values;
}

/** Replaces each `\name` that has a value, and drops each `\()`. `spend` is told the length of each value first. */
export function substitute(body: string, values: ReadonlyMap<string, string>, spend: (length: number) => void): string {
  return body.replace(REFERENCE, (reference, name) => {
    const value = name === "()" ? "" : values.get(name) ?? reference;
    spend(value.length);
    return value;
  });
}
