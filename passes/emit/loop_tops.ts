/**
 * Which blocks are worth aligning: those that are nearly always reached by a branch back, so that the
 * padding seldom runs. A loop that calls every time round gains nothing.
 *
 * @module
 */

import type { Code, MachineBlock } from "../../core/machine/code.ts";
import { floatTable } from "../../core/support/tables.ts";
import { favorsSize, type Lowering, optimizes } from "../../core/target/target.ts";

/** Of a block's runs. */
const LEAST_FROM_BELOW = 0.7;

function calls({ instructions }: MachineBlock): boolean {
  for (let i = 0; i < instructions.length; i++) if (instructions[i].form.control === "call") return true;
  return false;
}

/** Requires: the blocks are placed. */
export function findLoopTops({ blocks }: Code, lowering: Lowering): ReadonlySet<number> | undefined {
  if (blocks.length < 2 || !optimizes(lowering) || favorsSize(lowering)) return;
  const fromBelow = floatTable(blocks.length);
  let tops: Set<number> | undefined;
  for (let index = blocks.length - 1; index > 0; index--) {
    const block = blocks[index];
    const { edges, frequency, loopDepth } = block;
    if (loopDepth === 0) continue;
    if (calls(block)) continue;
    for (let i = 0; i < edges.length; i++) {
      const { target, probability } = edges[i];
      if (target <= index) fromBelow[target] += frequency * probability;
    }
    if (frequency > 1 && fromBelow[index] > LEAST_FROM_BELOW * frequency) {
      tops ??= new Set();
      tops.add(index);
    }
  }
  return tops;
}
