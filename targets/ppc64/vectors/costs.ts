/**
 * What vectors cost, from the lengths of the sequences that we emit.
 *
 * @module
 */

import type { VectorCosts } from "../../kit/mod.ts";

const NO = Infinity;

export const VECTOR_COSTS: VectorCosts = {
  registerBits: 128,
  operations: {
    access: [2, 2, 2, 2],
    add: [1, 1, 1, 1],
    multiply: [3, 1, 1, 7],
    shift: [1, 1, 1, 1],
    signedShift: [1, 1, 1, 1],
    shiftByLanes: [1, 1, 1, 1],
    divideByConstant: [6, 6, 6, NO],
    compare: [1, 1, 1, 1],
    select: [1, 1, 1, 1],
    minMax: [1, 1, 1, 1],
    saturate: [1, 1, 1, 3],
    ctpop: [1, 1, 1, 1],
    bswap: [NO, 1, 1, 1],
    float: [NO, NO, 1, 1],
    floatDivide: [NO, NO, 6, 6],
    floatMinMax: [NO, NO, 1, 1],
    round: [NO, NO, 1, 1],
    convert: [NO, NO, 1, 1],
    convertLarge: [NO, NO, 1, 1],
    resize: [NO, 1, 1, 1],
    resizeFloat: [NO, NO, NO, 2],
    reverse: [1, 1, 1, 1],
    permute: [1, 1, 1, 1],
    lane: [3, 3, 3, 2],
    interleave2: [1, 1, 1, 1],
    interleave3: [2, 2, 2, 1],
    interleave4: [3, 3, 3, 1],
  },
};
