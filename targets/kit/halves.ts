/**
 * Conversions of `half`, for a machine that has instructions for those but holds no halves in registers.
 *
 * @module
 */

import type { Node } from "../../core/dag/dag.ts";
import { defineOp, Op } from "../../core/dag/op.ts";
import { f16, f32, f64, i16, i32, type ValueType } from "../../core/dag/value_type.ts";
import { convertFloat } from "../../core/support/float.ts";
import type { HalfConversions } from "../../core/target/legality.ts";

/** The `float` that equals the half in the low bits of an `i32`. */
export const FROM_HALF: Op = defineOp("fromHalf", { evaluate: ([bits]) => convertFloat(f16, f32, bits & 0xffffn) });
/** An `i32` with the nearest half in its low bits, and anything above. Attribute: the width of the operand. */
export const TO_HALF: Op = defineOp("toHalf", {
  evaluate: ([bits], _, width) => convertFloat(width === 32 ? f32 : f64, f16, bits),
});

const ROUNDINGS = [Op.floor, Op.ceil, Op.ftrunc, Op.rint, Op.nearbyint, Op.round, Op.roundeven];

/** Whether the float is a half rounded to a whole number, which is a half again. */
function isWholeHalf({ op, operands }: Node): boolean {
  return ROUNDINGS.includes(op) && operands[0].op === FROM_HALF;
}

/** Converts by `FROM_HALF`, and by `TO_HALF` from each of `floats`. The target's patterns must cover those. */
export function halvesByInstruction(floats: readonly ValueType[]): HalfConversions {
  return {
    widen(b, bits): Node {
      const word = b.resize(bits, i32, Op.anyext);
      return word.op === TO_HALF && isWholeHalf(word.operands[0]) ? word.operands[0] : b.node(FROM_HALF, f32, [word]);
    },
    narrow: (b, value) =>
      floats.includes(value.type) ? b.resize(b.node(TO_HALF, i32, [value], value.type.bits), i16) : undefined,
  };
}
