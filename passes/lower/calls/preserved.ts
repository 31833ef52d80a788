/**
 * Registers that a function must give back unchanged although the frame does not save them. They are received like
 * arguments and returned like results, so the allocator keeps them as it does any value.
 *
 * @module
 */

import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { none, totalBits, type ValueType, vector } from "../../../core/dag/value_type.ts";
import type { Preserved } from "../../../core/target/convention.ts";
import { outOfRegister } from "./breakdown.ts";
import type { Pinned } from "./call_likes.ts";
import { type Context, resultsOf } from "./context.ts";
import { joinVector } from "./parts.ts";

/** Registers, and the values that they hold. */
export interface Held {
  readonly pins: readonly Pinned[];
  readonly values: readonly Node[];
}

export function joinHeld(first: Held, second: Held | undefined): Held {
  return second ? { pins: [...first.pins, ...second.pins], values: [...first.values, ...second.values] } : first;
}

/** Receives the arguments' registers and the preserved ones. A register that is both is received whole. */
export function receivePreserved(
  context: Context,
  argumentPins: readonly Pinned[],
  listed: readonly Preserved[],
): { readonly received: readonly Node[]; readonly kept: Held } {
  const { b, callLikes, lowering } = context;
  // A subtarget that lacks a register leaves it alone.
  const preserved = listed.filter(({ type }) => lowering.target.legality.classes.has(type));
  const pins = [...argumentPins];
  const indices = preserved.map(({ register, type, receivedIn = register }) => {
    const shared = pins.findIndex((pin) => pin.register === register);
    if (shared < 0) return pins.push({ register: receivedIn, type }) - 1;
    if (totalBits(pins[shared].type) < totalBits(type)) pins[shared] = { register, type };
    return shared;
  });
  const whole = resultsOf(b, b.node(Op.receive, none, [], 0, callLikes.receive(pins, lowering)), pins);
  return {
    received: argumentPins.map(({ type }, i) => startOf(context, whole[i], type)),
    kept: {
      pins: preserved.map(({ register }, i) => ({ register, type: pins[indices[i]].type })),
      values: indices.map((index) => whole[index]),
    },
  };
}

/** The narrower value at the start of a register. */
function startOf({ b, lowering }: Context, whole: Node, type: ValueType): Node {
  if (whole.type === type) return whole;
  if (!whole.type.lanes) return outOfRegister(b, whole, type, lowering);
  const lanes = b.reinterpret(whole, vector(totalBits(whole.type) / type.bits, type.element));
  return type.lanes
    ? joinVector(b, [lanes], type)
    : b.node(Op.extractElement, type, [lanes, b.constant(lowering.pointer, 0)]);
}
