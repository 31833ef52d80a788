import { compile } from "../../../mod.ts";
import { systemRows } from "../../../targets/x86/intrinsics/system.ts";
import { rows } from "../../../targets/x86/intrinsics/table.ts";
import { assert, join } from "../../deps.ts";
import { assertRowsMatchLlc, type Bench, callsTo, runningOn } from "../../support/intrinsic_rows.ts";
import { execute, inFolder, machineFor, toolTest } from "../../support/toolchain.ts";

const TOOLS = ["llc-22", "llvm-mc-22", "llvm-objdump-22", "x86_64-linux-gnu-gcc"];
const { machine } = machineFor("x86_64");

/** These give something else each time, or only the kernel may run them. */
const UNREPEATABLE = systemRows().filter(({ name }) => !/clflush$|vzero|emms/.test(name));

const benchFor = (features: string): Bench => ({
  triple: "x86_64-linux-gnu",
  features,
  run: runningOn("x86_64"),
  maskOf: ({ name }, operand) => name.includes("gather") && operand === 2 ? 63 : undefined,
});

/** Each level needs a processor that has it. */
const HOST = Deno.build.os === "linux" ? Deno.readTextFileSync("/proc/cpuinfo") : "";
const OPTIONAL = Object.entries({ sha: "sha_ni", vaes: "vaes", vpclmulqdq: "vpclmulqdq" })
  .filter(([, flag]) => HOST.includes(` ${flag}`)).map(([feature]) => feature);
const SSE = `mmx sse sse2 sse3 ssse3 sse4.1 sse4.2 crc32 aes pclmul ${OPTIONAL.filter((name) => name === "sha")}`
  .trim();
const LEVELS = { sse: SSE, avx: `${SSE} avx`, avx2: `${SSE} avx avx2 fma f16c bmi bmi2 ${OPTIONAL.join(" ")}`.trim() };

for (const [level, list] of Object.entries(LEVELS)) {
  toolTest(`each intrinsic gives what llc's code does (${level})`, TOOLS, async () => {
    const features = list.split(" ");
    const chosen = rows()
      // llc takes a name at one type in a module, so the retired types have a test of their own.
      .filter(({ name }, index, all) => all.findIndex((other) => other.name === name) === index)
      .filter(({ name }) => !UNREPEATABLE.some((other) => other.name === name))
      .filter(({ needs }) => needs === "" || needs.split("|").some((need) => features.includes(need)))
      // AVX alone changes only those that it brings, and SSE has only the first predicates.
      .filter(({ needs }) => level !== "avx" || needs === "avx")
      .map((row) =>
        level === "sse" && row.name.includes(".cmp.") ? { ...row, immediates: { 2: { least: 0, most: 7 } } } : row
      );
    assert(chosen.length > 50);
    await assertRowsMatchLlc(chosen, benchFor(features.map((name) => `+${name}`).join()));
  });
}

toolTest("what cannot be run twice has the instruction that llc gives it", TOOLS, () =>
  inFolder(async (folder) => {
    const features = "+rdrnd,+rdseed,+rdpid,+fsgsbase,+clflushopt,+clwb,+sse3";
    const { ir } = callsTo(UNREPEATABLE, benchFor(features));
    const [source, theirs] = ["calls.ll", "theirs.o"].map((name) => join(folder, name));
    await Deno.writeTextFile(source, ir);
    await execute([
      "llc-22",
      `-mtriple=${machine.triple}`,
      `-mattr=${features}`,
      "-filetype=obj",
      source,
      "-o",
      theirs,
    ]);
    const ours = await machine.write(join(folder, "ours"), ir, { features: features.split(","), fileType: "obj" });
    const special = async (object: string) =>
      (await execute(["llvm-objdump-22", "-d", object])).match(/(?<=\t)(rd|wr|cl[fw]|monitor|mwait)\w*/g);
    assert.equal((await special(ours))?.length, UNREPEATABLE.length);
    assert.deepEqual(await special(ours), await special(theirs));
  }));

toolTest("strict comparisons of first lanes give the same answers", TOOLS, async () => {
  const chosen = rows().filter(({ name }) => /comi|cvt/.test(name) && /^x86.sse/.test(name));
  await assertRowsMatchLlc(chosen, { ...benchFor("+mmx,+sse2"), attributes: "strictfp" });
});

toolTest("a gather may be given one vector three times", TOOLS, async () => {
  const ir = `define <4 x i32> @f(ptr %p, <4 x i32> %v) {
    %r = call <4 x i32> @llvm.x86.avx2.gather.d.d(<4 x i32> %v, ptr %p, <4 x i32> %v, <4 x i32> %v, i8 4)
    ret <4 x i32> %r }`;
  const c = `typedef int V __attribute__((vector_size(16))); V f(int *, V); int table[] = {10, 20, 30};
    int main() { V r = f(table + 3, (V){-1, 5, -3, 0}); printf("%d %d %d %d", r[0], r[1], r[2], r[3]); }`;
  assert.equal(await machine.run(ir, { c, options: { cpu: "haswell", fileType: "obj" } }), "30 5 10 0");
});

Deno.test("an intrinsic is held to each function's own features, and to its immediates", () => {
  const calling = (name: string, features: string, round: string) =>
    `define <2 x i64> @${name}(<2 x i64> %v, i8 %n) "target-features"="${features}" {
      %r = call <2 x i64> @llvm.x86.aesni.aeskeygenassist(<2 x i64> %v, i8 ${round})
      ret <2 x i64> %r }\n`;
  const refusalOf = (ir: string) => {
    const result = compile(ir, { triple: machine.triple });
    return result._tag === "Left" ? `${result.left.line}: ${result.left.message}` : result.right;
  };
  assert.match(
    refusalOf(calling("f", "+aes", "1") + calling("g", "+sse4.2", "1")),
    /^5: .* without the feature "\+aes"/,
  );
  assert.match(refusalOf(calling("f", "+aes", "%n")), /must be a constant/);
  assert.match(refusalOf(calling("f", "+aes,+avx", "1") + calling("g", "+aes", "1")), /\tvaeskeygen[^]*\taeskeygen/);
});

Deno.test("the MMX type is a vector of one word", () => {
  const ir = (type: string) =>
    `define ${type} @f(${type} %x) { %r = call ${type} @llvm.x86.mmx.padd.b(${type} %x, ${type} %x) ret ${type} %r }`;
  assert.equal(machine.compile(ir("x86_mmx")), machine.compile(ir("<1 x i64>")));
});
