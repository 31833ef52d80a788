import { Banks } from "../../../../passes/regalloc/greedy/banks.ts";
import { findSegments } from "../../../../passes/regalloc/greedy/liveness.ts";
import { coverLoosely } from "../../../../passes/regalloc/greedy/loose_liveness.ts";
import { findSites } from "../../../../passes/regalloc/greedy/sites.ts";
import { numberPoints } from "../../../../passes/regalloc/greedy/timeline.ts";
import { assert, fc } from "../../../deps.ts";
import { randomCode } from "./random_code.ts";
import { TOY } from "./toy_machine.ts";

Deno.test("a loose segment starts at the def, and holds all the exact ones", () => {
  fc.assert(
    fc.property(fc.noBias(fc.nat()), (seed) => {
      const code = randomCode(seed), timeline = numberPoints(code);
      const { values } = findSites(code, timeline, new Banks(TOY, [], timeline.starts.at(-1)!));
      findSegments(values, timeline);
      const live = values.filter(({ segments }) => segments.length > 0), exact = live.map(({ segments }) => segments);
      coverLoosely(live, timeline);
      live.forEach(({ segments: [loose] }, i) => {
        assert.equal(loose.from, exact[i][0].from);
        assert(loose.to >= exact[i].at(-1)!.to);
      });
    }),
    { seed: 1, numRuns: 200 },
  );
});
