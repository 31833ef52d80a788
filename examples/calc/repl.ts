/**
 * A REPL for Calc: `deno run -A examples/calc/repl.ts [--wasm]`. Each entry becomes a module of one JIT session.
 *
 * @module
 */

import process from "node:process";
import { createInterface } from "node:readline";
import { ir, jitSession, jitWasmSession, type Session, unwrap } from "../../mod.ts";
import { type Definition, parse, type Statement, Unfinished, type Unit } from "./parse.ts";
import { signatureOf, translate } from "./translate.ts";

/** No name in Calc has a dot. Each entry redefines this function. */
const ENTRY = "calc.entry";

const isWasm = Deno.args.includes("--wasm") || Deno.build.os !== "linux";
using session: Session = isWasm ? await jitWasmSession() : jitSession();

/** What earlier entries have defined: functions, and variables of `ir.i64`. */
const types = new Map<string, ir.Type>();

/** A `let` outside any block sets a global variable, and a last expression gives the entry's value. */
function asEntry(statement: Statement, index: number, all: readonly Statement[]): Statement {
  if (statement.kind === "let") return { ...statement, kind: "assign" };
  return statement.kind === "evaluate" && index === all.length - 1 ? { ...statement, kind: "return" } : statement;
}

function run({ definitions, statements }: Unit): void {
  const module = new ir.ModuleBuilder();
  const named = statements.flatMap((each) => each.kind === "let" && !types.has(each.name) ? [each.name] : []);
  const variables = new Set(named);
  for (const name of variables) module.variable(name, ir.i64);

  function outside(name: string): ir.Value | undefined {
    const type = types.get(name);
    if (type?.kind === "function") return module.declare(name, type);
    return type && module.variable(name, type, { declared: true });
  }

  const nowhere = { line: 0, column: 0 };
  const entry: Definition = { ...nowhere, name: ENTRY, parameters: [], body: statements.map(asEntry), end: nowhere };
  translate(module, [...definitions, entry], { outside });
  const value = unwrap(session.add(module)).functions[ENTRY]();

  for (const name of variables) types.set(name, ir.i64);
  for (const each of definitions) types.set(each.name, signatureOf(each));
  if (statements.at(-1)?.kind === "evaluate") console.log("%s", String(value));
}

const lines = createInterface({ input: process.stdin, output: process.stdout });
const prompt = (text: string): void => void (process.stdin.isTTY && (lines.setPrompt(text), lines.prompt()));

let pending = "";
prompt("> ");
for await (const line of lines) {
  const source = `${pending}${line}\n`;
  pending = "";
  try {
    run(parse(source));
  } catch (error) {
    if (error instanceof Unfinished) pending = source;
    else console.log("%s", (error as Error).message);
  }
  prompt(pending ? ". " : "> ");
}
