/**
 * Compiles expressions into closures that read their variables straight from the matched tree, so a
 * match allocates no bindings.
 *
 * An expression means an unbounded integer, but arithmetic on those allocates. So one that is wanted as a
 * truth or as a `number` is compiled to give that, and goes through `bigint` only where it must.
 *
 * @module
 */

import { type Access, isPlain, synchronizes } from "../dag/access.ts";
import type { Node } from "../dag/dag.ts";
import { knownZeros, signBits } from "../dag/known_bits.ts";
import { Op } from "../dag/op.ts";
import type { Global } from "../ir/module.ts";
import { bindsLocally, hasLocalLinkage, type LinkSymbol } from "../object/symbol.ts";
import { toBigInt } from "../support/bits.ts";
import type { Application, Expression, Query, Variable } from "./term.ts";

/** The way from a tree's root to one of its nodes: operand numbers plus one, three bits each, the first lowest. */
export type Path = number;

export type Bindings = ReadonlyMap<Variable, Path>;

export interface UseCounts {
  usesOf(node: Node): number;
}

export type Evaluator = (root: Node, counts: UseCounts) => bigint;
export type NumberEvaluator = (root: Node, counts: UseCounts) => number;
export type Check = (root: Node, counts: UseCounts) => boolean;

export function nodeAt(root: Node, path: Path): Node {
  let node = root;
  for (; path !== 0; path >>= 3) node = node.operands[(path & 7) - 1];
  return node;
}

export function pathOf(variable: Variable, bindings: Bindings): Path {
  const path = bindings.get(variable);
  if (path === undefined) throw new Error(`Cannot compile a pattern: "${variable.name}" is not bound`);
  return path;
}

/** The questions whose answers are small. */
const MEASURES: Readonly<Record<Exclude<Query["question"], "knownZeros">, (path: Path) => NumberEvaluator>> = {
  width: (path) => (root) => nodeAt(root, path).type.bits,
  lanes: (path) => (root) => nodeAt(root, path).type.lanes,
  isInteger: (path) => (root) => nodeAt(root, path).type.kind === "integer" ? 1 : 0,
  op: (path) => (root) => nodeAt(root, path).op,
  uses: (path) => (root, counts) => counts.usesOf(nodeAt(root, path)),
  signBits: (path) => (root) => signBits(nodeAt(root, path)),
  bindsLocally: (path) => (root) => bindsLocally(nodeAt(root, path).data as LinkSymbol) ? 1 : 0,
  isFunction: (path) => (root) => (nodeAt(root, path).data as Global).kind === "function" ? 1 : 0,
  isRemote: (path) => (root) => (nodeAt(root, path).data as LinkSymbol).area ? 1 : 0,
  isInternal: (path) => (root) => hasLocalLinkage(nodeAt(root, path).data as LinkSymbol) ? 1 : 0,
  isPlain: (path) => (root) => isPlain(nodeAt(root, path).data as Access) ? 1 : 0,
  isAtomic: (path) => (root) => (nodeAt(root, path).data as Access).ordering === "none" ? 0 : 1,
  isInvariant: (path) => (root) => (nodeAt(root, path).data as Access).invariant ? 1 : 0,
  addressSpace: (path) => (root) => (nodeAt(root, path).data as Access).addressSpace,
  synchronizes: (path) => (root) => synchronizes(nodeAt(root, path).data as Access) ? 1 : 0,
  alignment: (path) => (root) => (nodeAt(root, path).data as LinkSymbol | Access).align,
};

/** Whether its value is surely far below where a `number` rounds, so that comparing with it as one is exact. */
function isSmall(expression: Expression): boolean {
  if (typeof expression !== "object") return Math.abs(Number(expression)) < 2 ** 52;
  return expression.kind === "query" && expression.question !== "knownZeros";
}

function asInteger(value: bigint | boolean): bigint {
  return typeof value === "bigint" ? value : value ? 1n : 0n;
}

export function compileExpression(expression: Expression, bindings: Bindings): Evaluator {
  if (typeof expression !== "object") {
    const value = BigInt(expression);
    return () => value;
  }
  if (expression.kind === "variable") {
    const path = pathOf(expression, bindings);
    return (root) => {
      const node = nodeAt(root, path);
      return node.op === Op.constant || node.op === Op.vectorConstant ? node.data as bigint : toBigInt(node.attribute);
    };
  }
  if (expression.kind === "query") {
    const { question, subject } = expression;
    const path = pathOf(subject, bindings);
    if (question === "knownZeros") return (root) => knownZeros(nodeAt(root, path));
    const measure = MEASURES[question](path);
    return (root, counts) => toBigInt(measure(root, counts));
  }
  const { name, apply } = expression.primitive;
  if (name === "all") {
    const holds = compileCheck(expression, bindings);
    return (root, counts) => holds(root, counts) ? 1n : 0n;
  }
  if (name === "unsigned") {
    const value = compileExpression(expression.operands[0], bindings);
    const bits = compileNumber(expression.operands[1], bindings);
    return (root, counts) => BigInt.asUintN(bits(root, counts), value(root, counts));
  }
  const operands = expression.operands.map((operand) => compileExpression(operand, bindings));
  const first = operands[0];
  const second = operands[1];
  if (operands.length === 1) return (root, counts) => asInteger(apply(first(root, counts)));
  if (operands.length === 2) return (root, counts) => asInteger(apply(first(root, counts), second(root, counts)));
  return (root, counts) => asInteger(apply(...operands.map((operand) => operand(root, counts))));
}

