/**
 * Estimates how often each block runs, from its edges' weights.
 *
 * One unit of flow is pushed through each loop, innermost first, to learn how much of it comes back to
 * the header; that fixes the loop's trip count. A last push covers the whole function.
 *
 * @module
 */

import { NO_BLOCK } from "../../core/control_flow.ts";
import type { Block, Dag } from "../../core/dag/dag.ts";

/** Loops nested deeper count as running once, which bounds both the work and the estimates. */
const DEEPEST_LOOP = 12;
const MOST_TRIPS = 64;
const LEAST_FREQUENCY = 1e-9;
const CERTAIN: readonly number[] = [1];

export function edgeProbabilities({ edges }: Block): readonly number[] {
  if (edges.length === 1) return CERTAIN;
  const probabilities: number[] = [];
  let total = 0;
  for (let i = 0; i < edges.length; i++) total += edges[i].weight;
  for (let i = 0; i < edges.length; i++) probabilities.push(total > 0 ? edges[i].weight / total : 1 / edges.length);
  return probabilities;
}

/** By block, for each call of the function. */
export function blockFrequencies({ blocks, flow }: Dag, probabilities: readonly (readonly number[])[]): Float64Array {
  const frequency = new Float64Array(blocks.length), trips = new Float64Array(blocks.length).fill(1);

  /** Gives the flow that returns to the first member. */
  function push(members: readonly number[]): number {
    for (const block of members) frequency[block] = 0;
    frequency[members[0]] = 1;
    let returned = 0;
    for (const block of members) {
      const flowing = frequency[block] = Math.max(frequency[block] * trips[block], LEAST_FREQUENCY);
      const { edges } = blocks[block];
      for (let i = 0; i < edges.length; i++) {
        const { target } = edges[i];
        if (target === members[0]) returned += flowing * probabilities[block][i];
        else if (flow.rank[target] > flow.rank[block]) frequency[target] += flowing * probabilities[block][i];
      }
    }
    return returned;
  }

  const loops = new Map<number, number[]>();
  for (const block of flow.order) {
    if (flow.loop[block] === block && flow.loopDepth[block] <= DEEPEST_LOOP) loops.set(block, []);
    for (let header = flow.loop[block]; header !== NO_BLOCK; header = flow.outerLoop[header]) {
      loops.get(header)?.push(block);
    }
  }
  for (const [header, members] of [...loops].reverse()) trips[header] = 1 / Math.max(1 - push(members), 1 / MOST_TRIPS);
  push(flow.order);
  return frequency;
}
