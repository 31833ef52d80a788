/**
 * What vectors cost, from the lengths of the sequences that we emit. A change of width also pays for its `vsetvli`.
 *
 * @module
 */

import { type CostByWidth, f32, f64, vector, type VectorCosts } from "../../kit/mod.ts";
import type { VectorUnit } from "./shapes.ts";

const NO = Infinity;
/** The vectorizers gain little from more lanes than this has. */
const MOST_BITS = 256;

export function vectorCostsOf({ leastBits, widestLane, isComplete, shapes }: VectorUnit): VectorCosts {
  const integers = (cost: number): CostByWidth => [cost, cost, cost, widestLane === 64 ? cost : NO];
  const [ofSingles, ofDoubles] = [f32, f64].map((element) => shapes.has(vector(1, element)) ? 1 : NO);
  const floats = (cost: number): CostByWidth => [NO, NO, cost * ofSingles, cost * ofDoubles];
  return {
    registerBits: Math.min(leastBits, MOST_BITS),
    alignsOnlyLanes: true,
    operations: {
      // An access takes no offset.
      access: integers(1.5),
      add: integers(1),
      multiply: integers(1),
      shift: integers(1),
      signedShift: integers(1),
      shiftByLanes: integers(1),
      divideByConstant: [4, 4, 4, isComplete ? 4 : NO],
      compare: integers(1),
      select: integers(1),
      minMax: integers(1),
      saturate: integers(1),
      float: floats(1),
      floatDivide: floats(8),
      floatMinMax: floats(1),
      round: floats(8),
      convert: floats(3),
      convertLarge: floats(3),
      resize: integers(2),
      resizeFloat: [NO, NO, NO, 2 * ofDoubles],
      reverse: integers(2),
      permute: integers(5),
      lane: integers(2.5),
      interleave2: [3, 3, widestLane === 64 ? 3 : NO, NO],
    },
  };
}
