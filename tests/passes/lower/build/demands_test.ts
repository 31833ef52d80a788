import { compile, type CompileOptions } from "../../../../mod.ts";
import { assert } from "../../../deps.ts";
import { nativeTest } from "../../../support/toolchain.ts";
import { assertRefused, checkFromC } from "./programs.ts";

const empty = (attributes = "") => `define void @f() ${attributes} { ret void }`;
const ARM = { triple: "aarch64-linux-gnu" };

function outcome(ir: string, options?: CompileOptions) {
  const result = compile(ir, options);
  return result._tag === "Left" ? result.left.message : "compiled";
}

Deno.test("an attribute or module flag that demands code is refused by name, unless it is off", () => {
  for (const name of ["split-stack", "interrupt", "sign-return-address", "branch-target-enforcement", "backchain"]) {
    assertRefused(`\n${empty(`"${name}"`)}`, new RegExp(name), 2);
  }
  assert.equal(outcome(empty(`"sign-return-address"="none" "patchable-function-entry"="0" strictfp`)), "compiled");
  const flagged = (on: number) =>
    `${empty()}\n!llvm.module.flags = !{!0}\n!0 = !{i32 8, !"cf-protection-branch", i32 ${on}}`;
  assert.match(outcome(flagged(1), ARM), /cf-protection-branch/);
  assert.equal(outcome(flagged(0), ARM), "compiled");
});

Deno.test("a feature that changes the ABI is refused, unless a later one undoes it", () => {
  assert.match(outcome(empty(), { features: ["-cmov"] }), /"-cmov"/);
  assert.match(outcome(empty(`"target-features"="+cx8,+x32"`)), /"\+x32"/);
  assert.match(outcome(empty(`"target-features"="+call-saved-x9"`), ARM), /call-saved-x9/);
  assert.equal(outcome(empty(`"target-features"="-cmov"`), { features: ["+cmov", "+avx2"] }), "compiled");
});

Deno.test("a wide vector is not passed for a processor that may or may not have a register for it", () => {
  const taking = "define void @f(<16 x float> %v) { ret void }";
  const calling = "define void @f(ptr %g) { call <8 x i64> %g()\nret void }";
  for (const ir of [taking, calling]) {
    assert.match(outcome(ir, { cpu: "future" }), /AVX/);
    for (const options of [{}, { cpu: "haswell" }, { cpu: "znver4" }, { cpu: "znver4", features: ["-avx"] }]) {
      assert.equal(outcome(ir, options), "compiled");
    }
  }
});

Deno.test("other conventions are refused by name", () => {
  for (const name of ["cc11", "x86_regcallcc", "anyregcc", "aarch64_vector_pcs"]) {
    assertRefused(`define ${name} void @f() { ret void }`, new RegExp(name), 1);
  }
  assert.match(outcome("define preserve_nonecc void @f() { ret void }", { triple: "riscv64" }), /"preserve_nonecc"/);
  assert.match(
    outcome('define void @f() "no_caller_saved_registers" { ret void }', ARM),
    /"no_caller_saved_registers"/,
  );
});

nativeTest("debugtrap raises SIGTRAP, and on x86-64 nest is gcc's static chain", (machine) => {
  const nests = machine.name === "x86_64";
  return checkFromC(
    machine,
    `declare void @llvm.debugtrap()
    define void @stop() { call void @llvm.debugtrap()\nret void }
    ${
      nests
        ? "define i64 @inner(ptr nest %p, i64 %x) { %y = load i64, ptr %p\n%r = sub i64 %x, %y\nret i64 %r }"
        : ""
    }`,
    `#include <setjmp.h>
    #include <signal.h>
    void stop(void); long inner(long), two = 2, (*volatile pointer)(long); sigjmp_buf back;
    void caught(int signal) { siglongjmp(back, 1); }`,
    `signal(SIGTRAP, caught); if (!sigsetjmp(back, 1)) { stop(); CHECK(0); }
    ${nests ? "pointer = inner; CHECK(__builtin_call_with_static_chain(pointer(9), &two) == 7)" : ""}`,
  );
});
