/**
 * Makes identical returns jump to one, so that they need only one epilogue.
 *
 * @module
 */

import { cutShort, type Instruction, type MachineBlock, plainBlock } from "../../../core/machine/code.ts";
import { listWith, NO_ITEMS } from "../../../core/support/tables.ts";
import { controlOf } from "../place/exits.ts";
import type { NoteMerge } from "../place/same_code.ts";

export function shareReturns(
  blocks: readonly MachineBlock[],
  isBare: readonly boolean[] | undefined,
  noteMerge?: NoteMerge,
): readonly MachineBlock[] {
  const alike: number[] = [];
  let first: Instruction | undefined;
  let frequency = 0;
  for (let index = 0; index < blocks.length; index++) {
    const block = blocks[index];
    if (controlOf(block) !== "return" || isBare?.[index]) continue;
    const last = block.instructions[block.instructions.length - 1];
    if (first ? !isAlike(first, last) : last.operands.some((value) => typeof value !== "number")) continue;
    first ??= last;
    frequency += block.frequency;
    alike.push(index);
  }
  if (alike.length < 2) return blocks;

  const shared = blocks.slice();
  for (const index of alike) {
    noteMerge?.(first!, blocks[index].instructions.at(-1)!);
    shared[index] = cutShort(blocks[index], blocks[index].instructions.length - 1, blocks.length);
  }
  shared.push(plainBlock(listWith(first!), NO_ITEMS, frequency, blocks[alike[0]].loopDepth));
  return shared;
}

function isAlike(a: Instruction, b: Instruction): boolean {
  return a.form.template.equals(b.form.template) && a.form.popsBytes === b.form.popsBytes &&
    a.operands.length === b.operands.length &&
    a.operands.every((value, i) => value === b.operands[i]);
}
