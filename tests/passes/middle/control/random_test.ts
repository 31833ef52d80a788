import { finishControl, flattenControl, simplifyControl } from "../../../../passes/middle/control/simplify.ts";
import { threadJumps } from "../../../../passes/middle/control/thread.ts";
import { scalarize } from "../../../../passes/middle/ssa/scalarize.ts";
import { checkSeeds } from "../seeds.ts";
import { preservesMeaning } from "../support.ts";
import { flowProgram } from "./flows.ts";

const ORDERS = {
  "simplifying control": [simplifyControl],
  "flattening control": [simplifyControl, flattenControl],
  "finishing control": [finishControl],
  "threading jumps": [threadJumps],
  "threading jumps in flattened code": [flattenControl, threadJumps],
};

for (const [name, passes] of Object.entries(ORDERS)) {
  Deno.test(`${name} keeps the meaning of random branches`, () => {
    const isReached = ({ isChanged }) => isChanged;
    checkSeeds(flowProgram, [scalarize, ...passes], { runs: 60, isReached, leastShare: 0.05, inputs: 6 });
  });
}

Deno.test("the passes over control keep a program's meaning", () => {
  preservesMeaning([scalarize, threadJumps, flattenControl], { runs: 40 });
});
