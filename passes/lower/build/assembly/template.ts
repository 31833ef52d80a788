/**
 * The text of inline assembly: its `$` escapes, and how much code it can become.
 *
 * @module
 */

import type { InlineAssembly } from "../../../../core/ir/value.ts";
import { type Position, refuse } from "../../../../core/support/refusal.ts";
import type { Lowering } from "../../../../core/target/target.ts";
import { decodeBytes } from "../../../emit/text.ts";

export interface Reference {
  readonly operand: number;
  readonly modifier: string;
}

/** Text is in the notation of a form's template. */
export type TemplatePart = string | Reference;

const TOKEN = /[^$]+|\$(?:(\d+)|\{(\d*)(?::(\w*))?\}|[$(|)])?/g;

/** `count` numbers the function's pieces of assembly. `$(a$|b$)` is `b` in Intel's syntax, and otherwise `a`. */
export function readTemplate(
  assembly: InlineAssembly,
  count: number,
  lowering: Lowering,
  at: Position,
): TemplatePart[] {
  const text = decodeBytes(assembly.template);
  const pieces: TemplatePart[] = [];
  if (text === undefined || text.includes("\0")) refuse("Cannot compile inline assembly that is not UTF-8 text", at);
  const bad = (token: string): never => refuse(`Cannot read "${token}" in this inline assembly`, at);
  let dialect: number | undefined;
  for (const [token, bare, braced, modifier = ""] of text.matchAll(TOKEN)) {
    if (token === "$(") dialect = dialect === undefined ? 0 : bad(token);
    else if (token === "$|" && dialect !== undefined) dialect++;
    else if (token === "$)" && dialect !== undefined) dialect = undefined;
    else if (dialect !== undefined && dialect !== Number(assembly.intelDialect)) continue;
    // Intel's syntax puts no sign before an immediate.
    else if (token === "$$" && assembly.intelDialect) continue;
    else if (bare || braced) pieces.push({ operand: Number(bare ?? braced), modifier });
    else if (token[0] !== "$") pieces.push(token.replaceAll("{", "{{"));
    else pieces.push(escaped(modifier || token, count, lowering) ?? bad(token));
  }
  return dialect === undefined ? pieces : bad("$(");
}

function escaped(name: string, count: number, lowering: Lowering): string | undefined {
  switch (name) {
    case "$$":
      return "$";
    case "$|":
      return "|";
    case "$)":
      return "}";
    case "comment":
      return lowering.target.machine?.syntax.comment;
    case "private":
      return lowering.target.format?.labelPrefix;
    case "uid": {
      // Cantor's pairing: one number for the two, so functions stay independent.
      const sum = lowering.function.index + count;
      return `${sum * (sum + 1) / 2 + count}`;
    }
    default:
      return undefined;
  }
}

/** Further than any conditional branch reaches. */
const UNKNOWN_BYTES = 1 << 20;
const PADDING = /\.(?:(align|p2align)|balign|space|skip|zero)\s+(\d+)\s*(?:,|$)/i;
const OPEN_ENDED = /\.(\w*align\w*|space|skip|zero|fill|rept?|irpc?|macro|inc\w+|org|ltorg|pool|nops?|ds|dcb)\b/i;
const DIRECTIVE = /(^|[\s:])\.[a-z]/i;
/** The most data that one character of a directive can ask for, as in `.octa 0,0`. */
const BYTES_PER_CHARACTER = 8;

/** An upper bound, for machines whose branches we relax. */
export function mostBytes(text: string, { target, module }: Lowering): number | undefined {
  const instructionBytes = target.machine?.branching.instructionBytes;
  if (instructionBytes === undefined || text === "") return undefined;
  if (definesMacros(module.assembly)) return UNKNOWN_BYTES;
  const bytesOf = (statement: string): number => {
    const padding = PADDING.exec(statement);
    if (padding) return padding[1] ? 2 ** Number(padding[2]) : Number(padding[2]);
    if (OPEN_ENDED.test(statement)) return UNKNOWN_BYTES;
    return DIRECTIVE.test(statement) ? statement.length * BYTES_PER_CHARACTER : instructionBytes;
  };
  return Math.min(UNKNOWN_BYTES, text.split(/[\n;]|%%/).reduce((sum, statement) => sum + bytesOf(statement), 0));
}

const withMacros = new WeakMap<readonly string[], boolean>();

function definesMacros(lines: readonly string[]): boolean {
  if (!withMacros.has(lines)) withMacros.set(lines, lines.some((line) => /\.(macro|include)\b/i.test(line)));
  return withMacros.get(lines)!;
}
