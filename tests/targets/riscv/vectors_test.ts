/** The V extension, and `llvm.vp.*` on other machines. `SEED` and `RUNS` choose other cases. */

import { compile, type CompileOptions } from "../../../mod.ts";
import { assert, join } from "../../deps.ts";
import { comparingDriver, scalablePrograms } from "../../support/scalable_programs.ts";
import { execute, inFolder, machineFor, riscvWithVectors, toolTest } from "../../support/toolchain.ts";
import * as fixed from "../s390x/vector_cases.ts";
import { atVscale, DECLARATIONS, driverFor, OVERWRITE, vectorCases } from "./vector_cases.ts";

const SEED = Number(Deno.env.get("SEED") ?? 1);
const RUNS = Number(Deno.env.get("RUNS") ?? 1);

const { machine, programs } = machineFor("riscv64");
const TOOLS = ["llc-22", ...programs];
const featuresWith = (names: string) => `m a f d c ${names}`.trim().split(" ").map((name) => `+${name}`);

function processorFor(name: string, bits: number) {
  return name === "riscv64" ? riscvWithVectors(bits) : `max,sve-default-vector-length=${bits / 8}`;
}

/** Links code with a driver that prints a line for each case. */
async function bench(folder: string, driver: string, name = "riscv64") {
  const { machine, programs: [cc], runner } = machineFor(name);
  const stem = join(folder, name);
  await Deno.writeTextFile(`${stem}.c`, driver);
  await execute([cc, "-O1", "-c", `${stem}.c`, "-o", `${stem}.driver.o`]);
  async function link(...code: string[]) {
    const program = `${code[0]}.exe`;
    await execute([cc, "-static", `${stem}.driver.o`, ...code, "-o", program, "-lm"]);
    return async (bits = 128) =>
      (await execute([...runner, program], { env: { QEMU_CPU: processorFor(name, bits) } }))
        .trim().split("\n");
  }
  return {
    link,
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

toolTest(
  "random programs on scalable vectors give what their fixed twins do",
  programs,
  () =>
    inFolder(async (folder) => {
      const seeds = Array.from({ length: 5 * RUNS }, (_, i) => 1000 * SEED + i), vscale = 4;
      const repertoire = { lanes: [1, 2, 4, 8, 16, 32], floats: ["half", "float", "double"] };
      const { link } = await bench(folder, comparingDriver(seeds, OVERWRITE));
      const write = (kind: "scalable" | "fixed", options: CompileOptions) =>
        machine.write(join(folder, kind), scalablePrograms(seeds, repertoire, vscale, kind), {
          fileType: "obj",
          ...options,
        });
      const run = await link(
        await write("scalable", { features: featuresWith("v zfh zvfh") }),
        await write("fixed", { features: featuresWith("zfh"), optLevel: 0 }),
      );
      assert.deepEqual(await run(64 * vscale), ["done"]);
    }),
);

/** The caller has values in every register across the call, and the callee calls C. Each adds up what it has. */
function callsWith(convention: string, types: string[]) {
  const vectors = types.map((type) => `<vscale x ${type}>`), result = "<vscale x 4 x i32>";
  const sumOf = (prefix: string) =>
    types.map((type, i) => {
      const words = `<vscale x ${type.replace(/i\d+/, "i32")}>`, bits = Number(type.split("i")[1]);
      return `%${prefix}w${i} = ${bits > 32 ? "trunc" : bits < 32 ? "zext" : "bitcast"} ${vectors[i]} %v${i} to ${words}
        %${prefix}r${i} = call i32 @llvm.vector.reduce.add(${words} %${prefix}w${i})
        %${prefix}m${i} = mul i32 ${i ? `%${prefix}${i - 1}` : 1}, 31
        %${prefix}${i} = add i32 %${prefix}m${i}, %${prefix}r${i}`;
    }).join("\n");
  const named = vectors.map((type, i) => `${type} %v${i}`), last = types.length - 1;
  const loads = vectors.map((type, i) =>
    `%p${i} = getelementptr i8, ptr %p, i32 ${8 * i}\n%v${i} = load volatile ${type}, ptr %p${i}, align 8`
  );
  return {
    callee: `declare void @overwrite()
      define ${convention} ${result} @callee(${named}) {
        call void @overwrite()
        ${sumOf("s")}
        %one = insertelement ${result} splat (i32 1), i32 %s${last}, i32 3
        ret ${result} %one
      }`,
    caller: `declare ${convention} ${result} @callee(${vectors})
      define i32 @caller(ptr %p) {
        ${loads.join("\n")}
        %got = call ${convention} ${result} @callee(${named})
        ${sumOf("s")}
        %theirs = extractelement ${result} %got, i32 3
        %difference = sub i32 %theirs, %s${last}
        ret i32 %difference
      }`,
  };
}

toolTest(
  "we and llc pass each other scalable vectors, and keep the registers of riscv_vector_cc",
  TOOLS,
  () =>
    inFolder(async (folder) => {
      const driver = `#include <stdio.h>
      int caller(void *);
      void overwrite(void) { ${OVERWRITE} }
      int main(void) {
        static unsigned long words[200] = {1};
        for (int i = 1; i < 200; i++) words[i] = words[i - 1] * 6364136223846793005 + i;
        printf("%d", caller(words));
      }`;
      const { link } = await bench(folder, driver);
      const features = featuresWith("v");
      const types = [
        "1 x i8",
        "8 x i1",
        "4 x i32",
        "2 x i64",
        "16 x i1",
        "8 x i32",
        "8 x i64",
        "16 x i32",
        "2 x i16",
        "4 x i64",
      ];
      for (const convention of ["riscv_vector_cc", "fastcc"]) {
        const sides = callsWith(convention, types);
        for (const [ours, theirs] of [[sides.caller, sides.callee], [sides.callee, sides.caller]]) {
          const [source, object] = ["theirs.ll", "theirs.o"].map((name) => join(folder, name));
          await Deno.writeTextFile(source, theirs);
          await execute([
            "llc-22",
            `-mtriple=${machine.triple}`,
            `-mattr=${features}`,
            "-filetype=obj",
            source,
            "-o",
            object,
          ]);
          await execute([`${machine.triple}-objcopy`, "-R", ".riscv.attributes", object]);
          const run = await link(await machine.write(join(folder, "ours"), ours, { features }), object);
          assert.deepEqual(await run(256), ["0"], convention);
        }
      }
    }),
);

toolTest("a function that takes vectors is marked against lazy binding", programs, () =>
  inFolder(async (folder) => {
    const ir = `define void @plain(i64 %n) { ret void }
      define void @fixed(<4 x i32> %v) { ret void }
      define riscv_vector_cc void @keeping() { ret void }`;
    const options = { features: featuresWith("v") };
    const assembled = join(folder, "assembled.o");
    await execute([programs[0], "-c", await machine.write(join(folder, "text"), ir, options), "-o", assembled]);
    for (const object of [assembled, await machine.write(join(folder, "ours"), ir, { ...options, fileType: "obj" })]) {
      const symbols = await execute([`${machine.triple}-readelf`, "-sW", object]);
      assert.deepEqual(symbols.match(/(?<=VARIANT_CC.* )[a-z]+$/gm)?.sort(), ["fixed", "keeping"]);
    }
  }));

Deno.test("what V cannot do is refused by name, with its line", () => {
  const errorOf = (ir: string, names: string) => {
    const result = compile(`\n${ir}`, { triple: machine.triple, features: featuresWith(names) });
    assert(result._tag === "Left", ir);
    assert.equal(result.left.line, 2);
    return result.left.message;
  };
  const taking = (...types: string[]) => `define void @f(${types}) { ret void }`;
  assert.match(errorOf(taking("<4 x i8>"), "zve32x"), /registers of 32 bits/);
  assert.match(errorOf(taking("<vscale x 4 x i8>"), ""), /no scalable vectors/);
  assert.match(errorOf(taking("<vscale x 2 x double>"), "zve64f"), /nxv2f64/);
  assert.match(errorOf(taking("<4 x i32>", "<64 x i32>"), "v"), /no registers are left/);
  assert.match(
    errorOf("define void @f() { call i64 @llvm.riscv.vsetvlimax.i64(i64 0, i64 0) ret void }", "v"),
    /vsetvlimax/,
  );
});

toolTest(
  "SVE gives what the fixed twins do, with the length in its masks",
  [...machineFor("aarch64").programs],
  () =>
    inFolder(async (folder) => {
      const cases = vectorCases(SEED, RUNS).filter(({ ir }) => !ir.includes("<vscale x 1 x"))
        .map((each, index) => ({ ...each, ir: each.ir.replace(/@f\d+/, `@f${index}`) }));
      const ir = DECLARATIONS + cases.map((each) => each.ir).join("\n");
      const { ours } = await bench(folder, driverFor(cases), "aarch64");
      const expected = await (await ours(atVscale(ir, 2), { optLevel: 0 }))();
      assertAlike(cases, await (await ours(ir, { features: ["+sve"] }))(256), expected, "SVE");
    }),
);
