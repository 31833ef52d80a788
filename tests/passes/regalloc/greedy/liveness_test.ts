import { Banks } from "../../../../passes/regalloc/greedy/banks.ts";
import { findSegments } from "../../../../passes/regalloc/greedy/liveness.ts";
import { coverLoosely } from "../../../../passes/regalloc/greedy/loose_liveness.ts";
import { ProgramPoints } from "../../../../passes/regalloc/greedy/program_points.ts";
import { findUsePositions } from "../../../../passes/regalloc/greedy/use_positions.ts";
import { assert, fc } from "../../../deps.ts";
import { randomCode } from "../random_code.ts";
import { TOY } from "../toy_machine.ts";

Deno.test("a loose segment starts at the def, and holds all the exact ones", () => {
  fc.assert(
    fc.property(fc.noBias(fc.nat()), (seed) => {
      const code = randomCode(seed), points = new ProgramPoints(code);
      const { values } = findUsePositions(code, points, new Banks(TOY, [], points.count));
      findSegments(values, points);
      const live = values.filter(({ segments }) => segments.length > 0), exact = live.map(({ segments }) => segments);
      coverLoosely(live, points);
      live.forEach(({ segments: [loose] }, i) => {
        assert.equal(loose.from, exact[i][0].from);
        assert(loose.to >= exact[i].at(-1)!.to);
      });
    }),
    { seed: 1, numRuns: 200 },
  );
});
