/**
 * Makes identical returns jump to one, so that they need only one epilogue.
 *
 * @module
 */

import type { Code, Instruction, MachineBlock } from "../../core/machine/code.ts";

function returnOf(block: MachineBlock): Instruction | undefined {
  const last = block.instructions.at(-1);
  return last?.form.control === "return" ? last : undefined;
}

export function shareReturns(code: Code): Code {
  const first = code.blocks.map(returnOf).find((last) => last?.operands.every((value) => typeof value === "number"));
  if (!first) return code;
  const isAlike = (block: MachineBlock): boolean => {
    const last = returnOf(block);
    return last?.form.syntax === first.form.syntax && last.operands.length === first.operands.length &&
      last.operands.every((value, i) => value === first.operands[i]);
  };
  const alike = code.blocks.filter(isAlike);
  if (alike.length < 2) return code;

  const edges = [{ target: code.blocks.length, arguments: [], probability: 1 }];
  const frequency = alike.reduce((sum, block) => sum + block.frequency, 0);
  const shared = { ...alike[0], instructions: [first], frequency, label: undefined, landingPad: undefined };
  const redirect = (block: MachineBlock): MachineBlock =>
    isAlike(block) ? { ...block, instructions: block.instructions.slice(0, -1), edges } : block;
  return { ...code, blocks: [...code.blocks.map(redirect), shared] };
}
