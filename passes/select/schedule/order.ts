/**
 * The order of steps within a block. It stays the front end's, which honours the chains, except that a
 * step waits while its inputs are still needed anyway. That frees its register meanwhile, and
 * lets it overwrite an input: `next = i + 1` goes after the last use of `i`, so the two need no copy.
 * One that reads memory waits only for that, and never past an effect.
 *
 * The walk goes backward. A step's slot is the index of the step that it is to follow, and steps that
 * share a slot keep their order.
 *
 * @module
 */

import { isEffect, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { intTable } from "../../../core/support/tables.ts";
import type { Selection } from "../select.ts";
import { type Placement, throwingCall } from "./motion.ts";
import { Mobility, overwritesInput, type Steps } from "./steps.ts";

/** A shorter wait for the first use gains little, and may part neighbours that a peephole would join. */
const SHORTEST_WAIT = 8;
const NEVER = 0x7fffffff;
const NOBODY = -1;
const STAYS = -2;

export function orderSteps(
  { dag, tiles }: Selection,
  steps: Steps,
  { lists, lastRank }: Placement,
): (readonly Node[])[] {
  const { inputs, from, to, mobility } = steps;
  const { order, rank, lastDominated, loopDepth } = dag.flow;
  /** By node id: the block, plus one, that the next two speak of. */
  const usedIn = intTable(dag.idCount);
  /** By node id: the last slot that comes before all of its uses, and the slot of its last use. */
  const limits = intTable(dag.idCount);
  const lastUses = intTable(dag.idCount);
  /** By node id: the index of the first step that waits for it; if it waits itself, that of the next in its slot. */
  const firstWaiting = intTable(dag.idCount, NOBODY);
  const nextWaiting = intTable(dag.idCount, STAYS);

  /** The slot in which an input of the step at `index` dies, were it not for that step. */
  function endOf({ id, block: origin }: Node, block: number, index: number): number {
    const isReadBelow = lastRank[id] > rank[block] && lastRank[id] <= lastDominated[block];
    if (isReadBelow || loopDepth[origin] < loopDepth[block]) return NEVER;
    return usedIn[id] === block + 1 ? lastUses[id] : index;
  }

  function orderBlock(block: number): readonly Node[] {
    const list = lists[block];
    const last = list.length - 1;
    const barrier = throwingCall(dag, block);
    const end = (barrier ? list.lastIndexOf(barrier) : last) - 1;
    let isChanged = false;
    let lastCall = -1;
    let nextCall = NEVER;
    let nextEffect = last;
    for (let index = last; index >= 0; index--) {
      const { id, op } = list[index];
      const isPure = mobility[id] >= Mobility.downward;
      let slot = index;
      if (op === Op.call) {
        nextCall = index;
        lastCall = Math.max(lastCall, index);
      }
      if (!isPure && isEffect(list[index])) nextEffect = index;
      else if (isPure || overwritesInput(tiles[id])) {
        let soonest = NEVER;
        let second = NEVER;
        for (let i = from[id]; i < to[id]; i++) {
          const dies = endOf(inputs[i], block, index);
          second = Math.min(second, Math.max(soonest, dies));
          soonest = Math.min(soonest, dies);
        }
        const isUsed = usedIn[id] === block + 1;
        const limit = Math.min(end, isUsed ? limits[id] : NEVER, isPure ? NEVER : nextEffect - 1);
        // What leaves the block may go round a loop, which is worth keeping one dying input for.
        const leaves = !isUsed || lastUses[id] === last;
        // An access must not wait for the step of the counter that it is indexed by.
        const keepsOne = leaves && second < last && (isPure || lastUses[list[second].id] !== last);
        const wanted = keepsOne ? second : soonest;
        if (wanted < last) {
          const yields = wanted > index && !leaves && overwritesInput(tiles[list[wanted].id]) &&
            !overwritesInput(tiles[id]);
          slot = Math.max(index, Math.min(yields ? wanted - 1 : wanted, limit));
        } else if (isPure && limit === end) slot = Math.max(index, Math.min(lastCall, limit));
        else if (isPure && (nextCall <= limit || limit - index >= SHORTEST_WAIT)) slot = limit;
      }
      if (slot !== index) {
        nextWaiting[id] = firstWaiting[list[slot].id];
        firstWaiting[list[slot].id] = index;
        isChanged = true;
      }
      const limit = slot === index ? slot - 1 : slot;
      for (let i = from[id]; i < to[id]; i++) {
        const input = inputs[i].id;
        const isKnown = usedIn[input] === block + 1;
        limits[input] = isKnown ? Math.min(limits[input], limit) : limit;
        lastUses[input] = isKnown ? Math.max(lastUses[input], slot) : slot;
        usedIn[input] = block + 1;
      }
    }
    return isChanged ? bySlot(list) : list;
  }

  function bySlot(list: readonly Node[]): Node[] {
    const sorted = list.slice();
    for (let index = 0, count = 0; index < list.length; index++) {
      const { id } = list[index];
      if (nextWaiting[id] === STAYS) sorted[count++] = list[index];
      for (let at = firstWaiting[id]; at !== NOBODY; at = nextWaiting[list[at].id]) sorted[count++] = list[at];
    }
    return sorted;
  }

  const ordered = lists.slice();
  for (let i = 0; i < order.length; i++) if (lists[order[i]].length > 2) ordered[order[i]] = orderBlock(order[i]);
  return ordered;
}
