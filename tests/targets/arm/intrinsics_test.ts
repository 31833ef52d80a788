import type { IntrinsicRow } from "../../../core/target/intrinsic_row.ts";
import { compile } from "../../../mod.ts";
import type { ShiftRow } from "../../../targets/arm/intrinsics/shifts.ts";
import { systemRows } from "../../../targets/arm/intrinsics/system.ts";
import { rows } from "../../../targets/arm/intrinsics/table.ts";
import { assert, join } from "../../deps.ts";
import { assertRowsMatchLlc, type Bench, callsTo, runningOn } from "../../support/intrinsic_rows.ts";
import { execute, inFolder, machineFor, toolTest } from "../../support/toolchain.ts";

const { machine, programs } = machineFor("arm");
const TOOLS = ["llc-22", "llvm-mc-22", "llvm-objdump-22", ...programs];

const BENCH: Bench = {
  triple: "armv7-linux-gnueabihf",
  features: "+armv8.6-a,+fullfp16",
  run: runningOn("arm", "max"),
  comparesNans: true,
  resultBytes: 64,
  rounds: 24,
  ways: [{ optLevel: 2 }, { optLevel: 0 }],
};

const SYSTEM = systemRows();
const isExclusive = ({ name }: IntrinsicRow) => /^arm\.(ld|st).exd?$/.test(name);

/** A shift is called with constant counts, and an access with an alignment that holds. */
function asCalled(row: IntrinsicRow | ShiftRow): IntrinsicRow[] {
  const last = row.signature.split(" ").length - 2;
  if ("counts" in row) return [{ ...row, immediates: { [last]: row.counts } }, ...row.takesAny ? [row] : []];
  if (!/\.v(ld|st)\d(dup|lane)?$/.test(row.name)) return [row];
  return [{ ...row, immediates: { ...row.immediates, [last]: { least: 16, most: 16 } } }];
}

toolTest("each intrinsic gives what llc's code does", TOOLS, async () => {
  const chosen = rows().filter(({ name }) => name !== "arm.sel" && !SYSTEM.some((other) => other.name === name));
  await assertRowsMatchLlc(chosen.flatMap(asCalled), BENCH);
});

toolTest("those that are written as their encodings do so in Thumb state too", TOOLS, async () => {
  const chosen = rows().filter(({ name }) => /(dot|mmla|bfmlal.|2bf)$/.test(name));
  const thumb = {
    triple: "thumbv7-linux-gnueabihf",
    features: `${BENCH.features},+thumb-mode`,
    ways: [{ optLevel: 2 }],
  };
  await assertRowsMatchLlc(chosen, { ...BENCH, ...thumb });
});

toolTest("what cannot be run has the instruction that llc gives it", TOOLS, () =>
  inFolder(async (folder) => {
    // Coprocessors 10 and 11 are the float unit, whose instructions have other names.
    const chosen = SYSTEM.filter((row) => !isExclusive(row)).map((row) =>
      /^arm\.(m[cr]|cdp|ldc|stc)/.test(row.name)
        ? { ...row, immediates: { ...row.immediates, 0: { least: 14, most: 15 } } }
        : row
    );
    const { ir, names } = callsTo(chosen, BENCH);
    const [source, ours, theirs] = ["calls.ll", "ours.o", "theirs.o"].map((name) => join(folder, name));
    await Deno.writeTextFile(source, ir);
    await execute(["llc-22", `-mtriple=${BENCH.triple}`, "-filetype=obj", source, "-o", theirs]);
    await execute([programs[0], "-c", await machine.write(join(folder, "ours"), ir), "-o", ours]);
    const special = async (object: string) =>
      (await execute(["llvm-objdump-22", "-d", "--triple=armv7", "--mattr=+vfp3", object]))
        .match(/(?<=\t)([di][ms]b|p?ssbb|dbg|hint|nop|udf|clrex|vm[rs]{2}|m[cr]{2,3}2?|cdp2?|(ld|st)c2?l?)\b.*/g)!
        .map((line) => line.replace(/\b(r\d+|lr)\b/g, "r"));
    assert.equal((await special(ours)).length, names.length);
    assert.deepEqual(await special(ours), await special(theirs));
  }));

toolTest("exclusive accesses update memory, and `sel` sees which lanes carried", programs, async () => {
  const retrying = (name: string, body: string) =>
    `define void @${name}(ptr %p) { br label %again
     again: ${body}
       %failed = icmp ne i32 %status, 0
       br i1 %failed, label %again, label %done
     done: ret void }`;
  const updates = [["ldrex", "strex"], ["ldaex", "stlex"]].flatMap(([load, store]) => [
    ...[8, 16, 32].map((bits) =>
      retrying(
        `${load}${bits}`,
        `%old = call i32 @llvm.arm.${load}.p0(ptr elementtype(i${bits}) %p)
         %new = add i32 %old, 1
         %status = call i32 @llvm.arm.${store}.p0(i32 %new, ptr elementtype(i${bits}) %p)`,
      )
    ),
    retrying(
      `${load}64`,
      `%old = call {i32, i32} @llvm.arm.${load}d(ptr %p)
       %low = extractvalue {i32, i32} %old, 0
       %high = extractvalue {i32, i32} %old, 1
       %status = call i32 @llvm.arm.${store}d(i32 %high, i32 %low, ptr %p)`,
    ),
  ]);
  const ir = `${updates.join("\n")}
    define i32 @greatest(i32 %a, i32 %b) {
      call i32 @llvm.arm.usub8(i32 %a, i32 %b)
      %r = call i32 @llvm.arm.sel(i32 %a, i32 %b)
      ret i32 %r }`;
  const names = ["ldrex", "ldaex"].flatMap((load) => [8, 16, 32, 64].map((bits) => load + bits));
  const c = `void ${names.map((name) => `${name}(void *)`)}; int greatest(int, int);
    int main() {
      unsigned long long x;
      ${names.map((name) => `x = 0x7ffffffffull; ${name}(&x); printf("%llx ", x);`).join("")}
      printf("%x", greatest(0x10ff0280, 0x2001037f));
    }`;
  for (const optLevel of [0, 2] as const) {
    const printed = await machine.run(ir, { c, options: { cpu: "cortex-a53", optLevel } });
    assert.equal(printed, "7ffffff00 7ffff0000 700000000 ffffffff00000007 ".repeat(2) + "20ff0380");
  }
});

Deno.test("an intrinsic is refused without its feature, its float unit or its constant", () => {
  const refusalOf = (attributes: string, count: string) => {
    const result = compile(
      `define void @f(ptr %p) ${attributes} { %v = load <8 x i8>, ptr %p
         %r = call <8 x i8> @llvm.arm.neon.vqshiftsu.v8i8(<8 x i8> %v, <8 x i8> ${count})
         store <8 x i8> %r, ptr %p ret void }`,
      { triple: "arm-linux-gnueabi" },
    );
    return result._tag === "Left" ? `${result.left.line}: ${result.left.message}` : result.right;
  };
  const neon = '"target-features"="+neon"';
  assert.match(refusalOf(neon, "splat (i8 7)"), /vqshlu/);
  assert.match(refusalOf("", "splat (i8 7)"), /^2: .* without the feature "\+neon"/);
  assert.match(refusalOf(`${neon} "use-soft-float"="true"`, "splat (i8 7)"), /^2: .* with soft floats/);
  for (const count of ["%v", "splat (i8 8)"]) assert.match(refusalOf(neon, count), /^2: .* one constant from 0 to 7/);
});
