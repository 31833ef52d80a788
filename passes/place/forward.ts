/**
 * Sends edges past empty blocks, which then become unreachable.
 *
 * @module
 */

import { NO_BLOCK } from "../../core/control_flow.ts";
import type { MachineBlock, MachineEdge } from "../../core/machine/code.ts";
import { controlOf, onlyJumps, retarget, withExits } from "./exits.ts";

export function forwardEmptyBlocks(blocks: readonly MachineBlock[]): MachineBlock[] {
  const destinations = new Array<number>(blocks.length).fill(NO_BLOCK), path: number[] = [];
  for (let start = 0; start < blocks.length; start++) {
    let block = start;
    // A block counts as its own destination while it is on the path, which ends an empty loop.
    while (destinations[block] === NO_BLOCK) {
      path.push(destinations[block] = block);
      if (onlyJumps(blocks[block])) block = blocks[block].edges[0].target;
    }
    while (path.length) destinations[path.pop()!] = destinations[block];
  }

  const isForwarded = (edge: MachineEdge): boolean => destinations[edge.target] !== edge.target;
  const forward = (edge: MachineEdge): MachineEdge => retarget(edge, destinations[edge.target]);
  return blocks.map((block) => {
    if (!block.edges.some(isForwarded)) return block;
    const edges = block.edges.map(forward);
    return controlOf(block) === "branch" && edges[0].target === edges[1].target
      ? withExits(block, block.instructions.slice(0, -1), [{ ...edges[0], probability: 1 }])
      : withExits(block, block.instructions, edges);
  });
}
