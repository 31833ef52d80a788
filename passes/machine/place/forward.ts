/**
 * Branch forwarding: sends edges past empty blocks, which then become unreachable.
 *
 * @module
 */

import { cutShort, type MachineBlock, type MachineEdge, withExits } from "../../../core/machine/code.ts";
import { NO_BLOCK } from "../../../core/support/control_flow.ts";
import { intTable, listOf } from "../../../core/support/tables.ts";
import { controlOf, onlyJumps, retarget } from "./exits.ts";

export function forwardEmptyBlocks(blocks: readonly MachineBlock[]): MachineBlock[] {
  const destinations = findDestinations(blocks);
  const forwarded = listOf<MachineBlock>(blocks.length);
  for (let index = 0; index < blocks.length; index++) {
    const block = blocks[index];
    const { edges } = block;
    let i = 0;
    while (i < edges.length && destinations[edges[i].target] === edges[i].target) i++;
    forwarded[index] = i === edges.length ? block : forward(block, destinations);
  }
  return forwarded;
}

function findDestinations(blocks: readonly MachineBlock[]): Int32Array {
  const destinations = intTable(blocks.length, NO_BLOCK);
  const path = intTable(blocks.length);
  for (let start = 0; start < blocks.length; start++) {
    let block = start;
    let length = 0;
    // A block counts as its own destination while it is on the path, which ends an empty loop.
    while (destinations[block] === NO_BLOCK) {
      destinations[block] = block;
      path[length] = block;
      length++;
      if (onlyJumps(blocks[block])) block = blocks[block].edges[0].target;
    }
    for (let i = 0; i < length; i++) destinations[path[i]] = destinations[block];
  }
  return destinations;
}

function forward(block: MachineBlock, destinations: Int32Array): MachineBlock {
  const edges = listOf<MachineEdge>(block.edges.length);
  for (let i = 0; i < edges.length; i++) edges[i] = retarget(block.edges[i], destinations[block.edges[i].target]);
  return controlOf(block) === "branch" && edges[0].target === edges[1].target
    ? cutShort(block, block.instructions.length - 1, edges[0].target)
    : withExits(block, block.instructions, edges);
}
