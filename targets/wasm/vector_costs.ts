/**
 * What vectors cost with simd128. One instruction may be several in an engine, so these lean towards x86's costs.
 *
 * @module
 */

import type { VectorCosts } from "../../core/target/vector_costs.ts";

const NO = Infinity;

export const SIMD128: VectorCosts = {
  registerBits: 128,
  operations: {
    access: [1, 1, 1, 1],
    add: [1, 1, 1, 1],
    multiply: [NO, 1, 2, 8],
    shift: [3, 1, 1, 1],
    signedShift: [4, 1, 1, 4],
    compare: [1, 1, 1, 3],
    select: [3, 3, 3, 3],
    minMax: [1, 1, 1, 5],
    saturate: [1, 1, 8, 8],
    ctpop: [6, 16, 18, 20],
    bswap: [NO, 3, 8, 13],
    float: [NO, NO, 1, 1],
    floatDivide: [NO, NO, 4, 4],
    floatMinMax: [NO, NO, 6, 6],
    round: [NO, NO, 1, 1],
    convert: [NO, NO, 2, 5],
    convertLarge: [NO, NO, 6, 8],
    resize: [NO, 2.5, 2.5, 2.5],
    resizeFloat: [NO, NO, NO, 7],
    reverse: [1, 1, 1, 1],
    permute: [3, 3, 2, 1],
    lane: [2, 2, 2, 2],
    interleave2: [3, 3, 2, 1],
    interleave3: [6, 6, 5, 3],
    interleave4: [8, 8, 6, 3],
  },
};
