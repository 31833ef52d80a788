/**
 * Which types have registers, and which operations the machine does directly.
 *
 * @module
 */

import {
  actions,
  f128,
  type Features,
  fencingAccesses,
  halvesByInstruction,
  i32,
  i64,
  type Legality,
  legalWhereMatched,
  Op,
  type PatternSet,
  splittingMisaligned,
} from "../kit/mod.ts";
import { atomicUpdates } from "./patterns/extensions.ts";
import { castHalf, floatTypes, halfActions } from "./patterns/float.ts";
import { floatClass, type Word } from "./registers.ts";

export function legalityFor(word: Word, features: Features, selection: PatternSet): Legality {
  const floats = floatTypes(features);
  const types = [i32, ...word.isWide ? [i64] : [], ...floats];
  return {
    classes: new Map(types.map((type) => [type, type.kind === "float" ? floatClass(features) : word.general])),
    actions: [
      // RV64's runtime has no `__mulsi3`.
      ...word.isWide ? [actions({ promoteTo: i64 }, [Op.mul], [i32])] : [],
      ...legalWhereMatched(selection),
      ...features.has("a") ? atomicUpdates(word) : [],
      fencingAccesses(types, "anything"),
      splittingMisaligned(types),
      ...features.has("zfh") ? halfActions() : [],
    ],
    halves: features.has("zfhmin") ? halvesByInstruction(floats) : undefined,
    castFloat: castHalf,
    symbolAccesses: { reach: 2048, local: "always" },
    lacksAtomics: !features.has("a"),
    runtimeIntegerBits: 2 * word.bits,
    longDouble: f128,
    needsAlignment: true,
  };
}
