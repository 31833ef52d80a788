/** The property of every pass: the same result, valid output, and its input untouched. `tests/fuzz` runs the rest. */

import { watchingPhases } from "../../core/target/tracer.ts";
import { loweringFor, meaningOfDag, meaningOfIr } from "../../api/testing/meaning.ts";
import { programs, sourceOf } from "../../api/testing/programs.ts";
import { readUnit } from "../../api/unit.ts";
import type { Dag } from "../../core/dag/dag.ts";
import { verifyDag } from "../../core/dag/verify.ts";
import { textSource } from "../../core/ir/parse/source.ts";
import { verifyBody } from "../../core/ir/verify.ts";
import type { Lowering } from "../../core/target/target.ts";
import { compile } from "../../mod.ts";
import { emittedFunctions } from "../../passes/emit/globals.ts";
import { legalizeOperations } from "../../passes/legalize/legalize_operations.ts";
import { legalizeTypes } from "../../passes/legalize/types/legalize_types.ts";
import { legalizeVectors } from "../../passes/legalize/vectors/legalize_vectors.ts";
import { buildDag } from "../../passes/lower/build/build.ts";
import { combine } from "../../passes/optimize/combine/combine.ts";
import { compileFunction } from "../../passes/pipeline.ts";
import { targetFor } from "../../targets/registry.ts";
import { assert, fc } from "../deps.ts";
import { watch } from "../support/watch.ts";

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
          const changes = watch(before), after = pass(before, lowering);
          assert.deepEqual(changes(), []);
          assert.deepEqual(verifyDag(after, isLegal ? target.legality : undefined), []);
          assert.equal(meaningOfDag(program, after), meaningOfIr(program, lowering));
        }),
        { seed: SEED + index, numRuns: RUNS },
      );
    });
  });

  for (const optLevel of [0, 2] as const) {
    Deno.test(`no phase changes an earlier snapshot, or depends on an earlier run (${architecture} -O${optLevel})`, () => {
      fc.assert(
        fc.property(programs, (program) => {
          const source = sourceOf(program), options = { triple: architecture, optLevel };
          const first = compile(source, { ...options, verify: true });
          const watched = snapshotsOf(source, options, watch);
          for (const [phase, changes] of watched) assert.deepEqual(changes(), [], phase);
          assert.deepEqual(compile(source, options), first);
        }),
        { seed: SEED, numRuns: RUNS / 2 },
      );
    });
  }
}

/** What `look` makes of each snapshot of the first function as soon as it is there, by phase. */
function snapshotsOf(source, options, look) {
  const unit = readUnit(textSource(source), options), seen = new Map();
  const tracer = watchingPhases((phase, snapshot) => seen.set(phase, look(snapshot)));
  assert.equal(compileFunction({ ...unit, tracer }, emittedFunctions(unit.module)[0])._tag, "Right");
  return seen;
}

const SQUARE = "define i32 @f(ptr %p) { %x = load i32, ptr %p  %y = mul i32 %x, %x  ret i32 %y }";

Deno.test("watching finds a write that no dump shows", () => {
  const { dag } = snapshotsOf(SQUARE, {}, (snapshot) => snapshot).get("build"), changes = watch(dag);
  dag.uses[0]++;
  assert.deepEqual(changes(), [".uses"]);
});

Deno.test("with verify, a write into a snapshot throws", () => {
  const seen = snapshotsOf(SQUARE, { verify: true }, (snapshot) => snapshot);
  const writes = [
    () => seen.get("parse").body.blocks[0].instructions[0].operands.pop(),
    () => seen.get("build").dag.blocks[0].nodes[1].attribute++,
    () => seen.get("combine").dag.blocks[0].nodes.pop(),
    () => seen.get("schedule").code.blocks[0].instructions[0].operands.push(0),
    () => seen.get("allocate").code.blocks[0].frequency++,
  ];
  for (const write of writes) assert.throws(write, /read only|not extensible|Cannot delete/);
});
