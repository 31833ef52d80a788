/**
 * The optimizer, which `-O3` runs on the IR before the DAG is built.
 *
 * A function is tidied, takes in its callees, and is simplified. That is the body that its own callers take in. Only a
 * function that is emitted goes on to the last phases, which trade size for speed.
 *
 * @module
 */

import { markTailCalls } from "./calls/tail_calls.ts";
import { loopTailRecursion } from "./calls/tail_recursion.ts";
import type { MiddlePhaseName } from "../phase.ts";
import { compactLocals } from "./compact.ts";
import { type Pass, runPasses } from "./context.ts";
import { lowerExpectations } from "./control/expectations.ts";
import { finishControl, flattenControl, simplifyControl } from "./control/simplify.ts";
import { threadJumps } from "./control/thread.ts";
import { reduceAddresses } from "./loops/addresses.ts";
import { joinBounds } from "./loops/bounds.ts";
import { mergeCounters } from "./loops/counters.ts";
import { deleteLoops } from "./loops/delete.ts";
import { flattenLoopsEarly, flattenLoopsLate } from "./loops/flatten.ts";
import { hoistInvariants } from "./loops/hoist.ts";
import { recognizeIdioms } from "./loops/idioms.ts";
import { rotateLoops } from "./loops/rotate.ts";
import { unrollLoops } from "./loops/unroll.ts";
import { unswitchLoops } from "./loops/unswitch.ts";
import { widenCounters } from "./loops/widen.ts";
import { forwardCopies } from "./memory/copies.ts";
import { hoistLoads } from "./memory/hoist.ts";
import { eliminateLoads } from "./memory/loads.ts";
import { eliminateDeadStores } from "./memory/stores.ts";
import { removeUnreadObjects } from "./memory/unread.ts";
import { dropAssumptions, settleQueries } from "./simplify/hints.ts";
import { propagateConstants } from "./simplify/propagate.ts";
import { simplify } from "./simplify/simplify.ts";
import { scalarize } from "./ssa/scalarize.ts";
import { vectorizeLoops } from "./vectorize/loops.ts";
import { vectorizeSuperwords } from "./vectorize/slp.ts";

export interface Step {
  readonly name: MiddlePhaseName;
  /** They run in turn. */
  readonly passes: readonly Pass[];
}

/** The pass, and then the others if it has changed anything. */
function followed(pass: Pass, others: readonly Pass[]): Pass {
  return (parsed, context) => {
    const changed = runPasses([pass], parsed, context);
    return changed === parsed ? parsed : runPasses(others, changed, context);
  };
}

/** Before callees are inlined. */
export const PREPARING: readonly Step[] = [
  { name: "prepare", passes: [scalarize, lowerExpectations, simplify, simplifyControl, compactLocals] },
];

/** After callees are inlined, and before the function is itself. */
export const SIMPLIFYING: readonly Step[] = [
  { name: "scalarize", passes: [scalarize] },
  { name: "propagate", passes: [simplify, propagateConstants, threadJumps, simplifyControl, loopTailRecursion] },
  { name: "number-values", passes: [forwardCopies, eliminateLoads, threadJumps, flattenControl] },
  {
    name: "simplify-loops",
    passes: [
      joinBounds,
      followed(rotateLoops, [simplifyControl, mergeCounters]),
      followed(flattenLoopsEarly, [simplifyControl, simplify, scalarize, simplify, eliminateLoads]),
      hoistLoads,
      hoistInvariants,
      widenCounters,
      deleteLoops,
    ],
  },
  { name: "simplify", passes: [simplify, eliminateDeadStores, removeUnreadObjects, flattenControl, compactLocals] },
];

/** For a function that is emitted. */
export const FINISHING: readonly Step[] = [
  {
    name: "vectorize",
    passes: [
      settleQueries,
      followed(unswitchLoops, [simplifyControl, hoistLoads, hoistInvariants]),
      followed(recognizeIdioms, [deleteLoops]),
      vectorizeLoops,
    ],
  },
  {
    name: "unroll",
    passes: [followed(flattenLoopsLate, [simplifyControl, simplify, eliminateLoads]), reduceAddresses, unrollLoops],
  },
  { name: "polish", passes: [simplify, dropAssumptions, finishControl, vectorizeSuperwords, markTailCalls] },
];
