/**
 * The operands of one statement of assembly, with their expressions given to the assembler.
 *
 * @module
 */

import { mistake } from "../../../core/assembler/cursor.ts";
import type { Assembler } from "../../../core/assembler/dialect.ts";
import { type Expression, modifierIn, operation } from "../../../core/assembler/expression.ts";
import { parseOperands, type Token, type Tokens } from "../../../core/machine/line.ts";
import { always, misfit } from "../../../core/machine/variants.ts";
import { type Argument, argument, immediateArgument } from "../encoding/argument.ts";
import { type OperandReader, readersOf, spell, type Use } from "../encoding/operands.ts";

const aliasesIn = new WeakMap<Assembler, Map<string, string>>();

/** The names that `.req` has given. They last for the whole module. */
export function aliasesOf(out: Assembler): Map<string, string> {
  if (!aliasesIn.has(out)) aliasesIn.set(out, new Map());
  return aliasesIn.get(out)!;
}

/** It bounds how deep the reading of operands goes. */
const MOST_BRACKETS = 64;

export class Operands {
  /** The expression of an immediate that is known only after layout. */
  late: Expression | undefined;
  readonly #readers: readonly OperandReader[];

  constructor(private readonly out: Assembler, mnemonic: string, text: string) {
    const count = (brackets: RegExp): number => text.match(brackets)?.length ?? 0;
    if (count(/[([{]/g) > MOST_BRACKETS) mistake(`it has more than ${MOST_BRACKETS} brackets`);
    if (count(/[([{]/g) !== count(/[)\]}]/g)) mistake("its brackets do not match");
    const operands = parseOperands([text]).map((tokens) => tokens.map((token) => this.#unaliased(token)));
    this.#readers = readersOf(mnemonic, operands, {
      hole: misfit,
      expression: (...given) => this.#expression(...given),
    });
    if (this.late && /[lh]/.test(this.shapes)) mistake("only one of its operands may depend on labels");
  }

  get shapes(): string {
    return this.#readers.map(({ shape }) => shape).join("");
  }

  /** `late` is the value of the expression of that name. */
  read(late = 0n): Argument[] {
    return this.#readers.map(({ read }) => read([late], this.out));
  }

  #unaliased(token: Token): Token {
    if (token.kind === "group") {
      return { ...token, operands: token.operands.map((tokens) => tokens.map((each) => this.#unaliased(each))) };
    }
    return token.kind === "name"
      ? { ...token, text: aliasesOf(this.out).get(token.text.toLowerCase()) ?? token.text }
      : token;
  }

  #subtractsLabel(expression: Expression): boolean {
    if (expression.kind !== "operation") return false;
    const { operator, left, right } = expression;
    return operator === "-" && this.out.constantOf(right) === undefined ||
      [left, right].some((each) => this.#subtractsLabel(each));
  }

  #expression(tokens: Tokens, use: Use): OperandReader {
    const { out } = this;
    const cursor = out.cursorOver(spell(tokens));
    const expression = out.expression(cursor);
    if (!cursor.isAtEnd) cursor.expected("the end of an operand");
    const modifier = modifierIn(expression);
    if (modifier !== "" && (modifier !== "PLT" || use !== "target")) mistake(`"(${modifier})" means nothing here`);
    const known = out.constantOf(expression);
    if (known !== undefined) return always("i", immediateArgument(known));
    if (use === "number") {
      if (this.late) mistake("only one of its operands may depend on labels");
      this.late = expression;
      return { shape: "i", read: ([value]) => immediateArgument(value as bigint) };
    }
    // A relative fixup takes its own address away again.
    const isDistance = use === "half" && this.#subtractsLabel(expression);
    const whole = isDistance
      ? operation("+", expression, { kind: "symbol", label: out.here(), modifier: "" })
      : expression;
    return always("l", argument("l", { label: { name: out.labelFor(whole), isDistance } }));
  }
}
