import { compile } from "../../../mod.ts";
import { assert } from "../../deps.ts";
import { machineFor, toolTest } from "../../support/toolchain.ts";

const { machine, programs } = machineFor("arm");

/** Loads one value of each of these types, runs `between`, and stores them back the other way round. */
function juggler(types, between) {
  const at = (i) => `getelementptr (double, ptr @cells, i32 ${i})`;
  return `@cells = external dso_local global [64 x double]
    declare void @scramble()
    define void @juggle() {
      ${types.map((type, i) => `%v${i} = load volatile ${type}, ptr ${at(i)}`).join("\n")}
      ${between}
      ${types.map((type, i) => `store volatile ${type} %v${i}, ptr ${at(63 - i)}`).join("\n")}
      ret void
    }`;
}

/** The caller keeps values in every callee-saved float register, and the callee destroys all the others. */
function driver(count) {
  return `#include <stdio.h>
    #include <string.h>
    unsigned long long cells[64];
    void juggle(void);
    void scramble(void) { asm volatile("vldmia %0, {d0-d7}" :: "r"(cells + 40) : "d0", "d1", "d2", "d3", "d4", "d5", "d6", "d7"); }
    int main(void) {
      unsigned long long before[8] = {11, 12, 13, 14, 15, 16, 17, 18}, after[8], first[64];
      for (int i = 0; i < 64; i++) first[i] = cells[i] = 0x4010000040200000ull + i * 0x100000001ull;
      asm volatile("vldmia %0, {d8-d15}; bl juggle; vstmia %1, {d8-d15}" :: "r"(before), "r"(after)
        : "r0", "r1", "r2", "r3", "ip", "lr", "cc", "memory", "d0", "d1", "d2", "d3", "d4", "d5", "d6", "d7",
          "d8", "d9", "d10", "d11", "d12", "d13", "d14", "d15");
      printf("%d ", memcmp(before, after, sizeof before));
      for (int i = 0; i < ${count}; i++) {
        putchar(cells[63 - i] == first[i] ? 'd' : (unsigned)cells[63 - i] == (unsigned)first[i] ? 'f' : '?');
      }
    }`;
}

const FLOATS = Array(32).fill("float");
const MIXED = Array.from({ length: 30 }, (_, i) => i % 3 === 1 ? "double" : "float");

Deno.test("32 floats are live at once without a spill", () => {
  const assembly = machine.compile(juggler(FLOATS, ""));
  assert.equal(new Set(assembly.match(/\bs\d+\b/g)).size, 32);
  assert.doesNotMatch(assembly, /\[sp/);
});

toolTest("floats and doubles survive calls and clobbers, and so do the caller's", programs, async () => {
  const call = "call void @scramble()";
  const clobber = `call void asm sideeffect "vmov.f32 s17, #1.0; vmov.f64 d1, #1.0", "~{s17},~{d1},~{s2}"()`;
  for (
    const [types, between] of [[FLOATS, ""], [FLOATS, call], [MIXED, call], [MIXED, clobber], [["float"], clobber]]
  ) {
    for (const optLevel of [0, 2]) {
      const printed = await machine.run(juggler(types, between), { c: driver(types.length), options: { optLevel } });
      assert.equal(printed, "0 " + types.map((type) => type[0]).join(""));
    }
  }
});

toolTest("inline assembly names single registers, odd ones too, beside the double ones", programs, async () => {
  const ir = `define float @odd(float %a, float %b, double %c) {
      %r = call float asm "vcvt.f32.f64 s4, d0; vsub.f32 s5, s3, s2; vadd.f32 s5, s5, s4",
        "={s5},{s3},{s2},{d0},~{s4}"(float %a, float %b, double %c)
      ret float %r
    }
    define float @inside(float %a, float %b) {
      %r = call float asm "vmov.f32 s1, #2.0; vmul.f32 s0, $1, s1; vsub.f32 s0, s0, $2", "={s0},t,w,~{d0}"(float %a, float %b)
      ret float %r
    }`;
  const c = `#include <stdio.h>
    float odd(float, float, double), inside(float, float);
    int main(void) { printf("%g %g", odd(9, 2, 100), inside(9, 2)); }`;
  for (const optLevel of [0, 2]) assert.equal(await machine.run(ir, { c, options: { optLevel } }), "107 16");
});

Deno.test("inline assembly whose named registers overlap is refused", () => {
  for (
    const [type, constraints, reason] of [
      ["float", "=t,{s1},{d0}", /two inputs are in d0/],
      ["double", "=&{d1},{s2},{d0}", /an input is in a part of d1, which is written early/],
    ]
  ) {
    const ir = `define ${type} @f(float %a, double %b) {
      %r = call ${type} asm "nop", "${constraints}"(float %a, double %b)
      ret ${type} %r
    }`;
    assert.match(compile(ir, { triple: machine.triple }).left.message, reason);
  }
});
