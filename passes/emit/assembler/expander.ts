/**
 * Decides which statements are assembled, and how often: conditionals, repetition and macros. A body is kept as text,
 * and is cut into statements again each time that it has been filled in.
 *
 * @module
 */

import { Cursor, mistake } from "../../../core/assembler/cursor.ts";
import { LIMITS, within } from "../../../core/ir/limits.ts";
import { NO_POSITION, type Position } from "../../../core/support/refusal.ts";
import { bindArguments, type Macro, readArguments, readParameters, substitute } from "./macros.ts";
import { blaming, type Origin, refuseAt } from "./origin.ts";
import { splitStatements, type Statement } from "./statements.ts";

/** What the expander needs of the rest of the assembler. */
export interface Executor {
  /** The statement that is being read. */
  origin: Origin;
  readonly comment: string;
  readonly instructionStart?: RegExp;
  constant(cursor: Cursor): bigint;
  isDefined(name: string): boolean;
  label(name: string, isNumeric: boolean): void;
  /** Runs an assignment, a directive or an instruction. */
  execute(cursor: Cursor): void;
}

interface Conditional {
  readonly origin: Origin;
  isActive: boolean;
  /** No later arm may be taken. */
  isSettled: boolean;
}

/** Whether to go on with the next statement, leave the macro, or stop altogether. */
type Outcome = "next" | "exit" | "end";

const SIGN_TESTS: Readonly<Record<string, (value: bigint) => boolean>> = {
  ".if": (value) => value !== 0n,
  ".ifne": (value) => value !== 0n,
  ".ifeq": (value) => value === 0n,
  ".ifgt": (value) => value > 0n,
  ".ifge": (value) => value >= 0n,
  ".iflt": (value) => value < 0n,
  ".ifle": (value) => value <= 0n,
};

const CONDITIONAL = /^\.(if(n?(def|b|c|e)|notdef|eq|[gl][te]|eqs|nes)?|elseif|else|endif)$/;
const REPETITION = { opens: /^\.(rept?|irpc?)\b/i, closes: /^\.endr\b/i, end: ".endr" };
const DEFINITION = { opens: /^\.macro\b/i, closes: /^\.endm(acro)?\b/i, end: ".endm" };

export class Expander {
  readonly #macros = new Map<string, Macro>();
  /** What `\@` stands for. */
  #expansions = 0;
  #characters = 0;
  #depth = 0;

  constructor(private readonly executor: Executor) {}

  /** Assembles text whose conditionals and bodies all end within it. */
  run(text: string, positionOf: (line: number) => Position): Outcome {
    const { executor } = this;
    const upcoming = splitStatements(text, executor.comment, executor.instructionStart).reverse();
    const conditionals: Conditional[] = [];
    for (let statement; (statement = upcoming.pop());) {
      const current = statement;
      executor.origin = { statement: current.text, position: positionOf(current.line) };
      const outcome = blaming(executor.origin, () => this.#step(current, upcoming, conditionals));
      if (outcome !== "next") return outcome;
    }
    if (conditionals.length > 0) refuseAt(conditionals[0].origin, 'it has no ".endif"');
    return "next";
  }

  /** Assembles text that the current statement stands for. */
  expand(text: string): Outcome {
    const { origin } = this.executor;
    this.#spend(text.length + 1);
    within(LIMITS.macroDepth, ++this.#depth, NO_POSITION);
    const outcome = this.run(text, () => origin.position);
    this.#depth--;
    this.executor.origin = origin;
    return outcome;
  }

  readonly #spend = (characters: number): void => {
    this.#characters = within(LIMITS.expandedAssembly, this.#characters + characters, NO_POSITION);
  };

  #step({ text, isLabel }: Statement, upcoming: Statement[], conditionals: Conditional[]): Outcome {
    const cursor = new Cursor(text);
    const word = isLabel ? "" : cursor.word() ?? "";
    const directive = word.toLowerCase();
    if (CONDITIONAL.test(directive)) {
      this.#branch(directive, cursor, conditionals);
      return "next";
    }
    if (conditionals.at(-1)?.isActive === false) return "next";
    if (isLabel) {
      const digits = /^\d+(?=:)/.exec(text)?.[0];
      this.executor.label(digits ?? cursor.name(), digits !== undefined);
      return "next";
    }
    const macro = cursor.peek() === "=" ? undefined : this.#macros.get(word);
    const outcome = macro ? this.#invoke(macro, cursor) : this.#perform(directive, cursor, upcoming);
    if (!cursor.isAtEnd) cursor.expected("the end of the statement");
    return outcome;
  }

