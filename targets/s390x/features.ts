/**
 * The features that change the code, and those that we refuse.
 *
 * @module
 */

import type { Extensions, Features } from "../../core/target/features.ts";

/** The facilities that each processor added, of those that we use or have intrinsics for. */
const GENERATIONS = [
  ["zEC12 arch10", "transactional-execution processor-assist"],
  ["z13 arch11", "vector"],
  ["z14 arch12", "vector-enhancements-1 vector-packed-decimal"],
  ["z15 arch13", "vector-enhancements-2"],
  ["z16 arch14 z17 arch15", "nnp-assist"],
].map((lists) => lists.map((list) => list.split(" ")));

function featuresOfCpu(cpu: string): string[] {
  if (cpu === "z10" || cpu === "arch8") return ["z10"];
  const generation = GENERATIONS.findIndex(([names]) => names.includes(cpu));
  return GENERATIONS.slice(0, generation + 1).flatMap(([, features]) => features);
}

export const PROCESSORS: Omit<Extensions, "extend"> = {
  implies: new Map(),
  ofCpu: featuresOfCpu,
  used: ["z10", "soft-float", "backchain", "vector", "vector-enhancements-1", "vector-enhancements-2"],
  attributes: ["use-soft-float", "backchain", "packed-stack"],
};

export function hasSoftFloats(features: Features): boolean {
  return features.has("soft-float") || features.has("use-soft-float");
}

/** Whether the code may use what the z196 added, as it does unless the z10 is named. */
export function isZ196(features: Features): boolean {
  return !features.has("z10");
}

/** Which enhancements of the vector facility a function may use. */
export interface VectorLevel {
  readonly isZ14: boolean;
  readonly isZ15: boolean;
}

/** Gives `undefined` if there are no vector registers. */
export function vectorLevelOf(features: Features): VectorLevel | undefined {
  if (!features.has("vector") || hasSoftFloats(features)) return undefined;
  const isZ14 = features.has("vector-enhancements-1");
  return { isZ14, isZ15: isZ14 && features.has("vector-enhancements-2") };
}

/** The z196's facilities that go only together, with `-mcpu=z10`. */
const NEEDED = "distinct-ops|load-store-on-cond|fp-extension|interlocked-access1|fast-serialization|population-count";
export const REFUSED_FEATURES = new RegExp(`^(\\+unaligned-symbols|-(${NEEDED}))$`);
