/**
 * What a tight loop had better keep in a register than read from memory on each trip.
 *
 * @module
 */

import type { Block, Node } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";

/** In nodes. */
const TIGHT_LOOP = 64;
/** How many floats and vectors a loop can hold throughout, and still have room to work, in sixteen registers. */
const MOST_HELD = 10;

/** Whether the block is a whole loop, which makes no call and is short enough to have registers to spare. */
export function isTightLoop({ nodes, edges }: Block, index: number): boolean {
  return nodes.length <= TIGHT_LOOP && edges.some(({ target }) => target === index) &&
    nodes.every(({ op }) => op !== Op.call);
}

/** Whether a tight loop has a register for each float and vector that it carries or takes from outside, constants too. */
export function holdsAllFloats({ nodes, parameters }: Block, index: number): boolean {
  const held = new Set(parameters.filter(isFloatOrVector));
  for (const { operands } of nodes) {
    for (const operand of operands) if (operand.block !== index && isFloatOrVector(operand)) held.add(operand);
  }
  return held.size <= MOST_HELD;
}

function isFloatOrVector({ type }: Node): boolean {
  return type.lanes > 0 || type.kind === "float";
}
