/**
 * Reads an instruction in Intel's syntax, and gives it as AT&T's would.
 *
 * An operand is one expression, in which registers are leaves and brackets only group. The sum is then taken apart into
 * a base, an index with its scale, and a displacement.
 *
 * @module
 */

import { type Cursor, mistake } from "../../../core/assembler/cursor.ts";
import type { Assembler } from "../../../core/assembler/dialect.ts";
import { type Expression, type Grammar, numberOf, operation } from "../../../core/assembler/expression.ts";
import { RSP } from "../registers.ts";
import { readDecorated } from "./decorations.ts";
import { intelX87Name } from "./intel_names.ts";
import { type NamedRegister, REGISTER_NAME, registerNamed, type Written, type WrittenOperand } from "./operands.ts";

// deno-fmt-ignore
const SIZES: Readonly<Record<string, number>> = {
  byte: 1, word: 2, dword: 4, fword: 6, qword: 8, mmword: 8, tbyte: 10, xword: 10, oword: 16, xmmword: 16, ymmword: 32,
  zmmword: 64,
};

const SIZE = new RegExp(`(${Object.keys(SIZES).join("|")})\\s+ptr\\b`, "iy");
const REGISTER = new RegExp(`%?(${REGISTER_NAME})`, "iy");
const SEGMENT = /%?([c-gs]s)\s*:/iy;
const OFFSET = /offset\b\s*(flat\s*:)?/iy;
const HEXADECIMAL = /(\d[\da-f]{0,16})h\b/iy;

/** What has been met in an operand besides its expression. */
interface Marks {
  bytes: number;
  segment?: NamedRegister;
  hasBrackets: boolean;
  isOffset: boolean;
  depth: number;
}

function readRegister(cursor: Cursor): Expression | undefined {
  const start = cursor.at;
  const name = cursor.match(REGISTER)?.[1];
  if (name !== undefined && registerNamed(name)) return { kind: "register", name };
  cursor.at = start;
  return undefined;
}

/** Operators have C's precedence here. */
function grammarFor(marks: Marks, out: Assembler): Grammar {
  const grammar: Grammar = {
    // Brackets that follow an operand add to it.
    operator: /<<|>>|[-+*\/%|&^]|(?:or|xor|and|shl|shr|mod)\b|(?=\[)/iy,
    precedence: { "|": 1, "^": 2, "&": 3, "<<": 4, "sar": 4, "+": 5, "-": 5, "*": 6, "/": 6, "%": 6 },
    synonyms: { "": "+", "or": "|", "xor": "^", "and": "&", "shl": "<<", "shr": "sar", ">>": "sar", "mod": "%" },
    primary(cursor, operand): Expression | undefined {
      const size = cursor.match(SIZE)?.[1];
      const segment = cursor.match(SEGMENT)?.[1];
      if (size) marks.bytes = SIZES[size.toLowerCase()];
      if (segment) marks.segment = registerNamed(segment);
      if (cursor.match(OFFSET)) marks.isOffset = true;
      if (cursor.match(/not\b/iy)) return operation("^", numberOf(-1), operand());
      if (cursor.accept("[")) {
        if (++marks.depth > 8) mistake("an operand has too many brackets");
        marks.hasBrackets = true;
        const inner = out.expression(cursor, grammar);
        cursor.expect("]");
        return inner;
      }
      const hexadecimal = cursor.match(HEXADECIMAL)?.[1];
      return hexadecimal ? numberOf(BigInt(`0x${hexadecimal}`)) : readRegister(cursor);
    },
  };
  return grammar;
}

function hasRegister(expression: Expression): boolean {
  if (expression.kind !== "operation") return expression.kind === "register";
  return hasRegister(expression.left) || hasRegister(expression.right);
}

interface Term {
  readonly register: NamedRegister;
  readonly scale?: number;
}

/** Moves the registers of a sum to `terms`, and gives what is left, if anything. */
function withoutRegisters(expression: Expression, terms: Term[], out: Assembler): Expression | undefined {
  if (!hasRegister(expression)) return expression;
  if (expression.kind === "register") terms.push({ register: registerNamed(expression.name)! });
  if (expression.kind !== "operation") return undefined;
  const { operator, left, right } = expression;
  if (operator === "+" || operator === "-" && !hasRegister(right)) {
    const [first, second] = [left, right].map((side) => withoutRegisters(side, terms, out));
    if (second === undefined) return first;
    return first === undefined && operator === "+" ? second : operation(operator, first ?? numberOf(0), second);
  }
  const [index, factor] = left.kind === "register" ? [left, right] : [right, left];
  const scale = operator === "*" ? out.constantOf(factor) : undefined;
  if (index.kind !== "register" || scale === undefined) mistake("an address can only add a register, or scale it");
  terms.push({ register: registerNamed(index.name)!, scale: Number(scale) });
  return undefined;
}

/** Whether the expression is a label with an offset, and not a number such as the distance between two. */
function isAddress(expression: Expression, out: Assembler): boolean {
  if (expression.kind !== "operation") return out.constantOf(expression) === undefined;
  const [left, right] = [expression.left, expression.right].map((side) => isAddress(side, out));
  return expression.operator === "+" ? left || right : expression.operator === "-" && left && !right;
}

function readOperand(cursor: Cursor, out: Assembler): WrittenOperand {
  const marks: Marks = { bytes: 0, hasBrackets: false, isOffset: false, depth: 0 };
  const expression = out.expression(cursor, grammarFor(marks, out));
  const { bytes, segment, hasBrackets, isOffset } = marks;
  const terms: Term[] = [];
  const displacement = withoutRegisters(expression, terms, out);
  if (!hasBrackets && !segment) {
    if (expression.kind === "register") return terms[0].register;
    if (terms.length > 0) mistake("an address must be in brackets");
    if (isOffset || !isAddress(expression, out)) return { shape: "i", value: expression };
  }
  const isIndex = ({ register, scale }: Term): boolean => scale !== undefined || register.shape === "x";
  const mustBeBase = ({ register }: Term): boolean => register.shape === "r" && register.number === RSP;
  if (terms.length === 2 && (isIndex(terms[0]) || mustBeBase(terms[1]))) terms.reverse();
  const [base, index] = terms.length === 1 && isIndex(terms[0]) ? [undefined, terms[0]] : terms;
  if (terms.length > 2 || (base?.scale ?? 1) !== 1) mistake("an address has at most a base and an index");
  const isBare = !hasBrackets && !segment && bytes === 0;
  const scale = index?.scale ?? 1;
  return { shape: "m", segment, displacement, base: base?.register, index: index?.register, scale, bytes, isBare };
}

export function readIntel(name: string, cursor: Cursor, out: Assembler): Written {
  if (name[0] === "j") cursor.match(/short\b/iy);
  const { operands: written, inBraces } = readDecorated(cursor, "first", () => readOperand(cursor, out));
  const operands = name === "enter" ? written : written.toReversed();
  const isDoubleWord = /^(movs|cmps|stos|lods|scas|ins|outs|iret)d$/.test(name) &&
    operands.every(({ shape }) => shape !== "x");
  return { mnemonic: isDoubleWord ? `${name.slice(0, -1)}l` : intelX87Name(name, operands), operands, inBraces };
}
