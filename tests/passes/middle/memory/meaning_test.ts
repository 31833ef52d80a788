import { forwardCopies } from "../../../../passes/middle/memory/copies.ts";
import { hoistLoads } from "../../../../passes/middle/memory/hoist.ts";
import { eliminateLoads } from "../../../../passes/middle/memory/loads.ts";
import { eliminateDeadStores } from "../../../../passes/middle/memory/stores.ts";
import { removeUnreadObjects } from "../../../../passes/middle/memory/unread.ts";
import { promoteAllocas } from "../../../../passes/middle/ssa/promote.ts";
import { preservesMeaning } from "../support.ts";
import { memoryPrograms } from "./programs.ts";

for (const pass of [eliminateLoads, eliminateDeadStores, hoistLoads, removeUnreadObjects, forwardCopies]) {
  Deno.test(`${pass.name} keeps the meaning of programs that are dense in accesses`, () => {
    preservesMeaning([promoteAllocas, pass], { arbitrary: memoryPrograms, runs: 40 });
  });
}

const ALL = [promoteAllocas, forwardCopies, hoistLoads, eliminateDeadStores, removeUnreadObjects, eliminateLoads];

Deno.test("the passes over memory keep the meaning of random programs", () => {
  preservesMeaning(ALL, { runs: 25 });
});

Deno.test("the passes over memory keep the meaning on a big-endian machine", () => {
  preservesMeaning(ALL, { arbitrary: memoryPrograms, runs: 30, triple: "s390x-linux-gnu" });
});
