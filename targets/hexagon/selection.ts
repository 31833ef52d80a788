/**
 * All patterns and fragments, gathered from their families, and what they make legal.
 *
 * @module
 */

import {
  actions,
  f32,
  f64,
  type Features,
  i32,
  i64,
  type Legality,
  legalWhereMatched,
  type Node,
  Op,
  type PatternSet,
  splittingMisaligned,
  type StandardFrame,
} from "../kit/mod.ts";
import { absoluteAddresses, addressingPatterns } from "./patterns/addresses.ts";
import { controlPatterns } from "./patterns/control.ts";
import { doubleProducts, floatPatterns } from "./patterns/float.ts";
import { addressFragments, atomicUpdates, memoryPatterns } from "./patterns/memory.ts";
import { pairPatterns } from "./patterns/pairs.ts";
import { wordPatterns } from "./patterns/words.ts";
import { GENERAL, PAIR } from "./registers.ts";

let common: PatternSet | undefined;

function commonPatterns(): PatternSet {
  const { patterns, fragments } = controlPatterns();
  return { patterns: [...wordPatterns(), ...pairPatterns(), ...patterns], fragments };
}

export function selectionFor(features: Features, frame: StandardFrame): PatternSet {
  const isStatic = features.has("static");
  common ??= commonPatterns();
  return {
    patterns: [
      ...common.patterns,
      ...floatPatterns(features),
      ...memoryPatterns(!features.has("-memops")),
      ...addressingPatterns(isStatic),
      ...frame.patterns,
    ],
    fragments: { ...common.fragments, ...addressFragments(isStatic ? absoluteAddresses() : []) },
  };
}

export function legalityFor(features: Features, selection: PatternSet): Legality {
  const types = [i32, i64, f32, f64];
  const isByConstant = ({ operands }: Node): boolean => operands[1].op === Op.constant;
  return {
    classes: new Map(types.map((type) => [type, type.bits === 64 ? PAIR : GENERAL])),
    actions: [
      ...legalWhereMatched(selection),
      actions("legal", [Op.rotl, Op.rotr], [i32, i64], { when: isByConstant }),
      ...features.has("v67") ? [doubleProducts()] : [],
      ...atomicUpdates(),
      splittingMisaligned(types),
    ],
    symbolAccesses: { reach: 1024, local: features.has("static") ? "often" : "always" },
    atomicBits: 64,
    runtimeIntegerBits: 64,
    longDouble: f64,
    needsAlignment: true,
    indexesBySize: true,
  };
}
