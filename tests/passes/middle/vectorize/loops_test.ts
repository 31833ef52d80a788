import { arrayLoop } from "../../../../api/testing/programs/arrays.ts";
import { vectorizeLoops } from "../../../../passes/middle/vectorize/loops.ts";
import { preservesMeaning } from "../support.ts";
import { programsOf, SUBTARGETS } from "./support.ts";

for (const [name, options] of Object.entries(SUBTARGETS)) {
  Deno.test(`random loops over arrays mean the same when vectorized for ${name}`, () => {
    preservesMeaning([vectorizeLoops], { arbitrary: programsOf(arrayLoop), runs: 60, leastShare: 0.2, ...options });
  });
}
