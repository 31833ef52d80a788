/**
 * An entry with one order chosen for its commutative operands: where its variables lie, and what is
 * left to check once its operations, types and attributes have matched.
 *
 * @module
 */

import type { Node } from "../dag/dag.ts";
import { isLeaf, OPS } from "../dag/op.ts";
import { bitLength } from "../support/bits.ts";
import { allOf, type Bindings, type Check, compileConjuncts, nodeAt, type Path } from "./evaluate.ts";
import { ANY_OP, type Expression, type Term, type Variable, withOperands } from "./term.ts";

export interface Entry {
  readonly match: Term;
  readonly when?: Expression;
  /** The higher is tried first; then the tree with more operations; then the earlier entry. */
  readonly priority?: number;
}

export interface Variant<E extends Entry> {
  readonly entry: E;
  readonly bindings: Bindings;
  /** The operations below the root that the tree covers, leaves aside. */
  readonly interior: readonly Path[];
  readonly fragments: readonly { readonly fragment: string; readonly name: Variable; readonly path: Path }[];
  /** Repeated variables, constants and flags, and then the guard. */
  readonly check: Check | undefined;
}

/** The root's operands. Most checks are about these, and have functions of their own. */
const LEFT: Path = 1;
const RIGHT: Path = 2;

export function operandPath(parent: Path, operand: number): Path {
  const depth = (34 - Math.clz32(parent)) / 3 | 0;
  return parent | operand + 1 << depth * 3;
}

/** The term in every order of its commutative operands. Constants are always on the right already. */
export function orders(term: Term): Term[] {
  if (term.kind !== "tree" || term.operands.length === 0) return [term];
  const { operands } = term;
  const found = [term];
  for (let i = 0; i < operands.length; i++) {
    if (operands[i].kind !== "tree") continue;
    const choices = orders(operands[i]);
    const count = found.length;
    for (let choice = 1; choice < choices.length; choice++) {
      for (let k = 0; k < count; k++) found.push(withOperands(term, found[k].operands.with(i, choices[choice])));
    }
  }
  if (!OPS[term.op].commutative || operands[1].kind === "constant") return found;
  return found.concat(found.map(({ operands }) => withOperands(term, [operands[1], operands[0]])));
}

/** `match` is one of the entry's orders. */
export function compileVariant<E extends Entry>(entry: E, match: Term): Variant<E> {
  const checks: Check[] = [];
  const interior: Path[] = [];
  const fragments: Variant<E>["fragments"][number][] = [];
  const bindings = new Map<Variable, Path>();

  function bind(variable: Variable, path: Path, isSame = isSameNode): void {
    const first = bindings.get(variable);
    if (first === undefined) bindings.set(variable, path);
    else checks.push(isSame(first, path));
  }

  function visit(term: Term, path: Path): void {
    if (term.kind === "variable") return bind(term, path);
    if (term.kind === "fragment") {
      if (!bindings.has(term.name)) fragments.push({ fragment: term.fragment, name: term.name, path });
      return bind(term.name, path);
    }
    if (term.kind === "constant") {
      if (typeof term.value === "object") return bind(term.value as Variable, path);
      return void checks.push(hasValue(path, BigInt(term.value)));
    }
    const { op, operands, attribute, flags, name } = term;
    if (name) bind(name, path);
    if (typeof attribute === "object") bind(attribute as Variable, path, isSameAttribute);
    if (flags) checks.push((root) => (nodeAt(root, path).flags & flags) === flags);
    if (path !== 0 && op !== ANY_OP && !isLeaf(op)) interior.push(path);
    for (let i = 0; i < operands.length; i++) visit(operands[i], operandPath(path, i));
  }

  visit(match, 0);
  if (entry.when !== undefined) checks.push(...compileConjuncts(entry.when, bindings));
  return { entry, bindings, interior, fragments, check: checks.length === 0 ? undefined : allOf(checks) };
}

function isSameNode(first: Path, second: Path): Check {
  if (first === LEFT && second === RIGHT) return hasEqualOperands;
  return (root) => nodeAt(root, first) === nodeAt(root, second);
}

function hasEqualOperands({ operands }: Node): boolean {
  return operands[0] === operands[1];
}

function isSameAttribute(first: Path, second: Path): Check {
  return (root) => nodeAt(root, first).attribute === nodeAt(root, second).attribute;
}

function hasZeroOnRight({ operands }: Node): boolean {
  return operands[1].data === 0n;
}

/** The value wraps to the constant's width. */
function hasValue(path: Path, value: bigint): Check {
  if (path === RIGHT && value === 0n) return hasZeroOnRight;
  const bits = bitLength(value < 0n ? ~value : value);
  return (root) => {
    const { data, type } = nodeAt(root, path);
    return data === (type.bits > bits ? value : BigInt.asIntN(type.bits, value));
  };
}
