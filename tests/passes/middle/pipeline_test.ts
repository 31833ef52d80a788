import { FINISHING, PREPARING, SIMPLIFYING } from "../../../passes/middle/pipeline.ts";
import { preservesMeaning } from "./support.ts";

const PASSES = [...PREPARING, ...SIMPLIFYING, ...FINISHING].flatMap(({ passes }) => passes);

for (const triple of ["x86_64-linux-gnu", "s390x-linux-gnu"]) {
  Deno.test(`all the passes together keep a program's meaning on ${triple}`, () => {
    preservesMeaning(PASSES, { triple, leastShare: 0 });
  });
}
