/**
 * What lowering a function's entry or a call works with: the convention that the IR names, checked against the values.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { asInteger, i32, type ValueType } from "../../../core/dag/value_type.ts";
import { NO_ATTRIBUTES, type ParameterAttributes } from "../../../core/ir/module.ts";
import { type Position, refuse } from "../../../core/support/refusal.ts";
import { listOf } from "../../../core/support/tables.ts";
import type { Convention } from "../../../core/target/convention.ts";
import type { Lowering, Passed } from "../../../core/target/target.ts";
import type { ArgumentAssigner, Assignment } from "./assign.ts";
import { type CallLikes, callLikesFor, type Pinned } from "./call_likes.ts";
import type { Mover } from "./move_values.ts";
import { Planner, typeOf } from "./plans.ts";
import { conventionNamed } from "./variants.ts";

/** The attributes that move an argument, so that the convention needs a rule for each. */
const PLACING_KEYWORDS = ["nest", "swiftself", "swifterror", "swiftasync", "inreg"];
const RESULT_POINTER: ParameterAttributes = { ...NO_ATTRIBUTES, keywords: new Set(["sret"]), affectsPlace: true };

export interface Context extends Mover {
  readonly callLikes: CallLikes;
  readonly planner: Planner;
}

/** Gives the context for a convention's name, or refuses it. */
export type Contexts = (b: DagBuilder, name: string, lowering: Lowering) => Context;

/** What is kept for each convention. */
export type Declared = Pick<Context, "callLikes" | "planner">;

/** Gives what is kept for a convention's name, or refuses it at `position`. */
export type Conventions = (name: string, lowering: Lowering, position: Position) => Declared;

export function conventionsFor(standard: Convention, assigner?: ArgumentAssigner): Conventions {
  const usual = new Map<string, Declared>();
  const withTailCallOpt = new Map<string, Declared>();
  return (name, { options }, position) => {
    const known = options.tailCallOpt ? withTailCallOpt : usual;
    let declared = known.get(name);
    if (!declared) {
      const convention = conventionNamed(name, standard, options, position);
      declared = { callLikes: callLikesFor(convention, standard), planner: new Planner(convention, assigner) };
      known.set(name, declared);
    }
    return declared;
  };
}

export function contextsFor(conventions: Conventions): Contexts {
  return (b, name, lowering) => {
    const { callLikes, planner } = conventions(name, lowering, b.position);
    // What is popped would have to keep to that alignment.
    if (planner.convention.poppedBytes && lowering.module.flags.get("override-stack-alignment")) {
      refuse(
        `Cannot compile the calling convention "${name}" with the module flag "override-stack-alignment"`,
        b.position,
      );
    }
    return { b, convention: planner.convention, callLikes, planner, lowering };
  };
}

export function checkSupported(
  context: Context,
  values: readonly Passed<Node | ValueType>[],
  result: Passed<ValueType>,
  isVariadic: boolean,
): void {
  if (isVariadic && context.convention.lacksVarargs) {
    refuse("Cannot pass variadic arguments by this calling convention", context.b.position);
  }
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
    if (!PLACING_KEYWORDS.includes(keyword) || convention.ignoredKeywords?.includes(keyword)) continue;
    if (!convention.arguments.some((rule) => rule.keyword === keyword)) {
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

/** A call's pins, with the hidden arguments that a variadic callee may take. Their values are appended to `operands`. */
export function withHiddenArguments(
  { b, convention, lowering }: Context,
  { pins, registers }: Assignment,
  isVariadic: boolean,
  operands: Node[],
): readonly Pinned[] {
  if (!isVariadic) return pins;
  const all = [...pins];
  const first = operands.length - pins.length;
  pins.forEach(({ register, type }, i) => {
    const twin = convention.variadicTwin?.(register);
    if (twin === undefined) return;
    operands.push(b.resize(b.reinterpret(operands[first + i], asInteger(type)), lowering.pointer));
    all.push({ register: twin, type: lowering.pointer });
  });
  const count = convention.variadicCount?.(registers);
  if (count) {
    if (registers.includes(count.register)) {
      refuse("Cannot compile this variadic call: an argument takes the register that counts the others", b.position);
    }
    operands.push(b.constant(i32, count.value));
    all.push({ register: count.register, type: i32 });
  }
  return all;
}
