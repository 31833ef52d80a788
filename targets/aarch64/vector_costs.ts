/**
 * What vectors cost with NEON, from the lengths of the sequences that we emit.
 *
 * @module
 */

import type { VectorCosts } from "../../core/target/vector_costs.ts";

const NO = Infinity;

export const NEON: VectorCosts = {
  registerBits: 128,
  operations: {
    access: [1, 1, 1, 1],
    add: [1, 1, 1, 1],
    multiply: [1, 1, 2, 8],
    shift: [1, 1, 1, 1],
    signedShift: [1, 1, 1, 1],
    shiftByLanes: [2, 2, 2, 2],
    divideByConstant: [6, 6, 6, NO],
    compare: [1, 1, 1, 1],
    select: [1, 1, 1, 1],
    minMax: [1, 1, 1, 2],
    saturate: [1, 1, 1, 1],
    ctpop: [1, 2, 3, 4],
    bswap: [NO, 1, 1, 1],
    float: [NO, NO, 1, 1],
    floatDivide: [NO, NO, 6, 6],
    floatMinMax: [NO, NO, 1, 1],
    round: [NO, NO, 1, 1],
    convert: [NO, NO, 1, 1],
    convertLarge: [NO, NO, 1, 1],
    resize: [NO, 1, 1, 1],
    resizeFloat: [NO, NO, NO, 1],
    reverse: [2, 2, 2, 1],
    permute: [2, 2, 2, 1],
    lane: [2, 2, 2, 1.5],
    interleave2: [1, 1, 1, 1],
    interleave3: [1, 1, 1, 1],
    interleave4: [1, 1, 1, 1],
  },
};
