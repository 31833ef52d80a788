/**
 * All patterns and fragments, gathered from their families.
 *
 * @module
 */

import type { PatternSet } from "../../core/pattern/pattern.ts";
import type { Features } from "../../core/target/features.ts";
import { FRAME } from "./frame.ts";
import { controlSelection } from "./patterns/control.ts";
import { floatPatterns, FLOATS } from "./patterns/float.ts";
import { integerPatterns } from "./patterns/integer.ts";
import { addressFragments, memoryPatterns } from "./patterns/memory.ts";

export function selection(hasFloatUnit: boolean, features: Features): PatternSet {
  const { patterns, fragments } = controlSelection(hasFloatUnit ? FLOATS : []);
  const floats = hasFloatUnit ? floatPatterns(features) : [];
  return {
    patterns: [...integerPatterns(), ...memoryPatterns(), ...floats, ...patterns, ...FRAME.patterns],
    fragments: { ...fragments, ...addressFragments() },
  };
}
