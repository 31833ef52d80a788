/** The property of every pass: the same result, valid output, and its input untouched. `tests/fuzz` runs the rest. */

import { loweringFor, meaningOfDag, meaningOfIr } from "../../api/testing/meaning.ts";
import { programs, sourceOf } from "../../api/testing/programs.ts";
import type { Dag } from "../../core/dag/dag.ts";
import { dumpDag } from "../../core/dag/dump.ts";
import { verifyDag } from "../../core/dag/verify.ts";
import { verifyBody } from "../../core/ir/verify.ts";
import type { Lowering } from "../../core/target/target.ts";
import { compile } from "../../mod.ts";
import { legalizeOperations } from "../../passes/legalize/legalize_operations.ts";
import { legalizeTypes } from "../../passes/legalize/types/legalize_types.ts";
import { legalizeVectors } from "../../passes/legalize/vectors/legalize_vectors.ts";
import { buildDag } from "../../passes/lower/build/build.ts";
import { combine } from "../../passes/optimize/combine/combine.ts";
import { targetFor } from "../../targets/registry.ts";
import { assert, fc } from "../deps.ts";

const SEED = Number(Deno.env.get("SEED") ?? 1), RUNS = Number(Deno.env.get("RUNS") ?? 30);

const DAG_PASSES: [string, (dag: Dag, lowering: Lowering) => Dag, boolean][] = [
  ["the builder", (dag) => dag, false],
  ["the early combine", (dag, lowering) => combine(dag, lowering, "early"), false],
  ["vector legalization", legalizeVectors, false],
  ["type legalization", legalizeTypes, true],
  ["operation legalization", legalizeOperations, true],
  ["the late combine", (dag, lowering) => combine(dag, lowering, "late"), true],
];

function build(lowering: Lowering) {
  const body = lowering.function.readBody!();
  return buildDag(body, verifyBody(lowering.function, body), lowering);
}

for (const architecture of ["x86_64", "aarch64"]) {
  DAG_PASSES.forEach(([name, pass, isLegal], index) => {
    Deno.test(`${name} keeps a program's meaning (${architecture})`, () => {
      const target = targetFor(architecture, 0);
      fc.assert(
        fc.property(programs, (program) => {
          const lowering = loweringFor(sourceOf(program), target);
          const before = DAG_PASSES.slice(0, index).reduce(
            (dag, [, earlier]) => earlier(dag, lowering),
            build(lowering),
          );
          const picture = dumpDag(before), after = pass(before, lowering);
          assert.equal(dumpDag(before), picture);
          assert.deepEqual(verifyDag(after, isLegal ? target.legality : undefined), []);
          assert.equal(meaningOfDag(program, after), meaningOfIr(program, lowering));
        }),
        { seed: SEED + index, numRuns: RUNS },
      );
    });
  });

  Deno.test(`no phase changes an earlier snapshot, or depends on an earlier run (${architecture})`, () => {
    fc.assert(
      fc.property(programs, (program) => {
        const seen: [() => string, string][] = [], options = { triple: architecture, verify: true };
        const result = compile(sourceOf(program), { ...options, observe: ({ dump }) => seen.push([dump, dump()]) });
        assert.equal(result._tag, "Right");
        for (const [dump, picture] of seen) assert.equal(dump(), picture);
        assert.deepEqual(compile(sourceOf(program), options), result);
      }),
      { seed: SEED, numRuns: RUNS },
    );
  });
}
