/**
 * mem2reg and SROA (scalar replacement of aggregates), with jump threading and the reuse of loads: the little optimizer
 * for front ends that keep every variable in an `alloca`. Optimized IR has next to no slots that can move into
 * registers, and usually pays for one scan. It is the first half of the phase named `promote`.
 *
 * @module
 */

import type { Simplifier } from "../../../core/dag/builder.ts";
import type { Dag } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { type Lowering, optimizes } from "../../../core/target/target.ts";
import { reuseLoads } from "./loads.ts";
import { slotsToRegisters } from "./slots.ts";
import { type Survey, surveySlots } from "./survey.ts";
import { threadJumps } from "./thread.ts";

/** A slot whose address was kept in another can move only after that one has. */
const MOST_ROUNDS = 3;
/** A function with more has been optimized, and is left with a temporary or two. */
const NODES_PER_ACCESS = 32;

/** Requires: no call returns twice, since a second return would find the registers as they were. */
export function mem2reg(dag: Dag, lowering: Lowering, simplify?: Simplifier): Dag {
  const survey = optimizes(lowering) ? surveySlots(dag) : undefined;
  if (survey === undefined) return dag;
  if (survey.accesses.length * NODES_PER_ACCESS < dag.idCount) {
    return crossesBlocks(survey) ? slotsToRegisters(dag, lowering, simplify, survey) : dag;
  }
  // Threading comes first, while joins have no parameters for the variables that pass through them.
  const threaded = threadJumps(dag);
  let result = slotsToRegisters(threaded, lowering, simplify, threaded === dag ? survey : undefined);
  for (let round = 1, before = threaded; round < MOST_ROUNDS && result !== before; round++) {
    before = result;
    result = slotsToRegisters(before, lowering, simplify);
  }
  return reuseLoads(threadJumps(result), simplify);
}

/** Whether some block starts by loading. Within a block, the combiner forwards stores already. */
function crossesBlocks({ accesses }: Survey): boolean {
  return accesses.some(({ op, block }, i) => op === Op.load && accesses[i - 1]?.block !== block);
}
