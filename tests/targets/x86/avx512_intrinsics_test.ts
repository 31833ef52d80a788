import { compile } from "../../../mod.ts";
import { arithmeticRows } from "../../../targets/x86/intrinsics/arithmetic.ts";
import { galoisRows } from "../../../targets/x86/intrinsics/rare.ts";
import { retired, rows } from "../../../targets/x86/intrinsics/avx512/table.ts";
import { assert, join } from "../../deps.ts";
import { AVX512_TOOLS, linkAndRunWithAvx512, runUnderBochs } from "../../support/bochs/bochs.ts";
import { assertRowsMatchLlc, type Bench, callsTo } from "../../support/intrinsic_rows.ts";
import { execute, inFolder, machineFor, toolTest } from "../../support/toolchain.ts";

const TOOLS = ["llc-22", "llvm-mc-22", ...AVX512_TOOLS];
const PARTS = "f vl bw dq cd vnni vbmi vbmi2 ifma bitalg".split(" ").map((part) => `avx512${part}`);
const ICE_LAKE = [...PARTS, "gfni", "vaes", "vpclmulqdq"];
const { machine } = machineFor("x86_64");

const benchFor = (features: string[]): Bench => ({
  triple: machine.triple,
  features: features.map((name) => `+${name}`).join(),
  ways: [{ fileType: "obj" }],
  run: linkAndRunWithAvx512,
  resultBytes: 64,
  maskOf: ({ name }, operand) => /gather|scatter/.test(name) && operand === 2 ? 63 : undefined,
});

const having = (features: string[]) => ({ needs }) =>
  needs.split(" ").every((need) => need.split("|").some((name) => features.includes(name)));

toolTest("each of AVX-512's intrinsics gives what llc's code does", TOOLS, async () => {
  await assertRowsMatchLlc(rows().filter(having(ICE_LAKE)), benchFor(ICE_LAKE));
});

toolTest("each of AVX-512's retired intrinsics gives what llc's code does", TOOLS, async () => {
  // llc broadcasts this one from memory, which Bochs gets wrong under a mask.
  await assertRowsMatchLlc(retired().filter(({ name }) => !name.endsWith("b.gpr.512")), benchFor(ICE_LAKE));
});

toolTest("the foundation's intrinsics need no other part, nor the optimizer", TOOLS, async () => {
  const chosen = rows().filter(having(["avx512f"])).filter((_, index) => index % 3 === 0);
  await assertRowsMatchLlc(chosen, { ...benchFor(["avx512f"]), ways: [{ optLevel: 0, fileType: "asm" }] });
});

toolTest("AVX2's intrinsics give the same where AVX-512 has their instructions", TOOLS, async () => {
  const chosen = [...arithmeticRows().filter(({ needs }) => needs !== "sha"), ...galoisRows()];
  await assertRowsMatchLlc(chosen, benchFor(ICE_LAKE));
});

toolTest("each intersection gives what llc's code does", [...TOOLS, "bochs"], async () => {
  await assertRowsMatchLlc(rows().filter(({ name }) => name.includes("intersect")), {
    ...benchFor([...PARTS, "avx512vp2intersect"]),
    resultBytes: 128,
    async run(driver, object, folder) {
      await execute([`${machine.triple}-gcc`, "-O1", "-w", "-static", driver, object, "-o", join(folder, "program")]);
      return runUnderBochs(join(folder, "program"));
    },
  });
});

