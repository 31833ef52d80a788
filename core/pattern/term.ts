/**
 * The language of rules and patterns: trees to match, and expressions over what they matched.
 * All of it is plain data, which the matcher runs and other tools can read.
 *
 * @module
 */

import type { Flags } from "../dag/flags.ts";
import type { Op } from "../dag/op.ts";
import type { ValueType } from "../dag/value_type.ts";

/** Matches any node, and the same one wherever it appears again. */
export interface Variable {
  readonly kind: "variable";
  readonly name: string;
}

/** Matches a node by its operation and operands. In a rule's result, builds one. */
export interface Tree {
  readonly kind: "tree";
  readonly op: Op;
  readonly operands: readonly Term[];
  /** When matching: a value to equal, or a variable that then stands for the attribute. */
  readonly attribute?: Expression;
  /** When matching: the type required. When building: the type, or a variable that has it. */
  readonly type?: ValueType | Variable;
  /** Flags that the node must have, or is given. */
  readonly flags?: Flags;
  /** Names the node itself. */
  readonly name?: Variable;
}

/** Matches a `constant` node, by value or binding a variable. In a result, builds one. */
export interface ConstantTerm {
  readonly kind: "constant";
  readonly value: Expression;
  readonly type?: ValueType | Variable;
}

/** Matches a node as a piece of an instruction, such as an address, by the patterns of that name. */
export interface FragmentTerm {
  readonly kind: "fragment";
  readonly fragment: string;
  readonly name: Variable;
}

/** Any part of a tree. */
export type Term = Variable | Tree | ConstantTerm | FragmentTerm;

/** A named function over unbounded integers. Truth is 1 and falsehood 0. */
export interface Primitive {
  readonly name: string;
  readonly apply: (...values: bigint[]) => bigint | boolean;
}

export interface Application {
  readonly kind: "apply";
  readonly primitive: Primitive;
  readonly operands: readonly Expression[];
}

/** A question about a matched node. `knownZeros` and `signBits` may answer with less than the truth. */
export interface Query {
  readonly kind: "query";
  readonly question:
    | "width"
    | "lanes"
    | "isInteger"
    | "op"
    | "uses"
    | "knownZeros"
    | "signBits"
    | "bindsLocally"
    | "isFunction"
    | "isRemote"
    | "isInternal"
    | "isPlain"
    | "isAtomic"
    | "isInvariant"
    | "synchronizes"
    | "addressSpace"
    | "alignment";
  readonly subject: Variable;
}

/** A variable stands for its constant's signed value, a `vectorConstant`'s packed lanes, or else its node's attribute. */
export type Expression = number | bigint | Variable | Application | Query;

/** `const { x, y } = variables("x", "y")`. */
export function variables<const Name extends string>(...names: Name[]): Record<Name, Variable> {
  const entries = names.map((name): [Name, Variable] => [name, { kind: "variable", name }]);
  return Object.fromEntries(entries) as Record<Name, Variable>;
}

/** Every tree has every field, so that they all have one shape. Tables make thousands of them at start-up. */
function treeOf(
  op: Op,
  operands: readonly Term[],
  attribute?: Expression,
  type?: ValueType | Variable,
  flags?: Flags,
  name?: Variable,
): Tree {
  return { kind: "tree", op, operands, attribute, type, flags, name };
}

/** Matches, or makes, an operation over these operands. */
export function tree(op: Op, operands: readonly Term[], attribute?: Expression): Tree {
  return treeOf(op, operands, attribute);
}

/** Matches, or makes, a constant. A variable matches any, and is bound to it. */
export function constant(value: Expression): ConstantTerm {
  return { kind: "constant", value, type: undefined };
}

/** The same term, but only of this type. */
export function typed<T extends Tree | ConstantTerm>(type: ValueType | Variable, term: T): T {
  if (term.kind === "constant") return { kind: "constant", value: term.value, type } as T;
  return treeOf(term.op, term.operands, term.attribute, type, term.flags, term.name) as T;
}

/** The type that a term asks for by name, if it does. */
export function ownType(term: Term | undefined): ValueType | undefined {
  return term && "type" in term && term.type && "id" in term.type ? term.type : undefined;
}

/** The same tree, with a variable for its root. */
export function named(name: Variable, { op, operands, attribute, type, flags }: Tree): Tree {
  return treeOf(op, operands, attribute, type, flags, name);
}

export function flagged(flags: Flags, { op, operands, attribute, type, name }: Tree): Tree {
  return treeOf(op, operands, attribute, type, flags, name);
}

export function withOperands({ op, attribute, type, flags, name }: Tree, operands: readonly Term[]): Tree {
  return treeOf(op, operands, attribute, type, flags, name);
}

/** A variable that matches only values of one type. */
export function ofType(type: ValueType, name: Variable): Tree {
  return treeOf(ANY_OP, [], undefined, type, undefined, name);
}

/** In a `Tree`: any operation, whose operands are not looked at. */
export const ANY_OP = -1 as Op;

/** Matches what any pattern of that fragment does, and binds its value. */
export function fragment(fragment: string): (name: Variable) => FragmentTerm {
  return (name) => ({ kind: "fragment", fragment, name });
}

/** A function of your own for guards and computed constants. */
export function primitive(name: string, apply: Primitive["apply"]): (...operands: Expression[]) => Application {
  const primitive = { name, apply };
  return (...operands) => ({ kind: "apply", primitive, operands });
}
