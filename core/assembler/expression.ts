/**
 * Expressions in assembly, and their parser, which is by precedence climbing.
 *
 * @module
 */

import { LIMITS } from "../ir/limits.ts";
import { type Cursor, mistake, unescaped } from "./cursor.ts";

/** Numbers have 64 bits, and are held signed. */
export type Expression =
  | { readonly kind: "number"; readonly value: bigint }
  /** `modifier` is the `PLT` of `f@plt`, or empty. */
  | { readonly kind: "symbol"; readonly label: string; readonly modifier: string }
  /** Only a dialect's own grammar makes one, and the dialect must take it out again. */
  | { readonly kind: "register"; readonly name: string }
  /** A unary operator is written as a binary one: `-x` is `0 - x`. */
  | { readonly kind: "operation"; readonly operator: string; readonly left: Expression; readonly right: Expression };

/** What sets one notation for expressions apart from another. */
export interface Grammar {
  /** A sticky pattern for any binary operator. */
  readonly operator: RegExp;
  /** By operator. A higher one binds more tightly. */
  readonly precedence: Readonly<Record<string, number>>;
  /** Other spellings of operators, in lower case. */
  readonly synonyms?: Readonly<Record<string, string>>;
  /** Reads an operand of a kind that only this notation has. `operand` reads a further one of any kind. */
  readonly primary?: (cursor: Cursor, operand: () => Expression) => Expression | undefined;
}

/** Gives the label for a name as it is written: `f`, `.` or `1b`. */
export type LabelFinder = (name: string, isNumeric: boolean) => string;

/** GNU as's, where the bitwise operators bind more tightly than a sum. */
// deno-fmt-ignore
export const GNU_GRAMMAR: Grammar = {
  operator: /\|\||&&|<<|>>|<>|[=!<>]=|[-+*\/%|&^!<>]/y,
  precedence: {
    "||": 1, "&&": 2, "==": 3, "!=": 3, "<": 3, "<=": 3, ">": 3, ">=": 3, "+": 4, "-": 4,
    "|": 5, "&": 5, "^": 5, "!": 5, "*": 6, "/": 6, "%": 6, "<<": 6, ">>": 6,
  },
  synonyms: { "<>": "!=" },
};

const NUMERIC_LABEL = /\d+[bf](?![\w$])/y;
const INTEGER = /(?:(0x[\da-f]+|0b[01]+|[1-9]\d*)|(0[0-7]*))u?l{0,2}(?![\w$])/iy;
const CHARACTER = /'(\\.|[^\\])'/y;
const MODIFIER = /@(\w+(?:@\w+)*)/y;

export function numberOf(value: bigint | number): Expression {
  return { kind: "number", value: BigInt.asIntN(64, BigInt(value)) };
}

export function operation(operator: string, left: Expression, right: Expression): Expression {
  return { kind: "operation", operator, left, right };
}

/** Reads an integer of any size, if one comes next. */
export function readInteger(cursor: Cursor): bigint | undefined {
  const [, plain, octal] = cursor.match(INTEGER) ?? [];
  const digits = plain ?? (octal && `0o${octal}`);
  if (digits === undefined) return undefined;
  return digits.length <= LIMITS.integerDigits.most ? BigInt(digits) : mistake("a number is too long");
}

/** The modifier of the first symbol that has one, or "". */
export function modifierIn(expression: Expression): string {
  if (expression.kind === "operation") return modifierIn(expression.left) || modifierIn(expression.right);
  return expression.kind === "symbol" ? expression.modifier : "";
}

/** An expression has at most so many operands, which bounds how deep any walk of it goes. */
const MOST_OPERANDS = 1024;

/** Reads the longest expression that comes next. */
export function readExpression(cursor: Cursor, grammar: Grammar, labelOf: LabelFinder): Expression {
  let operands = 0;

  function operand(): Expression {
    if (++operands > MOST_OPERANDS) mistake(`an expression has more than ${MOST_OPERANDS} operands`);
    const own = grammar.primary?.(cursor, operand);
    if (own) return own;
    if (cursor.accept("+")) return operand();
    if (cursor.accept("-")) return operation("-", numberOf(0), operand());
    if (cursor.accept("~")) return operation("^", numberOf(-1), operand());
    if (cursor.accept("!")) return operation("&", numberOf(1), operation("==", numberOf(0), operand()));
    if (!cursor.accept("(")) return literal() ?? symbol();
    const inner = tighterThan(0);
    cursor.expect(")");
    return inner.kind === "symbol" ? modified(inner.label, inner.modifier) : inner;
  }

  function literal(): Expression | undefined {
    const character = cursor.match(CHARACTER)?.[1];
    if (character) return numberOf(character === "\\'" ? 39 : unescaped(character)[0]);
    const value = readInteger(cursor);
    if (value === undefined) return undefined;
    return value < 2n ** 64n ? numberOf(value) : mistake("a number has more than 64 bits");
  }

  function symbol(): Expression {
    const numeric = cursor.match(NUMERIC_LABEL)?.[0];
    const name = numeric ?? (cursor.peek() === '"' ? cursor.name() : cursor.word()) ?? cursor.expected("an expression");
    return modified(labelOf(name, numeric !== undefined), "");
  }

  function modified(label: string, otherwise: string): Expression {
    return { kind: "symbol", label, modifier: cursor.match(MODIFIER)?.[1].toUpperCase() ?? otherwise };
  }

  function tighterThan(least: number): Expression {
    let left = operand();
    while (true) {
      const start = cursor.at;
      const written = cursor.match(grammar.operator)?.[0].toLowerCase();
      if (written === undefined) return left;
      const operator = grammar.synonyms?.[written] ?? written;
      if (grammar.precedence[operator] <= least) {
        cursor.at = start;
        return left;
      }
      left = operation(operator, left, tighterThan(grammar.precedence[operator]));
    }
  }

  return tighterThan(0);
}
