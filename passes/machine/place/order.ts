/**
 * Block placement by bottom-up chain merging, in the manner of Pettis and Hansen: orders blocks so that the busiest
 * edges fall through.
 *
 * Each loop is a region, and so is the function. Regions are laid out innermost first: their edges
 * link chains of blocks, the most valuable edge first, and the chains that remain are joined in
 * dominator order. A loop is then rotated to its cheapest cut, and the region around it sees it as one
 * chain, so it stays in one piece. Cold blocks leave their loops for the end of the function.
 *
 * Every block and edge belongs to one region, so sorting the edges is the dearest step.
 *
 * @module
 */

import type { MachineBlock } from "../../../core/machine/code.ts";
import { type ControlFlow, controlFlowOf, dominates, NO_BLOCK } from "../../../core/support/control_flow.ts";
import { intTable, listOf } from "../../../core/support/tables.ts";
import { Chains } from "./chains.ts";
import { findColdBlocks } from "./cold.ts";
import { controlOf } from "./exits.ts";

/** A taken branch costs 1. A jump is taken too, and is an instruction more. */
export const JUMP_COST = 2;

interface Link {
  readonly from: number;
  readonly to: number;
  /** What falling through saves. */
  readonly gain: number;
}

interface Region {
  /** Its own blocks, and the headers of the loops directly within it, in dominator order. */
  readonly members: number[];
  readonly links: Link[];
  /** How often it is entered. */
  entries: number;
}

/** The reachable blocks, the entry first. */
export function orderBlocks(blocks: readonly MachineBlock[]): number[] {
  const flow = controlFlowOf(blocks);
  const isCold = findColdBlocks(blocks, flow);
  const regions = findRegions(blocks, flow, isCold);
  const chains = new Chains(blocks.length);
  /** The block that a member starts with: itself, or the top of its loop. */
  const tops = intTable(blocks.length);

  for (let rank = flow.order.length - 1; rank >= 0; rank--) {
    const header = flow.order[rank];
    const region = regions[header];
    tops[header] = header;
    if (!region) continue;
    joinRegion(header, region, chains, isCold, tops);
    if (header !== 0) tops[header] = chains.rotate(header, cheapestBottom(blocks, flow, chains, header, region));
  }

  const order: number[] = [];
  for (let block = 0; block !== NO_BLOCK; block = chains.next[block]) order.push(block);
  return order;
}

function byGain(a: Link, b: Link): number {
  return a.gain > b.gain ? -1 : a.gain < b.gain ? 1 : 0;
}

function joinRegion(
  header: number,
  { links, members }: Region,
  chains: Chains,
  isCold: Int32Array,
  tops: Int32Array,
): void {
  links.sort(byGain);
  for (let i = 0; i < links.length; i++) chains.link(links[i].from, links[i].to);
  // The chains that remain follow in order: the warm ones, and then the cold.
  for (let cold = 0; cold <= 1; cold++) {
    for (let i = 0; i < members.length; i++) {
      if (isCold[members[i]] === cold) chains.link(chains.lastOf(header), tops[members[i]]);
    }
  }
}

/** The regions by header. The whole function's is at the entry. */
function findRegions(
  blocks: readonly MachineBlock[],
  flow: ControlFlow,
  isCold: Int32Array,
): readonly (Region | undefined)[] {
  const regions = listOf<Region | undefined>(blocks.length);
  const regionAt = (header: number): Region => {
    regions[header] ??= { members: [], links: [], entries: 0 };
    return regions[header];
  };
  const regionAround = (block: number): Region => {
    const header = flow.loop[block] === block ? flow.outerLoop[block] : flow.loop[block];
    return regionAt(header === NO_BLOCK || isCold[block] !== isCold[header] ? 0 : header);
  };
  for (let rank = 0; rank < flow.order.length; rank++) {
    const from = flow.order[rank];
    const block = blocks[from];
    const control = controlOf(block);
    if (from !== 0) regionAround(from).members.push(from);
    for (let i = 0; i < block.edges.length; i++) {
      const { target: to, probability } = block.edges[i];
      if (dominates(flow, to, from)) continue;
      const frequency = block.frequency * probability;
      if (flow.loop[to] === to) regionAt(to).entries += frequency;
      if (control === "indirect" || blocks[to].landingPad || isCold[from] !== isCold[to]) continue;
      regionAround(to).links.push({ from, to, gain: control === "branch" ? frequency : frequency * JUMP_COST });
    }
  }
  return regions;
}

/** The block with which the loop's chain had best end. */
function cheapestBottom(
  blocks: readonly MachineBlock[],
  flow: ControlFlow,
  chains: Chains,
  header: number,
  { members, entries }: Region,
): number {
  const costOfCut = (bottom: number): number => {
    const block = blocks[bottom];
    const top = chains.next[bottom] === NO_BLOCK ? header : chains.next[bottom];
    const exit = block.edges.find(({ target }) => flow.loopDepth[target] < flow.loopDepth[header]);
    return exitCost(block, exit?.target ?? NO_BLOCK) - exitCost(block, top) +
      (top === header ? 0 : entries * JUMP_COST);
  };
  let best = chains.lastOf(header);
  let lowest = costOfCut(best);
  for (const bottom of [header, ...members]) {
    // A cut after an inner loop's header would break that loop.
    if (flow.loop[bottom] !== header) continue;
    const cost = costOfCut(bottom);
    if (cost < lowest) {
      best = bottom;
      lowest = cost;
    }
  }
  return best;
}

/** The cost of the branches and jumps that leave the block, if `next` follows it. */
export function exitCost(block: MachineBlock, next: number): number {
  const { edges, frequency } = block;
  const control = controlOf(block);
  if (control === "indirect" || edges.length === 0) return 0;
  if (control !== "branch") return edges[0].target === next ? 0 : frequency * JUMP_COST;
  const first = edges[0].probability;
  const second = edges[1].probability;
  if (edges[0].target === next) return frequency * second;
  if (edges[1].target === next) return frequency * first;
  return frequency * (Math.max(first, second) + Math.min(first, second) * JUMP_COST);
}
