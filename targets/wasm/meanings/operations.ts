/**
 * The meaning of SIMD128's own operations.
 *
 * @module
 */

import { bits as v, type Meanings, type OperationMeaning } from "../../kit/meanings.ts";
import { i32, type Op } from "../../kit/mod.ts";
import { HIGH, inLanesOf, SHIFT_NAMES, SIGNED } from "../simd/ops.ts";

const VECTORS = [8, 16, 32, 64].map(inLanesOf);

/** The count is taken modulo the lane's width. */
function shifting(op: Op): OperationMeaning {
  return {
    shapes: VECTORS.map((type) => ({ type, operands: [type, i32] })),
    apply: ([value, count], { type: { bits } }) =>
      v.lanewise(bits, [value], (lane) => v.operation(op, [lane, v.zext(v.and(count, bits - 1), bits)])),
  };
}

export const OPERATIONS: Meanings["operations"] = {
  ...Object.fromEntries(SHIFT_NAMES.map(([op, name]) => [`wasm.${name}`, shifting(op)])),
  "wasm.shuffle": {
    shapes: VECTORS.map((type) => ({ type, operands: [type, type, VECTORS[0]] })),
    apply: ([a, b, picks]) => v.lanewise(8, [picks], (pick) => v.chosen(pick, v.lanesOf(v.join(b, a), 8))),
  },
  "wasm.extend": {
    shapes: VECTORS.slice(1).map((type, i) => ({
      type,
      operands: [VECTORS[i]],
      attributes: [0, SIGNED, HIGH, SIGNED + HIGH],
    })),
    apply([value], { type: { bits }, attribute }) {
      const half = v.slice(value, attribute & HIGH ? 64 : 0, 64);
      return v.lanewise(bits / 2, [half], (lane) => (attribute & SIGNED ? v.sext : v.zext)(lane, bits));
    },
  },
};
