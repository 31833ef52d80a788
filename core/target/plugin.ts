/**
 * Rules and phases that are put into the pipeline from outside.
 *
 * @module
 */

import type { Dag, Lowering, Rule } from "../support/exported.ts";

/** The phases that give a DAG, in order. */
export const DAG_PHASES = [
  "build",
  "promote",
  "infer-spaces",
  "reduce-strength",
  "combine-stores",
  "legalize-vectors",
  "legalize-types",
  "legalize-operations",
  "combine",
] as const;

/** @internal One of their names. */
export type DagPhaseName = typeof DAG_PHASES[number];

/** A phase of your own. */
export interface PluginPhase {
  /** As `stopAfter`, observers and the explorer know it. */
  readonly name: string;
  /** Any from `build` to `combine`. After `legalize-types` it may make only legal types, and after `legalize-operations` only legal nodes. */
  readonly after: DagPhaseName;
  /** Gives the next snapshot, and leaves this one as it is. */
  readonly run: (dag: Dag, lowering: Lowering) => Dag;
}

/** What you add to the pipeline. With one, no function takes the fast path. */
export interface Plugin {
  /** For the combiner. They win ties with the target's and the shared ones. */
  readonly rules?: readonly Rule[];
  /** Phases to add. Several that follow the same phase run in this order. */
  readonly phases?: readonly PluginPhase[];
}
