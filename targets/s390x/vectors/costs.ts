/**
 * What vectors cost, from the lengths of the sequences that we emit.
 *
 * @module
 */

import type { VectorCosts } from "../../../core/target/vector_costs.ts";
import type { VectorLevel } from "../features.ts";

const NO = Infinity;

export function vectorCosts({ isZ14, isZ15 }: VectorLevel): VectorCosts {
  const ofSingles = (cost: number): number => isZ14 ? cost : NO;
  return {
    registerBits: 128,
    operations: {
      access: [1, 1, 1, 1],
      add: [1, 1, 1, 1],
      multiply: [1, 1, 1, 5],
      shift: [1, 1, 1, 1],
      signedShift: [1, 1, 1, 1],
      shiftByLanes: [1, 1, 1, 1],
      divideByConstant: [4, 4, 4, NO],
      compare: [1, 1, 1, 1],
      select: [1, 1, 1, 1],
      minMax: [1, 1, 1, 1],
      saturate: [3, 3, 3, 3],
      ctpop: isZ14 ? [1, 1, 1, 1] : [1, 4, 2, 3],
      bswap: [NO, 1, 2, 3],
      float: [NO, NO, ofSingles(1), 1],
      floatDivide: [NO, NO, ofSingles(6), 6],
      floatMinMax: [NO, NO, ofSingles(1), isZ14 ? 1 : 4],
      round: [NO, NO, ofSingles(1), 1],
      convert: [NO, NO, isZ15 ? 1 : 7, 1],
      convertLarge: [NO, NO, isZ15 ? 1 : 7, 1],
      resize: [NO, 1, 1, 1],
      resizeFloat: [NO, NO, NO, 2],
      reverse: [1, 1, 1, 1],
      permute: [1, 1, 1, 1],
      lane: [2, 2, 2, 1.5],
      interleave2: [1, 1, 1, 1],
      interleave3: [2, 2, 2, 1],
      interleave4: [3, 3, 3, 1],
    },
  };
}
