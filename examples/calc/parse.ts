/**
 * Reads Calc, a language whose only values are 64-bit integers.
 *
 * @module
 */

export type Expression =
  | { readonly kind: "number"; readonly value: bigint }
  | { readonly kind: "name"; readonly name: string }
  | { readonly kind: "binary"; readonly operator: string; readonly left: Expression; readonly right: Expression }
  | { readonly kind: "call"; readonly name: string; readonly operands: readonly Expression[] };

/** Where something starts in the file, counting from 1. */
export interface Place {
  readonly line: number;
  readonly column: number;
}

export type Statement = Action & Place;

type Action =
  | { readonly kind: "let" | "assign"; readonly name: string; readonly value: Expression }
  | { readonly kind: "return" | "evaluate"; readonly value: Expression }
  | { readonly kind: "print"; readonly format: string; readonly operands: readonly Expression[] }
  | { readonly kind: "while"; readonly test: Expression; readonly body: Block }
  | { readonly kind: "if"; readonly test: Expression; readonly body: Block; readonly otherwise: Block };

export type Block = readonly Statement[];

export interface Definition extends Place {
  readonly name: string;
  readonly parameters: readonly string[];
  readonly body: Block;
  /** Of its closing brace. */
  readonly end: Place;
}

/** A file has only definitions. What is typed into the REPL may have statements too. */
export interface Unit {
  readonly definitions: readonly Definition[];
  readonly statements: Block;
}

/** More text might make it right. */
export class Unfinished extends SyntaxError {}

const TOKEN = /#.*|"(?:[^"\\]|\\.)*"|\w+|[=!<>]=|\S/g;

/** From the loosest to the tightest. */
const LEVELS = [["==", "!=", "<", "<=", ">", ">="], ["+", "-"], ["*", "/", "%"]];

export function parse(source: string): Unit {
  const found = source.split("\n").flatMap((text, i) =>
    Array.from(text.matchAll(TOKEN), (match) => ({ token: match[0], line: i + 1, column: match.index + 1 }))
  ).filter(({ token }) => token[0] !== "#");
  const tokens = found.map(({ token }) => token);
  let at = 0;

  const accept = (token: string): boolean => tokens[at] === token && ++at > 0;
  function take(pattern: RegExp | string, what = `"${pattern}"`): string {
    const token = tokens[at++];
    if (token === undefined) throw new Unfinished(`Expected ${what}, but found the end`);
    if (typeof pattern === "string" ? token === pattern : pattern.test(token)) return token;
    throw new SyntaxError(`Expected ${what} in line ${place(at - 1).line}, but found ${token}`);
  }
  const name = (): string => take(/^[a-z_]\w*$/i, "a name");
  const place = (index = at): Place => ({ line: found[index]?.line, column: found[index]?.column });
  const closed = <T>(item: T, closer: string): T => (take(closer), item);

  /** The last statement of all needs no semicolon. */
  const ended = <T>(item: T): T => at === tokens.length ? item : closed(item, ";");

  function list<T>(item: () => T): T[] {
    const items: T[] = [];
    for (take("("); !accept(")"); items.push(item())) if (items.length > 0) take(",");
    return items;
  }

  function primary(): Expression {
    if (accept("(")) return closed(expression(), ")");
    if (accept("-")) return { kind: "binary", operator: "-", left: { kind: "number", value: 0n }, right: primary() };
    if (/^\d+$/.test(tokens[at])) return { kind: "number", value: BigInt(tokens[at++]) };
    return tokens[at + 1] === "("
      ? { kind: "call", name: name(), operands: list(expression) }
      : { kind: "name", name: name() };
  }

  function expression(level = 0): Expression {
    if (level === LEVELS.length) return primary();
    let left = expression(level + 1);
    while (LEVELS[level].includes(tokens[at])) {
      left = { kind: "binary", operator: tokens[at++], left, right: expression(level + 1) };
    }
    return left;
  }

  function action(): Action {
    if (accept("while")) return { kind: "while", test: expression(), body: block() };
    if (accept("if")) {
      return { kind: "if", test: expression(), body: block(), otherwise: accept("else") ? block() : [] };
    }
    if (accept("return")) return { kind: "return", value: ended(expression()) };
    if (accept("print")) {
      const format: string = JSON.parse(take(/^"./, "a string"));
      const operands: Expression[] = [];
      while (accept(",")) operands.push(expression());
      return ended({ kind: "print", format, operands });
    }
    const kind = accept("let") ? "let" : "assign";
    if (kind === "assign" && tokens[at + 1] !== "=") return { kind: "evaluate", value: ended(expression()) };
    return { kind, name: closed(name(), "="), value: ended(expression()) };
  }

  function block(): Block {
    const statements: Statement[] = [];
    for (take("{"); !accept("}");) statements.push({ ...place(), ...action() });
    return statements;
  }

  const definitions: Definition[] = [];
  const statements: Statement[] = [];
  while (at < tokens.length) {
    if (!accept("fn")) statements.push({ ...place(), ...action() });
    else definitions.push({ ...place(), name: name(), parameters: list(name), body: block(), end: place(at - 1) });
  }
  return { definitions, statements };
}
