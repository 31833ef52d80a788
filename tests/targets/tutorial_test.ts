import { checkTarget, stockTarget } from "../../mod.ts";
import { assert, join, pathToFileURL } from "../deps.ts";
import { execute, inFolder, toolTest } from "../support/toolchain.ts";
import { blocksOf, MOD } from "../support/docs.ts";
import { checkReports, PROGRAM_TOOLS } from "../support/boards/programs.ts";
import { dumpedBytes, MSP430, TOOLS } from "./msp430/simulator.ts";

const blocks = (language) => blocksOf("docs/writing-a-target.md", language).join("\n");

async function writeTarget(folder) {
  await Deno.writeTextFile(join(folder, "mine.ts"), blocks("ts"));
  return pathToFileURL(join(folder, "mine.ts")).href;
}

toolTest("the tutorial's commands run its program", TOOLS, () =>
  inFolder(async (folder) => {
    await writeTarget(folder);
    await Deno.writeTextFile(join(folder, "program.c"), blocks("c"));
    await Deno.writeTextFile(join(folder, "start.s"), blocks("asm"));
    const script = blocks("sh").replace("deno run -A mod.ts", `"$1" run -A "$2"`);
    const output = await execute(["sh", "-ec", `cd "$3"\n${script}`, "sh", Deno.execPath(), MOD, folder]);
    assert.deepEqual([...dumpedBytes(output)], [0x5e, 0x01]);
  }));

Deno.test("the tutorial's target is complete", () =>
  inFolder(async (folder) => assert.deepEqual(checkTarget((await import(await writeTarget(folder))).default), [])));

toolTest(
  "the tutorial's target runs the stock one's programs",
  [...TOOLS, ...PROGRAM_TOOLS],
  () =>
    inFolder(async (folder) => {
      const { default: mine } = await import(await writeTarget(folder)), { helpers } = stockTarget("msp430").abi;
      const target = { ...mine, abi: { ...mine.abi, helpers } };
      for (const name of ["arithmetic", "structs", "variadic", "switches"]) {
        await checkReports(MSP430, name, [{ target, fileType: name === "structs" ? "asm" : "obj" }]);
      }
    }),
);
