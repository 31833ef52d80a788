/**
 * Tail duplication: replaces a jump to a tiny block with a copy of that block. It copies two kinds:
 *
 * - A return.
 * - A test whose branch would mostly be taken next, as the one at the bottom of a loop is.
 *
 * @module
 */

import { type MachineBlock, withExits } from "../../../core/machine/code.ts";
import { isUnwindOp } from "../../../core/machine/unwind.ts";
import { NO_BLOCK } from "../../../core/support/control_flow.ts";
import { intTable } from "../../../core/support/tables.ts";
import { controlOf, isCopyable } from "./exits.ts";
import { exitCost, JUMP_COST } from "./order.ts";

// The most instructions that a copied block may have, its last included. More would outgrow the jump by too much.
const LONGEST_RETURN = 3;
const LONGEST_TEST = 4;
/** The share of a jump's cost that a copied test must save. */
const LEAST_SAVING = 0.75;
/** The share of a test's runs that must come by the jump, for it to be copied there. */
const LEAST_SHARE = 0.25;

function isTinyReturn(block: MachineBlock): boolean {
  if (controlOf(block) !== "return") return false;
  let count = 0;
  for (const instruction of block.instructions) {
    if (isUnwindOp(instruction)) continue;
    count++;
    if (count > LONGEST_RETURN || !isCopyable(instruction)) return false;
  }
  return true;
}

/** Whether to copy a test in place of a jump to it. `afterTest` and `afterJump` are the blocks placed after those. */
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
      if (isTinyReturn(tail) || paysToCopy(tail, next[target], block, next[index])) {
        blocks[index] = withExits(block, block.instructions.concat(tail.instructions), tail.edges);
      }
    }
    const { edges } = blocks[index];
    for (let i = 0; i < edges.length; i++) isReached[edges[i].target] = 1;
  }
  // A jump table may name a dispatcher that only its copies stand for.
  return order.filter((index) =>
    index === 0 || isReached[index] || blocks[index].label || controlOf(blocks[index]) === "indirect"
  );
}