for (const features of [["avx512bf16", "avx512vl"], ["avxvnni", "avxifma"]]) {
  toolTest(
    `what Bochs lacks has llc's instruction and operands (${features[0]})`,
    ["llc-22"],
    () =>
      inFolder(async (folder) => {
        const chosen = rows().filter(having(features));
        const IN_IR = { f32: "float", bf16: "bfloat" };
        const typeOf = (word) => word.replace(/v(\d+)(\w+)/, (_, lanes, lane) => `<${lanes} x ${IN_IR[lane] ?? lane}>`);
        const ir = chosen.filter(({ signature }) => !/i1$|bf16/.test(signature)).map(({ name, signature }, index) => {
          const [result, ...types] = signature.split(" ").map(typeOf), given = types.map((type, i) => `${type} %a${i}`);
          return `define ${result} @f${index}(${given}) { %r = call ${result} @llvm.${name}(${given})  ret ${result} %r }`;
        }).join("\n");
        const source = join(folder, "calls.ll"), options = { features: features.map((name) => `+${name}`) };
        await Deno.writeTextFile(source, ir);
        const theirs = await execute(["llc-22", `-mattr=${options.features}`, source, "-o", "-"]);
        const special = (text) =>
          text.replace(/\s+/g, " ").match(/(\{vex\} )?v(cvtne|dpbf|pdp|pmadd)\w+ (%\w+, )+%\w+/g);
        assert(special(theirs).length >= 5);
        assert.deepEqual(special(machine.compile(ir, options)), special(theirs));
        machine.compile(callsTo(chosen, benchFor(features)).ir, { ...options, fileType: "obj" });
      }),
  );
}

