/**
 * Finds the blocks that almost never run: landing pads, dead ends, and whatever only they or a very
 * unlikely branch lead to. Frequencies alone would not do, since they dwindle along any long function.
 *
 * @module
 */

import type { MachineBlock } from "../../../core/machine/code.ts";
import type { ControlFlow } from "../../../core/support/control_flow.ts";
import { intTable } from "../../../core/support/tables.ts";
import { controlOf } from "./exits.ts";

const VERY_UNLIKELY = 1 / 200;

/** By block: 1 if it is cold, and else 0. */
export function findColdBlocks(blocks: readonly MachineBlock[], flow: ControlFlow): Int32Array {
  const isCold = intTable(blocks.length, 1);
  isCold[0] = 0;
  for (let rank = 0; rank < flow.order.length; rank++) {
    const index = flow.order[rank];
    if (isCold[index]) continue;
    const { edges } = blocks[index];
    const branches = controlOf(blocks[index]) === "branch";
    for (let i = 0; i < edges.length; i++) {
      const { target, probability } = edges[i];
      if (flow.rank[target] <= flow.rank[index] || blocks[target].landingPad) continue;
      // However rarely a round of a loop is its last, the loop does end.
      const isRare = probability < VERY_UNLIKELY && flow.loopDepth[target] >= flow.loopDepth[index];
      const isDeadEnd = blocks[target].edges.length === 0 && controlOf(blocks[target]) !== "return";
      if (!(branches && (isRare || isDeadEnd))) isCold[target] = 0;
    }
  }
  return isCold;
}
