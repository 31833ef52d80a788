/**
 * Replaces a jump to a tiny block with a copy of that block: one that returns; one whose branch would
 * mostly be taken next, as the test at the bottom of a loop is; or an interpreter's computed goto, whose
 * copies are each predicted better.
 *
 * @module
 */

import type { Instruction, MachineBlock } from "../../core/machine/code.ts";
import { controlOf, isDirective, isDispatcher, withExits } from "./exits.ts";
import { exitCost, JUMP_COST } from "./order.ts";

/** Counting the return or the branch. Any more would outgrow the jump by too much. */
const LONGEST_RETURN = 3, LONGEST_TEST = 4, LONGEST_DISPATCH = 10;
/** Each copy has all the edges. */
const WIDEST_DISPATCH = 512;
/** A copied test must save this much of a jump's cost, on this share of the original's runs. */
const LEAST_SAVING = 0.75, LEAST_SHARE = 0.25;
const DEFINES_LABEL = /:(\s|$)/;

function isCopyable({ form }: Instruction): boolean {
  return form.control !== "call" && !form.isInlineAssembly && !DEFINES_LABEL.test(form.syntax);
}

function isTinyReturn(block: MachineBlock): boolean {
  if (controlOf(block) !== "return") return false;
  let count = 0;
  return block.instructions.every((each) => isDirective(each) || ++count <= LONGEST_RETURN && isCopyable(each));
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
    test.instructions.every((each) => !isDirective(each) && isCopyable(each));
}

/** Changes `blocks`, and gives the order without the blocks that nothing reaches any more. */
export function copyTails(blocks: MachineBlock[], order: readonly number[], optimizing: boolean): readonly number[] {
  const originals = blocks.slice(), isReached = new Uint8Array(blocks.length), next = new Int32Array(blocks.length);
  for (let place = 0; place < order.length; place++) next[order[place]] = order[place + 1] ?? -1;
  for (const index of order) {
    const block = blocks[index], target = block.edges.length === 1 ? block.edges[0].target : next[index];
    if (target !== next[index] && controlOf(block) !== "indirect") {
      const tail = originals[target];
      const dispatches = optimizing && isTinyDispatcher(tail, originals);
      // A jump table may name the original.
      if (dispatches) isReached[target] = 1;
      if (dispatches || isTinyReturn(tail) || optimizing && paysToCopy(tail, next[target], block, next[index])) {
        blocks[index] = withExits(block, block.instructions.concat(tail.instructions), tail.edges);
      }
    }
    for (const edge of blocks[index].edges) isReached[edge.target] = 1;
  }
  return order.filter((index) => index === 0 || isReached[index] || blocks[index].label);
}
