/**
 * The calls that the passes over memory know by name.
 *
 * @module
 */

import type { Call, Instruction } from "../../../core/ir/instruction.ts";
import type { Value } from "../../../core/ir/value.ts";
import { calledIntrinsic } from "../calls/intrinsics.ts";

export function isCall(instruction: Instruction): instruction is Call {
  const { opcode } = instruction;
  return opcode === "call" || opcode === "invoke" || opcode === "callbr";
}

/** Operands: the callee, the destination, the source or the byte, and the length. */
export type Transfer = "memcpy" | "memmove" | "memset";

/** Which transfer the instruction is, if it is one and not volatile. */
export function transferOf(instruction: Instruction): Transfer | undefined {
  const name = instruction.opcode === "call" ? calledIntrinsic(instruction) : undefined;
  if (name !== "memcpy" && name !== "memmove" && name !== "memset") return undefined;
  const isVolatile = instruction.operands.at(-1)!;
  return isVolatile.kind === "scalar" && isVolatile.value === 0n ? name : undefined;
}

export function isCopy(instruction: Instruction): boolean {
  const transfer = transferOf(instruction);
  return transfer === "memcpy" || transfer === "memmove";
}

/** A number of bytes, or `Infinity` if it is no constant. */
export function byteCountOf(length: Value): number {
  return length.kind === "scalar" && length.value >= 0n && length.value < 1n << 40n ? Number(length.value) : Infinity;
}

/** The address whose lifetime the instruction starts or ends, if it does. */
export function markedBy(instruction: Instruction): Value | undefined {
  const name = calledIntrinsic(instruction);
  return name === "lifetime.start" || name === "lifetime.end" ? instruction.operands.at(-1) : undefined;
}
