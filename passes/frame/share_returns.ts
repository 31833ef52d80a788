/**
 * Makes identical returns jump to one, so that they need only one epilogue.
 *
 * @module
 */

import type { Instruction, MachineBlock } from "../../core/machine/code.ts";

function returnOf(block: MachineBlock): Instruction | undefined {
  const last = block.instructions.at(-1);
  return last?.form.control === "return" ? last : undefined;
}

export function shareReturns(blocks: readonly MachineBlock[], isBare: readonly boolean[]): readonly MachineBlock[] {
  const returns = blocks.map((block, index) => isBare[index] ? undefined : returnOf(block));
  const first = returns.find((last) => last?.operands.every((value) => typeof value === "number"));
  if (!first) return blocks;
  const isAlike = (_: MachineBlock, index: number): boolean => {
    const last = returns[index];
    return last?.form.syntax === first.form.syntax && last.operands.length === first.operands.length &&
      last.operands.every((value, i) => value === first.operands[i]);
  };
  const alike = blocks.filter(isAlike);
  if (alike.length < 2) return blocks;

  const edges = [{ target: blocks.length, arguments: [], probability: 1 }];
  const frequency = alike.reduce((sum, block) => sum + block.frequency, 0);
  const shared = { ...alike[0], instructions: [first], frequency, label: undefined, landingPad: undefined };
  const redirect = (block: MachineBlock, index: number): MachineBlock =>
    isAlike(block, index) ? { ...block, instructions: block.instructions.slice(0, -1), edges } : block;
  return [...blocks.map(redirect), shared];
}
