/**
 * Finds the blocks that almost never run: landing pads, dead ends, and whatever only they or a very
 * unlikely branch lead to. Frequencies alone would not do, since they dwindle along any long function.
 *
 * @module
 */

import type { ControlFlow } from "../../core/control_flow.ts";
import type { MachineBlock } from "../../core/machine/code.ts";
import { controlOf } from "./exits.ts";

const VERY_UNLIKELY = 1 / 200;

export function findColdBlocks(blocks: readonly MachineBlock[], flow: ControlFlow): readonly boolean[] {
  const isCold = new Array<boolean>(blocks.length).fill(true);
  isCold[0] = false;
  for (const index of flow.order) {
    if (isCold[index]) continue;
    const block = blocks[index], branches = controlOf(block) === "branch";
    for (const { target, probability } of block.edges) {
      if (flow.rank[target] <= flow.rank[index] || blocks[target].landingPad) continue;
      // However rarely a round of a loop is its last, the loop does end.
      const isRare = probability < VERY_UNLIKELY && flow.loopDepth[target] >= flow.loopDepth[index];
      const isDeadEnd = blocks[target].edges.length === 0 && controlOf(blocks[target]) !== "return";
      if (!(branches && (isRare || isDeadEnd))) isCold[target] = false;
    }
  }
  return isCold;
}
