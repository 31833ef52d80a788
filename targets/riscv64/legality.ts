/**
 * Which types have registers, and which operations the machine does directly.
 *
 * @module
 */

import { Op } from "../../core/dag/op.ts";
import { f128, f32, f64, i32, i64 } from "../../core/dag/value_type.ts";
import type { PatternSet } from "../../core/pattern/pattern.ts";
import type { Features } from "../../core/target/features.ts";
import { actions, type Legality } from "../../core/target/legality.ts";
import { splittingMisaligned } from "../../passes/legalize/expand/misaligned.ts";
import { fencingAccesses, legalWhereMatched } from "../kit/legal.ts";
import { atomicUpdates } from "./patterns/extensions.ts";
import { floatClass, GENERAL } from "./registers.ts";

export function legalityFor(features: Features, selection: PatternSet): Legality {
  const floats = [...features.has("f") ? [f32] : [], ...features.has("d") ? [f64] : []];
  const types = [i32, i64, ...floats];
  return {
    classes: new Map(types.map((type) => [type, type.kind === "float" ? floatClass(features) : GENERAL])),
    actions: [
      // RV64's runtime has no `__mulsi3`.
      actions({ promoteTo: i64 }, [Op.mul], [i32]),
      ...legalWhereMatched(selection),
      ...features.has("a") ? atomicUpdates() : [],
      fencingAccesses(types, "anything"),
      splittingMisaligned(types),
    ],
    lacksAtomics: !features.has("a"),
    runtimeIntegerBits: 128,
    longDouble: f128,
    needsAlignment: true,
  };
}
