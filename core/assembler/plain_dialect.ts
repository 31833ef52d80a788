/**
 * A dialect for a machine whose encoders can read assembly as it is written.
 *
 * A statement becomes a `Line`, as a form's template does. Reserved words and punctuation stay as they are. Each
 * expression between them is replaced: by its value if that is known, and else by a hole that holds a symbol.
 *
 *   ldi r24, lo8(table + 2 * 3)      ldi r24, lo8({0})
 *   mov #1 << 4, 2(r12)              mov #16, 2(r12)
 *
 * @module
 */

import { type Displacement, displacement } from "../machine/code.ts";
import type { Encoding } from "../machine/encoding.ts";
import { parseLine, type Segment } from "../machine/line.ts";
import { privateSymbol } from "../object/symbol.ts";
import { type Cursor, mistake } from "./cursor.ts";
import type { Assembler, Dialect } from "./dialect.ts";
import { type Expression, modifierIn } from "./expression.ts";

/** What sets one such dialect apart from another. */
export interface PlainDialect extends Omit<Dialect, "instruction"> {
  /**
   * Whether a word among the operands is no symbol, but a register or an operator such as `%hi`. It is in lower case,
   * with any `%` or `$` before it.
   */
  readonly isReserved: (word: string) => boolean;
  /** Gives no encoder for a line that the machine lacks. A symbol's `@modifier` follows its hole, in lower case. */
  readonly encoderFor: Encoding["encoderFor"];
}

const WORD = /[%$]?[\w.]+/y;
/** The next word, past any signs and parentheses that could open an expression. */
const OPENING = /[-+~!(\s]*([%$]?[\w.]+|["'])/y;

function withoutModifiers(expression: Expression): Expression {
  if (expression.kind === "symbol") return { ...expression, modifier: "" };
  if (expression.kind !== "operation") return expression;
  return { ...expression, left: withoutModifiers(expression.left), right: withoutModifiers(expression.right) };
}

export function plainDialectFor(out: Assembler, { isReserved, encoderFor, ...rest }: PlainDialect): Dialect {
  function isOperandAt(text: string, at: number): boolean {
    OPENING.lastIndex = at;
    const word = OPENING.exec(text)?.[1];
    return word !== undefined && !isReserved(word.toLowerCase());
  }

  /** An expression ends before a reserved word, and before the sign that leads to one, as in `[4 + %o0]`. */
  function extentOf(text: string, start: number): number {
    const words = text.slice(start).matchAll(/"[^"]*"|'[^']*'|[-+*(\s]*(?<![\w.$@])([%$]?[\w.]+)/g);
    for (const { 1: word, index } of words) if (word && isReserved(word.toLowerCase())) return start + index;
    return Infinity;
  }

  function instruction(mnemonic: string, cursor: Cursor): boolean {
    const { text } = cursor;
    const symbols: Displacement[] = [];
    // A suffix such as `,a` or `+` is part of the opcode.
    const suffix = mnemonic === "" ? "" : /^(,\w+)*[-+]?(?=\s|$)/.exec(text.slice(cursor.at))?.[0] ?? "";
    cursor.at += suffix.length;
    const segments: Segment[] = [`${mnemonic}${suffix.toLowerCase()} `];
    /** A sign or a parenthesis after a word is the machine's own. */
    let followsWord = false;

    function expression(): Segment[] {
      const part = out.cursorOver(text.slice(cursor.at, extentOf(text, cursor.at)));
      const value = out.expression(part);
      cursor.at += part.at;
      const modifier = modifierIn(value).toLowerCase();
      const known = modifier === "" ? out.constantOf(value) : undefined;
      if (known !== undefined) return [` ${known}`];
      const index = symbols.push(displacement({ symbol: privateSymbol(out.labelFor(withoutModifiers(value))) })) - 1;
      return [{ kind: "hole", index, modifier: "", holds: "symbol", class: undefined }, modifier && `@${modifier}`];
    }

    while (!cursor.isAtEnd) {
      const next = cursor.peek();
      const isExpression: boolean = isOperandAt(text, cursor.at) && !(followsWord && "(+!".includes(next));
      const word: string | undefined = isExpression ? undefined : cursor.match(WORD)?.[0].toLowerCase();
      segments.push(...isExpression ? expression() : [word ? ` ${word}` : text[cursor.at++]]);
      followsWord = isExpression || word !== undefined;
    }
    const [line] = parseLine(segments);
    const encode = line && encoderFor(line);
    if (encode === undefined) return mistake("the machine has no such instruction, or none with these operands");
    encode(symbols, out);
    return true;
  }

  return { ...rest, instruction };
}