toolTest("a select and a broadcast become part of an intrinsic's instruction", TOOLS, () =>
  inFolder(async (folder) => {
    const V = "<16 x i32>";
    const others = { merged: "%kept", zeroed: "zeroinitializer", accumulated: "%x" };
    const ir = Object.entries(others).flatMap(([name, other]) =>
      Object.entries({
        shift: `psllv.d.512(${V} %x, ${V} %spread)`,
        logic: `pternlog.d.512(${V} %x, ${V} %kept, ${V} %spread, i32 150)`,
      }).map(([kind, call]) => `
        define void @${name}_${kind}(ptr %to, ptr %one, i16 %bits) {
          %x = load ${V}, ptr %to, align 4
          %kept = add ${V} %x, splat (i32 100)
          %lane = load <1 x i32>, ptr %one
          %spread = shufflevector <1 x i32> %lane, <1 x i32> poison, ${V} zeroinitializer
          %r = call ${V} @llvm.x86.avx512.${call}
          %mask = bitcast i16 %bits to <16 x i1>
          %chosen = select <16 x i1> %mask, ${V} %r, ${V} ${other}
          store ${V} %chosen, ptr %to, align 4
          ret void
        }`)
    ).join("");
    const options = { features: ["+avx512f"] };
    assert.equal(machine.compile(ir, options).match(/(psllvd|ternlogd \$150,) .*\{1to16\}.*\{%k/g)?.length, 5);
    const names = ir.match(/(?<=void @)\w+/g)!, driver = join(folder, "driver.c");
    await Deno.writeTextFile(
      driver,
      `int main() { ${
        names.map((name) => `{ int v[16] = {1, 2}, n = 3; ${name}(v, &n, 1); printf("%d,%d ", v[0], v[1]); }`).join("")
      } }`,
    );
    const printed = await linkAndRunWithAvx512(driver, await machine.write(join(folder, "ours"), ir, options), folder);
    assert.equal(printed, "8,102 103,102 8,0 103,0 8,2 103,2 ");
  }));

toolTest(
  "intrinsics work in all registers and across spills, in either syntax",
  TOOLS,
  () =>
    inFolder(async (folder) => {
      const COUNT = 40, each = (make) => Array.from({ length: COUNT }, (_, i) => make(i, (i + 1) % COUNT)).join("\n");
      const [V, F] = ["<8 x i32>", "<8 x float>"];
      const ir = `define void @f(ptr %p, i8 %m) {
      ${each((i) => `%p${i} = getelementptr ${V}, ptr %p, i32 ${i}  %a${i} = load volatile ${V}, ptr %p${i}, align 4`)}
      ${each((i, j) => `%b${i} = call ${V} @llvm.x86.avx2.psllv.d.256(${V} %a${i}, ${V} %a${j})`)}
      ${each((i, j) => `%c${i} = call ${V} @llvm.x86.avx2.phadd.d(${V} %b${i}, ${V} %a${j})`)}
      ${each((i) => `%d${i} = call ${V} @llvm.x86.avx512.mask.expand.d.256(${V} %a${i}, ${V} %c${i}, i8 %m)`)}
      ${each((i) => `%f${i} = sitofp ${V} %c${i} to ${F}`)}
      ${each((i, j) => `%g${i} = call ${V} @llvm.x86.avx512.mask.cvtps2udq.256(${F} %f${i}, ${V} %d${j}, i8 113)`)}
      ${
        each((i, j) =>
          `%h${i} = call ${V} @llvm.x86.avx512.pternlog.d.256(${V} %g${i}, ${V} %b${j}, ${V} %d${i}, i32 150)`
        )
      }
      ${each((i) => `store volatile ${V} %h${i}, ptr %p${i}, align 4`)}
      ret void }`;
      const [source, driver, theirs] = ["f.ll", "driver.c", "theirs.o"].map((name) => join(folder, name));
      await Deno.writeTextFile(source, ir);
      await Deno.writeTextFile(
        driver,
        `int v[${8 * COUNT}]; int main() {
        for (int i = 0; i < ${8 * COUNT}; i++) v[i] = i * i % 23;
        f(v, 0xa7);
        for (int i = 0; i < ${8 * COUNT}; i++) printf("%d ", v[i]);
      }`,
      );
      await execute(["llc-22", "-mcpu=skx", "-filetype=obj", source, "-o", theirs]);
      const expected = await linkAndRunWithAvx512(driver, theirs, folder);
      assert.match(machine.compile(ir, { cpu: "skx" }), /ymm31/);
      for (const way of [{ fileType: "obj" }, { optLevel: 0, fileType: "obj" }, { x86AssemblySyntax: "intel" }]) {
        const ours = await machine.write(join(folder, "ours"), ir, { cpu: "skx", ...way });
        assert.equal(await linkAndRunWithAvx512(driver, ours, folder), expected, JSON.stringify(way));
      }
    }),
);

toolTest("a gather may be given one vector twice, and its mask lives on", TOOLS, () =>
  inFolder(async (folder) => {
    const ir = `define i8 @f(ptr %p, <4 x i32> %v, i8 %m) {
      %r = call <4 x i32> @llvm.x86.avx512.gather3siv4.si(<4 x i32> %v, ptr %p, <4 x i32> %v, i8 %m, i32 4)
      call void @llvm.x86.avx512.scattersiv4.si(ptr %p, i8 %m, <4 x i32> <i32 3, i32 2, i32 1, i32 0>, <4 x i32> %r, i32 4)
      ret i8 %m }`;
    const driver = join(folder, "driver.c");
    await Deno.writeTextFile(
      driver,
      `typedef int V __attribute__((vector_size(16))); char f(int *, V, char); int t[] = {10, 20, 30, 40};
      int main() { int m = f(t, (V){1, 99, 2, 0}, 13); printf("%d %d %d %d %d", m, t[0], t[1], t[2], t[3]); }`,
    );
    for (const optLevel of [0, 2] as const) {
      const ours = await machine.write(join(folder, "ours"), ir, { cpu: "skx", optLevel });
      assert.equal(await linkAndRunWithAvx512(driver, ours, folder), "13 10 30 30 20");
    }
  }));

Deno.test("an intrinsic is refused without its part of AVX-512, or without room for its vectors", () => {
  const refusalOf = (lanes: number, attributes: string) => {
    const V = `<${lanes} x i32>`;
    const result = compile(
      `define void @f(ptr %p) ${attributes} {
        %x = load ${V}, ptr %p
        %r = call ${V} @llvm.x86.avx512.conflict.d.${32 * lanes}(${V} %x)
        store ${V} %r, ptr %p
        ret void }`,
      { triple: machine.triple },
    );
    return result._tag === "Left" ? result.left.message : "";
  };
  assert.match(refusalOf(16, '"target-features"="+avx512f"'), /"\+avx512cd"/);
  assert.match(refusalOf(4, '"target-cpu"="knl"'), /"\+avx512vl"/);
  assert.match(refusalOf(16, '"target-cpu"="skx" "min-legal-vector-width"="256"'), /min-legal-vector-width/);
  assert.equal(refusalOf(16, '"target-cpu"="skx" "min-legal-vector-width"="512"'), "");
});
