/**
 * The optimizer's phases, in order. They stand apart from its code, which only `-O3` loads.
 *
 * @module
 */

export const MIDDLE_PHASES = [
  "prepare",
  "inline",
  "scalarize",
  "propagate",
  "number-values",
  "simplify-loops",
  "simplify",
  "vectorize",
  "unroll",
  "polish",
] as const;

export type MiddlePhaseName = typeof MIDDLE_PHASES[number];
