/**
 * All that the vector facility adds to a subtarget.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import type { Pattern } from "../../../core/pattern/pattern.ts";
import { actions, type Legality } from "../../../core/target/legality.ts";
import type { VectorLevel } from "../features.ts";
import { VECTOR } from "../registers.ts";
import { arithmeticActions, arithmeticPatterns } from "./arithmetic.ts";
import { lowerBuild, lowerSum } from "./builds.ts";
import { comparisonActions, comparisonPatterns } from "./comparisons.ts";
import { constantPatterns } from "./constants.ts";
import { conversionActions, conversionPatterns, convert, packMask } from "./conversions.ts";
import { IDIOMS } from "./idioms.ts";
import { lanePatterns } from "./lanes.ts";
import { lowerShuffle } from "./shuffles.ts";
import { INTEGER_VECTORS, VECTORS } from "./types.ts";

export { strictComparisons } from "./comparisons.ts";
export { withVectors } from "./convention.ts";
export { vectorCosts } from "./costs.ts";

export function vectorPatterns(level: VectorLevel): Pattern[] {
  return [
    ...VECTORS.flatMap((type) => [...constantPatterns(type), ...lanePatterns(type, level)]),
    ...arithmeticPatterns(level),
    ...comparisonPatterns(level),
    ...conversionPatterns(level),
  ];
}

/** Requires: `scalar` lists what the patterns match. */
export function vectorLegality(scalar: Legality, level: VectorLevel): Legality {
  return {
    ...scalar,
    classes: new Map([...scalar.classes, ...VECTORS.map((type) => [type, VECTOR] as const)]),
    actions: [
      ...scalar.actions,
      ...arithmeticActions(level),
      ...comparisonActions(level),
      ...conversionActions(level),
      actions(lowerShuffle, [Op.shuffle], VECTORS),
      actions(lowerBuild, [Op.buildVector], VECTORS),
      actions(lowerSum, [Op.reduce], INTEGER_VECTORS, { attributes: [Op.add] }),
    ],
    vectors: {
      idioms: IDIOMS,
      convert,
      resizeMask: () => undefined,
      packMask: level.isZ14 ? packMask : () => undefined,
    },
  };
}
