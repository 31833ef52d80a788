/**
 * Gives an instruction its VEX encoding where that has another name, once its registers turn out to allow it.
 *
 * @module
 */

import { type Code, type Instruction, withBlocks, withInstructions } from "../../../core/machine/code.ts";
import type { Register } from "../../../core/machine/register.ts";
import { x86TraitsOf } from "../instructions/traits.ts";
import { HIGH_VECTORS } from "../registers.ts";

function hasShorter({ form, operands }: Instruction): boolean {
  return x86TraitsOf(form).inLowRegisters !== undefined &&
    !form.registers.some((index) => HIGH_VECTORS.includes(operands[index] as Register));
}

function shortened(instruction: Instruction): Instruction {
  const { form, operands, position } = instruction;
  return hasShorter(instruction) ? { form: x86TraitsOf(form).inLowRegisters!, operands, position } : instruction;
}

export function shortenEncodings(code: Code): Code {
  const blocks = code.blocks.map((block) =>
    block.instructions.some(hasShorter) ? withInstructions(block, block.instructions.map(shortened)) : block
  );
  return withBlocks(code, blocks);
}
