/**
 * All patterns and fragments, gathered from their families.
 *
 * @module
 */

import type { PatternSet } from "../../core/pattern/pattern.ts";
import type { StandardFrame } from "../kit/frame.ts";
import type { InstructionSet } from "./instruction_set.ts";
import { atomicPatterns } from "./patterns/atomics.ts";
import { controlSelection } from "./patterns/control.ts";
import { floatPatterns, floatsOf } from "./patterns/float.ts";
import { integerPatterns } from "./patterns/integer.ts";
import { leafPatterns } from "./patterns/leaves.ts";
import { addressFragments, memoryPatterns } from "./patterns/memory.ts";
import type { Subtarget } from "./subtarget.ts";

export function selection(subtarget: Subtarget, set: InstructionSet, frame: StandardFrame): PatternSet {
  const { patterns, fragments } = controlSelection(set, floatsOf(subtarget));
  return {
    patterns: [
      ...set.ownPatterns(),
      ...integerPatterns(subtarget, set),
      ...leafPatterns(set),
      ...memoryPatterns(set),
      ...atomicPatterns(subtarget),
      ...subtarget.hasFloatUnit ? floatPatterns(subtarget, set) : [],
      ...patterns,
      ...frame.patterns,
    ],
    fragments: { ...fragments, ...addressFragments(set) },
  };
}
