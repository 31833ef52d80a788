/**
 * All patterns and fragments, gathered from their families.
 *
 * @module
 */

import type { PatternSet } from "../../core/pattern/pattern.ts";
import type { Has } from "./features.ts";
import type { IntegerForms } from "./instructions/integer.ts";
import { vexPatterns } from "./instructions/vex.ts";
import { X87 } from "./instructions/x87.ts";
import { bitManipulationPatterns } from "./patterns/bit_manipulation.ts";
import { booleanTests, carryPatterns, integerComparisons } from "./patterns/comparisons.ts";
import { asBoolean, controlPatterns } from "./patterns/control.ts";
import { floatComparisons, floatPatterns } from "./patterns/float.ts";
import { integerPatterns } from "./patterns/integer.ts";
import { memoryPatterns } from "./patterns/memory.ts";
import { addressPatterns, countPatterns, scalarMemoryPatterns, vectorMemoryPatterns } from "./patterns/operands.ts";
import { x87Patterns } from "./patterns/x87.ts";
import { unalignedMemoryPatterns } from "./vectors/movement_patterns.ts";
import { vectorPatterns } from "./vectors/patterns.ts";

export function selection(forms: IntegerForms, has: Has): PatternSet {
  const comparisons = [...integerComparisons(forms), ...floatComparisons(has)];
  const set: PatternSet = {
    patterns: [
      ...bitManipulationPatterns(has),
      ...integerPatterns(forms),
      ...memoryPatterns(forms),
      ...comparisons.map(asBoolean),
      ...controlPatterns(forms),
      ...floatPatterns(has),
      ...x87Patterns(new X87(has)),
      ...vectorPatterns(has),
    ],
    fragments: {
      address: addressPatterns(),
      flags: [...comparisons, ...booleanTests(forms)],
      carry: carryPatterns(forms),
      count32: countPatterns(32),
      count64: countPatterns(64),
      scalarMemory: scalarMemoryPatterns(),
      vectorMemory: [...vectorMemoryPatterns(), ...has("avx") ? unalignedMemoryPatterns() : []],
    },
  };
  return has("avx") ? vexPatterns(set) : set;
}
