/**
 * Estimates how often each block runs, from its edges' weights.
 *
 * One unit of flow is pushed through each loop, innermost first, to learn how much of it comes back to
 * the header; that fixes the loop's trip count. A last push covers the whole function.
 *
 * @module
 */

import type { Block, Dag } from "../../../core/dag/dag.ts";
import { type ControlFlow, NO_BLOCK } from "../../../core/support/control_flow.ts";
import { floatTable, intTable } from "../../../core/support/tables.ts";

/** Loops nested deeper count as running once, which bounds both the work and the estimates. */
const DEEPEST_LOOP = 12;
const MOST_TRIPS = 64;
const LEAST_FREQUENCY = 1e-9;
const CERTAIN: readonly number[] = [1];

export function edgeProbabilities({ edges }: Block): readonly number[] {
  if (edges.length === 1) return CERTAIN;
  const probabilities = new Array<number>(edges.length);
  let total = 0;
  for (let i = 0; i < edges.length; i++) total += edges[i].weight;
  for (let i = 0; i < edges.length; i++) probabilities[i] = total > 0 ? edges[i].weight / total : 1 / edges.length;
  return probabilities;
}

/** By block, for each call of the function. */
export function blockFrequencies({ blocks, flow }: Dag, probabilities: readonly (readonly number[])[]): Float64Array {
  const { order, rank } = flow;
  const frequency = floatTable(blocks.length);
  const trips = floatTable(blocks.length);

  /** Gives the flow that returns to the first member. */
  function push(members: readonly number[]): number {
    const first = members[0];
    for (let i = 1; i < members.length; i++) frequency[members[i]] = 0;
    frequency[first] = 1;
    let returned = 0;
    for (let m = 0; m < members.length; m++) {
      const block = members[m];
      const { edges } = blocks[block];
      const shares = probabilities[block];
      const flowing = Math.max(frequency[block] * (trips[block] || 1), LEAST_FREQUENCY);
      frequency[block] = flowing;
      for (let i = 0; i < edges.length; i++) {
        const { target } = edges[i];
        if (target === first) returned += flowing * shares[i];
        else if (rank[target] > rank[block]) frequency[target] += flowing * shares[i];
      }
    }
    return returned;
  }

  const loops = loopMembers(flow);
  for (let i = loops.length - 1; i >= 0; i--) trips[loops[i][0]] = 1 / Math.max(1 - push(loops[i]), 1 / MOST_TRIPS);
  push(order);
  return frequency;
}

/** The blocks of each loop that counts, in order. Outer loops come first. */
function loopMembers({ order, loop, outerLoop, loopDepth }: ControlFlow): number[][] {
  const loops: number[][] = [];
  // By header: the index of the innermost loop around it that counts.
  let counted: Int32Array | undefined;
  for (let i = 0; i < order.length; i++) {
    const block = order[i];
    if (loop[block] === NO_BLOCK) continue;
    counted ??= intTable(loop.length);
    if (loop[block] === block && loopDepth[block] > DEEPEST_LOOP) counted[block] = counted[outerLoop[block]];
    else if (loop[block] === block) counted[block] = loops.push([]) - 1;
    for (let header = loop[block]; header !== NO_BLOCK;) {
      const members = loops[counted[header]];
      members.push(block);
      header = outerLoop[members[0]];
    }
  }
  return loops;
}
