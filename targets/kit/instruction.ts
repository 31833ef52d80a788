/**
 * Puts one machine instruction in the DAG, with no operation or pattern declared for it in advance. That suits
 * intrinsics, which are many, and each rarely used.
 *
 * @module
 */

import type { DagBuilder } from "../../core/dag/builder.ts";
import type { Node, OwnPatterns } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";
import type { ValueType } from "../../core/dag/value_type.ts";
import type { Form } from "../../core/machine/form.ts";
import { emit, type Output, type Pattern, pattern } from "../../core/pattern/pattern.ts";
import { fragment, type Term, tree, type Variable } from "../../core/pattern/term.ts";

/** A value that the target's fragment of this name turns into an operand, such as an address. */
export interface Matched {
  readonly fragment: string;
  readonly node: Node;
}

/** Fills one of a form's operands. A node, whose type must be legal, gives its register; a number is an immediate. */
export type Input = Node | Matched | number | bigint;

/**
 * The result of an instruction that has no other effect, and cannot trap. Equal ones are merged, unused ones dropped,
 * and invariant ones leave loops. At most seven inputs may be other than numbers.
 */
export function compute(b: DagBuilder, form: Form, type: ValueType, ...inputs: Input[]): Node {
  return b.node(Op.instruction, type, nodesIn(inputs), 0, patternsFor(Op.instruction, form, inputs));
}

/** Like `compute`, for an instruction that keeps its place. Without a result, its type is `none`. */
export function execute(b: DagBuilder, form: Form, type: ValueType, ...inputs: Input[]): Node {
  return b.node(Op.effectInstruction, type, nodesIn(inputs), 0, patternsFor(Op.effectInstruction, form, inputs));
}

function nodesIn(inputs: readonly Input[]): Node[] {
  return inputs.flatMap((input) => typeof input !== "object" ? [] : ["fragment" in input ? input.node : input]);
}

const known = new WeakMap<Form, Map<string, OwnPatterns>>();

function patternsFor(op: Op, form: Form, inputs: readonly Input[]): OwnPatterns {
  const shape = inputs.map((input) => typeof input !== "object" ? input : "fragment" in input ? input.fragment : "");
  const key = `${op} ${shape}`;
  if (!known.has(form)) known.set(form, new Map());
  const byShape = known.get(form)!;
  if (!byShape.has(key)) byShape.set(key, { form, patterns: [instructionPattern(op, form, shape)] });
  return byShape.get(key)!;
}

/** Each input is an immediate, the name of a fragment, or the empty string for a register. */
export function instructionPattern(op: Op, form: Form, shape: readonly (string | number | bigint)[]): Pattern {
  const terms: Term[] = [];
  const outputs = shape.map((input): Output => {
    if (typeof input !== "string") return input;
    const variable: Variable = { kind: "variable", name: `operand${terms.length}` };
    terms.push(input === "" ? variable : fragment(input)(variable));
    return variable;
  });
  return pattern(tree(op, terms), emit(form, ...outputs));
}
