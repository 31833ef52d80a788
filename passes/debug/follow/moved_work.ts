/**
 * Where moved work counts as being, in a function with debug information. A tile that kept its own line in another
 * block, or after a later line's store, would draw that line's breakpoint to where memory is that of another time.
 *
 * @module
 */

import { isEffect, type Node } from "../../../core/dag/dag.ts";
import type { Position } from "../../../core/support/refusal.ts";
import { intTable } from "../../../core/support/tables.ts";
import { BRANCH_AFTER } from "../../select/branch_after.ts";
import type { Selection } from "../../select/select.ts";

/** By block, a position for each of its steps. One that has moved takes that of the next one that has not. */
export function positionsOfSteps(
  { dag, tiles }: Selection,
  lists: readonly (readonly Node[])[],
): (readonly Position[])[] {
  /** By node id: how many of its block's effects come before it. */
  const epochs = intTable(dag.idCount);
  return lists.map((steps, block) => {
    const { nodes } = dag.blocks[block];
    if (nodes.length === 0) return [];
    for (let i = 0, epoch = 0; i < nodes.length; i++) epochs[nodes[i].id] = isEffect(nodes[i]) ? epoch++ : epoch;
    const positions = new Array<Position>(steps.length);
    let moved = 0;
    for (let i = 0, epoch = 0; i < steps.length; i++) {
      const step = steps[i];
      if (step.block !== block || epochs[step.id] < epoch) continue;
      if (isEffect(step)) epoch = epochs[step.id] + 1;
      const root = tiles[step.id]?.root;
      // Where a branch does the store before it, memory is still as it was before that store.
      const { position } = root?.op === BRANCH_AFTER ? root.operands[1] : step;
      while (moved <= i) positions[moved++] = position;
    }
    return positions.fill(nodes[nodes.length - 1].position, moved);
  });
}
