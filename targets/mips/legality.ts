/**
 * All patterns, and what they make legal.
 *
 * @module
 */

import {
  f32,
  f64,
  type Features,
  fencingAccesses,
  i32,
  type Legality,
  legalWhereMatched,
  type PatternSet,
  splittingMisaligned,
  type StandardFrame,
} from "../kit/mod.ts";
import { controlPatterns } from "./patterns/control.ts";
import { castDouble, doubleActions, floatPatterns, floatTests } from "./patterns/float.ts";
import { integerPatterns } from "./patterns/integer.ts";
import { addressFragments, atomicUpdates, memoryPatterns, misalignedWords } from "./patterns/memory.ts";
import { symbolPatterns } from "./patterns/symbols.ts";
import { type Floats, GENERAL } from "./registers.ts";

export function selectionFor(floats: Floats, features: Features, frame: StandardFrame): PatternSet {
  const isHard = !features.has("soft-float");
  return {
    patterns: [
      ...integerPatterns(),
      ...controlPatterns(),
      ...memoryPatterns(),
      ...symbolPatterns(features),
      ...frame.patterns,
      ...isHard ? floatPatterns(floats, features) : [],
    ],
    fragments: { ...addressFragments(features), ...isHard && { floatTest: floatTests(floats) } },
  };
}

export function legalityFor({ single, double }: Floats, features: Features, selection: PatternSet): Legality {
  const isHard = !features.has("soft-float");
  const classes = new Map([[i32, GENERAL], ...isHard ? [[f32, single], [f64, double]] as const : []]);
  const types = [...classes.keys()];
  return {
    classes,
    actions: [
      ...legalWhereMatched(selection),
      ...atomicUpdates(),
      fencingAccesses(types, "anything"),
      splittingMisaligned(types),
      misalignedWords(),
      ...isHard ? doubleActions() : [],
    ],
    castFloat: castDouble,
    symbolAccesses: { reach: 0x8000, local: "often" },
    runtimeIntegerBits: 64,
    longDouble: f64,
    needsAlignment: true,
  };
}
