/**
 * SIMD128: what it makes legal, and how it amends the target.
 *
 * @module
 */

import { INTEGER_CONDITIONS, isEquality, isSignedCondition } from "../../../core/dag/condition.ts";
import { constantOf, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { type ActionEntry, actions } from "../../../core/target/legality.ts";
import type { Target } from "../../../core/target/target.ts";
import { VECTOR_COSTS } from "../parts.ts";
import { FLOAT_MNEMONICS, FLOAT_TESTS } from "../patterns/scalar.ts";
import { FLOAT_VECTORS, INTEGER_VECTORS, V128, VECTORS } from "../types.ts";
import { accessPatterns } from "./accesses.ts";
import { VECTOR_LOWERING } from "./conversions.ts";
import { IDIOMS } from "./idioms.ts";
import {
  lowerBuild,
  lowerByteSwap,
  lowerPopulation,
  lowerProduct,
  lowerShift,
  lowerShuffle,
  lowerUnsignedTest,
} from "./lowerings.ts";
import { SHIFTS } from "./ops.ts";
import { LANE_MNEMONICS, vectorPatterns } from "./patterns.ts";

function isAnyLane({ operands }: Node): boolean {
  const lane = constantOf(operands.at(-1)!);
  return lane === undefined || lane < 0n || lane >= operands[0].type.lanes;
}

function vectorActions(): ActionEntry[] {
  const [bytes, shorts, words, longs] = INTEGER_VECTORS;
  const [floats] = FLOAT_VECTORS;
  const byLane = [Op.extractElement, Op.insertElement];
  const unsignedTests = INTEGER_CONDITIONS.filter((each) => !isEquality(each) && !isSignedCondition(each));
  return [
    ...LANE_MNEMONICS.map(([op, , types]) => actions("legal", [op], types)),
    actions("legal", [Op.and, Op.or, Op.xor, Op.setcc], INTEGER_VECTORS),
    actions(lowerUnsignedTest, [Op.setcc], [longs], { attributes: unsignedTests }),
    actions(lowerShift, [...SHIFTS.keys()], INTEGER_VECTORS),
    actions(lowerProduct, [Op.mul], [bytes]),
    actions(lowerProduct, [Op.mulhs, Op.mulhu], [bytes, shorts, words]),
    actions(lowerPopulation, [Op.ctpop], [shorts, words, longs]),
    actions(lowerByteSwap, [Op.bswap], [shorts, words, longs]),
    actions("legal", FLOAT_MNEMONICS.map(([op]) => op), FLOAT_VECTORS),
    actions("legal", [Op.setcc], FLOAT_VECTORS, { attributes: FLOAT_TESTS }),
    actions("legal", [Op.fptosi, Op.fptoui, Op.fptosiSat, Op.fptouiSat], [words], { from: [floats] }),
    actions("legal", [Op.sitofp, Op.uitofp], [floats], { from: [words] }),
    actions("legal", [Op.bitcast], VECTORS, { from: VECTORS }),
    actions("legal", [Op.select, Op.splat, ...byLane], VECTORS),
    actions("expand", byLane, VECTORS, { when: isAnyLane }),
    actions(lowerShuffle, [Op.shuffle], VECTORS),
    actions(lowerBuild, [Op.buildVector], VECTORS),
  ];
}

export function withSimd(target: Target): Target {
  const { legality, selection } = target;
  return {
    ...target,
    legality: {
      ...legality,
      classes: new Map([...legality.classes, ...VECTORS.map((type) => [type, V128] as const)]),
      actions: [...legality.actions, ...vectorActions()],
      vectors: { ...VECTOR_LOWERING, idioms: IDIOMS },
    },
    selection: { ...selection, patterns: [...selection.patterns, ...vectorPatterns(), ...accessPatterns()] },
    vectorCosts: () => VECTOR_COSTS.get().SIMD128,
  };
}
