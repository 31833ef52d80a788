/**
 * Call frame information is read in the order of the text, and not along edges. Where a block that runs
 * before a late prologue lies next to one that runs after it, the description must be switched.
 *
 * @module
 */

import type { Code, MachineBlock } from "../../core/machine/code.ts";
import { isDirective, withExits } from "./exits.ts";

export function describeFrames(code: Code): Code {
  const { blocks, lateFrame } = code;
  if (!lateFrame) return code;
  // The first directive on any path is the prologue's.
  const hasFrameCode = (block: MachineBlock): boolean => block.instructions.some(isDirective);
  const startsBare = new Set([0]);
  for (const index of startsBare) {
    if (hasFrameCode(blocks[index])) continue;
    for (const { target } of blocks[index].edges) startsBare.add(target);
  }

  let isBare = true;
  const describe = (block: MachineBlock, index: number): MachineBlock => {
    const change = isBare === startsBare.has(index) ? undefined : isBare ? lateFrame.present : lateFrame.absent;
    isBare = startsBare.has(index) && !hasFrameCode(block);
    return change ? withExits(block, [...change, ...block.instructions], block.edges) : block;
  };
  return { ...code, blocks: blocks.map(describe) };
}
