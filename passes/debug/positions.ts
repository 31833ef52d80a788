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

/** The position of the prologue: all that comes before the first located instruction. A sanitizer's has many blocks. */
export const ENTRY: Position = -2;

/** By point. A block that is given no position is all `NO_POSITION`. */
export function positionsOf({ blocks }: Code, { locations }: BodyDebugInfo): Int32Array {
  const positions = new Int32Array(blocks.reduce((count, { instructions }) => count + instructions.length, 0));
  /** By block: how many edges lead to it, but for those from the prologue that have been seen. */
  const arrivals = new Int32Array(blocks.length);
  for (let block = 0; block < blocks.length; block++) {
    for (const { target } of blocks[block].edges) arrivals[target]++;
  }
  let point = 0;
  let last = ENTRY;
  for (let block = 0; block < blocks.length; block++) {
    const { instructions, edges } = blocks[block];
    const start = point;
    let current = last === ENTRY && arrivals[block] === 0 ? ENTRY : NO_POSITION;
    for (let i = 0; i < instructions.length; i++) {
      const { form, position } = instructions[i];
      if (position !== current && !form.template.isEmpty && locations.has(position)) {
        if (current === NO_POSITION) positions.fill(position, start, point);
        current = position;
      }
      positions[point++] = current;
    }
    if (current === NO_POSITION) {
      const onlyFrom = arrivals[block] === 1 ? blocks[last === ENTRY ? block : block - 1] : undefined;
      // It continues the block before it, or is a loop within the prologue, such as probes the stack.
      if (onlyFrom?.edges.some(({ target }) => target === block)) positions.fill(current = last, start, point);
    }
    if (current === ENTRY) { for (const { target } of edges) arrivals[target]--; }
    last = current;
  }
  return positions;
}
