import assert from "node:assert/strict";
import { Op } from "../../../core/dag/op.ts";
import { rewrite } from "../../../core/dag/rewrite.ts";
import { SnapshotBuilder } from "../../../core/dag/snapshot_builder.ts";
import { edgeTo } from "../../../core/dag/structured.ts";
import { i1, i32 } from "../../../core/dag/value_type.ts";
import { verifyDag } from "../../../core/dag/verify.ts";
import { analyzeControlFlow } from "../../../core/support/control_flow.ts";

/** A loop that tests `counter`. `step` is needed only through the back edge, and `idle` only by itself. */
function loop() {
  const b = new SnapshotBuilder(analyzeControlFlow([[1], [1, 2], []]));
  b.open(0);
  b.jump(1, [0, 1, 2].map((value) => b.constant(i32, value)));
  b.open(1);
  const [counter, idle, step] = [0, 1, 2].map(() => b.parameter(1, i32));
  b.setParameters(1, [counter, idle, step]);
  const next = [b.binary(Op.add, counter, step), b.binary(Op.mul, idle, counter), b.binary(Op.shl, step, 1)];
  b.terminate(Op.branch, [b.resize(counter, i1)], [edgeTo(1, next), edgeTo(2)]);
  b.open(2);
  b.terminate(Op.unreachable, [], []);
  return { dag: b.finish(), counter, step };
}

Deno.test("a parameter that only feeds itself dies, and one that feeds a needed one lives", () => {
  const { dag, counter, step } = loop();
  assert.deepEqual(verifyDag(dag), []);
  assert.deepEqual(dag.blocks[1].parameters, [counter, step]);
  assert.deepEqual(dag.blocks[1].nodes.map(({ op }) => op), [Op.add, Op.shl, Op.trunc, Op.branch]);
  assert.deepEqual([dag.uses[counter.id], dag.uses[step.id]], [2, 2]);
});

Deno.test("a rewrite that changes nothing gives back its snapshot", () => {
  const { dag } = loop();
  assert.equal(rewrite(dag, () => undefined), dag);
  const changed = rewrite(dag, ({ op, operands }, b) => op === Op.add ? b.node(Op.sub, i32, operands) : undefined);
  assert.equal(changed.blocks[1].nodes[0].op, Op.sub);
  assert.equal(dag.blocks[1].nodes[0].op, Op.add);
});

Deno.test("equal nodes are one, however many there are", () => {
  const b = new SnapshotBuilder(analyzeControlFlow([[]]));
  b.open(0);
  const base = b.parameter(0, i32);
  const sums = () => Array.from({ length: 2000 }, (_, i) => b.binary(Op.add, base, i));
  const first = sums();
  assert.equal(new Set(first).size, first.length);
  assert.ok(sums().every((sum, i) => sum === first[i]));
});
