import { loweringFor } from "../../../../api/testing/meaning.ts";
import { programs, sourceOf } from "../../../../api/testing/programs.ts";
import { isEffect, type Node } from "../../../../core/dag/dag.ts";
import { dumpDag } from "../../../../core/dag/dump.ts";
import { Op } from "../../../../core/dag/op.ts";
import { verifyBody } from "../../../../core/ir/verify.ts";
import { dominates } from "../../../../core/support/control_flow.ts";
import { legalizeOperations } from "../../../../passes/legalize/legalize_operations.ts";
import { legalizeTypes } from "../../../../passes/legalize/types/legalize_types.ts";
import { legalizeVectors } from "../../../../passes/legalize/vectors/legalize_vectors.ts";
import { buildDag } from "../../../../passes/lower/build/build.ts";
import { combine, simplifierFor } from "../../../../passes/optimize/combine/combine.ts";
import { blockFrequencies, edgeProbabilities } from "../../../../passes/select/schedule/frequency.ts";
import { placeSteps } from "../../../../passes/select/schedule/motion.ts";
import { orderSteps } from "../../../../passes/select/schedule/order.ts";
import { findSteps, mayRise, Mobility } from "../../../../passes/select/schedule/steps.ts";
import { select } from "../../../../passes/select/select.ts";
import { targetFor } from "../../../../targets/registry.ts";
import { assert, fc } from "../../../deps.ts";
import { nativeTest } from "../../../support/toolchain.ts";
import { checkFromC } from "../../lower/build/programs.ts";

const SEED = Number(Deno.env.get("SEED") ?? 1), RUNS = Number(Deno.env.get("RUNS") ?? 30);

function moved(source: string, architecture = "x86_64") {
  const lowering = loweringFor(source, targetFor(architecture, 0)), body = lowering.function.readBody!();
  const built = buildDag(body, verifyBody(lowering.function, body), lowering, simplifierFor(lowering, "early"));
  const legal = legalizeOperations(legalizeTypes(legalizeVectors(built, lowering), lowering), lowering);
  const dag = combine(legal, lowering, "late"), picture = dumpDag(dag);
  const selection = select(dag, lowering.target.selection), steps = findSteps(selection);
  const frequencies = blockFrequencies(dag, dag.blocks.map(edgeProbabilities));
  const lists = orderSteps(selection, steps, placeSteps(dag, steps, frequencies, lowering.target));
  assert.equal(dumpDag(dag), picture);
  const places = new Map<Node, { block: number; index: number }>();
  lists.forEach((list, block) => list.forEach((node, index) => places.set(node, { block, index })));
  const placesOf = (op: Op) => [...places].filter(([node]) => node.op === op).map(([, place]) => place);
  return { dag, steps, frequencies, lists, places, placesOf };
}

// Pure steps over the same inputs give the same values anywhere, so this is all that meaning needs.
for (const architecture of ["x86_64", "aarch64"]) {
  Deno.test(`steps follow their inputs, effects keep their order, and no trap rises (${architecture})`, () => {
    let risen = 0, sunk = 0;
    for (const program of fc.sample(programs, { seed: SEED, numRuns: RUNS })) {
      const { dag: { flow }, steps, frequencies, lists, places } = moved(sourceOf(program), architecture);
      const isPinned = ({ id }: Node) => steps.mobility[id] === Mobility.pinned;
      /** For each pinned step, the effect that it follows. */
      const effectsAround = (nodes: readonly Node[]) => {
        const pinned = nodes.filter(isPinned);
        return new Map(pinned.map(({ id }, i) => [id, pinned.slice(0, i).findLast(isEffect)?.id]));
      };
      const ids = (nodes: readonly Node[]) => nodes.map(({ id }) => id);
      assert.deepEqual(ids(lists.flat()).sort(), ids(steps.lists.flat()).sort());
      for (const block of flow.order) {
        assert.deepEqual(effectsAround(lists[block]), effectsAround(steps.lists[block]));
        assert.equal(lists[block].at(-1), steps.lists[block].at(-1));
      }
      for (const [node, { block, index }] of places) {
        for (const input of steps.inputs.slice(steps.from[node.id], steps.to[node.id])) {
          const place = places.get(input) ?? { block: input.block, index: -1 };
          assert(place.block === block ? place.index < index : dominates(flow, place.block, block));
        }
        if (block === node.block) continue;
        if (dominates(flow, node.block, block)) {
          sunk++;
          assert(frequencies[block] <= frequencies[node.block] * 1.01);
        } else {
          risen++;
          assert(mayRise(steps.mobility[node.id]));
        }
      }
    }
    assert(risen > 0 && sunk > 0);
  });
}

