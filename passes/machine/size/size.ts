/**
 * What the native back end does differently for a function that asks to be small.
 *
 * @module
 */

import { type Code, type MachineBlock, withBlocks, withFrequency } from "../../../core/machine/code.ts";
import { minimizesSize, type NativeLowering } from "../../../core/target/target.ts";
import { forwardEmptyBlocks } from "../place/forward.ts";
import { mergeTails } from "../place/merge_tails.ts";
import type { Arrangement } from "../place/place_blocks.ts";
import type { NoteMerge } from "../place/same_code.ts";
import { mergeHeads } from "./merge_heads.ts";
import { orderForSize } from "./order.ts";

export { outline } from "./outline.ts";

/** An instruction is as long however often it runs, so the allocator counts all blocks alike, or nearly. */
export function withEvenFrequencies(code: Code, lowering: NativeLowering): Code {
  const perLoop = minimizesSize(lowering) ? 0 : 1;
  return withBlocks(code, code.blocks.map((block) => withFrequency(block, 1 + perLoop * block.loopDepth)));
}

/** The blocks with their common code merged, and their order. */
export function arrangeForSize(
  original: readonly MachineBlock[],
  lowering: NativeLowering,
  mayMerge: boolean,
  noteMerge?: NoteMerge,
): Arrangement {
  let blocks = forwardEmptyBlocks(original);
  if (mayMerge) blocks = forwardEmptyBlocks(mergeTails(blocks, true, noteMerge));
  mergeHeads(blocks, noteMerge);
  blocks = forwardEmptyBlocks(blocks);
  const shorten = lowering.target.machine.shortener?.();
  if (shorten) blocks = blocks.map((block) => shorten(block, lowering));
  return { blocks, order: orderForSize(blocks) };
}
