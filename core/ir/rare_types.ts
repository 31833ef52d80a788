/**
 * Finds the types in IR whose support is loaded on demand: scalable vectors and `ppc_fp128`.
 *
 * @module
 */

import type { Body, Instruction } from "./instruction.ts";
import { holdsScalable, isDoubleDouble, mayBeDoubleDouble, mayBeScalable } from "./type.ts";
import type { Value } from "./value.ts";

/** Whether the instruction takes, gives, reserves or steps over a scalable vector. */
export function involvesScalable(instruction: Instruction): boolean {
  const { opcode, type, operands } = instruction;
  if (opcode === "alloca") return holdsScalable(instruction.allocated);
  if (opcode === "getelementptr" && holdsScalable(instruction.sourceType!)) return true;
  return holdsScalable(type) || operands.some((operand) => holdsScalable(operand.type));
}

const known = new WeakMap<Body, boolean>();

export function usesScalables(body: Body): boolean {
  if (!mayBeScalable()) return false;
  if (!known.has(body)) {
    const isReceived = body.parameters.some(({ type }) => holdsScalable(type));
    known.set(body, isReceived || body.blocks.some(({ instructions }) => instructions.some(involvesScalable)));
  }
  return known.get(body)!;
}

/** What each lane has, if the value is a scalable vector's constant `splat`. */
export function splatLane(value: Value): Value | undefined {
  if (value.kind !== "expression" || value.type.kind !== "scalable") return undefined;
  const { opcode, operands: [first] } = value.operation;
  if (opcode !== "shufflevector" || first.kind !== "expression") return undefined;
  const [, lane, index] = first.operation.operands;
  return first.operation.opcode === "insertelement" && index.kind === "scalar" && index.value === 0n ? lane : undefined;
}

function involvesDoubleDouble({ type, operands }: Instruction): boolean {
  return isDoubleDouble(type) || operands.some((operand) => isDoubleDouble(operand.type));
}

/** Whether some instruction takes or gives a `ppc_fp128`, or a vector of them. */
export function usesDoubleDoubles({ blocks }: Body): boolean {
  return mayBeDoubleDouble() && blocks.some(({ instructions }) => instructions.some(involvesDoubleDouble));
}
