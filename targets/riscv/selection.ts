/**
 * All patterns and fragments, gathered from their families.
 *
 * @module
 */

import type { Features, Pattern, PatternSet, StandardFrame } from "../kit/mod.ts";
import { controlPatterns } from "./patterns/control.ts";
import { EXTENSION_PATTERNS } from "./patterns/extensions.ts";
import { FRAGMENTS, integerPatterns } from "./patterns/integer.ts";

let common: readonly Pattern[] | undefined;

export function selectionFor(features: Features, frame: StandardFrame): PatternSet {
  common ??= [...integerPatterns(), ...controlPatterns()];
  const added = [...features].flatMap((name) => EXTENSION_PATTERNS[name]?.(features) ?? []);
  return { patterns: [...common, ...frame.patterns, ...added], fragments: FRAGMENTS };
}