  #perform(directive: string, cursor: Cursor, upcoming: Statement[]): Outcome {
    switch (directive) {
      case ".macro": {
        const name = cursor.name();
        if (this.#macros.has(name)) mistake(`the macro "${name}" is already defined`);
        this.#macros.set(name, { parameters: readParameters(cursor), body: takeBody(upcoming, DEFINITION), uses: 0 });
        return "next";
      }
      case ".purgem":
        return this.#macros.delete(cursor.name()) ? "next" : mistake("there is no such macro");
      case ".rept":
      case ".rep":
        return this.#repeat(Number(this.executor.constant(cursor)), takeBody(upcoming, REPETITION));
      case ".irp":
      case ".irpc": {
        const name = cursor.name();
        cursor.accept(",");
        const given = directive === ".irp" ? readArguments(cursor) : [...readArguments(cursor).join("")];
        const values = given.length > 0 ? given : [""];
        return this.#repeat(values.length, takeBody(upcoming, REPETITION), (turn) => [[name, values[turn]]]);
      }
      case ".exitm":
        return this.#depth > 0 ? "exit" : mistake("it is in no macro");
      case ".end":
        return "end";
      case ".endr":
      case ".endm":
      case ".endmacro":
        return mistake("there is nothing for it to end");
      default:
        cursor.at = 0;
        this.executor.execute(cursor);
        return "next";
    }
  }

  #invoke(macro: Macro, cursor: Cursor): Outcome {
    const values = bindArguments(macro, cursor).set("@", `${this.#expansions++}`).set("+", `${macro.uses++}`);
    return this.expand(substitute(macro.body, values, this.#spend)) === "end" ? "end" : "next";
  }

  #repeat(count: number, body: string, valuesAt?: (turn: number) => [string, string][]): Outcome {
    if (count < 0) mistake("the count is negative");
    within(LIMITS.expandedAssembly, count * (body.length + 1), NO_POSITION);
    for (let turn = 0; turn < count; turn++) {
      const values = new Map(valuesAt?.(turn)).set("+", `${turn}`);
      const outcome = this.expand(substitute(body, values, this.#spend));
      if (outcome !== "next") return outcome === "end" ? outcome : "next";
    }
    return "next";
  }

  #branch(directive: string, cursor: Cursor, conditionals: Conditional[]): void {
    const innermost = conditionals.at(-1);
    if (directive.startsWith(".if")) {
      const isSkipped = innermost?.isActive === false;
      const isActive = !isSkipped && this.#holds(directive, cursor);
      conditionals.push({ origin: this.executor.origin, isActive, isSettled: isSkipped || isActive });
    } else if (!innermost) mistake('it has no ".if"');
    else if (directive === ".endif") conditionals.pop();
    else {
      innermost.isActive = !innermost.isSettled && (directive === ".else" || this.#holds(".if", cursor));
      innermost.isSettled ||= innermost.isActive;
    }
  }

  #holds(directive: string, cursor: Cursor): boolean {
    const test = SIGN_TESTS[directive];
    const holds = test
      ? test(this.executor.constant(cursor))
      : this.#holdsOfText(directive, cursor) !== directive.startsWith(".ifn");
    return cursor.isAtEnd ? holds : cursor.expected("the end of the statement");
  }

  /** The condition without its `n`. */
  #holdsOfText(directive: string, cursor: Cursor): boolean {
    if (directive.endsWith("def")) return this.executor.isDefined(cursor.name());
    if (directive.endsWith("b")) return cursor.rest() === "";
    const read = directive.endsWith("s")
      ? () => cursor.string().join()
      : () => cursor.match(/(?:"[^"]*"|[^,])*/y)![0].trim();
    const first = read();
    cursor.expect(",");
    return first === (directive.endsWith("s") ? read() : cursor.rest());
  }
}

/** Takes the statements up to the one that ends the body. */
function takeBody(upcoming: Statement[], { opens, closes, end }: typeof REPETITION): string {
  const lines: string[] = [];
  for (let depth = 1;;) {
    const { text, isLabel } = upcoming.pop() ?? mistake(`it has no "${end}"`);
    if (!isLabel && opens.test(text)) depth++;
    if (!isLabel && closes.test(text) && --depth === 0) return lines.join("\n");
    lines.push(text);
  }
}
