/**
 * All patterns and fragments, gathered from their families.
 *
 * @module
 */

import type { Features, Pattern, PatternSet, StandardFrame } from "../kit/mod.ts";
import { baseOf } from "./patterns/base.ts";
import { controlPatterns } from "./patterns/control.ts";
import { EXTENSION_PATTERNS } from "./patterns/extensions.ts";
import { FRAGMENTS, integerPatterns } from "./patterns/integer.ts";
import type { Word } from "./registers.ts";

const common = new Map<Word, readonly Pattern[]>();

export function selectionFor(word: Word, features: Features, frame: StandardFrame): PatternSet {
  const base = baseOf(word);
  if (!common.has(word)) common.set(word, [...integerPatterns(base), ...controlPatterns(base)]);
  const added = [...features].flatMap((name) => EXTENSION_PATTERNS[name]?.(base, features) ?? []);
  const fragments = word.isWide ? FRAGMENTS : { address: FRAGMENTS.address };
  return { patterns: [...common.get(word)!, ...frame.patterns, ...added], fragments };
}
