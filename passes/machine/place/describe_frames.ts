/**
 * Unwind operations are read in the order of the text, and not along edges. Where a block that runs
 * before a late prologue lies next to one that runs after it, the description must be switched.
 *
 * @module
 */

import { type Code, type MachineBlock, withBlocks, withExits } from "../../../core/machine/code.ts";
import { isUnwindOp } from "../../../core/machine/unwind.ts";
import { intTable } from "../../../core/support/tables.ts";

export function describeFrames(code: Code): Code {
  const { blocks, lateFrame } = code;
  if (!lateFrame) return code;
  // The first unwind operation on any path is the prologue's.
  const hasFrameCode = (block: MachineBlock): boolean => block.instructions.some(isUnwindOp);
  const startsBare = intTable(blocks.length);
  const endsBare = intTable(blocks.length);
  const pending = [0];
  startsBare[0] = 1;
  while (pending.length > 0) {
    const index = pending.pop()!;
    if (hasFrameCode(blocks[index])) continue;
    endsBare[index] = 1;
    for (const { target } of blocks[index].edges) {
      if (!startsBare[target]) pending.push(target);
      startsBare[target] = 1;
    }
  }

  const described = blocks.slice();
  for (let index = 1; index < blocks.length; index++) {
    if (endsBare[index - 1] === startsBare[index]) continue;
    const block = blocks[index];
    const change = startsBare[index] ? lateFrame.absent : lateFrame.present;
    described[index] = withExits(block, change.concat(block.instructions), block.edges);
  }
  return withBlocks(code, described);
}
