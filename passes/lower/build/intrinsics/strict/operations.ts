/**
 * Float operations as effects. Such a node is on the chain, so nothing folds, merges, drops or moves it, and no
 * legalizer looks into it. It is made only where the target has one instruction for it, whose patterns then select it.
 * Any other operation is a call, which is an effect too.
 *
 * @module
 */

import type { Node } from "../../../../../core/dag/dag.ts";
import { defineOp, Family, Op, opsOf } from "../../../../../core/dag/op.ts";
import { f32, i32, type ValueType } from "../../../../../core/dag/value_type.ts";
import { floatFromNumber } from "../../../../../core/support/float.ts";
import { refuse } from "../../../../../core/support/refusal.ts";
import type { FloatEnvironment } from "../../../../../core/target/processor_state.ts";
import { callRuntime } from "../../../../../core/target/runtime_call.ts";
import { actionFor } from "../../../../legalize/actions.ts";
import { libcallName } from "../../../../legalize/libcalls.ts";
import { select } from "../../operations.ts";
import type { Values } from "../../values.ts";

/** What strict operations are built with. */
export interface Strict extends Pick<Values, "b" | "lowering"> {
  readonly environment: FloatEnvironment;
}

const CONVERSIONS = [Op.fpext, Op.fptrunc, Op.fptosi, Op.fptoui, Op.sitofp, Op.uitofp];

/** For each ordinary operation, the effect that is selected as it is. */
const EFFECTS: ReadonlyMap<Op, Op> = new Map(
  [...opsOf(Family.float), ...CONVERSIONS, Op.setcc].map((op) => [
    op,
    defineOp(`strict.${Op[op]}`, { effect: true, selectedAs: op }),
  ]),
);

/** Whether one instruction does the operation, exceptions and all. A comparison's `type` is its operands'. */
export function hasInstruction(s: Strict, op: Op, type: ValueType, from = type, attribute = 0): boolean {
  const { legality } = s.lowering.target;
  return legality.classes.has(type) && legality.classes.has(from) && !s.environment.silenced?.includes(op) &&
    actionFor(legality, op, type, from, attribute) === "legal";
}

/** Requires: `hasInstruction`. */
export function instruction({ b }: Strict, op: Op, type: ValueType, operands: readonly Node[], attribute = 0): Node {
  return b.node(EFFECTS.get(op)!, type, operands, attribute);
}

/** Does a scalar operation by an instruction, or else by the runtime library. */
export function strictly(s: Strict, op: Op, operands: readonly Node[], type = operands[0].type): Node {
  const { b, lowering } = s;
  const from = operands[0].type;
  if (hasInstruction(s, op, type, from)) return instruction(s, op, type, operands);
  const helper = libcallName(op, type, from, lowering) ??
    refuse(`Cannot compile a constrained ${Op[op]} on ${from.name} for ${lowering.target.name}`, b.position);
  return callRuntime(b, lowering, helper, operands, [type])[0];
}

/** For each exception, two factors whose product raises it. Overflow and underflow are inexact as well. */
const CULPRITS = {
  invalid: [0, Infinity],
  inexact: [1 + 2 ** -23, 1 + 2 ** -23],
  overflow: [2 ** 127, 2 ** 127],
  underflow: [2 ** -126, 2 ** -126],
} as const;

/**
 * Raises an exception if the condition holds, without a branch: otherwise one factor is 1, and the product is exact.
 * It gives the product, a `float`, which is negative if `isNegative`.
 */
export function raiseIf(s: Strict, condition: Node, exception: keyof typeof CULPRITS, isNegative?: Node): Node {
  const { b } = s;
  const [first, second] = CULPRITS[exception].map((factor) => floatFromNumber(f32, factor));
  const magnitude = select(b, condition, b.constant(i32, first), b.constant(i32, floatFromNumber(f32, 1)));
  const factor = isNegative ? b.binary(Op.or, magnitude, b.binary(Op.shl, b.resize(isNegative, i32), 31)) : magnitude;
  return strictly(s, Op.fmul, [b.reinterpret(factor, f32), b.constant(f32, second)]);
}
