/**
 * What vectors cost with SSE2, SSE4 and AVX2, from the lengths of the sequences that we emit.
 *
 * @module
 */

import type { VectorCosts } from "../../../core/target/vector_costs.ts";
import type { Has } from "../features.ts";

const NO = Infinity;

const SSE2: VectorCosts = {
  registerBits: 128,
  operations: {
    access: [1, 1, 1, 1],
    add: [1, 1, 1, 1],
    multiply: [6, 1, 6, 8],
    shift: [2, 1, 1, 1],
    signedShift: [4, 1, 1, 3],
    shiftByLanes: [22, 25, 13, 6],
    divideByConstant: [15, 4, 12, NO],
    compare: [2, 2, 2, 9],
    select: [3, 3, 3, 3],
    minMax: [3, 2, 4, 12],
    saturate: [1, 1, 10, 13],
    ctpop: [10, 12, 13, 11],
    bswap: [NO, 3, 5, 5],
    float: [NO, NO, 1, 1],
    floatDivide: [NO, NO, 4, 4],
    floatMinMax: [NO, NO, 5, 5],
    convert: [NO, NO, 1, 1],
    convertLarge: [NO, NO, 8, 10],
    resize: [NO, 1.5, 2, 1.5],
    resizeFloat: [NO, NO, NO, 1.5],
    reverse: [10, 3, 1, 1],
    permute: [38, 7, 2, 1],
    lane: [3, 1.5, 1.5, 1],
    interleave2: [3, 4, 1, 1],
    interleave3: [35, 16, 3, 1],
    interleave4: [25, 15, 3, 1],
  },
};

const SSE4: VectorCosts = {
  registerBits: 128,
  operations: {
    ...SSE2.operations,
    multiply: [6, 1, 2, 8],
    divideByConstant: [15, 4, 8, NO],
    minMax: [1, 1, 1, 12],
    ctpop: [8, 10, 11, 10],
    bswap: [NO, 1, 1, 1],
    round: [NO, NO, 2, 2],
    reverse: [1, 1, 1, 1],
    permute: [3, 3, 2, 1],
    lane: [1.5, 1.5, 1.5, 1],
    interleave2: [3, 3, 1, 1],
    interleave3: [6, 6, 3, 1],
    interleave4: [7, 7, 3, 1],
  },
};

/** A shuffle that crosses the halves of a register takes more steps. */
const AVX2: VectorCosts = {
  registerBits: 256,
  operations: {
    ...SSE4.operations,
    shiftByLanes: [17, 7, 1, 3],
    compare: [2, 2, 2, 2],
    select: [2, 2, 2, 2],
    minMax: [1, 1, 1, 4],
    floatDivide: [NO, NO, 5, 6],
    floatMinMax: [NO, NO, 3, 3],
    convertLarge: [NO, NO, 7, 20],
    reverse: [4, 4, 2, 1],
    permute: [21, 17, 3, 2],
    lane: [2, 2, 2, 1.5],
    interleave2: [4, 4, 2, 2],
    interleave3: [16, 14, 7, 5],
    interleave4: [16, 16, 9, 6],
  },
};

export function vectorCosts(has: Has): VectorCosts {
  return has("avx2") ? AVX2 : has("sse4.1") ? SSE4 : SSE2;
}
