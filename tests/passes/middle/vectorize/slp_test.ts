import { unrolledRun } from "../../../../api/testing/programs/arrays.ts";
import { vectorizeStores } from "../../../../passes/middle/vectorize/slp.ts";
import { preservesMeaning } from "../support.ts";
import { programsOf, SUBTARGETS } from "./support.ts";

for (const name of ["sse2", "neon"]) {
  Deno.test(`random runs of stores mean the same when vectorized for ${name}`, () => {
    preservesMeaning([vectorizeStores], {
      arbitrary: programsOf(unrolledRun),
      runs: 80,
      leastShare: 0.25,
      ...SUBTARGETS[name],
    });
  });
}
