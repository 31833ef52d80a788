/**
 * The ways in which a pattern's tree can be given types, such that legalization could leave each of its nodes.
 *
 * Nothing says what types a target's own operations have. Those, and what lies below them, keep the types that the
 * pattern spells out, and are otherwise left open.
 *
 * @module
 */

import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import type { ValueType } from "../../../core/dag/value_type.ts";
import type { Pattern } from "../../../core/pattern/pattern.ts";
import {
  ANY_OP,
  type Expression,
  ofType,
  ownType,
  type Term,
  type Tree,
  typed,
  type Variable,
  withOperands,
} from "../../../core/pattern/term.ts";

export interface Typing {
  /** The tree, with a type on each node that has one. A fragment has become a variable. */
  readonly match: Term;
  /** The root's type. */
  readonly type: ValueType | undefined;
  /** For each variable, the type of the node that it names, or whose attribute it names. */
  readonly types: ReadonlyMap<Variable, ValueType>;
  /** For each variable that stands for a comparison's condition, those that its operands' type has. */
  readonly conditions: ReadonlyMap<Variable, ReadonlySet<number>>;
}

/** One operation with the types of its result and its operands, and the attributes that it can then have. */
interface NodeTypes {
  readonly type: ValueType;
  readonly operands: readonly ValueType[];
  readonly attributes: Set<number>;
}

export class Typings {
  readonly #shapes = new Map<Op, Map<string, NodeTypes>>();

  /** `samples` has a node of each shape that selection may meet. */
  constructor(samples: readonly Node[]) {
    for (const { op, type, operands: nodes, attribute } of samples) {
      const operands = nodes.map((operand) => operand.type);
      const key = [type, ...operands].map(({ id }) => id).join();
      if (!this.#shapes.has(op)) this.#shapes.set(op, new Map());
      const shapes = this.#shapes.get(op)!;
      if (!shapes.has(key)) shapes.set(key, { type, operands, attributes: new Set() });
      shapes.get(key)!.attributes.add(attribute);
    }
  }

  /** The pattern's typings with a root of this type that the guard does not rule out. */
  of({ match, when = 1 }: Pattern, type: ValueType | undefined): Typing[] {
    return this.#ofTerm(match, type).filter((typing) => mayHold(when, typing));
  }

  /** The types that selection may find at a node of this operation, if they are known. */
  resultsOf(op: Op): ValueType[] {
    return [...new Set([...this.#shapes.get(op)?.values() ?? []].map(({ type }) => type))];
  }

  #ofTerm(term: Term, given: ValueType | undefined): Typing[] {
    const type = ownType(term) ?? given;
    if (given !== undefined && type !== given) return [];
    const types = new Map(type ? namesOf(term).map((name) => [name, type]) : []);
    const conditions = new Map<Variable, ReadonlySet<number>>();
    if (term.kind === "variable" || term.kind === "fragment") {
      const [name] = namesOf(term);
      return [{ match: type ? ofType(type, name) : name, type, types, conditions }];
    }
    const root = { match: type ? typed(type, term) : term, type, types, conditions };
    if (term.kind === "constant" || term.op === ANY_OP) return [root];
    const shapes = this.#shapes.get(term.op);
    if (shapes === undefined || type === undefined) return this.#withOperands(root, []);
    return [...shapes.values()].filter((shape) => shape.type === type).flatMap(({ operands, attributes }) => {
      // Samples have every condition, but only a few values of other attributes.
      const condition = term.op === Op.setcc ? term.attribute : undefined;
      if (condition === undefined) return this.#withOperands(root, operands);
      if (typeof condition !== "object") {
        return attributes.has(Number(condition)) ? this.#withOperands(root, operands) : [];
      }
      return this.#withOperands({ ...root, conditions: new Map([[condition as Variable, attributes]]) }, operands);
    });
  }

  #withOperands(root: Typing, types: readonly ValueType[]): Typing[] {
    return (root.match as Tree).operands.reduce(
      (trees, operand, i) => combinations(trees, this.#ofTerm(operand, types[i]), i),
      [root],
    );
  }
}

/** The variables that stand for a term's own node, its value or its attribute. */
export function namesOf(term: Term): Variable[] {
  if (term.kind === "variable") return [term];
  const parts = term.kind === "tree"
    ? [term.name, term.attribute]
    : [term.kind === "constant" ? term.value : term.name];
  return parts.filter((part): part is Variable => typeof part === "object" && part.kind === "variable");
}

/** Each tree with each choice for one of its operands, where they agree on their variables. */
function combinations(trees: readonly Typing[], choices: readonly Typing[], operand: number): Typing[] {
  return trees.flatMap(({ match, type, types, conditions }) =>
    choices.filter((choice) => [...choice.types].every(([name, own]) => (types.get(name) ?? own) === own))
      .map((choice) => ({
        match: withOperands(match as Tree, (match as Tree).operands.with(operand, choice.match)),
        type,
        types: new Map([...types, ...choice.types]),
        conditions: new Map([...conditions, ...choice.conditions]),
      }))
  );
}

function mayHold(guard: Expression, { types, conditions }: Typing): boolean {
  return decide(guard, types) !== 0n &&
    [...conditions].every(([name, values]) =>
      [...values].some((value) => decide(guard, types, new Map([[name, BigInt(value)]])) !== 0n)
    );
}

/** The expression's value, if the types and these values settle it. */
export function decide(
  expression: Expression,
  types: Typing["types"],
  known?: ReadonlyMap<Variable, bigint>,
): bigint | undefined {
  if (typeof expression !== "object") return BigInt(expression);
  if (expression.kind === "variable") return known?.get(expression);
  if (expression.kind === "query") {
    const type = types.get(expression.subject);
    if (type === undefined) return undefined;
    if (expression.question === "isInteger") return BigInt(type.kind === "integer");
    if (expression.question === "lanes") return BigInt(type.lanes);
    return expression.question === "width" ? BigInt(type.bits) : undefined;
  }
  const { name, apply } = expression.primitive;
  const values: (bigint | undefined)[] = [];
  for (const operand of expression.operands) {
    const value = decide(operand, types, known);
    if (name === "all" && value === 0n) return 0n;
    if (name === "either" && value) return 1n;
    values.push(value);
  }
  return values.includes(undefined) ? undefined : BigInt(apply(...values as bigint[]));
}
