/**
 * What lowering a function's entry or a call works with: the convention that the IR names, checked against the values.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { i32, type ValueType } from "../../../core/dag/value_type.ts";
import { NO_ATTRIBUTES, type ParameterAttributes } from "../../../core/ir/module.ts";
import { refuse } from "../../../core/support/refusal.ts";
import { listOf } from "../../../core/support/tables.ts";
import type { Convention } from "../../../core/target/convention.ts";
import type { Lowering, Passed } from "../../../core/target/target.ts";
import type { Assignment } from "./assign.ts";
import { type CallLikes, callLikesFor, type Pinned } from "./call_likes.ts";
import type { Mover } from "./move_values.ts";
import { Planner, typeOf } from "./plans.ts";

/** The conventions that are C's, unless a target says how they differ. */
const LIKE_C = ["ccc", "fastcc", "coldcc"];
/** The attributes that move an argument, so that the convention needs a rule for each. */
const PLACING_KEYWORDS = ["nest", "swiftself", "swifterror", "swiftasync", "inreg"];
const RESULT_POINTER: ParameterAttributes = { ...NO_ATTRIBUTES, keywords: new Set(["sret"]), affectsPlace: true };

export interface Context extends Mover {
  readonly callLikes: CallLikes;
  readonly planner: Planner;
}

/** Gives the context for a convention's name, or refuses it. */
export type Contexts = (b: DagBuilder, name: string, lowering: Lowering) => Context;

export function contextsFor(standard: Convention): Contexts {
  const known = new Map<string, Pick<Context, "callLikes" | "planner">>();
  return (b, name, lowering) => {
    if (!known.has(name)) {
      const differences = standard.variants?.[name];
      if (!differences && !LIKE_C.includes(name)) refuse(`Cannot compile the calling convention "${name}"`, b.position);
      const convention = { ...standard, ...differences };
      known.set(name, { callLikes: callLikesFor(convention), planner: new Planner(convention) });
    }
    const { callLikes, planner } = known.get(name)!;
    return { b, convention: planner.convention, callLikes, planner, lowering };
  };
}

export function checkSupported(
  context: Context,
  values: readonly Passed<Node | ValueType>[],
  result: Passed<ValueType>,
): void {
  for (let i = 0; i < values.length; i++) checkPassable(context, values[i]);
  checkPassable(context, result);
  if (context.convention.obstacleToScalar) {
    for (const value of values) checkScalars(context, value, false);
    checkScalars(context, result, true);
  }
}

function checkScalars({ b, convention }: Context, { members }: Passed<Node | ValueType>, isResult: boolean): void {
  for (const { element } of members.map(typeOf)) {
    const obstacle = convention.obstacleToScalar!(element, isResult);
    if (obstacle) refuse(`Cannot pass ${element.name}: ${obstacle}`, b.position);
  }
}

function checkPassable(context: Context, { members, attributes }: Passed<Node | ValueType>): void {
  if (attributes.affectsPlace) checkKeywords(context, attributes);
  for (let i = 0; i < members.length; i++) {
    const type = typeOf(members[i]);
    const obstacle = type.lanes > 0 && context.convention.obstacleToPassing?.(type, context.lowering);
    if (obstacle) refuse(`Cannot pass ${type.name}: ${obstacle}`, context.b.position);
  }
}

function checkKeywords({ b, convention }: Context, { keywords }: ParameterAttributes): void {
  for (const keyword of keywords) {
    if (PLACING_KEYWORDS.includes(keyword) && !convention.arguments.some((rule) => rule.keyword === keyword)) {
      refuse(`Cannot pass an argument marked "${keyword}"`, b.position);
    }
  }
}

/** The hidden argument for a result that does not fit in registers. */
export function resultPointer<Member>(pointer: Member): Passed<Member> {
  return { members: [pointer], type: undefined, attributes: RESULT_POINTER };
}

export function isResultPointer({ attributes }: Passed<unknown>): boolean {
  return attributes.affectsPlace && attributes.keywords.has("sret");
}

export function resultsOf(b: DagBuilder, callLike: Node, pins: readonly Pinned[]): Node[] {
  const results = listOf<Node>(pins.length);
  for (let i = 0; i < pins.length; i++) results[i] = b.node(Op.result, pins[i].type, [callLike], i);
  return results;
}

/** A call's pins, with the hidden argument that a variadic callee may take. Its value is appended to `operands`. */
export function withVariadicCount(
  { b, convention }: Context,
  { pins, registers }: Assignment,
  isVariadic: boolean,
  operands: Node[],
): readonly Pinned[] {
  const count = isVariadic ? convention.variadicCount?.(registers) : undefined;
  if (!count) return pins;
  operands.push(b.constant(i32, count.value));
  return [...pins, { register: count.register, type: i32 }];
}
