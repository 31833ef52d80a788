import { simplifyControl } from "../../../passes/middle/control/simplify.ts";
import { deleteLoops } from "../../../passes/middle/loops/delete.ts";
import { flattenLoopsLate } from "../../../passes/middle/loops/flatten.ts";
import { hoistInvariants } from "../../../passes/middle/loops/hoist.ts";
import { rotateLoops } from "../../../passes/middle/loops/rotate.ts";
import { unrollLoops } from "../../../passes/middle/loops/unroll.ts";
import { unswitchLoops } from "../../../passes/middle/loops/unswitch.ts";
import { widenCounters } from "../../../passes/middle/loops/widen.ts";
import { promoteAllocas } from "../../../passes/middle/ssa/promote.ts";
import { assert } from "../../deps.ts";
import { randomLoop } from "./loop_programs.ts";
import { checked, preservesMeaning } from "./support.ts";

const ALL = [rotateLoops, hoistInvariants, widenCounters, deleteLoops, unswitchLoops, flattenLoopsLate, unrollLoops];

for (
  const passes of [
    [rotateLoops],
    [hoistInvariants],
    [widenCounters],
    [deleteLoops],
    [flattenLoopsLate],
    [rotateLoops, widenCounters, deleteLoops],
    [rotateLoops, simplifyControl, unrollLoops],
    [rotateLoops, simplifyControl, widenCounters, unrollLoops],
    [hoistInvariants, unswitchLoops],
  ]
) {
  Deno.test(`counted loops mean the same after ${passes.map(({ name }) => name).join(", ")}`, () => {
    const runs = Number(Deno.env.get("RUNS") ?? 100);
    let changed = 0;
    for (let seed = 1; seed <= runs; seed++) {
      const { source, inputs } = randomLoop(seed);
      if (inputs.length > 0) changed += Number(checked(source, passes, inputs).isChanged);
    }
    assert(changed >= runs / 40, `Only ${changed} of ${runs} loops reach the pass`);
  });
}

Deno.test("random programs mean the same after each pass on loops", () => {
  for (const pass of [hoistInvariants, flattenLoopsLate]) {
    preservesMeaning([promoteAllocas, pass], { runs: 30, leastShare: 0.03 });
  }
  preservesMeaning([promoteAllocas, ...ALL], { runs: 40, leastShare: 0 });
});
