/**
 * Head merging: the instructions with which both arms of a branch start are kept once, before the branch.
 *
 * Requires: registers are allocated, and empty blocks are forwarded.
 *
 * @module
 */

import { type Instruction, type MachineBlock, mentions, withInstructions } from "../../../core/machine/code.ts";
import type { RegisterOperand } from "../../../core/machine/form.ts";
import type { Register } from "../../../core/machine/register.ts";
import { isUnwindOp } from "../../../core/machine/unwind.ts";
import { controlFlowOf } from "../../../core/support/control_flow.ts";
import { controlOf } from "../place/exits.ts";
import { isSameInstruction, type NoteMerge } from "../place/same_code.ts";

function mayPrecede(instruction: Instruction, branch: Instruction): boolean {
  const { form, operands } = instruction;
  if (form.control || form.writesFlags || form.clobbers || form.receives || form.defCount === 0) return false;
  return form.registers.slice(0, form.defCount).every((index) => {
    // A far jump may overwrite a scratch register, which no class lists.
    const { registers } = (form.operands[index] as RegisterOperand).class;
    return registers.includes(operands[index] as Register) && !mentions(branch, operands[index]);
  });
}

/** Changes `blocks`. */
export function mergeHeads(blocks: MachineBlock[], noteMerge?: NoteMerge): void {
  const { order, predecessors } = controlFlowOf(blocks);
  // A prologue or an epilogue is never cut.
  const isPrivate = (index: number): boolean =>
    predecessors[index].length === 1 && !blocks[index].label && !blocks[index].instructions.some(isUnwindOp);
  for (let at = order.length - 1; at >= 0; at--) {
    const block = blocks[order[at]];
    if (controlOf(block) !== "branch" || block.edges.length !== 2) continue;
    const arms = block.edges.map(({ target }) => target);
    const branch = block.instructions.at(-1)!;
    if (!arms.every(isPrivate) || branch.form.defCount > 0 || branch.form.isInlineAssembly) continue;
    const [left, right] = arms.map((arm) => blocks[arm].instructions);
    let count = 0;
    const most = Math.min(left.length, right.length);
    while (count < most && isSameInstruction(left[count], right[count]) && mayPrecede(left[count], branch)) count++;
    if (count === 0) continue;
    for (let i = 0; noteMerge && i < count; i++) noteMerge(left[i], right[i]);
    blocks[order[at]] = withInstructions(block, block.instructions.toSpliced(-1, 0, ...left.slice(0, count)));
    for (const arm of arms) blocks[arm] = withInstructions(blocks[arm], blocks[arm].instructions.slice(count));
  }
}
