/**
 * Which types have registers, and which operations the machine does directly.
 *
 * @module
 */

import { f128, f32, f64, i32, i64 } from "../../core/dag/value_type.ts";
import type { PatternSet } from "../../core/pattern/pattern.ts";
import type { Legality } from "../../core/target/legality.ts";
import { fencingAccesses, legalWhereMatched } from "../kit/legal.ts";
import { comparisonActions } from "./patterns/control.ts";
import { atomicUpdates, quadwordAtomics } from "./patterns/memory.ts";
import { FLOAT, GENERAL } from "./registers.ts";

export function legality(patterns: PatternSet, isZ196: boolean): Legality {
  const types = [i32, i64, f32, f64];
  return {
    classes: new Map(types.map((type) => [type, type.kind === "float" ? FLOAT : GENERAL])),
    actions: [
      ...legalWhereMatched(patterns),
      ...comparisonActions(),
      ...isZ196 ? atomicUpdates() : [],
      fencingAccesses(types, "a store with a later load"),
    ],
    atomics: quadwordAtomics(isZ196),
    symbolAccesses: { reach: 4096, local: "never" },
    runtimeIntegerBits: 128,
    indexScales: [1],
    longDouble: f128,
  };
}
