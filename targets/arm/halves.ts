/**
 * Conversions of `half`, by the helpers that both libgcc and compiler-rt have. They take and give bits in r0.
 *
 * @module
 */

import { f32, i16, i32 } from "../../core/dag/value_type.ts";
import type { HalfConversions } from "../../core/target/legality.ts";
import { callNamed } from "../../core/target/runtime_call.ts";

export const HALVES: HalfConversions = {
  widen: (b, bits, lowering) =>
    b.reinterpret(callNamed(b, lowering, "__gnu_h2f_ieee", [b.resize(bits, i32)], [i32])[0], f32),
  narrow: (b, value, lowering) =>
    value.type === f32
      ? b.resize(callNamed(b, lowering, "__gnu_f2h_ieee", [b.reinterpret(value, i32)], [i32])[0], i16)
      : undefined,
};
