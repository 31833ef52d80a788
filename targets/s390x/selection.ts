/**
 * All patterns and fragments, gathered from their families.
 *
 * @module
 */

import type { Pattern, PatternSet } from "../../core/pattern/pattern.ts";
import type { StandardFrame } from "../kit/frame.ts";
import { controlSelection } from "./patterns/control.ts";
import { floatPatterns } from "./patterns/float.ts";
import { integerPatterns } from "./patterns/integer.ts";
import { addressFragments, memoryPatterns } from "./patterns/memory.ts";

export function selection(frame: StandardFrame, isZ196: boolean, ofVectors: readonly Pattern[]): PatternSet {
  const { patterns, fragments } = controlSelection(isZ196);
  return {
    patterns: [
      ...integerPatterns(isZ196),
      ...memoryPatterns(isZ196),
      ...floatPatterns(isZ196),
      ...patterns,
      ...frame.patterns,
      ...ofVectors,
    ],
    fragments: { ...fragments, ...addressFragments() },
  };
}
