/**
 * The meaning of NEON's own operations.
 *
 * @module
 */

import { type Bits, bits as v, type Meanings } from "../../kit/meanings.ts";
import { integer, totalBits, type ValueType, vector } from "../../kit/mod.ts";

const WIDTHS = [8, 16, 32, 64];

const filling = (size: number, bits: number): ValueType => vector(size / bits, integer(bits));

export const OPERATIONS: Meanings["operations"] = {
  "arm.half": {
    shapes: WIDTHS.map((bits) => ({ type: filling(64, bits), operands: [filling(128, bits)], attributes: [0, 1] })),
    apply: ([whole], { attribute }) => v.slice(whole, 64 * attribute, 64),
  },
  "arm.join": {
    shapes: WIDTHS.map((bits) => ({ type: filling(128, bits), operands: [filling(64, bits), filling(64, bits)] })),
    apply: ([low, high]) => v.join(high, low),
  },
  "arm.duplicate": {
    shapes: [64, 128].flatMap((size) =>
      WIDTHS.slice(0, -1).map((bits) => ({
        type: filling(size, bits),
        operands: [filling(64, bits)],
        attributes: Array.from({ length: 64 / bits }, (_, lane) => lane),
      }))
    ),
    apply: ([source], { type, attribute }) =>
      v.packed(Array<Bits>(totalBits(type) / type.bits).fill(v.lanesOf(source, type.bits)[attribute])),
  },
};
