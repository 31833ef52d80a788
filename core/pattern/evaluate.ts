/**
 * Compiles expressions into closures that read their variables straight from the matched tree, so a
 * match allocates no bindings.
 *
 * @module
 */

import { type Access, isPlain, synchronizes } from "../access.ts";
import type { Node } from "../dag/dag.ts";
import { knownZeros, signBits } from "../dag/known_bits.ts";
import { Op } from "../dag/op.ts";
import { bindsLocally, type LinkSymbol } from "../symbol.ts";
import type { Expression, Query, Variable } from "./term.ts";

/** The way from a tree's root to one of its nodes: operand numbers plus one, three bits each, the first lowest. */
export type Path = number;

export type Bindings = ReadonlyMap<Variable, Path>;

export interface UseCounts {
  usesOf(node: Node): number;
}

export type Evaluator = (root: Node, counts: UseCounts) => bigint;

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

const ANSWERS: Readonly<Record<Query["question"], (node: Node, counts: UseCounts) => bigint>> = {
  width: (node) => BigInt(node.type.bits),
  lanes: (node) => BigInt(node.type.lanes),
  isInteger: (node) => node.type.kind === "integer" ? 1n : 0n,
  op: (node) => BigInt(node.op),
  uses: (node, counts) => BigInt(counts.usesOf(node)),
  knownZeros: (node) => knownZeros(node),
  signBits: (node) => BigInt(signBits(node)),
  bindsLocally: (node) => bindsLocally(node.data as LinkSymbol) ? 1n : 0n,
  isPlain: (node) => isPlain(node.data as Access) ? 1n : 0n,
  synchronizes: (node) => synchronizes(node.data as Access) ? 1n : 0n,
  alignment: (node) => BigInt((node.data as LinkSymbol | Access).align),
};

function asInteger(value: bigint | boolean): bigint {
  return value === true ? 1n : value === false ? 0n : value;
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
      return node.op === Op.constant ? node.data as bigint : BigInt(node.attribute);
    };
  }
  if (expression.kind === "query") {
    const path = pathOf(expression.subject, bindings), answer = ANSWERS[expression.question];
    return (root, counts) => answer(nodeAt(root, path), counts);
  }
  const { name, apply } = expression.primitive;
  const operands = expression.operands.map((operand) => compileExpression(operand, bindings));
  const [first, second] = operands;
  if (name === "all") {
    return (root, counts) => {
      for (const operand of operands) if (operand(root, counts) === 0n) return 0n;
      return 1n;
    };
  }
  if (operands.length === 1) return (root, counts) => asInteger(apply(first(root, counts)));
  if (operands.length === 2) return (root, counts) => asInteger(apply(first(root, counts), second(root, counts)));
  return (root, counts) => asInteger(apply(...operands.map((operand) => operand(root, counts))));
}
