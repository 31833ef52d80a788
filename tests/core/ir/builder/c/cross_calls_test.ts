/**
 * Calls in both directions between the builder's code and a C compiler's, with random signatures. `RUNS` is how many
 * each system gets, `SEED` picks them, and `KEEP` names a folder for the C and the IR.
 */

import { compile, unwrap } from "../../../../../mod.ts";
import { assert, join } from "../../../../deps.ts";
import { execute, inFolder, toolTest } from "../../../../support/toolchain.ts";
import { ourHalf, theirHalf, verdicts } from "./programs.ts";
import { randomCases } from "./signatures.ts";
import { type System, SYSTEMS } from "./systems.ts";

const SEED = Number(Deno.env.get("SEED") ?? 1), RUNS = Number(Deno.env.get("RUNS") ?? 6), KEEP = Deno.env.get("KEEP");
const HOSTED = "int putchar(int), fflush(void *); void emit(unsigned char byte) { putchar(byte); fflush(0); }\n";

async function crossCall(system: System, seed: number, count: number, folder: string) {
  const { options } = system;
  const { cases, definitions } = randomCases(seed, count, { ...system, target: options });
  const [source, theirs, ours] = ["theirs.c", "theirs.o", "ours.o"].map((name) => join(folder, name));
  const module = ourHalf(cases);
  await Deno.writeTextFile(source, theirHalf(cases, definitions) + (system.isBare ? "" : HOSTED));
  if (KEEP) await Deno.writeTextFile(join(folder, "ours.ll"), module.toString(options));
  await execute([...system.cc, "-O1", "-w", "-ffreestanding", "-fno-stack-protector", "-c", source, "-o", theirs]);
  await Deno.writeFile(
    ours,
    unwrap(compile(module, { ...options, fileType: "obj", optLevel: ([0, 2, 3] as const)[seed % 3] })),
  );

  const emitted = await system.run([ours, theirs], folder), expected = verdicts(cases);
  const wrong = expected.filter((_, i) => emitted[i] !== ".").map(({ about, type: { spelling } }) =>
    `${about}\n  ${definitions.find((line) => line.endsWith(` ${spelling};`)) ?? spelling}`
  );
  assert(wrong.length === 0, `${wrong.length} wrong with SEED=${seed} RUNS=${count}:\n${wrong.slice(0, 4).join("\n")}`);
}

SYSTEMS.forEach((system, index) => {
  toolTest(`C signatures agree with ${system.cc[0]} (${system.name})`, system.tools, async () => {
    const { most = 40 } = system;
    // Systems that share their rules then try different signatures.
    let seed = Deno.env.has("SEED") ? SEED : SEED + 1000 * index;
    for (let left = RUNS; left > 0; left -= most, seed++) {
      const work = (folder: string) => crossCall(system, seed, Math.min(left, most), folder);
      await (KEEP ? work(KEEP) : inFolder(work));
    }
  });
});
