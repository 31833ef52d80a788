/** The property of every pass: the same result, valid output, and its input untouched. */

import type { Dag } from "../../core/dag/dag.ts";
import { dumpDag } from "../../core/dag/dump.ts";
import { verifyDag } from "../../core/dag/verify.ts";
import { verifyBody } from "../../core/ir/verify.ts";
import type { Lowering } from "../../core/target.ts";
import { compile, type FileType } from "../../mod.ts";
import { buildDag } from "../../passes/build/build.ts";
import { combine } from "../../passes/combine/combine.ts";
import { legalizeOperations } from "../../passes/legalize/legalize_operations.ts";
import { legalizeTypes } from "../../passes/legalize/types/legalize_types.ts";
import { legalizeVectors } from "../../passes/legalize/vectors/legalize_vectors.ts";
import { targetFor } from "../../targets/registry.ts";
import { assert, fc } from "../deps.ts";
import { loweringFor, meaningOfDag, meaningOfIr } from "../../testing/meaning.ts";
import { BUFFER_BYTES, programs, sourceOf } from "../../testing/programs.ts";
import { everyMachineTest, type NativeMachine, objectTest } from "../support/toolchain.ts";

const SEED = Number(Deno.env.get("SEED") ?? 1), RUNS = Number(Deno.env.get("RUNS") ?? 30);

const MIX_IN_C =
  "#include <stdint.h>\nuint64_t state; uint64_t mix(uint64_t a, uint32_t b) { return state = state * 31 + (a ^ b); }";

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

// From selection on, the machine is the interpreter. One link serves many programs.
everyMachineTest(
  "selection, scheduling, allocation, frames and placement keep a program's meaning",
  (machine) => runSample(machine, 2),
);
everyMachineTest("the fast path keeps a program's meaning", (machine) => runSample(machine, 0));

objectTest("encoding keeps a program's meaning", (machine) => runSample(machine, 2, "obj"));

async function runSample(machine: NativeMachine, optLevel: 0 | 2, fileType: FileType = "asm") {
  const sample = fc.sample(programs, { seed: SEED, numRuns: RUNS * (optLevel ? 5 : 2) }),
    target = targetFor(machine.triple, 0);
  const ir = [
    ...sample.map(({ definition }, i) => definition.replace("@f(", `@f${i}(`)),
    ...new Set(sample.flatMap(({ declarations }) => declarations)),
  ].join("\n");
  const c = `#include <stdio.h>
    ${MIX_IN_C}
    static void run(void (*f)(unsigned char *), unsigned char *buffer) {
      state = 0;
      f(buffer);
      for (int i = 0; i < ${BUFFER_BYTES}; i++) printf("%02x", buffer[i]);
      printf(" %llu\\n", (unsigned long long)state);
    }
    int main(void) {
      ${
    sample.map(({ buffer }, i) => `void f${i}(unsigned char *); run(f${i}, (unsigned char[]){${buffer}});`).join("\n")
  }
    }`;
  const printed = (await machine.run(ir, { c, options: { optLevel, fileType } })).split("\n");
  sample.forEach((program, i) => {
    const source = sourceOf(program);
    assert(printed[i] === meaningOfIr(program, loweringFor(source, target)), `This program went wrong:\n${source}`);
  });
}
