import { PointMasks, pointMasks } from "../../../../passes/regalloc/greedy/point_masks.ts";
import { assert, fc } from "../../../deps.ts";

Deno.test("queries agree with a plain array, at every level of the tree", () => {
  const count = 80_000;
  const range = fc.tuple(fc.noBias(fc.nat(count - 1)), fc.constantFrom(1, 40, 3000, count), fc.nat(3));
  fc.assert(
    fc.property(fc.array(fc.tuple(fc.boolean(), range, range), { minLength: 10 }), fc.boolean(), (steps, isChunked) => {
      const masks = isChunked ? pointMasks(count) : new PointMasks(count), plain = new Int32Array(count);
      for (const [adds, [from, length, bit], [start, reach, wanted]] of steps) {
        const to = Math.min(count, from + length),
          end = Math.min(count, start + reach),
          seen = plain.subarray(start, end);
        masks[adds ? "add" : "remove"](from, to, 1 << bit);
        for (let i = from; i < to; i++) plain[i] = adds ? plain[i] | 1 << bit : plain[i] & ~(1 << bit);
        assert.equal(masks.clearIn(start, end, 15), seen.reduce((clear, mask) => clear & ~mask, 15));
        assert.equal(masks.at(start), plain[start]);
        const first = seen.findIndex((mask) => (mask >> wanted & 1) === 1);
        assert.equal(Math.min(end, masks.firstSet(start, end, 1 << wanted)), first < 0 ? end : start + first);
      }
    }),
    { seed: 1, numRuns: 80 },
  );
});
