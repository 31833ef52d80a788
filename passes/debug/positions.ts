/**
 * Gives each point of final code a position in the IR. Line tables, scopes and variables all go by these, and so agree.
 *
 * An instruction keeps its position if that has a source location. Any other takes the position of the one before it in
 * its block, or at the block's start of the first that has one. Nothing is taken from another block, which may lie
 * before this one only by chance.
 *
 * @module
 */

import type { BodyDebugInfo } from "../../core/ir/debug/info.ts";
import type { Code } from "../../core/machine/code.ts";
import { NO_POSITION, type Position } from "../../core/support/refusal.ts";

/** The position of what the entry block does before its first located instruction: the prologue. */
export const ENTRY: Position = -2;

/** By point. A block in which nothing has a location is all `NO_POSITION`. */
export function positionsOf({ blocks }: Code, { locations }: BodyDebugInfo): Int32Array {
  const positions = new Int32Array(blocks.reduce((count, { instructions }) => count + instructions.length, 0));
  let point = 0;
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
  }
  return positions;
}
