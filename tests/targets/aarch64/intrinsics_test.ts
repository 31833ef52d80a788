import { compile, unwrap } from "../../../mod.ts";
import { rows } from "../../../targets/aarch64/intrinsics/table.ts";
import { row } from "../../../targets/kit/intrinsic_rows.ts";
import { assert, join } from "../../deps.ts";
import { assertRowsMatchLlc, type Bench, callsTo, runningOn } from "../../support/intrinsic_rows.ts";
import { execute, inFolder, machineFor, toolTest } from "../../support/toolchain.ts";

const TOOLS = ["llc-22", "llvm-mc-22", "llvm-objdump-22", "aarch64-linux-gnu-gcc", "qemu-aarch64"];
const { machine } = machineFor("aarch64");
const triple = "aarch64-linux-gnu";
const features = "+v8.6a,+aes,+sha3,+sm4,+fp16fml,+mte,+rand,+ls64,+faminmax,+fp8,+gcs";

/** qemu lacks these, or they give something else each time, or stop the program. */
const UNREPEATABLE = /64b|gcs|fam(ax|in)|fscale|range|rndr|break|set\.fp|get\.fpsr|irg|addg|tagp|ldg|stl?x[rp]/;

const bench: Bench = {
  triple,
  features,
  run: runningOn("aarch64", "max"),
  // It is told of no feature, so it relies on our directives.
  assembler: ["aarch64-linux-gnu-as"],
  // An exclusive access needs its type.
  linesFor: ({ name }, result, operands) =>
    /xr$/.test(name)
      ? [`call ${result} @llvm.${name}(${operands.join().replace("ptr", "ptr elementtype(i16)")})`]
      : undefined,
};

function withCounts(each, least, most) {
  return { ...each, immediates: { 1: { least, most } } };
}

const bitsOf = ({ signature }) => Number(signature.match(/\d+$/)[0]);

/** With the constants that a row checks for itself. */
const ROWS = rows().map((each) => {
  if (each.name.endsWith("sqshlu")) return withCounts(each, 0, bitsOf(each) - 1);
  return /settag/.test(each.name) ? { ...each, immediates: { 1: { only: [16, 48, 240] } } } : each;
});

toolTest("each AArch64 intrinsic gives what llc's code does", TOOLS, async () => {
  const chosen = ROWS.filter(({ name }) => !UNREPEATABLE.test(name));
  assert(chosen.length > 1300);
  await assertRowsMatchLlc(chosen, { ...bench, ways: [{ optLevel: 2, fileType: "obj" }] });
  const onePerName = new Map(chosen.map((each) => [each.name, each]));
  await assertRowsMatchLlc([...onePerName.values()], { ...bench, ways: [{ optLevel: 0, fileType: "asm" }] });
});

