/**
 * Gathers a body's debug information as a reader meets it, and checks that it belongs to that body.
 *
 * @module
 */

import type { Position } from "../../support/refusal.ts";
import type { Draft } from "../drafts.ts";
import type { Value } from "../value.ts";
import { expectKind, type LazyNode, malformed } from "./graph.ts";
import type { BodyDebugInfo, DebugRecord, SourceLocation } from "./info.ts";
import type { DebugExpression, DebugNode } from "./node.ts";

export const NO_VALUES: readonly Value[] = [];
export const NO_OPERATIONS: DebugExpression = [];

/** The record that each of the older intrinsics stands for. */
export const INTRINSIC_KINDS: ReadonlyMap<string, DebugRecord["kind"]> = new Map([
  ["llvm.dbg.value", "value"],
  ["llvm.dbg.addr", "value"],
  ["llvm.dbg.declare", "declare"],
  ["llvm.dbg.assign", "assign"],
  ["llvm.dbg.label", "label"],
]);

const DEREFERENCE = 0x06n;
const FRAGMENT = 0x1000n;
const ARGUMENT = 0x1005n;

/** How many operands follow an operation of a `DIExpression`. */
export function operandCount(operation: bigint): number {
  const code = Number(operation);
  if (code >= 0x1000) return code === 0x1004 ? 0 : code >= 0x1002 && code <= 0x1005 ? 1 : 2;
  if (code === 0x92) return 2;
  const isRegister = code >= 0x70 && code <= 0x90;
  return isRegister || code === 0x10 || code === 0x11 || code === 0x23 || code === 0x94 ? 1 : 0;
}

export function checkExpression(expression: DebugExpression, position: Position): DebugExpression {
  let at = 0;
  while (at < expression.length) {
    if (expression[at] === FRAGMENT && at + 3 < expression.length) malformed("a fragment must come last", position);
    at += 1 + operandCount(expression[at]);
  }
  return at === expression.length
    ? expression
    : malformed("the expression's last operation lacks an operand", position);
}

/** How many values the expression names with `DW_OP_LLVM_arg`. */
export function argumentCount(expression: DebugExpression): number {
  let count = 0;
  for (let at = 0; at < expression.length; at += 1 + operandCount(expression[at])) {
    if (expression[at] === ARGUMENT) count = Math.max(count, Number(expression[at + 1]) + 1);
  }
  return count;
}

/** What `llvm.dbg.addr` says, as an expression for a value. */
export function dereferenced(expression: DebugExpression): DebugExpression {
  let at = 0;
  while (at < expression.length && expression[at] !== FRAGMENT) at += 1 + operandCount(expression[at]);
  return expression.toSpliced(at, 0, DEREFERENCE);
}

/** Whether a function with this `!dbg` node is to be described. */
export function isDescribed(subprogram: LazyNode, units: ReadonlySet<DebugNode>, position: Position): boolean {
  const { unit } = expectKind(subprogram, "DISubprogram", `a function's "!dbg"`, position).fields;
  if (unit?.kind !== "DICompileUnit") malformed("a definition's DISubprogram needs a unit", subprogram.position);
  if (unit.fields.emissionKind === undefined) return false;
  return units.has(unit) || malformed('this unit is missing from "llvm.dbg.cu"', (unit as LazyNode).position);
}

export class Gatherer {
  readonly #locations = new Map<Position, SourceLocation>();
  readonly #assignments = new Map<Position, DebugNode>();
  readonly #records: DebugRecord[] = [];

  constructor(readonly subprogram: LazyNode) {}

  /** `position` is where to report a fault. */
  location(
    line: number,
    column: number,
    scope: LazyNode,
    inlinedAt: SourceLocation | undefined,
    position: Position,
  ): SourceLocation {
    if (scope.subprogram !== this.subprogram && inlinedAt === undefined) {
      malformed("this location is in another function's scope", position);
    }
    // As in LLVM, a column that needs over 16 bits is unknown.
    return { line, column: column > 0xffff ? 0 : column, scope, inlinedAt };
  }

  locate(instruction: Position, location: SourceLocation): void {
    this.#locations.set(instruction, location);
  }

  assign(instruction: Position, id: LazyNode): void {
    this.#assignments.set(instruction, expectKind(id, "DIAssignID", "an assignment's mark", instruction));
  }

  /** Takes a record as it was written at `position`. */
  record(record: Draft<DebugRecord>, position: Position): void {
    const { kind, values, expression, home, location } = record;
    const variable = record.variable as LazyNode;
    expectKind(variable, kind === "label" ? "DILabel" : "DILocalVariable", "a record's subject", position);
    if (home) expectKind(home.id as LazyNode, "DIAssignID", "an assignment's mark", position);
    const scope = variable.fields.scope as LazyNode ?? malformed(`a ${variable.kind} needs a scope`, variable.position);
    if (scope.subprogram !== (location.scope as LazyNode).subprogram) {
      malformed("this record's subject and its location are in different functions", position);
    }
    for (let i = 0; i < values.length; i++) {
      if (values[i].kind === "undef" || values[i].kind === "poison") record.values = NO_VALUES;
    }
    if (expression.length > 0 && record.values.length > 0 && argumentCount(expression) > values.length) {
      malformed("the expression uses more values than this record has", position);
    }
    this.#records.push(record);
  }

  finish(): BodyDebugInfo {
    const { subprogram } = this;
    return { subprogram, locations: this.#locations, assignments: this.#assignments, records: this.#records };
  }
}
