/**
 * A line of assembly as an opcode and operands, which is what an encoder reads.
 *
 * The grammar is the one that assemblers share. The first word is the opcode, or a label if it ends in a colon. Commas
 * outside all brackets separate the operands, and each operand is a list of tokens:
 *
 *   ldr {0:x}, [sp, #16]      ldr   hole 0   group `[`: (name `sp`), (sign `#`, number `16`)
 *
 * Nothing here depends on a form. A template's lines have holes, and text that has none gives the same structure.
 *
 * @module
 */

import type { RegisterClass } from "./register.ts";

/** The place in a template where one of the instruction's operands goes. */
export interface Hole {
  readonly kind: "hole";
  /** The operand's index. An address goes by the index of its base. */
  readonly index: number;
  /** The target's name for a way of writing the operand; empty for the plain one. */
  readonly modifier: string;
  /** What the operand is. It is `missing` if the form has none at that index. */
  readonly holds: "register" | "address" | "immediate" | "condition" | "symbol" | "block" | "table" | "missing";
  /** The class of a register, or of an address's base. */
  readonly class: RegisterClass | undefined;
}

/** Literal text, or a hole. */
export type Segment = string | Hole;

/** A token that is spelled out. */
export interface Word {
  /** `%rax` and `.` are names, `-8` is a number, `1f` is a local label, and any other character is a sign. */
  readonly kind: "name" | "number" | "localLabel" | "sign";
  readonly text: string;
}

/** Operands in brackets. */
export interface Group {
  readonly kind: "group";
  readonly bracket: "(" | "[" | "{";
  readonly operands: readonly Tokens[];
}

export type Token = Word | Hole | Group;

/** One operand of a line. */
export type Tokens = readonly Token[];

/** One instruction, directive or label. */
export interface Line {
  readonly kind: "instruction" | "directive" | "label";
  /** The first word, which may have holes, as `cmov{3}l` has. A label's colon is not part of it. */
  readonly opcode: readonly Segment[];
  /** The opcode without its holes. */
  readonly mnemonic: string;
  readonly operands: readonly Tokens[];
}

const TOKEN = /(\d+[bf]\b)|(-?\d[\w.]*)|([%.A-Za-z_][\w.]*)|\S/g;
const CLOSING: Readonly<Record<Group["bracket"], string>> = { "(": ")", "[": "]", "{": "}" };

/** Parses the text between two line breaks. It gives several lines if it starts with labels, and none if it is blank. */
export function parseLine(segments: readonly Segment[]): Line[] {
  const lines: Line[] = [];
  let remaining = segments;
  for (;;) {
    const [opcode, rest] = splitFirstWord(remaining);
    if (opcode.length === 0) return lines;
    const mnemonic = opcode.filter((segment) => typeof segment === "string").join("");
    if (opcode.length > 1 || !mnemonic.endsWith(":")) {
      const kind = mnemonic.startsWith(".") ? "directive" : "instruction";
      return [...lines, { kind, opcode, mnemonic, operands: parseOperands(rest) }];
    }
    const name = mnemonic.slice(0, -1);
    lines.push({ kind: "label", opcode: [name], mnemonic: name, operands: [] });
    remaining = rest;
  }
}

function splitFirstWord(segments: readonly Segment[]): [word: Segment[], rest: Segment[]] {
  const word: Segment[] = [];
  for (let i = 0; i < segments.length; i++) {
    const segment = segments[i];
    if (typeof segment !== "string") {
      word.push(segment);
      continue;
    }
    const text = word.length === 0 ? segment.trimStart() : segment;
    const space = text.search(/\s/);
    const head = space < 0 ? text : text.slice(0, space);
    if (head !== "") word.push(head);
    if (space >= 0) return [word, [text.slice(space), ...segments.slice(i + 1)]];
  }
  return [word, []];
}

/** Parses what follows an opcode. A bracket that is left open runs to the end. */
export function parseOperands(segments: readonly Segment[]): Tokens[] {
  const outermost = { closing: "", operands: [[]] as Token[][] };
  const open = [outermost];
  for (const token of segments.flatMap(tokensOf)) {
    const { closing, operands } = open[open.length - 1];
    const current = operands[operands.length - 1];
    const sign = token.kind === "sign" ? token.text : undefined;
    if (sign === ",") operands.push([]);
    else if (sign === closing) open.pop();
    else if (sign === "(" || sign === "[" || sign === "{") {
      const inner: Token[][] = [[]];
      current.push({ kind: "group", bracket: sign, operands: inner });
      open.push({ closing: CLOSING[sign], operands: inner });
    } else current.push(token);
  }
  const { operands } = outermost;
  return operands.length === 1 && operands[0].length === 0 ? [] : operands;
}

function tokensOf(segment: Segment): (Word | Hole)[] {
  if (typeof segment !== "string") return [segment];
  return Array.from(segment.matchAll(TOKEN), ([text, localLabel, number, name]): Word => {
    const kind = localLabel ? "localLabel" : number ? "number" : name ? "name" : "sign";
    return { kind, text };
  });
}

/** The token's text, if it is a word. */
export function wordOf(token: Token | undefined): string | undefined {
  return token === undefined || token.kind === "hole" || token.kind === "group" ? undefined : token.text;
}

/** The first hole of an operand, outside any brackets. */
export function holeIn(operand: Tokens): Hole | undefined {
  return operand.find((token) => token.kind === "hole");
}

/** The first brackets of an operand. */
export function groupIn(operand: Tokens): Group | undefined {
  return operand.find((token) => token.kind === "group");
}

/** The first number that an operand spells out, whatever sign marks it as an immediate. */
export function numberIn(operand: Tokens): string | undefined {
  return wordOf(operand.find((token) => token.kind === "number"));
}
