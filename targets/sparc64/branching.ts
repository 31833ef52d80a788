/**
 * Jumps, the hints on branches, and delay slots.
 *
 * @module
 */

import {
  block,
  type Branching,
  type Code,
  delaySlotFiller,
  flipping,
  form,
  type Machine,
  withBlocks,
  withInstructions,
} from "../kit/mod.ts";
import { ANNULS, OPPOSITE, UNLIKELY } from "./conditions.ts";
import { REACH } from "./patterns/control.ts";
import { inWindow, LINK, SCRATCH } from "./registers.ts";

/** A jump that annuls has no delay slot. */
export const BRANCHING: Branching = {
  jump: form("ba,a %xcc, {0}", [block], { reach: REACH }),
  longJump: form("ba,a {0}", [block], { reach: 2 ** 23 - 4 }),
  invert: flipping(OPPOSITE),
  instructionBytes: 4,
};

/** Marks the branches that are mostly not taken. Requires: blocks are placed, so a branch takes its first edge. */
export function predictBranches(code: Code): Code {
  const blocks = code.blocks.map((each) => {
    const { instructions, edges } = each;
    const at = instructions.findLastIndex(({ form }) => form.control === "branch" && form.delaySlot !== undefined);
    const isUnlikely = at >= 0 && edges[0].probability < 0.5;
    return isUnlikely ? withInstructions(each, instructions.with(at, flipping(UNLIKELY)(instructions[at]))) : each;
  });
  return withBlocks(code, blocks);
}

export const fillDelaySlots: Machine["fillDelaySlots"] = delaySlotFiller({
  hidden: [LINK, inWindow(LINK), SCRATCH],
  annulling: flipping(ANNULS),
});
