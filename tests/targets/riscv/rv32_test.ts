import { compile } from "../../../mod.ts";
import { assert, join } from "../../deps.ts";
import { compileFor, objectOf, runOn } from "../../support/boards/board.ts";
import { crossCallOn } from "../../support/boards/calls.ts";
import { checkAllWithLlc, checkReports, PROGRAM_TOOLS } from "../../support/boards/programs.ts";
import { type Palette, randomSignature, trickySignatures } from "../../support/signatures.ts";
import { inFolder, toolTest } from "../../support/toolchain.ts";
import { rv32 } from "./board.ts";

const SEED = Number(Deno.env.get("SEED") ?? 1);
const RUNS = Number(Deno.env.get("RUNS") ?? 8);

const [BARE, FULL] = [rv32(""), rv32("m,a,f,d,c")], TOOLS = [...BARE.tools, ...PROGRAM_TOOLS];

for (const [name, board] of Object.entries({ RV32I: BARE, RV32GC: FULL })) {
  toolTest(`C programs give the host's results beside llc's code (${name})`, TOOLS, async () => {
    await checkAllWithLlc(board);
  });
}

toolTest("RV32's assembly gives the host's results at -O0 and -O3", TOOLS, async () => {
  await checkReports(rv32("m,f,c"), "floats", [{ optLevel: 0 }]);
  await checkReports(rv32("m,a,c,zba,zbb,zbs"), "structs", [{ optLevel: 3 }]);
});

const PALETTE: Palette = {
  pointerBits: 32,
  floats: ["half", "float", "float", "double", "double", "fp128"],
  conventions: ["fastcc"],
  namesChangeNothing: false,
};
const ABIS = {
  "ilp32": rv32("m,c"),
  "ilp32f": rv32("m,f"),
  "ilp32d": FULL,
  "ilp32 with D": rv32("m,f,d", "ilp32"),
};

for (const [name, board] of Object.entries(ABIS)) {
  toolTest(`we and llc call each other with any signature (${name})`, TOOLS, () => {
    const random = Array.from({ length: RUNS }, (_, i) => randomSignature(SEED * 100_000 + i, PALETTE));
    return crossCallOn(board, PALETTE, [...trickySignatures(PALETTE), ...random]);
  });
}

Deno.test("RV32 refuses what only RV64 has", () => {
  const refusal = (body, options) =>
    compile(`define void @f(<4 x i32> %v) {\n${body}\nret void }`, { triple: "riscv32", ...options }).left.message;
  assert.match(refusal("", { features: ["+v"] }), /vector registers on RV32/);
  assert.match(refusal("", { features: ["+e"] }), /\+e/);
  assert.match(refusal("", { targetAbi: "lp64" }), /lp64/);
  assert.match(refusal('call void asm "ld a0, 0(sp)", ""()', { fileType: "obj" }), /RV32 has no "ld"/);
});

toolTest("an interrupt handler gives back every register", TOOLS, () =>
  inFolder(async (folder) => {
    const integers = Array.from({ length: 27 }, (_, i) => i + 5), floats = Array.from({ length: 32 }, (_, i) => i);
    const fill = (from) =>
      [
        ...floats.map((i) => `li t0, ${from + i}; fcvt.d.w f${i}, t0`),
        ...integers.map((i) => `li x${i}, ${from + i}`),
      ].join("; ");
    const all = [...integers.map((i) => `~{x${i}}`), ...floats.map((i) => `~{f${i}}`), "~{x1}"].join();
    const check = [
      ...integers.map((i) => `addi x${i}, x${i}, -${i}; or t0, t0, x${i}`),
      ...floats.map((i) => `fcvt.w.d t1, f${i}; addi t1, t1, -${i}; or t0, t0, t1`),
    ].join("; ");
    const ir = `
      define void @busy() noinline { call void asm sideeffect "${fill(100)}", "${all}"()  ret void }
      define void @handler() "interrupt"="machine" {
        %large = alloca [5000 x i8]
        store volatile i8 1, ptr %large
        tail call void @busy()
        ret void
      }
      @level = global float 1.0
      define void @brief() "interrupt"="machine" {
        store volatile float 2.5, ptr @level
        ret void
      }
      define void @main() {
        call void asm sideeffect "${fill(0)}; jal handler; jal brief; ${check}; snez a0, t0; call emit", "${all}"()
        ret void
      }`;
    for (const optLevel of [0, 2] as const) {
      const assembly = compileFor(FULL, ir, { optLevel }) as string;
      assert.equal(assembly.match(/\bmret\b/g).length, 2);
      // A user's program cannot return from a trap.
      const object = await objectOf(FULL, assembly.replaceAll("mret", "ret"), join(folder, "ours"));
      assert.deepEqual([...await runOn(FULL, [object], folder)], [0]);
    }
  }));
