/**
 * The optimizer, which `-O3` runs on the IR before the DAG is built.
 *
 * A function is tidied, takes in its callees, and is simplified. That is the body that its own callers take in. Only a
 * function that is emitted goes on to the last phases, which trade size for speed.
 *
 * @module
 */

import type { Pass } from "./context.ts";
import type { MiddlePhaseName } from "./phase_names.ts";
import { scalarize } from "./ssa/scalarize.ts";

export interface Step {
  readonly name: MiddlePhaseName;
  /** They run in turn. */
  readonly passes: readonly Pass[];
}

/** Before callees are inlined. */
export const PREPARING: readonly Step[] = [
  { name: "prepare", passes: [scalarize] },
];

/** After callees are inlined, and before the function is itself. */
export const SIMPLIFYING: readonly Step[] = [
  { name: "scalarize", passes: [scalarize] },
  { name: "propagate", passes: [] },
  { name: "number-values", passes: [] },
  { name: "simplify-loops", passes: [] },
  { name: "simplify", passes: [] },
];

/** For a function that is emitted. */
export const FINISHING: readonly Step[] = [
  { name: "vectorize", passes: [] },
  { name: "unroll", passes: [] },
  { name: "polish", passes: [] },
];
