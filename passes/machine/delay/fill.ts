/**
 * Fills delay slots, after Gross and Hennessy. A slot takes an instruction from before its transfer if it can, which is
 * always useful, and else the first of a successor, if that does no harm on the other path.
 *
 * A form with a slot ends in a `nop`, so it is right, and of the right size, if this never runs. Once the slot is filled,
 * the instruction for it stands *before* the transfer, in the order in which the two take effect. Only the writer turns
 * them round, so that exception tables and debug information need know nothing of slots:
 *
 *     placed              filled              written
 *
 *     add r4, r5          load r6, [r7]       load r6, [r7]
 *     load r6, [r7]       add r4, r5          branch r6, L
 *     branch r6, L        branch r6, L        add r4, r5
 *     nop
 *
 * Requires: blocks are placed. Each form that touches only its operands is a copy, `isPure` or has `memory`.
 * Ensures: no two instructions are further apart than branch relaxation took them to be.
 *
 * @module
 */

import {
  type Code,
  type Instruction,
  type MachineBlock,
  withBlocks,
  withInstructions,
} from "../../../core/machine/code.ts";
import type { Machine } from "../../../core/machine/machine.ts";
import { isUnwindOp } from "../../../core/machine/unwind.ts";
import { type NativeLowering, optimizes } from "../../../core/target/target.ts";
import { filled, vacancyOf } from "./forms.ts";
import { countEntrances, fillFromSuccessors } from "./from_successors.ts";
import { type DelayRules, isUnderstood, maySlot, Obstacles, SEARCHED } from "./hazards.ts";

/** Makes a machine's `fillDelaySlots`. */
export function delaySlotFiller(rules: DelayRules): NonNullable<Machine["fillDelaySlots"]> {
  return (code: Code, lowering: NativeLowering): Code => {
    if (!optimizes(lowering)) return code;
    const blocks = withoutLoneTransfers(code).map((block) => {
      const instructions: Instruction[] = [];
      for (const instruction of block.instructions) {
        if (instruction.form.delaySlot === "empty") appendFilled(instructions, instruction, rules, lowering);
        else instructions.push(instruction);
      }
      return withInstructions(block, instructions);
    });
    return fillFromSuccessors(withBlocks(code, blocks), rules, lowering);
  };
}

/** Where a block starts with a transfer and is only fallen into, the instruction before it moves in too. */
function withoutLoneTransfers(code: Code): readonly MachineBlock[] {
  const entrances = countEntrances(code);
  const blocks = code.blocks.slice();
  for (let index = 1; index < blocks.length; index++) {
    const [above, below] = [blocks[index - 1], blocks[index]];
    const last = above.instructions.at(-1);
    const isFallenInto = entrances[index] === 1 && above.edges.length === 1 && above.edges[0].target === index;
    if (!isFallenInto || below.instructions[0]?.form.delaySlot !== "empty" || !last || !isUnderstood(last)) continue;
    blocks[index - 1] = withInstructions(above, above.instructions.slice(0, -1));
    blocks[index] = withInstructions(below, [last, ...below.instructions]);
  }
  return blocks;
}

/** Adds a transfer to the instructions before it, and moves one of those into its slot. */
function appendFilled(
  earlier: Instruction[],
  transfer: Instruction,
  rules: DelayRules,
  lowering: NativeLowering,
): void {
  // Unwind operations are written after the slot. That is too late for a call, during which they must hold, and for
  // any instruction but the one that fills it.
  let end = earlier.length;
  while (transfer.form.control !== "call" && end > 0 && isUnwindOp(earlier[end - 1])) end--;
  const first = Math.max(0, end - (end < earlier.length ? 1 : SEARCHED));

  const obstacles = new Obstacles(lowering.target.machine.registers.stackPointer);
  obstacles.addTransfer(transfer);
  for (let at = end - 1; at >= first && isUnderstood(earlier[at]); at--) {
    const candidate = earlier[at];
    if (!maySlot(candidate, rules) || obstacles.stop(candidate)) {
      obstacles.add(candidate);
      continue;
    }
    if (at < end - 1) {
      earlier[at] = vacancyOf(candidate);
      earlier.splice(end, 0, candidate);
    }
    earlier.push(filled(transfer));
    return;
  }
  earlier.push(transfer);
}
