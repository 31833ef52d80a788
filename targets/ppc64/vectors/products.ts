/**
 * The products that are made from wider ones. `vmulo` multiplies our even lanes into lanes twice as wide, and `vmule`
 * our odd ones.
 *
 * @module
 */

import { type ActionEntry, actions, type DagBuilder, type Node, Op, picking } from "../../kit/mod.ts";
import { operate, sizeLetter, v16i8, v2i64, v4i32, v8i16 } from "./types.ts";

/** Takes the low or the high half of each wide product. */
function halfOfProduct({ op, type, operands }: Node, b: DagBuilder): Node {
  const kind = (op === Op.mulhs ? "s" : "u") + sizeLetter(type.bits);
  const [even, odd] = ["vmulo", "vmule"].map((stem) => operate(b, stem + kind, type, ...operands));
  const half = op === Op.mul ? 0 : 1;
  return picking(b, even, odd, Array.from({ length: type.lanes }, (_, i) => (i & ~1) + half + (i & 1) * type.lanes));
}

/** Long multiplication of two-digit numbers, whose digits are words. */
function multiplyDoublewords({ operands }: Node, b: DagBuilder): Node {
  const [left, right] = operands.map((factor) => b.reinterpret(factor, v4i32));
  const crossed = b.binary(Op.mul, left, picking(b, right, right, [1, 0, 3, 2]));
  const summed = b.binary(Op.add, crossed, picking(b, crossed, crossed, [-1, 0, -1, 2]));
  const upper = picking(b, b.constant(v4i32, 0), summed, [1, 5, 3, 7]);
  return b.binary(Op.add, operate(b, "vmulouw", v2i64, left, right), b.reinterpret(upper, v2i64));
}

export function productActions(): ActionEntry[] {
  return [
    actions(halfOfProduct, [Op.mul], [v16i8]),
    actions(halfOfProduct, [Op.mulhs, Op.mulhu], [v16i8, v8i16, v4i32]),
    actions(multiplyDoublewords, [Op.mul], [v2i64]),
  ];
}
