/**
 * Which types have registers, and which operations the machine does directly.
 *
 * @module
 */

import {
  actions,
  type DagBuilder,
  f128,
  f32,
  f64,
  i32,
  i64,
  type Legality,
  legalWhereMatched,
  type Node,
  Op,
  type PatternSet,
  ppcf128,
} from "../kit/mod.ts";
import { atomicActions, quadwordAtomics } from "./atomics.ts";
import { comparisonActions } from "./patterns/control.ts";
import { DOUBLE, GENERAL, SINGLE, VECTOR } from "./registers.ts";
import { convert } from "./vectors/conversions.ts";
import { laneActions } from "./vectors/lanes.ts";
import { productActions } from "./vectors/products.ts";
import { lowerShuffle, shuffleCost } from "./vectors/shuffles.ts";
import { v2i64, VECTORS } from "./vectors/types.ts";

/** An `fp128` lies in a vector register, where only its sign is changed without a call. */
function changeSign({ op, operands }: Node, b: DagBuilder): Node {
  const [value, signed] = operands.map((operand) => b.reinterpret(operand, v2i64));
  const sign = b.vectorConstant(v2i64, [0n, 1n << 63n]);
  const change = op === Op.fneg ? sign : b.binary(Op.and, signed ? b.binary(Op.xor, value, signed) : value, sign);
  return b.reinterpret(b.binary(Op.xor, value, change), f128);
}

export function legalityFor(selection: PatternSet): Legality {
  return {
    classes: new Map([
      [i32, GENERAL],
      [i64, GENERAL],
      [f32, SINGLE],
      [f64, DOUBLE],
      ...[...VECTORS, f128].map((type) => [type, VECTOR] as const),
    ]),
    actions: [
      ...legalWhereMatched(selection),
      ...comparisonActions(),
      ...atomicActions([i32, i64, f32, f64]),
      ...laneActions(),
      ...productActions(),
      actions(lowerShuffle, [Op.shuffle], VECTORS),
      actions(changeSign, [Op.fneg, Op.fabs, Op.copysign], [f128]),
    ],
    vectors: { idioms: [], convert, shuffleCost },
    castFloat: (b, value, type) => type.bits === 128 ? b.reinterpret(b.reinterpret(value, v2i64), type) : undefined,
    atomics: quadwordAtomics(),
    symbolAccesses: { reach: 0x8000, local: "often" },
    runtimeIntegerBits: 128,
    longDouble: ppcf128,
  };
}
