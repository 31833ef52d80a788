/**
 * The little optimizer for front ends that keep every variable in an `alloca`. It runs only where some
 * slot can move into registers, which optimized IR has none of, so that pays for one scan at most.
 *
 * @module
 */

import type { Simplifier } from "../../core/dag/builder.ts";
import type { Dag } from "../../core/dag/dag.ts";
import { type Lowering, optimizes } from "../../core/target.ts";
import { reuseLoads } from "./loads.ts";
import { promoteSlots } from "./slots.ts";
import { surveySlots } from "./survey.ts";
import { threadJumps } from "./thread.ts";

/** A slot whose address was kept in another can move only after that one has. */
const MOST_ROUNDS = 3;

/** Requires: no call returns twice, since a second return would find the registers as they were. */
export function promote(dag: Dag, lowering: Lowering, simplify?: Simplifier): Dag {
  const survey = optimizes(lowering) ? surveySlots(dag) : undefined;
  if (survey === undefined) return dag;
  // Threading comes first, while joins have no parameters for the variables that pass through them.
  const threaded = threadJumps(dag);
  let promoted = promoteSlots(threaded, lowering, simplify, threaded === dag ? survey : undefined);
  for (let round = 1, before = threaded; round < MOST_ROUNDS && promoted !== before; round++) {
    promoted = promoteSlots(before = promoted, lowering, simplify);
  }
  return reuseLoads(threadJumps(promoted), simplify);
}
