/**
 * Patterns as text, for messages.
 *
 * @module
 */

import { Condition } from "../dag/condition.ts";
import { Op, OPS } from "../dag/op.ts";
import type { Output, Pattern } from "./pattern.ts";
import { ownType } from "./term.ts";
import { ANY_OP, type Expression, type Term } from "./term.ts";

export function printExpression(expression: Expression): string {
  if (typeof expression !== "object") return String(expression);
  if (expression.kind === "variable") return expression.name;
  if (expression.kind === "query") return `${expression.question}(${expression.subject.name})`;
  return `${expression.primitive.name}(${expression.operands.map(printExpression).join(", ")})`;
}

export function printAttribute(op: Op, attribute: Expression): string {
  return op === Op.setcc && typeof attribute === "number" ? Condition[attribute] : printExpression(attribute);
}

/** Such as `add(x, constant(c)): i32`. A fragment's name is in angle brackets. */
export function printTerm(term: Term): string {
  if (term.kind === "variable") return term.name;
  if (term.kind === "fragment") return `<${term.fragment}>`;
  const type = ownType(term) ? `: ${ownType(term)!.name}` : "";
  if (term.kind === "constant") return `constant(${printExpression(term.value)})${type}`;
  const { op, operands, attribute, name } = term;
  if (op === ANY_OP) return `${name?.name ?? "any"}${type}`;
  return `${OPS[op].name}(${
    [...attribute === undefined ? [] : [printAttribute(op, attribute)], ...operands.map(printTerm)].join(", ")
  })${type}`;
}

function templatesOf(output: Output): string[] {
  return typeof output === "object" && output.kind === "emit" ? [output.form.template.summary] : [];
}

/** Its tree, and its outermost instructions. */
export function printPattern({ match, outputs }: Pattern): string {
  const text = outputs.flatMap(templatesOf).join("; ");
  return `${printTerm(match)}${text && ` => ${text}`}`;
}
