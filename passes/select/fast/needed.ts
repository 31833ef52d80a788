/**
 * Finds the values that a function needs, so that the fast path can leave out the rest. This is for more than size:
 * C's `__builtin_constant_p(p[n])` becomes a load that the program never meant to happen.
 *
 * One walk against the order of dominance meets every use before its definition, except a phi's, which all count.
 *
 * @module
 */

import type { Body, Instruction } from "../../../core/ir/instruction.ts";
import { intTable } from "../../../core/support/tables.ts";

/** The instructions that must run even if nothing uses their result. */
const HAS_EFFECT = new Set(["alloca", "call", "invoke", "callbr", "cmpxchg", "atomicrmw", "landingpad", "va_arg"]);

/** By each local's index: 1 if its instruction must run. `order` has each block after its dominators. */
export function findNeeded({ blocks, localCount }: Body, order: ArrayLike<number>): Int32Array {
  const needed = intTable(localCount);
  for (let rank = 0; rank < order.length; rank++) {
    const { instructions } = blocks[order[rank]];
    for (let i = 0; instructions[i].opcode === "phi"; i++) markOperands(instructions[i], needed);
  }
  for (let rank = order.length - 1; rank >= 0; rank--) {
    const { instructions } = blocks[order[rank]];
    for (let i = instructions.length - 1; i >= 0; i--) {
      const instruction = instructions[i];
      const { result } = instruction;
      if (result !== undefined && needed[result.index] === 0) {
        if (!hasEffect(instruction)) continue;
        needed[result.index] = 1;
      }
      markOperands(instruction, needed);
    }
  }
  return needed;
}

function hasEffect(instruction: Instruction): boolean {
  if (instruction.opcode === "load") return instruction.access.volatile || instruction.access.ordering !== "none";
  return HAS_EFFECT.has(instruction.opcode);
}

function markOperands({ operands }: Instruction, needed: Int32Array): void {
  for (let i = 0; i < operands.length; i++) {
    const operand = operands[i];
    if (operand.kind === "local") needed[operand.index] = 1;
  }
}
