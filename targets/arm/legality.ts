/**
 * Which types have registers, and which operations the machine does directly.
 *
 * @module
 */

import { f32, f64, i32 } from "../../core/dag/value_type.ts";
import type { PatternSet } from "../../core/pattern/pattern.ts";
import type { Features } from "../../core/target/features.ts";
import type { Legality } from "../../core/target/legality.ts";
import { splittingMisaligned } from "../../passes/legalize/expand/misaligned.ts";
import { halvesByInstruction } from "../kit/halves.ts";
import { fencingAccesses, legalWhereMatched, omittingSignalFences } from "../kit/legal.ts";
import { HALVES } from "./halves.ts";
import { castDouble } from "./in_words.ts";
import { comparisonActions } from "./patterns/control.ts";
import { narrowedToHalf } from "./patterns/float.ts";
import { doublewordAtomics } from "./patterns/memory.ts";
import { DOUBLE, GENERAL, SINGLE } from "./registers.ts";

export function legality(patterns: PatternSet, hasFloatUnit: boolean, features: Features): Legality {
  const needsAlignment = features.has("strict-align");
  const classes = new Map([[i32, GENERAL], ...hasFloatUnit ? [[f32, SINGLE], [f64, DOUBLE]] as const : []]);
  return {
    classes,
    actions: [
      ...legalWhereMatched(patterns),
      ...comparisonActions([...classes.keys()]),
      omittingSignalFences(),
      fencingAccesses([i32, f32], "anything"),
      splittingMisaligned(needsAlignment ? [i32, f32, f64] : [f32, f64], 4),
    ],
    atomics: doublewordAtomics(),
    halves: hasFloatUnit && features.has("fp16") ? halvesByInstruction(narrowedToHalf(features)) : HALVES,
    castFloat: castDouble,
    symbolAccesses: { reach: 256, local: "always" },
    runtimeIntegerBits: 64,
    longDouble: f64,
    needsAlignment,
  };
}
