/**
 * Rewrite rules: a tree, a guard, and the tree that replaces it.
 *
 * A result has the type of the node that it replaces, and hands that type down to the operands that
 * must share it. Where an operation says nothing about an operand's type, as a cast or a comparison
 * does, the type comes from the variables below it, or from `typed`.
 *
 * @module
 */

import type { DagBuilder } from "../dag/builder.ts";
import type { Node } from "../dag/dag.ts";
import { Family, Op, OPS } from "../dag/op.ts";
import type { ValueType } from "../dag/value_type.ts";
import { type Bindings, compileExpression, compileNumber, nodeAt, pathOf, type UseCounts } from "./evaluate.ts";
import { compileMatcher, type Entry } from "./matcher.ts";
import type { Term, Tree, Variable } from "./term.ts";

/** Before legalization, or after it. */
export type Stage = "early" | "late";

/** One simplification. */
export interface Rule extends Entry {
  readonly name: string;
  readonly to: Term;
  /** The one stage of the combiner in which it applies; by default, both. */
  readonly stage?: Stage;
  /** Later phases rely on it, so no limit on rewrites stops it. */
  readonly isRequired?: boolean;
}

/** A rule that turns `match` into `options.to`, wherever `options.when` holds. */
export function rule(name: string, match: Term, options: Omit<Rule, "name" | "match">): Rule {
  const { when, to, priority, stage, isRequired } = options;
  return { name, match, when, to, priority, stage, isRequired };
}

export interface RuleContext extends UseCounts {
  readonly b: Pick<DagBuilder, "node" | "constant">;
  /** A rule leaves its name here once its result is built. */
  lastRule?: string;
  /** Whether such a node may be made. `from` is its first operand's type. */
  allows(op: Op, type: ValueType, from?: ValueType, attribute?: number): boolean;
}

/** Builds the result of the best rule that applies to a node, if any does. */
export type Rewriter = (root: Node, context: RuleContext) => Node | undefined;

export function compileRules(rules: readonly Rule[]): Rewriter {
  const match = compileMatcher(rules, ({ entry, bindings }) => ({
    name: entry.name,
    result: compileResult(entry.to, bindings, (root) => root.type),
  }));
  return (root, context) => match(root, context, buildIfAllowed);
}

type TypeFinder = (root: Node) => ValueType;

interface CompiledTerm {
  readonly type: TypeFinder;
  readonly isAllowed: (root: Node, context: RuleContext) => boolean;
  readonly build: (root: Node, context: RuleContext) => Node;
}

function buildIfAllowed(
  { name, result }: { readonly name: string; readonly result: CompiledTerm },
  root: Node,
  context: RuleContext,
): Node | undefined {
  if (!result.isAllowed(root, context)) return undefined;
  const built = result.build(root, context);
  context.lastRule = name;
  return built;
}

/** Whether an operation's operand must have the operation's own type. In a rule, that holds for a target's own. */
export function sharesType(op: Op, operand: number): boolean {
  if (op === Op.select) return operand > 0;
  const { family } = OPS[op];
  if (family === Family.conversion) return op === Op.sextInReg || op === Op.assertZext || op === Op.assertSext;
  return family === Family.integer || family === Family.float || family === Family.custom || op === Op.freeze;
}

/** What gives terms of one type that type, whatever surrounds them: the first variable or `typed` among them. */
export function typeSource(terms: readonly Term[]): ValueType | Variable | undefined {
  return terms.map((term) => {
    if (term.kind === "variable") return term;
    if (term.kind === "fragment") return undefined;
    return term.type ?? typeSource(term.kind === "tree" ? term.operands.filter((_, i) => sharesType(term.op, i)) : []);
  }).find(Boolean);
}

function firstType(terms: readonly Term[], bindings: Bindings): TypeFinder | undefined {
  const source = typeSource(terms);
  if (source === undefined || "id" in source) return source && (() => source);
  const path = pathOf(source, bindings);
  return (root) => nodeAt(root, path).type;
}

function compileResult(term: Term, bindings: Bindings, type: TypeFinder | undefined): CompiledTerm {
  if (term.kind === "fragment") throw new Error("Cannot compile a rule: its result holds a fragment");
  if (type === undefined) throw new Error("Cannot compile a rule: part of its result has no type");
  if (term.kind === "tree") return compileTree(term, bindings, type);
  if (term.kind === "variable") {
    const path = pathOf(term, bindings);
    return { type, isAllowed: () => true, build: (root) => nodeAt(root, path) };
  }
  const value = compileExpression(term.value, bindings);
  return {
    type,
    isAllowed: (root, context) => context.allows(Op.constant, type(root)),
    build: (root, context) => context.b.constant(type(root), value(root, context)),
  };
}

function compileTree(term: Tree, bindings: Bindings, type: TypeFinder): CompiledTerm {
  const { op, flags } = term;
  const attribute = compileNumber(term.attribute ?? 0, bindings);
  const foreignType = firstType(term.operands.filter((_, i) => !sharesType(op, i)), bindings);
  const operands = term.operands.map((each, i) =>
    compileResult(each, bindings, sharesType(op, i) ? type : foreignType)
  );
  return {
    type,
    isAllowed: (root, context) => {
      for (let i = 0; i < operands.length; i++) if (!operands[i].isAllowed(root, context)) return false;
      return context.allows(op, type(root), operands[0].type(root), attribute(root, context));
    },
    build: (root, context) => {
      const built = operands.map((operand) => operand.build(root, context));
      return context.b.node(op, type(root), built, attribute(root, context), undefined, flags);
    },
  };
}
