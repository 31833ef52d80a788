import { analyzeControlFlow, dominates, isInLoop, NO_BLOCK } from "../../../core/support/control_flow.ts";
import { assert, fc } from "../../deps.ts";

const graphs = fc.integer({ min: 1, max: 12 }).chain((count) =>
  fc.array(fc.array(fc.nat(count - 1), { maxLength: 3 }), { minLength: count, maxLength: count })
);

/** The blocks that can be reached from `start` without entering `avoided`. */
function reachable(successors: number[][], start: number, avoided = NO_BLOCK) {
  const seen = new Set(start === avoided ? [] : [start]);
  for (const block of seen) for (const next of successors[block]) if (next !== avoided) seen.add(next);
  return seen;
}

Deno.test("a block dominates those that cannot be reached without it", () => {
  fc.assert(
    fc.property(graphs, (successors) => {
      const flow = analyzeControlFlow(successors), live = reachable(successors, 0);
      assert.deepEqual(new Set(flow.order), live);
      successors.forEach((_, block) => assert.equal(flow.rank[block], flow.order.indexOf(block)));
      for (const block of live) {
        const without = reachable(successors, 0, block);
        for (const other of live) assert.equal(dominates(flow, block, other), !without.has(other));
        const above = flow.order.filter((other) => other !== block && dominates(flow, other, block));
        assert.equal(flow.dominator[block], above.at(-1) ?? NO_BLOCK);
        const edges = [...live].flatMap((from) => successors[from].filter((to) => to === block).map(() => from));
        assert.deepEqual(flow.predecessors[block].toSorted(), edges.sort());
      }
    }),
    { seed: 1, numRuns: 1000 },
  );
});

Deno.test("a loop is its header and whatever reaches a back edge without passing it", () => {
  fc.assert(
    fc.property(graphs, (successors) => {
      const flow = analyzeControlFlow(successors), { order } = flow;
      const inLoop = (block: number, header: number) =>
        order.some((latch) =>
          successors[latch].includes(header) && dominates(flow, header, latch) &&
          (block === header || reachable(successors, block, header).has(latch))
        );
      for (const block of order) {
        const headers = order.filter((header) => inLoop(block, header));
        assert.equal(flow.loopDepth[block], headers.length);
        assert.equal(flow.loop[block], headers.at(-1) ?? NO_BLOCK);
        assert.deepEqual(order.filter((header) => isInLoop(flow, block, header)), headers);
      }
    }),
    { seed: 2, numRuns: 1000 },
  );
});

Deno.test("without cycles, a block follows all its predecessors", () => {
  fc.assert(
    fc.property(graphs, (graph) => {
      const flow = analyzeControlFlow(graph.map((targets, from) => targets.filter((to) => to > from)));
      for (const block of flow.order) {
        for (const from of flow.predecessors[block]) assert.ok(flow.rank[from] < flow.rank[block]);
      }
    }),
    { seed: 3, numRuns: 1000 },
  );
});
