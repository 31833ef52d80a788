/**
 * What vectors cost with AVX-512, as changes to what they cost with AVX2.
 *
 * @module
 */

import type { VectorCosts } from "../../../core/target/vector_costs.ts";
import type { Has } from "../features.ts";

const NO = Infinity;

export function evexCosts(usual: VectorCosts, has: Has): VectorCosts {
  // Without these, too much is done by halves or in longer registers.
  if (!has("avx512vl") || !has("avx512bw") || !has("avx512dq")) return usual;
  const bytes = has("avx512vbmi") ? 1 : 5;
  return {
    ...usual,
    registerBits: has("prefer-256-bit") ? 256 : 512,
    operations: {
      ...usual.operations,
      multiply: [6, 1, 2, 3],
      signedShift: [4, 1, 1, 1],
      shiftByLanes: [7, 1, 1, 1],
      compare: [1, 1, 1, 1],
      select: [1, 1, 1, 1],
      minMax: [1, 1, 1, 1],
      ...has("avx512vpopcntdq") && has("avx512bitalg") ? { ctpop: [1, 1, 1, 1] } : {},
      convertLarge: [NO, NO, 1, 1],
      reverse: [Math.min(bytes, 4), 1, 1, 1],
      permute: [bytes, 2, 1, 1],
      interleave2: [Math.min(bytes, 4), 2, 1, 1],
      interleave3: [bytes * 3, 4, 2, 2],
      interleave4: [bytes * 3, 6, 3, 3],
    },
  };
}