const loop = (body: string) => `
  define i64 @f(ptr %p, i64 %n, i64 %a, i64 %b) {
  entry:
    br label %head
  head:
    %i = phi i64 [0, %entry], [%next, %body]
    %more = icmp slt i64 %i, %n
    br i1 %more, label %body, label %exit
  body:
    %next = add i64 %i, 1
    %at = getelementptr i64, ptr %p, i64 %i
    ${body}
    br label %head
  exit:
    ret i64 %i
  }`;

const storing = (operation: string) => loop(`%v = ${operation}\n store i64 %v, ptr %at`);

Deno.test("an invariant leaves its loop unless it may trap, and the counter steps after its last use", () => {
  assert.equal(moved(storing("mul i64 %a, %b")).placesOf(Op.mul)[0].block, 0);
  const { placesOf } = moved(storing("udiv i64 %a, %b"));
  assert.equal(placesOf(Op.udiv)[0].block, 2);
  assert.equal(placesOf(Op.add)[0].index, placesOf(Op.store)[0].index + 1);
});

Deno.test("cheap invariants leave a loop only while registers last", () => {
  const body = Array.from({ length: 20 }, (_, i) => `%v${i} = xor i64 %a, ${i + 1}\nstore volatile i64 %v${i}, ptr %p`);
  const [few, many] = ["x86_64", "aarch64"].map((architecture) =>
    moved(loop(body.join("\n")), architecture).placesOf(Op.xor).filter(({ block }) => block === 0).length
  );
  assert(few > 0 && few < 12 && many > few, `${few} and ${many}`);
});

Deno.test("a value sinks to the rare block that uses it, but not into a loop", () => {
  const source = (after: string) => `
    define void @f(ptr %p, i64 %a, i1 %c) {
    entry:
      %v = mul i64 %a, %a
      br i1 %c, label %use, label %exit, !prof !0
    use:
      store i64 %v, ptr %p
      ${after}
    exit:
      ret void
    }
    !0 = !{!"branch_weights", i32 1, i32 1000}`;
  assert.equal(moved(source("ret void")).placesOf(Op.mul)[0].block, 1);
  assert.equal(moved(source("br i1 %c, label %use, label %exit")).placesOf(Op.mul)[0].block, 0);
});

nativeTest("a loop that never runs neither divides nor loads", (machine) =>
  checkFromC(
    machine,
    ["sdiv i64 %a, %b", "urem i64 %a, %b"].map((each, i) => storing(each).replace("@f", `@f${i}`)).join("") +
      loop("%w = load i64, ptr %p\n%v = add i64 %w, %a\nstore i64 %v, ptr %at"),
    "long f0(long *, long, long, long), f1(long *, long, long, long), f(long *, long, long, long);",
    `long v[2];
     CHECK(f0(0, 0, 1, 0) == 0 && f1(0, 0, 1, 0) == 0 && f(0, 0, 1, 0) == 0);
     CHECK(f0(v, 2, 17, 5) == 2 && v[1] == 3 && f(v, 2, 1, 0) == 2 && v[1] == 5)`,
  ));

Deno.test("nothing waits past a call that may throw", () => {
  const { placesOf } = moved(`
    define i64 @f(i64 %a) personality ptr @personality {
    entry:
      %v = xor i64 %a, 5
      invoke void @g(i64 %a) to label %fine unwind label %pad
    fine:
      %sum = add i64 %v, %a
      ret i64 %sum
    pad:
      %caught = landingpad { ptr, i32 } catch ptr null
      ret i64 %v
    }
    declare void @g(i64)
    declare i32 @personality(...)`);
  const [value, call] = [placesOf(Op.xor)[0], placesOf(Op.call)[0]];
  assert(value.block === call.block && value.index < call.index);
});
