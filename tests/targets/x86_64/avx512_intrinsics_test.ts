import { compile } from "../../../mod.ts";
import { retired, rows } from "../../../targets/x86_64/intrinsics/avx512/table.ts";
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
