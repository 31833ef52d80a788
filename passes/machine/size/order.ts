/**
 * Block placement for size: orders blocks so that the fewest need a jump.
 *
 * A block saves one jump if any of its successors follows it, so the best order is a maximum matching between blocks'
 * ends and starts. As in Karp and Sipser's heuristic, the edges that nothing competes for are taken first: those into a
 * block with one predecessor, and then those out of a block with one successor.
 *
 * @module
 */

import type { MachineBlock } from "../../../core/machine/code.ts";
import { controlFlowOf, NO_BLOCK } from "../../../core/support/control_flow.ts";
import { Chains } from "../place/chains.ts";
import { controlOf } from "../place/exits.ts";

/** The reachable blocks, the entry first. */
export function orderForSize(blocks: readonly MachineBlock[]): number[] {
  const { order, rank, predecessors } = controlFlowOf(blocks);
  const chains = new Chains(blocks.length);
  function linkWhere(suits: (from: number, to: number) => boolean): void {
    for (let at = order.length - 1; at >= 0; at--) {
      const from = order[at];
      if (controlOf(blocks[from]) === "indirect") continue;
      const nearestFirst = blocks[from].edges.toSorted((a, b) => rank[a.target] - rank[b.target]);
      for (const { target, kind } of nearestFirst) {
        if (kind === "normal" && target !== 0 && suits(from, target)) chains.link(from, target);
      }
    }
  }

  linkWhere((_, to) => predecessors[to].length === 1);
  linkWhere((from, to) => controlOf(blocks[from]) !== "branch" && rank[to] > rank[from]);
  linkWhere((from, to) => rank[to] > rank[from]);
  linkWhere(() => true);
  for (const block of order) chains.link(chains.lastOf(0), block);

  const placed: number[] = [];
  for (let block = 0; block !== NO_BLOCK; block = chains.next[block]) placed.push(block);
  return placed;
}
