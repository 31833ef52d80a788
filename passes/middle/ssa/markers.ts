/**
 * Recognizes the intrinsics that touch stack slots.
 *
 * @module
 */

import type { Alloca, Call, Instruction } from "../../../core/ir/instruction.ts";
import { calledIntrinsic } from "../calls/intrinsics.ts";
import { BYTE } from "../simplify/constants.ts";

/** Until LLVM 22 a marker had a size, and could speak of a part of its slot. */
export function marksWhole({ operands }: Instruction, slotSize: number): boolean {
  const size = operands[1];
  return operands.length === 2 || size.kind === "scalar" && (size.value < 0n || size.value >= slotSize);
}

/** Operands of both: the callee, the destination, the source or the byte, and the length. Neither is volatile. */
export function bulkKindOf(instruction: Instruction): "copy" | "fill" | undefined {
  const isVolatile = instruction.operands[4];
  if (instruction.opcode !== "call" || isVolatile?.kind !== "scalar" || isVolatile.value !== 0n) return undefined;
  if (!hasBulkTypes(instruction)) return undefined;
  const takesPointer = instruction.operands[2].type.kind === "pointer";
  switch (calledIntrinsic(instruction)) {
    case "memcpy":
    case "memcpy.inline":
    case "memmove":
      return takesPointer ? "copy" : undefined;
    case "memset":
    case "memset.inline":
      return instruction.operands[2].type === BYTE ? "fill" : undefined;
    default:
      return undefined;
  }
}

function hasBulkTypes({ operands, result }: Call): boolean {
  return result === undefined && operands[1].type.kind === "pointer" && operands[3].type.kind === "integer";
}

export function isSingle({ operands: [count] }: Alloca): boolean {
  return count.kind === "scalar" && count.value === 1n;
}
