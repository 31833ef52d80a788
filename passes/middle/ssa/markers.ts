/**
 * Recognizes the intrinsics that touch stack slots.
 *
 * @module
 */

import type { Instruction } from "../../../core/ir/instruction.ts";

/** The name of the intrinsic that an instruction calls, or "". */
export function intrinsicName(instruction: Instruction): string {
  if (instruction.opcode !== "call") return "";
  const callee = instruction.operands[0];
  const isIntrinsic = callee.kind === "global" && callee.global.kind === "function" && callee.global.isIntrinsic;
  return isIntrinsic ? callee.global.name : "";
}

/** Its last operand is the address. */
export function isLifetimeMarker(instruction: Instruction): boolean {
  return intrinsicName(instruction).startsWith("llvm.lifetime.");
}
