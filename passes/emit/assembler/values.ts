/**
 * Evaluates expressions. A value is a number, plus some labels' addresses and less others'. Two labels cancel once the
 * distance between them is known, so an expression that is no number at first may be one after layout.
 *
 * @module
 */

import { mistake } from "../../../core/assembler/cursor.ts";
import type { Expression } from "../../../core/assembler/expression.ts";

export interface Value {
  readonly number: bigint;
  readonly plus: readonly string[];
  readonly minus: readonly string[];
}

/** What is known of labels at one stage. */
export interface Knowledge {
  /** The expression that the label stands for, if it is a variable. */
  readonly meaningOf: (label: string) => Expression | undefined;
  /** How far `to` lies after `from`. */
  readonly distance: (from: string, to: string) => number | undefined;
}

const truth = (holds: boolean): bigint => holds ? -1n : 0n;
const divisor = (value: bigint): bigint => value || mistake("it divides by zero");
const count = (value: bigint): bigint => value >= 0n && value < 64n ? value : 64n;

const OPERATIONS: Readonly<Record<string, (a: bigint, b: bigint) => bigint>> = {
  "*": (a, b) => a * b,
  "/": (a, b) => a / divisor(b),
  "%": (a, b) => a % divisor(b),
  "<<": (a, b) => a << count(b),
  ">>": (a, b) => BigInt.asUintN(64, a) >> count(b),
  "sar": (a, b) => a >> count(b),
  "&": (a, b) => a & b,
  "|": (a, b) => a | b,
  "^": (a, b) => a ^ b,
  "!": (a, b) => a | ~b,
  "==": (a, b) => truth(a === b),
  "!=": (a, b) => truth(a !== b),
  "<": (a, b) => truth(a < b),
  "<=": (a, b) => truth(a <= b),
  ">": (a, b) => truth(a > b),
  ">=": (a, b) => truth(a >= b),
  "&&": (a, b) => BigInt(a !== 0n && b !== 0n),
  "||": (a, b) => BigInt(a !== 0n || b !== 0n),
};

const COMPARISON = /^([=!<>]=|[<>])$/;
/** Variables can name each other in a cycle, or double an expression at each step. */
const MOST_STEPS = 4096;
const NONE: readonly string[] = [];

function plain(number: bigint): Value {
  return { number: BigInt.asIntN(64, number), plus: NONE, minus: NONE };
}

/** The value, if it is only a number. */
export function numberIn(value: Value | undefined): bigint | undefined {
  return value && value.plus.length + value.minus.length === 0 ? value.number : undefined;
}

function negated({ number, plus, minus }: Value): Value {
  return { number: -number, plus: minus, minus: plus };
}

function sum(a: Value, b: Value, { distance }: Knowledge): Value {
  let number = a.number + b.number;
  const plus: string[] = [];
  const minus = [...a.minus, ...b.minus];
  for (const to of [...a.plus, ...b.plus]) {
    const partner = minus.findIndex((from) => from === to || distance(from, to) !== undefined);
    if (partner < 0) plus.push(to);
    else number += BigInt(distance(minus.splice(partner, 1)[0], to) ?? 0);
  }
  return { number: BigInt.asIntN(64, number), plus, minus };
}

/** Gives `undefined` if the expression does more with an address than add or subtract it. */
export function evaluate(whole: Expression, knowledge: Knowledge): Value | undefined {
  let steps = 0;

  function valueOf(expression: Expression): Value | undefined {
    if (++steps > MOST_STEPS) mistake("a symbol is defined by itself, or through too many others");
    if (expression.kind === "number") return plain(expression.value);
    if (expression.kind === "register") return undefined;
    if (expression.kind === "symbol") {
      const meaning = knowledge.meaningOf(expression.label);
      return meaning ? valueOf(meaning) : { number: 0n, plus: [expression.label], minus: NONE };
    }
    const { operator } = expression;
    const left = valueOf(expression.left);
    const right = valueOf(expression.right);
    if (!left || !right) return undefined;
    if (operator === "+" || operator === "-") return sum(left, operator === "+" ? right : negated(right), knowledge);
    const [a, b] = numberIn(left) === undefined && COMPARISON.test(operator)
      ? [numberIn(sum(left, negated(right), knowledge)), 0n]
      : [numberIn(left), numberIn(right)];
    return a === undefined || b === undefined ? undefined : plain(OPERATIONS[operator](a, b));
  }

  return valueOf(whole);
}
