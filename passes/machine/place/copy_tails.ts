/**
 * Replaces a jump to a tiny block with a copy of that block: one that returns; one whose branch would
 * mostly be taken next, as the test at the bottom of a loop is; or an interpreter's computed goto, whose
 * copies are each predicted better.
 *
 * @module
 */

import type { Instruction, MachineBlock } from "../../../core/machine/code.ts";
import { isUnwindOp } from "../../../core/machine/unwind.ts";
import { NO_BLOCK } from "../../../core/support/control_flow.ts";
import { intTable } from "../../../core/support/tables.ts";
import { controlOf, isDispatcher, withExits } from "./exits.ts";
import { exitCost, JUMP_COST } from "./order.ts";

/** Counting the return or the branch. Any more would outgrow the jump by too much. */
const LONGEST_RETURN = 3, LONGEST_TEST = 4, LONGEST_DISPATCH = 10;
/** Each copy has all the edges. */
const WIDEST_DISPATCH = 512;
/** A copied test must save this much of a jump's cost, on this share of the original's runs. */
const LEAST_SAVING = 0.75, LEAST_SHARE = 0.25;

function isCopyable({ form }: Instruction): boolean {
  if (form.control === "call" || form.isInlineAssembly) return false;
  return form.isDuplicable || !form.template.definesLabel;
}

function isTinyReturn(block: MachineBlock): boolean {
  if (controlOf(block) !== "return") return false;
  let count = 0;
  return block.instructions.every((each) => isUnwindOp(each) || ++count <= LONGEST_RETURN && isCopyable(each));
}

function isTinyDispatcher(block: MachineBlock, blocks: readonly MachineBlock[]): boolean {
  const { instructions, edges } = block;
  return isDispatcher(block, blocks) && instructions.length <= LONGEST_DISPATCH && edges.length <= WIDEST_DISPATCH &&
    instructions.every(isCopyable);
}

/** `afterTest` and `afterJump` are the blocks that follow the two. */
function paysToCopy(test: MachineBlock, afterTest: number, jump: MachineBlock, afterJump: number): boolean {
  if (controlOf(test) !== "branch" || test.instructions.length > LONGEST_TEST) return false;
  if (jump.loopDepth === 0 || jump.frequency <= 1 || jump.frequency < LEAST_SHARE * test.frequency) return false;
  const loss = exitCost(test, afterJump) - exitCost(test, afterTest);
  return loss < (1 - LEAST_SAVING) * JUMP_COST * test.frequency &&
    test.instructions.every((each) => !isUnwindOp(each) && isCopyable(each));
}

/** Changes `blocks`, and gives the order without the blocks that nothing reaches any more. */
export function copyTails(blocks: MachineBlock[], order: readonly number[]): readonly number[] {
  const originals = blocks.slice();
  const isReached = intTable(blocks.length);
  const next = intTable(blocks.length, NO_BLOCK);
  for (let place = 1; place < order.length; place++) next[order[place - 1]] = order[place];
  for (let place = 0; place < order.length; place++) {
    const index = order[place];
    const block = blocks[index];
    const target = block.edges.length === 1 ? block.edges[0].target : next[index];
    if (target !== next[index] && controlOf(block) !== "indirect") {
      const tail = originals[target];
      const dispatches = isTinyDispatcher(tail, originals);
      // A jump table may name the original.
      if (dispatches) isReached[target] = 1;
      if (dispatches || isTinyReturn(tail) || paysToCopy(tail, next[target], block, next[index])) {
        blocks[index] = withExits(block, block.instructions.concat(tail.instructions), tail.edges);
      }
    }
    const { edges } = blocks[index];
    for (let i = 0; i < edges.length; i++) isReached[edges[i].target] = 1;
  }
  return order.filter((index) => index === 0 || isReached[index] || blocks[index].label);
}
