import { compile, type CompileOptions } from "../../../mod.ts";
import { assert } from "../../deps.ts";
import { assemble, ours } from "../../support/ptx/harness.ts";
import { toolTest } from "../../support/toolchain.ts";

const EMPTY = "define void @f() { ret void }";
const ALLOCA = "define void @f(i32 %n) { %p = alloca i8, i32 %n  store volatile i8 0, ptr %p  ret void }";
const REDUX = `declare i32 @llvm.nvvm.redux.sync.add(i32, i32)
  define i32 @f(i32 %x) { %r = call i32 @llvm.nvvm.redux.sync.add(i32 %x, i32 -1)  ret i32 %r }`;
const OWN = `define void @f() "target-cpu"="sm_86" { ret void }`;

/** The version and the processor, or else the refusal. */
function headerOf(ir: string, options: CompileOptions = {}) {
  const result = compile(ir, { triple: "nvptx64-nvidia-cuda", ...options });
  return result._tag === "Left"
    ? result.left.message
    : /\.version (.*)\n\.target (.*)/.exec(result.right)!.slice(1).join(" ");
}

Deno.test("the version is the lowest that works, unless one is given", () => {
  assert.equal(headerOf(EMPTY), "6.3 sm_75");
  assert.equal(headerOf(EMPTY, { cpu: "sm_90a" }), "8.0 sm_90a");
  assert.equal(headerOf(ALLOCA), "7.3 sm_75");
  assert.equal(headerOf(ALLOCA, { cpu: "sm_89" }), "7.8 sm_89");
  assert.equal(headerOf(ALLOCA, { features: ["+ptx85"] }), "8.5 sm_75");
});

Deno.test("functions choose the processor, unless one is given", () => {
  assert.equal(headerOf(OWN), "7.1 sm_86");
  assert.equal(headerOf(OWN, { cpu: "sm_80" }), "7.0 sm_80");
});

Deno.test("a refusal names the flag that would do", () => {
  assert.match(headerOf(ALLOCA, { features: ["+ptx70"] }), /needs -mattr=\+ptx73/);
  assert.match(headerOf(EMPTY, { cpu: "sm_90", features: ["+ptx70"] }), /needs -mattr=\+ptx78/);
  assert.match(headerOf(REDUX), /redux.sync.add" for sm_75: it needs -mcpu=sm_80/);
  assert.match(headerOf(EMPTY, { cpu: "sm_42" }), /"sm_42": the processors are sm_50, /);
});

toolTest("ptxas takes the version that we choose, and not the one before", ["ptxas"], async () => {
  for (
    const [ir, cpu] of [
      [ALLOCA, "sm_75"],
      [REDUX, "sm_80"],
      ...["75", "86", "89", "90", "100", "120"].map((n) => [EMPTY, `sm_${n}`]),
    ]
  ) {
    const ptx = ours(ir, { cpu, features: [] });
    const older = ptx.replace(/(?<=\.version ).*/, (now) => now === "7.0" ? "6.5" : (Number(now) - 0.1).toFixed(1));
    await assemble(ptx, cpu);
    await assert.rejects(assemble(older, cpu), /version|ISA/, cpu);
  }
});
