/**
 * Gives every cycle a single entry, without copying code.
 *
 * A cycle with several entries runs among siblings in the dominator tree, and has an edge that goes back in their order
 * without being a loop's. Such edges span _regions_ of siblings. A region gets a dispatcher, through which go those edges
 * and all that enter the region from before it: each sets a local to say where it is bound. The dispatcher then heads an
 * ordinary loop. Edges that go forward within the region stay as they are.
 *
 * Requires: no block has parameters.
 *
 * @module
 */

import { type Code, type Instruction, jumpTo, type MachineEdge, make, withExits } from "../../../core/machine/code.ts";
import { FIRST_VIRTUAL } from "../../../core/machine/register.ts";
import { controlFlowOf, dominates } from "../../../core/support/control_flow.ts";
import { retarget } from "../../../passes/machine/place/exits.ts";
import { BRANCH_TABLE, GET, integer, SET } from "../instructions.ts";
import { I32 } from "../types.ts";

interface Region {
  /** Ranks: of its first block, and of the last that jumps back into it. */
  readonly start: number;
  end: number;
  readonly dispatcher: number;
  readonly entries: MachineEdge[];
}

export function makeReducible(code: Code): Code {
  const flow = controlFlowOf(code.blocks);
  const { order, rank, dominator, predecessors } = flow;
  const blocks = code.blocks.slice();
  const tables = code.tables.slice();
  const choice = FIRST_VIRTUAL + code.virtuals.length;
  const add = (instructions: readonly Instruction[], edges: readonly MachineEdge[]): number =>
    blocks.push(withExits(blocks[0], instructions, edges)) - 1;

  const regionOf: (Region | undefined)[] = [];
  const latestUnder: (Region | undefined)[] = [];
  const regions: Region[] = [];
  for (const block of order) {
    let end = -1;
    for (const from of predecessors[block]) if (!dominates(flow, block, from)) end = Math.max(end, rank[from]);
    const open = latestUnder[dominator[block]];
    if (open && rank[block] <= open.end) {
      open.end = Math.max(open.end, end);
      regionOf[block] = open;
    } else if (end > rank[block]) {
      const entries: MachineEdge[] = [];
      const dispatcher = add([make(GET, choice), make(BRANCH_TABLE, 0, tables.length + regions.length)], entries);
      const region = { start: rank[block], end, dispatcher, entries };
      regions.push(region);
      regionOf[block] = region;
      latestUnder[dominator[block]] = region;
    }
  }
  if (regions.length === 0) return code;

  // The edges from inside must not share a block with those from outside, which would be a second entry.
  const numbers: number[] = [];
  const fromOutside: number[] = [];
  const fromInside: number[] = [];
  function detour(from: number, target: number): number {
    const region = regionOf[target];
    if (!region || dominates(flow, target, from) || rank[from] >= region.start && rank[from] < rank[target]) {
      return target;
    }
    const number = numbers[target] ??= region.entries.push(jumpTo(target)) - 1;
    const setters = rank[from] < region.start ? fromOutside : fromInside;
    return setters[target] ??= add([integer(number), make(SET, choice)], [jumpTo(region.dispatcher)]);
  }
  for (const block of order) {
    const { instructions, edges } = blocks[block];
    blocks[block] = withExits(
      blocks[block],
      instructions,
      edges.map((edge) => retarget(edge, detour(block, edge.target))),
    );
  }
  for (const { dispatcher, entries } of regions) tables.push({ block: dispatcher, edges: [...entries.keys()] });
  return { ...code, blocks, tables, virtuals: [...code.virtuals, { class: I32, remat: undefined }] };
}
