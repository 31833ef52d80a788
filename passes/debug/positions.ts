/**
 * Gives each point of final code a position in the IR. Line tables, scopes and variables all go by these, and so agree.
 *
 * An instruction keeps its position if that has a source location. Any other takes the position of the one before it in
 * its block, or at the block's start of the first that has one. A block that has none goes on from the block
 * before it, if that is its only way in: a call that may throw returns into such a block. Otherwise nothing is taken from
 * another block, which may lie before this one only by chance.
 *
 * @module
 */

import type { BodyDebugInfo } from "../../core/ir/debug/info.ts";
import type { Code } from "../../core/machine/code.ts";
import { NO_POSITION, type Position } from "../../core/support/refusal.ts";

/** The position of what the entry block does before its first located instruction: the prologue. */
export const ENTRY: Position = -2;

/** By point. A block that is given no position is all `NO_POSITION`. */
export function positionsOf({ blocks }: Code, { locations }: BodyDebugInfo): Int32Array {
  const positions = new Int32Array(blocks.reduce((count, { instructions }) => count + instructions.length, 0));
  let point = 0;
  let arrivals: Int32Array | undefined;
  let last = NO_POSITION;
  for (let block = 0; block < blocks.length; block++) {
    const { instructions } = blocks[block];
    const start = point;
    let current = block === 0 ? ENTRY : NO_POSITION;
    for (let i = 0; i < instructions.length; i++) {
      const { form, position } = instructions[i];
      if (position !== current && !form.template.isEmpty && locations.has(position)) {
        if (current === NO_POSITION) positions.fill(position, start, point);
        current = position;
      }
      positions[point++] = current;
    }
    if (current === NO_POSITION && last !== ENTRY && blocks[block - 1].edges.some(({ target }) => target === block)) {
      arrivals ??= countArrivals(blocks);
      if (arrivals[block] === 1) positions.fill(current = last, start, point);
    }
    last = current;
  }
  return positions;
}

/** By block: how many edges lead to it. */
function countArrivals(blocks: Code["blocks"]): Int32Array {
  const arrivals = new Int32Array(blocks.length);
  for (const { edges } of blocks) for (const { target } of edges) arrivals[target]++;
  return arrivals;
}
