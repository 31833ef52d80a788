/**
 * The features that change the code, and those that we refuse.
 *
 * @module
 */

import type { Extensions, Features } from "../../core/target/features.ts";

export const PROCESSORS: Omit<Extensions, "extend"> = {
  implies: new Map(),
  ofCpu: (cpu) => cpu === "z10" || cpu === "arch8" ? ["z10"] : [],
  used: ["z10", "soft-float", "backchain"],
  attributes: ["use-soft-float", "backchain", "packed-stack"],
};

export function hasSoftFloats(features: Features): boolean {
  return features.has("soft-float") || features.has("use-soft-float");
}

/** Whether the code may use what the z196 added, as it does unless the z10 is named. */
export function isZ196(features: Features): boolean {
  return !features.has("z10");
}

/** The z196's facilities that go only together, with `-mcpu=z10`. */
const NEEDED = "distinct-ops|load-store-on-cond|fp-extension|interlocked-access1|fast-serialization|population-count";
export const REFUSED_FEATURES = new RegExp(`^(\\+unaligned-symbols|-(${NEEDED}))$`);
