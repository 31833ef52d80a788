import { assert } from "../../../deps.ts";
import { GDB } from "../../../support/gdb.ts";
import { inFolder, testOn } from "../../../support/toolchain.ts";
import { randomProgram } from "./programs.ts";
import { build, judge, traceOf, translate } from "./stops.ts";

const CASES = [
  { name: "x86_64", seed: 1, frontEnd: "naive", optLevel: 0, stops: 60 },
  { name: "x86_64", seed: 3, frontEnd: "marked", optLevel: 2, stops: 150 },
  { name: "x86_64", seed: 8, frontEnd: "tracked", optLevel: 2, stops: 150 },
  { name: "x86_64", seed: 5, frontEnd: "marked", optLevel: 3, stops: 150 },
  { name: "s390x", seed: 1, frontEnd: "tracked", optLevel: 2, stops: 60 },
] as const;

for (const { name, seed, frontEnd, optLevel, stops } of CASES) {
  testOn(name)(
    `gdb shows no wrong value in a random program: ${frontEnd} IR at -O${optLevel}`,
    (machine) =>
      inFolder(async (folder) => {
        const trace = await traceOf(machine, folder, randomProgram(seed));
        const program = await build(machine, folder, await translate(machine, folder, frontEnd), { optLevel });
        const { right, missing, wrong } = await judge(machine, program, trace, stops);
        assert.deepEqual(wrong, []);
        assert(right > stops, `only ${right} values were shown`);
        assert(missing <= (optLevel === 0 ? 0 : right), `${missing} values are missing, and ${right} shown`);
      }),
    ["clang-22", "opt-22", GDB],
  );
}
