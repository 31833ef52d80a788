/** The V extension, and `llvm.vp.*` on other machines. `SEED` and `RUNS` choose other cases. */

import type { CompileOptions } from "../../../mod.ts";
import { assert, join } from "../../deps.ts";
import { execute, inFolder, machineFor, riscvWithVectors, toolTest } from "../../support/toolchain.ts";
import * as fixed from "../s390x/vector_cases.ts";
import { atVscale, DECLARATIONS, driverFor, vectorCases } from "./vector_cases.ts";

const SEED = Number(Deno.env.get("SEED") ?? 1);
const RUNS = Number(Deno.env.get("RUNS") ?? 2);

const { programs } = machineFor("riscv64");
const TOOLS = ["llc-22", ...programs];
const featuresWith = (names: string) => `m a f d c ${names}`.trim().split(" ").map((name) => `+${name}`);

/** Links code with a driver that prints a line for each case. */
async function bench(folder: string, driver: string, name = "riscv64") {
  const { machine, programs: [cc], runner } = machineFor(name);
  const stem = join(folder, name);
  await Deno.writeTextFile(`${stem}.c`, driver);
  await execute([cc, "-O1", "-c", `${stem}.c`, "-o", `${stem}.driver.o`]);
  async function link(code: string) {
    const program = `${code}.exe`;
    await execute([cc, "-static", `${stem}.driver.o`, code, "-o", program, "-lm"]);
    return async (bits = 128) =>
      (await execute([...runner, program], name === "riscv64" ? { env: { QEMU_CPU: riscvWithVectors(bits) } } : {}))
        .trim().split("\n");
  }
  return {
    ours: async (ir: string, options: CompileOptions) => link(await machine.write(`${stem}.ours`, ir, options)),
    async theirs(ir: string, features: string[]) {
      await Deno.writeTextFile(`${stem}.ll`, ir);
      const flags = [`-mtriple=${machine.triple}`, `-mattr=${features}`, "-O1", "-relocation-model=pic"];
      const text = await execute(["llc-22", ...flags, `${stem}.ll`, "-o", "-"]);
      // QEMU 7 aborts on the conversions that name their rounding, and an old assembler on a new extension's name.
      const plain = text.replace(/(vf[wn]?cvt)\.rtz(.*)/g, "fsrmi 1; $1$2; fsrmi 0").replace(
        /\.attribute\t5.*/,
        '.attribute 5, "rv64gcv_zfh"',
      );
      await Deno.writeTextFile(`${stem}.theirs.s`, plain);
      return link(`${stem}.theirs.s`);
    },
  };
}

function assertAlike(cases: { ir: string }[], found: string[], expected: string[], way: unknown) {
  assert.equal(expected.length, cases.length);
  const wrong = cases.filter((_, index) => found[index] !== expected[index]);
  assert.equal(wrong.slice(0, 4).map((each) => each.ir).join("\n"), "", `${wrong.length} with ${JSON.stringify(way)}`);
}

toolTest("scalable vectors and their fixed twins give what llc's code does", TOOLS, () =>
  inFolder(async (folder) => {
    const cases = vectorCases(SEED, RUNS), ir = DECLARATIONS + cases.map((each) => each.ir).join("\n");
    const features = featuresWith("v");
    const { ours, theirs } = await bench(folder, driverFor(cases));
    const reference = await theirs(ir, features);
    const expected = { 128: await reference(128), 512: await reference(512) };
    for (const way of [{ fileType: "obj" }, { optLevel: 0 }] as const) {
      const run = await ours(ir, { features, ...way });
      for (const bits of [128, 512] as const) assertAlike(cases, await run(bits), expected[bits], [way, bits]);
    }
    const twins = atVscale(ir, 2);
    assertAlike(cases, await (await ours(twins, { features }))(256), expected[128], "fixed");
    const elsewhere = await (await bench(folder, driverFor(cases), "x86_64")).ours(twins, {});
    assertAlike(cases, await elsewhere(), expected[128], "x86-64");
  }));

toolTest("fixed vectors give what llc's scalar code does, with any subset", TOOLS, () =>
  inFolder(async (folder) => {
    const cases = fixed.vectorCases(SEED, RUNS), ir = cases.map((each) => each.ir).join("\n");
    const { ours, theirs } = await bench(folder, fixed.driverFor(cases));
    const expected = await (await theirs(ir, featuresWith("")))();
    const ways = [["v", 128, 2], ["v zvl256b", 256, 0], ["zve32x zvl64b", 128, 2], ["zve64f", 1024, 2]] as const;
    for (const [names, bits, optLevel] of ways) {
      const run = await ours(ir, { features: featuresWith(names), optLevel, fileType: bits === 128 ? "obj" : "asm" });
      assertAlike(cases, await run(bits), expected, names);
    }
  }));
