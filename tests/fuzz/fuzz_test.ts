/** A seeded sample of what `deno task fuzz` does. `SEED` and `RUNS` change it. */

import { Dice } from "../../api/testing/dice.ts";
import { kit } from "../../mod.ts";
import { assert, join } from "../deps.ts";
import { execute, inFolder, toolTest } from "../support/toolchain.ts";
import { flagsOf, parseFinding } from "./findings.ts";
import { fuzzBatch } from "./fuzz.ts";
import { MACHINES, setupFor } from "./machines.ts";
import { attempt } from "./trial.ts";

const SEED = Number(Deno.env.get("SEED") ?? 1);
const RUNS = Number(Deno.env.get("RUNS") ?? 20);

for (const [name, { processors, batchSize, tools }] of Object.entries(MACHINES)) {
  toolTest(
    `random programs give the interpreter's results (${name})`,
    [...tools, "opt-22"],
    () =>
      inFolder(async (folder) => {
        const dice = new Dice(SEED);
        // Each processor at -O2 and at -O0, and the first at -O3.
        for (let turn = 0; turn <= 2 * processors.length; turn++) {
          const setup = setupFor(name, turn, dice);
          const seeds = Array.from({ length: Math.min(RUNS, batchSize) }, () => dice.below(2 ** 32));
          const { finding, passed } = await fuzzBatch(setup, seeds, folder);
          if (finding) assert.fail(await finding.reduce());
          assert(passed > seeds.length / 2, `Only ${passed} programs were judged with ${flagsOf(setup.options)}`);
        }
      }),
  );
}

const FOUND = join(import.meta.dirname, "found");

for (const { name } of Deno.readDirSync(FOUND)) {
  const trial = parseFinding(Deno.readTextFileSync(join(FOUND, name)));
  toolTest(`${name} gives its right result`, MACHINES[trial.machine].tools, async () => {
    assert.equal(await inFolder((folder) => attempt(trial, folder)), undefined);
  });
}

toolTest(
  "a miscompile is found and reduced, and its file runs again",
  MACHINES.x86_64.tools,
  () =>
    inFolder(async (folder) => {
      const { Op, rewrite } = kit;
      const run = (dag) =>
        rewrite(dag, ({ op, operands }, b) => op === Op.mul ? b.binary(Op.add, operands[0], operands[1]) : undefined);
      const right = { ...setupFor("x86_64", 0, new Dice(1)), passes: undefined };
      const plugin = { phases: [{ name: "wrong", after: "promote", run }] };
      const seeds = Array.from({ length: 40 }, (_, i) => i);
      const { finding } = await fuzzBatch({ ...right, options: { ...right.options, plugin } }, seeds, folder);
      const text = await finding.reduce();
      assert(text.split("\n").length < 50, text);

      const trial = { ...parseFinding(text), options: right.options };
      assert.equal(await attempt(trial, folder), undefined);
      assert.notEqual(await attempt({ ...trial, options: { ...right.options, plugin } }, folder), undefined);
    }),
);

Deno.test("code that debug information changes is found, though its results are right", async () => {
  const { Op, rewrite } = kit;
  const swap = ({ op, operands: [x, y] }, b) =>
    op === Op.xor ? b.binary(Op.sub, b.binary(Op.or, x, y), b.binary(Op.and, x, y)) : undefined;
  const run = (dag, { module }) => module.debug ? rewrite(dag, swap) : dag;
  const setup = { ...setupFor("nvptx64", 0, new Dice(1)), passes: undefined, debugSeed: 1 };
  const options = { ...setup.options, plugin: { phases: [{ name: "nosy", after: "combine", run }] } };
  const { finding } = await fuzzBatch({ ...setup, options }, [1, 2, 3, 4, 5, 6, 7, 8], "");
  assert.equal(finding.failure.stage, "debug");
});

toolTest("the command stops at the count that it is given", ["opt-22"], async () => {
  const command = [Deno.execPath(), "task", "-q", "fuzz", "--targets", "nvptx64", "--functions", "7"];
  const output = await execute(command, { cwd: join(import.meta.dirname, "../..") });
  assert.match(output, /^7 functions right \(nvptx64 7\), 0 found/);
});