/** Gives the nearest `number`. */
export function compileNumber(expression: Expression, bindings: Bindings): NumberEvaluator {
  if (typeof expression !== "object") {
    const value = Number(expression);
    return () => value;
  }
  if (expression.kind === "variable") {
    const path = pathOf(expression, bindings);
    return (root) => {
      const node = nodeAt(root, path);
      return node.op === Op.constant ? Number(node.data) : node.attribute;
    };
  }
  if (expression.kind === "query" && expression.question !== "knownZeros") {
    return MEASURES[expression.question](pathOf(expression.subject, bindings));
  }
  const value = compileExpression(expression, bindings);
  return (root, counts) => Number(value(root, counts));
}

/** Gives whether the value is other than zero. */
export function compileCheck(expression: Expression, bindings: Bindings): Check {
  if (typeof expression === "object" && expression.kind === "apply") {
    const check = compileLogic(expression, bindings) ?? compileComparison(expression, bindings);
    if (check !== undefined) return check;
  } else if (isSmall(expression)) {
    const measure = compileNumber(expression, bindings);
    return (root, counts) => measure(root, counts) !== 0;
  }
  const value = compileExpression(expression, bindings);
  return (root, counts) => value(root, counts) !== 0n;
}

export function allOf(checks: readonly Check[]): Check {
  if (checks.length === 1) return checks[0];
  return (root, counts) => {
    for (let i = 0; i < checks.length; i++) if (!checks[i](root, counts)) return false;
    return true;
  };
}

/** The checks that must all hold for the value to be other than zero. */
export function compileConjuncts(expression: Expression, bindings: Bindings): Check[] {
  const isAll = typeof expression === "object" && expression.kind === "apply" && expression.primitive.name === "all";
  return isAll
    ? expression.operands.flatMap((operand) => compileConjuncts(operand, bindings))
    : [compileCheck(expression, bindings)];
}

function compileLogic({ primitive: { name }, operands }: Application, bindings: Bindings): Check | undefined {
  if (name !== "all" && name !== "either" && name !== "isFalse") return undefined;
  const checks = operands.map((operand) => compileCheck(operand, bindings));
  if (name === "all") return allOf(checks);
  const isAnyTrue = checks.length === 0
    ? () => false
    : checks.reduceRight((rest, first) => (root, counts) => first(root, counts) || rest(root, counts));
  return name === "either" ? isAnyTrue : (root, counts) => !isAnyTrue(root, counts);
}

/** Rounding keeps a value on its side of any small one. */
function compileComparison({ primitive: { name }, operands }: Application, bindings: Bindings): Check | undefined {
  if (name !== "equal" && name !== "less" && name !== "within" && name !== "oneOf" && name !== "fits") return undefined;
  const isExact = name === "equal" || name === "less"
    ? operands.some(isSmall)
    : name === "fits"
    ? typeof operands[1] === "number" && operands[1] > 0 && operands[1] <= 52
    : operands.slice(1).every(isSmall);
  if (!isExact) return undefined;
  const numbers = operands.map((operand) => compileNumber(operand, bindings));
  const first = numbers[0];
  const second = numbers[1];
  const third = numbers[2];
  if (name === "equal" && typeof operands[1] === "number") {
    const wanted = operands[1];
    return (root, counts) => first(root, counts) === wanted;
  }
  if (name === "equal") return (root, counts) => first(root, counts) === second(root, counts);
  if (name === "less") return (root, counts) => first(root, counts) < second(root, counts);
  if (name === "fits") {
    const limit = 2 ** ((operands[1] as number) - 1);
    return (root, counts) => isWithin(first(root, counts), -limit, limit - 1);
  }
  if (name === "within") {
    return (root, counts) => isWithin(first(root, counts), second(root, counts), third(root, counts));
  }
  return (root, counts) => {
    const value = first(root, counts);
    for (let i = 1; i < numbers.length; i++) if (numbers[i](root, counts) === value) return true;
    return false;
  };
}

function isWithin(value: number, low: number, high: number): boolean {
  return low <= value && value <= high;
}
