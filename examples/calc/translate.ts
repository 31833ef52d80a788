/**
 * Turns Calc into IR with the builder. Every variable gets a stack slot, and seldag moves those to registers.
 *
 * @module
 */

import { ir } from "../../mod.ts";
import type { Block, Definition, Expression, Statement } from "./parse.ts";

const ARITHMETIC = { "+": "add", "-": "sub", "*": "mul" } as const;
const COMPARISONS = { "==": "eq", "!=": "ne", "<": "slt", "<=": "sle", ">": "sgt", ">=": "sge" } as const;

type Scope = Map<string, ir.Value>;

/** Declares a function or a variable that another module has defined, if one has. */
export type Outside = (name: string) => ir.Value | undefined;

function notDefined(name: string): never {
  throw new ReferenceError(`"${name}" is not defined`);
}

/** IR leaves a division undefined if it is by zero, or overflows. In Calc, `x / 0` and `x % 0` are 0, and `x / -1` wraps. */
function divide(f: ir.FunctionBuilder, operator: string, left: ir.Value, right: ir.Value): ir.Value {
  const isSpecial = f.icmp("ule", f.add(right, 1), 1);
  const divisor = f.select(isSpecial, ir.constant(ir.i64, 1), right);
  return operator === "%" ? f.srem(left, divisor) : f.select(isSpecial, f.mul(left, right), f.sdiv(left, divisor));
}

function translateBody(
  module: ir.ModuleBuilder,
  f: ir.FunctionBuilder,
  definition: Definition,
  outside: Outside,
): void {
  const { parameters, body, end } = definition;
  const find = (name: string, scope?: Scope): ir.Value =>
    scope?.get(name) ?? module.lookUp(name) ?? outside(name) ?? notDefined(name);

  function expression(node: Expression, scope: Scope): ir.Value {
    if (node.kind === "number") return ir.constant(ir.i64, node.value);
    if (node.kind === "name") return f.get(find(node.name, scope));
    if (node.kind === "call") {
      return f.call(find(node.name), node.operands.map((each) => expression(each, scope)));
    }
    const left = expression(node.left, scope);
    const right = expression(node.right, scope);
    if (node.operator === "/" || node.operator === "%") return divide(f, node.operator, left, right);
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
        return f.set(find(node.name, scope), expression(node.value, scope));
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

export function signatureOf({ parameters }: Definition): ir.FunctionType {
  return ir.signature(ir.i64, parameters.map(() => ir.i64));
}

/** Adds the functions to a module. Given the path of the `file` that they come from, they have debug information. */
export function translate(
  module: ir.ModuleBuilder,
  definitions: readonly Definition[],
  { file, outside = () => undefined }: { readonly file?: string; readonly outside?: Outside },
): void {
  // All are named first, so that a function can call a later one.
  const functions = definitions.map((each) =>
    module.define(each.name, signatureOf(each), { source: file ? { file, line: each.line } : undefined })
  );
  definitions.forEach((definition, i) => translateBody(module, functions[i], definition, outside));
}
