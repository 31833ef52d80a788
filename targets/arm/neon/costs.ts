/**
 * What vectors cost with NEON, from the lengths of the sequences that we emit. Floats are left out, since NEON takes
 * subnormal ones for zeros and VFP does not.
 *
 * @module
 */

import type { VectorCosts } from "../../../core/target/vector_costs.ts";

const NO = Infinity;

export const COSTS: VectorCosts = {
  registerBits: 128,
  operations: {
    access: [1.5, 1.5, 1.5, 1.5],
    add: [1, 1, 1, 1],
    multiply: [1, 1, 2, 7],
    shift: [1, 1, 1, 1],
    signedShift: [1, 1, 1, 1],
    shiftByLanes: [2, 2, 2, 2],
    divideByConstant: [7, 7, 7, NO],
    compare: [1, 1, 1, 3],
    select: [1, 1, 1, 1],
    minMax: [1, 1, 1, 4],
    saturate: [1, 1, 1, 1],
    ctpop: [1, 2, 3, 4],
    bswap: [NO, 1, 1, 1],
    resize: [NO, 1, 1, 1],
    reverse: [2, 2, 2, 1],
    permute: [6, 6, 3, 1],
    lane: [3, 3, 3, 3],
    interleave2: [1, 1, 1, 1],
    interleave3: [1, 1, 1, NO],
    interleave4: [1, 1, 1, NO],
  },
};
