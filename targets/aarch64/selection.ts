/**
 * All patterns and fragments, gathered from their families.
 *
 * @module
 */

import type { Pattern, PatternSet } from "../../core/pattern/pattern.ts";
import type { Features } from "../../core/target/features.ts";
import { ACCUMULATION_ERRATUM } from "./features.ts";
import { FRAME } from "./frame.ts";
import { addressingPatterns, SMALL } from "./patterns/addressing.ts";
import { arithmeticPatterns } from "./patterns/arithmetic.ts";
import { atomicPatterns } from "./patterns/atomic.ts";
import { bitPatterns } from "./patterns/bits.ts";
import { byLanePatterns } from "./patterns/by_lane.ts";
import { comparisons } from "./patterns/compare.ts";
import { controlPatterns } from "./patterns/control.ts";
import { fieldPatterns } from "./patterns/fields.ts";
import { floatPatterns } from "./patterns/float.ts";
import { halfPatterns } from "./patterns/halves.ts";
import { lanePatterns } from "./patterns/lanes.ts";
import { addressFragments, memoryPatterns } from "./patterns/memory.ts";
import { resizePatterns } from "./patterns/resize.ts";
import { selectPatterns } from "./patterns/select.ts";
import { vectorPatterns } from "./patterns/vector.ts";
import { threadPatterns } from "./thread_local.ts";
import { FLOATS, type TypedView } from "./views.ts";

/** `halves` is given if those are legal. */
export function selection(features: Features, halves?: { H: TypedView; patterns: () => Pattern[] }): PatternSet {
  const { patterns, fragments } = comparisons(halves ? [...FLOATS, halves.H] : FLOATS);
  return {
    patterns: [
      addressingPatterns(SMALL),
      arithmeticPatterns(!features.has(ACCUMULATION_ERRATUM)),
      fieldPatterns(),
      bitPatterns(),
      patterns,
      selectPatterns(),
      floatPatterns(!features.has("-neon")),
      halfPatterns(),
      memoryPatterns(),
      atomicPatterns(),
      controlPatterns(),
      FRAME.stackPatterns,
      threadPatterns(),
      vectorPatterns(),
      resizePatterns(),
      lanePatterns(),
      byLanePatterns(),
      halves?.patterns() ?? [],
    ].flat(),
    fragments: { ...fragments, ...addressFragments() },
  };
}