toolTest("what cannot be run twice has the instructions that llc gives it", TOOLS, () =>
  inFolder(async (folder) => {
    const { ir } = callsTo(ROWS.filter(({ name }) => UNREPEATABLE.test(name) && !/tagp/.test(name)), bench);
    const [source, theirs] = ["calls.ll", "theirs.o"].map((name) => join(folder, name));
    await Deno.writeTextFile(source, ir);
    await execute(["llc-22", `-mtriple=${triple}`, `-mattr=${features}`, "-filetype=obj", source, "-o", theirs]);
    const ours = await machine.write(join(folder, "ours"), ir, { features: features.split(","), fileType: "obj" });
    const special = async (object: string) =>
      (await execute(["llvm-objdump-22", "-d", object]))
        .match(/(?<=\t)(..64b|gcs|fam|fscale|rprfm|mrs|msr|brk|irg|addg|ldg|stl?x).*/g)
        .map((line) => line.replaceAll(/\b([wxv])\d+/g, "$1").replace(/\s*\/\/.*|(?<=\[x), #\w+/, ""));
    assert((await special(ours)).length > 40);
    assert.deepEqual(await special(ours), await special(theirs));
  }));

/** Each is what arm_neon.h makes of one instruction. `$0` is a typed operand, and `%0` the same without its type. */
const lanes = (...indices) => `<${indices.length} x i32> <${indices.map((index) => `i32 ${index}`)}>`;
const upper = (operand, count) => `shufflevector $${operand}, $${operand}, ${lanes(...run(count, count))}`;
const splat = (operand, count, ...group) =>
  `shufflevector $${operand}, $${operand}, ${lanes(...run(0, count).map((i) => group[i % group.length]))}`;
const run = (start, count) => Array.from({ length: count }, (_, i) => start + i);
const neon = (type, name, ...operands) => `call ${type} @llvm.aarch64.neon.${name}(${operands.join(", ")})`;
const [B8, B16, H4, H8, S2, S4, D2] = ["8 x i8", "16 x i8", "4 x i16", "8 x i16", "2 x i32", "4 x i32", "2 x i64"]
  .map((type) => `<${type}>`);
const [F4, HALVES, BFLOATS] = ["<4 x float>", "<8 x half>", "<8 x bfloat>"];

// deno-fmt-ignore
const IDIOMS = [
  [/smlal2\b.*\.h\[5\]/, "v4i32 v4i32 v8i16 v8i16", upper(1, 4), splat(2, 4, 5), neon(S4, "smull", `${H4} %b`, `${H4} %a`), "add $0, %c"],
  [/umlsl\b/, "v8i16 v8i16 v8i8 v8i8", neon(H8, "umull", "$1", "$2"), "sub $0, %a"],
  [/umull\b[^]*sub/, "v8i16 v8i16 v8i8 v8i8", neon(H8, "umull", "$1", "$2"), `sub ${H8} %a, %0`],
  [/smull2\b/, "v2i64 v4i32", upper(0, 2), neon(D2, "smull", `${S2} %a`, `${S2} <i32 7, i32 -9>`)],
  [/smull\b/, "v2i64 v4i32 v2i32", upper(0, 2), neon(D2, "smull", `${S2} %a`, "$1")],
  [/sqdmlsl\b.*\.s\[1\]/, "v2i64 v2i64 v2i32 v2i32", splat(2, 2, 1), neon(D2, "sqdmull", "$1", `${S2} %a`), neon(D2, "sqsub", "$0", `${D2} %b`)],
  [/uabal2\b/, "v8i16 v8i16 v16i8 v16i8", upper(1, 8), upper(2, 8), neon(B8, "uabd", `${B8} %a`, `${B8} %b`), `zext ${B8} %c to ${H8}`, "add $0, %d"],
  [/sabdl\b/, "v4i32 v4i16 v4i16", neon(H4, "sabd", "$0", "$1"), `zext ${H4} %a to ${S4}`],
  [/saba\b/, "v4i16 v4i16 v4i16 v4i16", neon(H4, "sabd", "$1", "$2"), "add $0, %a"],
  [/sabd\b/, "v4i16 v4i16 v8i8 v8i8", neon(B8, "sabd", "$1", "$2"), `bitcast ${B8} %a to ${H4}`, "add $0, %b"],
  [/uadalp\b/, "v4i32 v4i32 v8i16", neon(S4, "uaddlp", "$1"), "add $0, %a"],
  [/ursra\b.*#16/, "v8i16 v8i16 v8i16", neon(H8, "urshl", "$1", `${H8} splat (i16 -16)`), "add $0, %a"],
  [/sqrshrun2\b/, "v16i8 v8i8 v8i16", neon(B8, "sqrshrun", "$1", "i32 3"), `shufflevector $0, ${B8} %a, ${lanes(...run(0, 16))}`],
  [/uqxtn\b[^]*uqxtn2\b/, "v8i16 v4i32 v4i32", neon(H4, "uqxtn", "$0"), neon(H4, "uqxtn", "$1"), `shufflevector ${H4} %a, ${H4} %b, ${lanes(...run(0, 8))}`],
  [/sudot\b.*\.4b\[2\]/, "v4i32 v4i32 v16i8 v16i8", splat(1, 16, 8, 9, 10, 11), neon(S4, "usdot", "$0", `${B16} %a`, "$2")],
  [/sdot\b.*\.16b$/m, "v4i32 v4i32 v16i8 v16i8", splat(2, 16, 2, 3, 4, 5), neon(S4, "sdot", "$0", "$1", `${B16} %a`)],
  [/sqrdmlah\b.*\.s\[3\]/, "i32 i32 i32 v4i32", "extractelement $2, i32 3", neon("i32", "sqrdmlah", "$0", "$1", "i32 %a")],
  [/fmulx\b.*\.s\[0\]/, "v4f32 v4f32 f32", `insertelement ${F4} poison, $1, i32 0`, `shufflevector ${F4} %a, ${F4} poison, ${S4} zeroinitializer`, neon(F4, "fmulx", "$0", `${F4} %b`)],
  [/fmlal2\b.*\.h\[7\]/, "v4f32 v4f32 v8f16 v8f16", splat(2, 8, 7), neon(F4, "fmlal2", "$0", "$1", `${HALVES} %a`)],
  [/fcmla\b.*\.h\[3\]/, "v8f16 v8f16 v8f16 v8f16", splat(2, 8, 6, 7), neon(HALVES, "vcmla.rot90", "$0", "$1", `${HALVES} %a`)],
  [/bfdot\b.*\.2h\[1\]/, "v4f32 v4f32 v8bf16 v8bf16", splat(2, 8, 2, 3), neon(F4, "bfdot", "$0", "$1", `${BFLOATS} %a`)],
  [/bfmlalt\b.*\.h\[6\]/, "v4f32 v4f32 v8bf16 v8bf16", splat(2, 8, 6), neon(F4, "bfmlalt", "$0", "$1", `${BFLOATS} %a`)],
  [/pmull2\b/, "v16i8 v2i64 v2i64", "extractelement $0, i32 1", "extractelement $1, i32 1", neon(B16, "pmull64", "i64 %a", "i64 %b")],
  [/pmull\b/, "v16i8 v2i64 v2i64", "extractelement $0, i32 0", "extractelement $1, i32 1", neon(B16, "pmull64", "i64 %a", "i64 %b")],
  [/mls\b.*\.h\[6\]/, "v8i16 v8i16 v8i16 v8i16", splat(2, 8, 6), "mul $1, %a", "sub $0, %b"],
  [/mla\b.*\.s\[1\]/, "v2i32 v2i32 v2i32 v2i32", splat(2, 2, 1), "mul $1, %a", "add $0, %b"],
  [/fmls\b.*\.h\[3\]/, "v8f16 v8f16 v8f16 v8f16", splat(2, 8, 3), "fneg $1", `call ${HALVES} @llvm.fma(${HALVES} %b, ${HALVES} %a, $0)`],
  [/fmul d.*\.d\[1\]/, "f64 f64 v2f64", neon("<2 x double>", "frecpe", "$1"), "extractelement <2 x double> %a, i32 1", "fmul $0, %b"],
  [/ssubl2\b/, "v4i32 v8i16 v8i16", upper(0, 4), upper(1, 4), `sext ${H4} %a to ${S4}`, `sext ${H4} %b to ${S4}`, `sub ${S4} %c, %d`],
  [/ext\b.*8b, #6/, "v4i16 v4i16 v4i16", `shufflevector $0, $1, ${lanes(7, 0, 1, 2)}`],
  [/ext\b.*8b, #3/, "v8i8 v8i8", `shufflevector $0, $0, ${lanes(3, 4, 5, 6, 7, 0, 1, 2)}`],
  [/zip2\b.*4h/, "v4i16 v4i16 v4i16", `shufflevector $0, $1, ${lanes(2, 6, 3, 7)}`],
  [/tbx\b/, "v16i8 v16i8 v16i8", neon(B16, "tbx3", "$0", "$0", "$1", "$0", "$0")],
];

function idiomLines({ steps }, _, operands) {
  const filled = steps.map((step) =>
    step.replaceAll(
      /([$%])(\d)/g,
      (_, sign, index) => sign === "$" ? operands[index] : operands[index].split(" ").at(-1),
    )
  );
  return filled.map((step, i) => i < filled.length - 1 ? `%${"abcd"[i]} = ${step}` : step);
}

toolTest("lanes, upper halves and sums go into the instruction, and keep their values", TOOLS, async () => {
  const idioms = IDIOMS.map(([expected, signature, ...steps]) => ({
    ...row(`${expected}`, "", signature, null),
    steps,
  }));
  const own = { ...bench, linesFor: idiomLines };
  await assertRowsMatchLlc(idioms, { ...own, ways: [{ fileType: "obj" }, { fileType: "asm" }] });
  const functions = unwrap(compile(callsTo(idioms, own).ir, { triple, features: features.split(",") })).split(
    /^call\d+:/m,
  );
  IDIOMS.forEach(([expected], i) => assert.match(functions[i + 1], expected));
});

toolTest("a shift by a constant gives what llc's code does", TOOLS, async () => {
  const shifts = rows().filter(({ name, signature }) => /shl$/.test(name) && /^(v8i8|v4i32|i64)/.test(signature));
  const counts = (each) => ({ 1: { only: [-bitsOf(each), -3, bitsOf(each) - 1] } });
  const chosen = shifts.map((each) => ({ ...each, immediates: counts(each) }));
  // llc takes a plain shift by the whole width to be poison.
  const defined = chosen.map((each) =>
    /\..shl/.test(each.name) ? withCounts(each, 1 - bitsOf(each), bitsOf(each) - 1) : each
  );
  await assertRowsMatchLlc(defined, { ...bench, ways: [{ fileType: "obj" }] });
});

toolTest("exclusive accesses and tags work together", TOOLS, async () => {
  const ir = `define void @increment(ptr %p) {
    entry: br label %again
    again:
      %old = call i64 @llvm.aarch64.ldaxr.p0(ptr elementtype(i8) %p)
      %new = add i64 %old, 1
      %failed = call i32 @llvm.aarch64.stlxr.p0(i64 %new, ptr elementtype(i8) %p)
      %retry = icmp ne i32 %failed, 0
      br i1 %retry, label %again, label %done
    done: ret void }
    define ptr @paint(ptr %p, ptr %base) {
      %tagged = call ptr @llvm.aarch64.tagp.p0(ptr %p, ptr %base, i64 2)
      call void @llvm.aarch64.settag(ptr %tagged, i64 208)
      ret ptr %tagged }
    define ptr @tagAt(ptr %p) { %r = call ptr @llvm.aarch64.ldg(ptr %p, ptr %p) ret ptr %r }`;
  const c = `#include <sys/mman.h>
    #include <sys/prctl.h>
    void increment(void *); char *paint(char *, char *), *tagAt(char *);
    int main() {
      unsigned short word = 0x1ff;
      increment(&word);
      prctl(PR_SET_TAGGED_ADDR_CTRL, PR_TAGGED_ADDR_ENABLE | 0xffff << PR_MTE_TAG_SHIFT, 0, 0, 0);
      char *page = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_MTE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      printf("%x %lx ", word, paint(page + 16, page + (5l << 56)) - page);
      for (int i = 0; i < 15; i++) printf("%ld", (long)tagAt(page + 16 * i) >> 56);
    }`;
  const printed = await machine.run(ir, { c, options: { features: ["+mte"], fileType: "obj" } });
  assert.equal(printed, "100 700000000000010 077777777777770");
});

const CHECKSUM = `define i32 @f(i32 %x) { %r = call i32 @llvm.aarch64.crc32b(i32 %x, i32 %x) ret i32 %r }`;

Deno.test("an AArch64 intrinsic needs its feature, from a processor, an architecture or by name", () => {
  const refusalOf = (options) => compile(CHECKSUM, { triple, ...options }).left?.message;
  assert.match(refusalOf({}), /without the feature "\+crc"/);
  assert.match(refusalOf({ cpu: "cortex-a53", features: ["-crc"] }), /without the feature "\+crc"/);
  for (const options of [{ cpu: "cortex-a53" }, { features: ["+v9.2a"] }, { features: ["+crc", "-neon"] }]) {
    assert.equal(refusalOf(options), undefined);
  }
});

toolTest("Apple's assembler and objects take the intrinsics", TOOLS, () =>
  inFolder(async (folder) => {
    const apple = "arm64-apple-macos14";
    const { ir } = callsTo([...new Map(ROWS.map((each) => [each.needs, each])).values()], bench);
    const [text, assembled, ours] = ["calls.s", "assembled.o", "ours.o"].map((name) => join(folder, name));
    const options = { triple: apple, features: features.split(",") };
    await Deno.writeTextFile(text, unwrap(compile(ir, options)));
    await Deno.writeFile(ours, unwrap(compile(ir, { ...options, fileType: "obj" })));
    await execute(["llvm-mc-22", `-triple=${apple}`, "-filetype=obj", text, "-o", assembled]);
    const words = async (object) => (await execute(["llvm-objdump-22", "-d", object])).match(/(?<=: )[\da-f]{8}\b/g);
    assert.deepEqual(await words(ours), await words(assembled));
  }));
