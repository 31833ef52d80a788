import { clusterCases } from "../../../../passes/lower/build/clusters.ts";
import { assert, fc } from "../../../deps.ts";

const casesOf = (pairs: number[][]) =>
  pairs.map(([value, target]) => ({ low: BigInt(value), high: BigInt(value), target, weight: 1 }));
const kindsOf = (pairs: number[][], allowsTables = true) =>
  clusterCases(casesOf(pairs), 64, allowsTables ? 4 : Infinity).map(({ kind }) => kind);
const apart = (values: number[]) => values.map((value) => [value, value]);

Deno.test("each shape of cases gets its kind of cluster", () => {
  assert.deepEqual(kindsOf([[7, 1], [5, 1], [6, 1]]), ["range"]);
  assert.deepEqual(kindsOf([[9, 1], [13, 1], [32, 1]]), ["bits"]);
  assert.deepEqual(kindsOf(apart([1, 2, 4, 5, 1000, 2000, 2001, 2002, 2007])), ["table", "range", "table"]);
  assert.deepEqual(kindsOf(apart([1, 2, 4, 5]), false), ["range", "range", "range", "range"]);
});

Deno.test("clusters ascend, hold each case once, and stay small", async () => {
  const pair = fc.tuple(fc.oneof(fc.integer({ min: -20, max: 70 }), fc.integer({ min: -2000, max: 2000 })), fc.nat(5));
  await fc.assert(
    fc.property(fc.uniqueArray(pair, { selector: ([value]) => value, maxLength: 60, size: "max" }), (pairs) => {
      const clusters = clusterCases(casesOf(pairs), 32, 4), held: number[][] = [];
      clusters.forEach(({ kind, low, high, ranges, weight }, i) => {
        assert(i === 0 || clusters[i - 1].high < low);
        assert(low <= ranges[0].low && high === ranges.at(-1)!.high);
        assert(high - low < (kind === "bits" ? 32 : kind === "table" ? weight * 10 + 4 : weight));
        for (const range of ranges) {
          for (let at = range.low; at <= range.high; at++) held.push([Number(at), range.target]);
        }
      });
      assert.deepEqual(held, pairs.toSorted(([left], [right]) => left - right));
    }),
    { seed: 1, numRuns: 300 },
  );
});
