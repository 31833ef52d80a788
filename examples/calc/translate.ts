/**
 * Turns Calc into IR with the builder. Every variable gets a stack slot, and seldag moves those to registers.
 *
 * @module
 */

import { ir } from "../../mod.ts";
import type { Block, Definition, Expression, Statement } from "./parse.ts";

const ARITHMETIC = { "+": "add", "-": "sub", "*": "mul", "/": "sdiv", "%": "srem" } as const;
const COMPARISONS = { "==": "eq", "!=": "ne", "<": "slt", "<=": "sle", ">": "sgt", ">=": "sge" } as const;

type Scope = Map<string, ir.Value>;

function find(name: string, found: ir.Value | undefined): ir.Value {
  if (found === undefined) throw new ReferenceError(`"${name}" is not defined`);
  return found;
}

function translateBody(module: ir.ModuleBuilder, f: ir.FunctionBuilder, { parameters, body, end }: Definition): void {
  function expression(node: Expression, scope: Scope): ir.Value {
    if (node.kind === "number") return ir.constant(ir.i64, node.value);
    if (node.kind === "name") return f.get(find(node.name, scope.get(node.name)));
    if (node.kind === "call") {
      return f.call(find(node.name, module.lookUp(node.name)), node.operands.map((each) => expression(each, scope)));
    }
    const left = expression(node.left, scope);
    const right = expression(node.right, scope);
    if (node.operator in ARITHMETIC) return f[ARITHMETIC[node.operator as keyof typeof ARITHMETIC]](left, right);
    return f.convert(f.icmp(COMPARISONS[node.operator as keyof typeof COMPARISONS], left, right), ir.i64);
  }

  function define(name: string, value: ir.Value, scope: Scope, parameter?: number): void {
    const variable = f.variable(ir.i64, { name });
    scope.set(name, variable);
    f.showVariable(name, variable, { parameter });
    f.set(variable, value);
  }

  /** Fills `start` with the statements, and then goes on to `next` unless they have returned. */
  function block(statements: Block, outer: Scope, start: ir.Block, next: ir.Block): void {
    const scope = new Map(outer);
    f.moveTo(start);
    for (const each of statements) if (!f.isEnded) statement(each, scope);
    f.at(0); // The jump belongs to no statement.
    if (!f.isEnded) f.jump(next);
  }

  function statement(node: Statement, scope: Scope): void {
    f.at(node.line, node.column);
    switch (node.kind) {
      case "let":
        return define(node.name, expression(node.value, scope), scope);
      case "assign":
        return f.set(find(node.name, scope.get(node.name)), expression(node.value, scope));
      case "return":
        return f.ret(expression(node.value, scope));
      case "evaluate":
        return void expression(node.value, scope);
      case "print": {
        const printf = module.declare("printf", ir.signature(ir.i32, [ir.ptr], { variadic: true }));
        const format = module.string(`${node.format.replaceAll("%", "%%").replaceAll("{}", "%lld")}\n`);
        if (node.format.split("{}").length !== node.operands.length + 1) {
          throw new SyntaxError("Give one value for each {}");
        }
        return void f.call(printf, [format, ...node.operands.map((each) => expression(each, scope))]);
      }
      default: {
        const [test, yes, no, after] = ["test", "yes", "no", "after"].map((name) => f.block(name));
        f.jump(test);
        f.moveTo(test);
        f.branch(f.icmp("ne", expression(node.test, scope), 0), yes, no);
        f.scope(() => block(node.body, scope, yes, node.kind === "while" ? test : after));
        f.scope(() => block(node.kind === "if" ? node.otherwise : [], scope, no, after));
        return f.moveTo(after);
      }
    }
  }

  const scope: Scope = new Map();
  const last = f.block("end");
  parameters.forEach((name, i) => define(name, f.parameters[i], scope, i));
  block(body, scope, f.currentBlock, last);
  f.moveTo(last);
  f.at(end.line, end.column);
  f.ret(0);
}

/** Given the path of the `file` that they come from, the functions have debug information. */
export function translate(definitions: readonly Definition[], file?: string): ir.ModuleBuilder {
  const module = new ir.ModuleBuilder();
  // All are named first, so that a function can call a later one.
  const functions = definitions.map(({ name, parameters, line }) =>
    module.define(name, ir.signature(ir.i64, parameters.map(() => ir.i64)), {
      source: file ? { file, line } : undefined,
    })
  );
  definitions.forEach((definition, i) => translateBody(module, functions[i], definition));
  return module;
}
