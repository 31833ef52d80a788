/**
 * A plan is a tree of instructions over the two sources of a shuffle, with its cost. Plans name no nodes, so they can be
 * compared before any is built, and kept for the next shuffle with the same mask.
 *
 * @module
 */

import type { DagBuilder } from "../../../../core/dag/builder.ts";
import type { Node } from "../../../../core/dag/dag.ts";
import { Op, OPS } from "../../../../core/dag/op.ts";
import { i32, type ValueType, vector } from "../../../../core/dag/value_type.ts";
import { half, join } from "../halves.ts";
import * as sse from "../ops.ts";
import { repeating, viewAs } from "../types.ts";

/** In tenths of a shuffle. */
export const COST = { shuffle: 10, logic: 8, zero: 3, constant: 4, crossing: 12 } as const;

export type Plan =
  & { readonly cost: number }
  & (
    | { readonly kind: "source"; readonly side: number }
    /** Its lanes start again when they run out. */
    | { readonly kind: "constant"; readonly type: ValueType; readonly lanes: readonly number[] }
    | {
      readonly kind: "step";
      readonly op: Op;
      readonly type: ValueType;
      readonly attribute: number;
      readonly inputs: readonly Plan[];
    }
    /** A plan whose sources are the results of others. */
    | { readonly kind: "composed"; readonly last: Plan; readonly first: Plan; readonly second: Plan }
  );

export const FIRST: Plan = { kind: "source", side: 0, cost: 0 };
export const SECOND: Plan = { kind: "source", side: 1, cost: 0 };
export const SOURCES: readonly Plan[] = [FIRST, SECOND];

export function constant(type: ValueType, lanes: readonly number[]): Plan {
  const cost = !type.lanes ? 0 : lanes.some(Boolean) ? COST.constant : COST.zero;
  return { kind: "constant", type, lanes, cost };
}

export function step(
  op: Op,
  type: ValueType,
  inputs: readonly Plan[],
  attribute = 0,
  own: number = COST.shuffle,
): Plan {
  const cost = [...new Set(inputs)].reduce((sum, input) => sum + input.cost, own);
  return { kind: "step", op, type, attribute, inputs, cost };
}

export function logic(op: Op, type: ValueType, ...inputs: Plan[]): Plan {
  return step(op, type, inputs, 0, COST.logic);
}

export function shift(op: Op, type: ValueType, input: Plan, count: number): Plan {
  return step(op, type, [input, constant(i32, [count])], 0, COST.shuffle - 1);
}

export function after(last: Plan, first: Plan, second: Plan = first): Plan {
  return { kind: "composed", last, first, second, cost: last.cost + first.cost + (second === first ? 0 : second.cost) };
}

/** The first of the cheapest. */
export function cheapest(plans: readonly (Plan | undefined)[]): Plan | undefined {
  return plans.reduce((best, plan) => plan && (!best || plan.cost < best.cost) ? plan : best, undefined);
}

/** The cheapest, but no more are made once one costs no more than `enough`. */
export function goodEnough(enough: number, makers: readonly (() => Plan | undefined)[]): Plan | undefined {
  let best: Plan | undefined;
  for (const make of makers) if (!best || best.cost > enough) best = cheapest([best, make()]);
  return best;
}

/** These have twins for floats, which spare a float the trip to the integer unit. */
const EITHER_KIND = [sse.UNPACK_LOW, sse.UNPACK_HIGH, sse.BLEND, sse.MOVE_LOW, sse.BROADCAST];

/** The result may have any vector type. */
export function build(b: DagBuilder, plan: Plan, first: Node, second: Node): Node {
  switch (plan.kind) {
    case "source":
      return plan.side === 0 ? first : second;
    case "constant":
      return plan.type.lanes ? repeating(b, plan.type, plan.lanes) : b.constant(plan.type, plan.lanes[0]);
    case "composed": {
      const one = build(b, plan.first, first, second);
      return build(b, plan.last, one, plan.second === plan.first ? one : build(b, plan.second, first, second));
    }
    case "step":
      return buildStep(b, plan, plan.inputs.map((input) => build(b, input, first, second)));
  }
}

function buildStep(b: DagBuilder, { op, type, attribute }: Plan & { kind: "step" }, inputs: readonly Node[]): Node {
  const [x, y] = inputs;
  if (op === sse.HALF) return half(b, x, attribute);
  if (op === sse.JOIN) return join(b, type, x, y ?? b.leaf(Op.undef, x.type));
  if (OPS[op].isLanewise) return b.node(op, type, inputs.map((input) => viewAs(b, type, input)));
  const isFloat = x.type.kind === "float" && x.type.bits === type.bits && EITHER_KIND.includes(op);
  return b.node(op, isFloat ? vector(type.lanes, x.type.element) : type, inputs, attribute);
}
