/**
 * `-fp-contract`: gives or takes away the permission to fuse a product into a sum, in all of a function.
 *
 * @module
 */

import { Flag } from "../../../core/dag/flags.ts";
import type { Body, Instruction } from "../../../core/ir/instruction.ts";

export function withContraction(body: Body, isAllowed: boolean): Body {
  function marked(instruction: Instruction): Instruction {
    if (instruction.opcode !== "fadd" && instruction.opcode !== "fsub" && instruction.opcode !== "fmul") {
      return instruction;
    }
    const { flags } = instruction;
    return { ...instruction, flags: isAllowed ? flags | Flag.contract : flags & ~Flag.contract };
  }
  return { ...body, blocks: body.blocks.map((block) => ({ ...block, instructions: block.instructions.map(marked) })) };
}
