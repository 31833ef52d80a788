/**
 * The features that change the code, and the processors and features that we refuse.
 *
 * @module
 */

import type { Extensions, Features } from "../../core/target/features.ts";

export const PROCESSORS: Omit<Extensions, "extend"> = {
  implies: new Map(),
  ofCpu: () => [],
  used: ["soft-float", "backchain"],
  attributes: ["use-soft-float", "backchain", "packed-stack"],
};

export function hasSoftFloats(features: Features): boolean {
  return features.has("soft-float") || features.has("use-soft-float");
}

export const REFUSED_PROCESSORS = /^(z10|arch8)$/;

/** The z196's facilities that the code cannot do without. */
const NEEDED = "distinct-ops|load-store-on-cond|fp-extension|interlocked-access1|fast-serialization|population-count";
export const REFUSED_FEATURES = new RegExp(`^(\\+unaligned-symbols|-(${NEEDED}))$`);
