/**
 * All patterns and fragments, gathered from their families.
 *
 * @module
 */

import type { PatternSet } from "../../core/pattern/pattern.ts";
import type { StandardFrame } from "../kit/frame.ts";
import { controlSelection } from "./patterns/control.ts";
import { floatPatterns } from "./patterns/float.ts";
import { integerPatterns } from "./patterns/integer.ts";
import { addressFragments, memoryPatterns } from "./patterns/memory.ts";

export function selection(frame: StandardFrame): PatternSet {
  const { patterns, fragments } = controlSelection();
  return {
    patterns: [...integerPatterns(), ...memoryPatterns(), ...floatPatterns(), ...patterns, ...frame.patterns],
    fragments: { ...fragments, ...addressFragments() },
  };
}
