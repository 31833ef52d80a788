import { amdRows } from "../../../targets/x86/intrinsics/amd.ts";
import { wideImmediateRows } from "../../../targets/x86/intrinsics/arithmetic.ts";
import { controlRows } from "../../../targets/x86/intrinsics/control.ts";
import { galoisRows } from "../../../targets/x86/intrinsics/rare.ts";
import { retiredRows } from "../../../targets/x86/intrinsics/retired.ts";
import { assert, join } from "../../deps.ts";
import { linkAndRunWithAvx512, runUnderBochs } from "../../support/bochs/bochs.ts";
import { assertRowsMatchLlc, callsTo, runningOn } from "../../support/intrinsic_rows.ts";
import { execute, inFolder, machineFor, toolTest } from "../../support/toolchain.ts";

const TOOLS = ["llc-22", "llvm-mc-22", "llvm-objdump-22", "x86_64-linux-gnu-gcc", "bochs"];
const { machine } = machineFor("x86_64"), { triple } = machine;

toolTest("each retired intrinsic gives what llc's code does", TOOLS, async () => {
  const rows = retiredRows().filter(({ name }) => !name.includes("4a"));
  await assertRowsMatchLlc(rows, { triple, features: "+avx2,+fma,+f16c,+crc32", run: runningOn("x86_64") });
});

Deno.test("an immediate that once had 32 bits means what its 8 do", () => {
  const { ir } = callsTo(wideImmediateRows(), { triple, features: "", run: runningOn("x86_64") });
  const narrowed = ir.replace(/(?<=@llvm\.x86.*, )i32(?= \d+\))/g, "i8");
  assert.notEqual(narrowed, ir);
  assert.equal(machine.compile(ir, { cpu: "haswell" }), machine.compile(narrowed, { cpu: "haswell" }));
});

toolTest("each of GFNI's intrinsics gives what llc's code does", TOOLS, async () => {
  const bench = { triple, features: "+gfni,+avx", resultBytes: 32, run: linkAndRunWithAvx512 };
  await assertRowsMatchLlc(galoisRows(), bench);
  // Without AVX, llc's code reads unaligned memory and faults.
  await assertRowsMatchLlc(galoisRows().slice(0, 3), { ...bench, ways: [{ features: ["+gfni"], fileType: "obj" }] });
});

toolTest("each of AMD's intrinsics gives what llc's code does", TOOLS, async () => {
  // Bochs takes XOP's shifts for invalid instructions, and gets its permutations of floats wrong.
  const rows = amdRows().filter(({ name }) => !/vpsh[al]|vpermil2/.test(name))
    // Of a field that fills the word, llc gives another upper half, which may be anything.
    .map((row) =>
      row.name.endsWith("insertqi")
        ? { ...row, immediates: { 2: { least: 1, most: 31 }, 3: { least: 0, most: 31 } } }
        : row
    );
  await assertRowsMatchLlc([...rows, ...retiredRows().filter(({ name }) => name.includes("4a"))], {
    triple,
    features: "+xop,+tbm",
    resultBytes: 32,
    async run(driver, object, folder) {
      await execute([`${triple}-gcc`, "-O1", "-w", "-static", driver, object, "-o", join(folder, "program")]);
      return runUnderBochs(join(folder, "program"), undefined, "trinity_apu");
    },
  });
});

Deno.test("XOP's shifts take the counts first", () => {
  const ir = `define <4 x i32> @f(<4 x i32> %value, <4 x i32> %counts) {
    %r = call <4 x i32> @llvm.x86.xop.vpshad(<4 x i32> %value, <4 x i32> %counts)
    ret <4 x i32> %r }`;
  assert.match(machine.compile(ir, { cpu: "bdver1" }), /vpshad %xmm1, %xmm0, %xmm0/);
});

toolTest("XOP's permutations choose from two vectors, and clear lanes by their match bits", TOOLS, async () => {
  const ir = [0, 2, 3].map((control) =>
    `define <4 x float> @f${control}(<4 x float> %x, <4 x float> %y, <4 x i32> %i) {
      %r = call <4 x float> @llvm.x86.xop.vpermil2ps(<4 x float> %x, <4 x float> %y, <4 x i32> %i, i8 ${control})
      ret <4 x float> %r }`
  ).join("\n");
  const c = `typedef float V __attribute__((vector_size(16))); typedef int I __attribute__((vector_size(16)));
    typedef V F(V, V, I); F f0, f2, f3, *all[] = {f0, f2, f3};
    int main() {
      for (int i = 0; i < 12; i++) printf("%g", all[i / 4]((V){1, 2, 3, 4}, (V){5, 6, 7, 8}, (I){1, 6, 11, 12})[i % 4]);
    }`;
  assert.equal(await machine.run(ir, { c, options: { cpu: "bdver1" } }), "2745" + "2700" + "0045");
});

/** What each of an instruction's registers holds there, and its immediates: all that straight code can show. */
function effectsOf(listing: string) {
  const FIXED = { eax: "a", rax: "a", ecx: "c", rcx: "c", edx: "d", rdx: "d", ebx: "b", rbx: "b" };
  return listing.split(/^\w+ <\w+>:$/m).slice(1).map((body) => {
    const held = new Map<string, string>(), effects: string[] = [];
    const unit = (name: string) => FIXED[name] ?? name.replace(/^e|(?<=\d)d$/, "").replace(/^r(?=\D)/, "");
    for (const [, mnemonic, operands] of body.matchAll(/\t(\w+)\t?([^#\n]*)/g)) {
      const [, number, source, target] = /^(?:\$(-?\w+)|%(\w+)), %(\w+)\s*$/.exec(operands) ?? [];
      if (/^mov[lq]$/.test(mnemonic) && target) held.set(unit(target), number ?? held.get(unit(source))!);
      else if (mnemonic === "xorl" && source === target) held.set(unit(target), "0x0");
      else if (!/^(ret|nop|push|pop|movz|j|xchg|xor|mov[blq]$)/.test(mnemonic) || /f[lq]$/.test(mnemonic)) {
        const named = operands.replace(/%(\w+)/g, (_, name) => held.get(unit(name)) ?? "?").replace(/[()]/g, "").trim();
        const implied = Object.entries(IMPLIED).find(([names]) => new RegExp(`^(${names})`).test(mnemonic))?.[1] ?? "";
        effects.push(
          [mnemonic, /^(set|xbegin)/.test(mnemonic) ? "" : named, ...[...implied].map((name) => held.get(name))].join(
            " ",
          ),
        );
      }
    }
    return effects.join("; ");
  });
}

const IMPLIED = {
  "xsave|xrstor|umwait|tpause": "ad",
  "xsetbv|wrpkru|monitorx": "acd",
  "mwaitx": "abc",
  "rdpkru|rdpmc|rdpru": "c",
  "clzero": "a",
};

toolTest(
  "an intrinsic for the system gives its instruction the operands that llc does",
  TOOLS,
  () =>
    inFolder(async (folder) => {
      const rows = controlRows();
      const features = [...new Set(rows.flatMap(({ needs }) => needs ? [`+${needs.split("|")[0]}`] : []))];
      const ir = rows.map(({ name, signature }, index) => {
        const [result, ...words] = signature.split(" ");
        const given = words.map((word, i) =>
          word === "ptr" ? `ptr inttoptr (i64 ${101 + i} to ptr)` : `${word} ${11 + i}`
        );
        const [saving, saved] = result === "void" ? ["", ""] : ["%r = ", "%r"];
        return `define ${result} @f${index}() { ${saving}call ${result} @llvm.${name}(${given})  ret ${result} ${saved} }`;
      }).join("\n");
      const [source, theirs] = ["calls.ll", "theirs.o"].map((name) => join(folder, name));
      await Deno.writeTextFile(source, ir);
      await execute([
        "llc-22",
        `-mtriple=${triple}`,
        `-mattr=${features},+shstk,+fxsr`,
        "-filetype=obj",
        source,
        "-o",
        theirs,
      ]);
      const effects = async (object: string) =>
        effectsOf(await execute(["llvm-objdump-22", "-d", "--no-show-raw-insn", object]))
          .map((text, i) => `${rows[i].name}: ${text.replace(/; (sh[lr]|or|lea)q.*/, "")}`);
      const expected = await effects(theirs);
      assert(expected.length === rows.length && expected.includes("x86.xsetbv: xsetbv  0xd 0xb 0xc"));
      for (const optLevel of [0, 2] as const) {
        const ours = await machine.write(join(folder, "ours"), ir, { features, optLevel, fileType: "obj" });
        assert.deepEqual(await effects(ours), expected);
      }
    }),
);

toolTest("reading and writing the flags leaves the locals alone", TOOLS, async () => {
  const ir = `define i64 @f(i64 %n) {
    %local = alloca i64
    store volatile i64 %n, ptr %local
    call void @llvm.x86.flags.write.u64(i64 2097154)
    %flags = call i64 @llvm.x86.flags.read.u64()
    %id = and i64 %flags, 2097152
    %kept = load volatile i64, ptr %local
    %sum = add i64 %id, %kept
    ret i64 %sum }`;
  const c = `long f(long); int main() { printf("%ld", f(5)); }`;
  for (const optLevel of [0, 2] as const) assert.equal(await machine.run(ir, { c, options: { optLevel } }), "2097157");
});
