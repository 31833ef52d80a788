import { assert } from "../../deps.ts";
import { assemble, Device, ours, ptxTest } from "../../support/ptx/harness.ts";
import { toolTest } from "../../support/toolchain.ts";
import { kernel, moduleOf, resultsOf, times } from "./per_thread.ts";
import { assertRefused } from "./refused.ts";

const CASES: Record<string, [code: string, expected: (t: number) => number]> = {
  special: [`%r = call i32 asm "mov.u32 $0, %laneid;", "=r"()`, (t) => t],
  immediate: [`%r = call i32 asm "mad.lo.s32 $0, $1, $2, $3;", "=r,r,n,r"(i32 %t, i32 -3, i32 7)`, (t) => 7 - 3 * t],
  tied: [
    `%sum = call i32 asm "add.s32 $0, $0, 10;", "=r,0"(i32 %t)
    %r = mul i32 %sum, %t`,
    (t) => (t + 10) * t,
  ],
  widths: [
    `%short = trunc i32 %t to i16
    %float = call float asm "cvt.rn.f32.s16 $0, $1;", "=f,h"(i16 %short)
    %double = call double asm "cvt.f64.f32 $0, $1;", "=d,f"(float %float)
    %long = call i64 asm "cvt.rzi.s64.f64 $0, $1;", "=l,d"(double %double)
    %r = trunc i64 %long to i32`,
    (t) => t,
  ],
  predicates: [
    `%big = call i1 asm "setp.gt.s32 $0, $1, 1;", "=b,r"(i32 %t)
    %r = call i32 asm "selp.b32 $0, 8, 9, $1;", "=r,b"(i1 %big)`,
    (t) => t > 1 ? 8 : 9,
  ],
  two_results: [
    `%pair = call {i32, i32} asm "mov.b64 {$0, $1}, $2;", "=r,=r,l"(i64 21474836483)
    %low = extractvalue {i32, i32} %pair, 0
    %high = extractvalue {i32, i32} %pair, 1
    %r = sub i32 %high, %low`,
    () => 2,
  ],
  scopes: [
    times(
      2,
      (i) =>
        `%v${i} = call i32 asm "{ .reg .pred q; setp.eq.s32 q, $1, ${i}; mov.b32 $0, 0; @q mov.b32 $0, ${i + 4}; }",
        "=&r,r"(i32 %t)`,
    ).join("\n") + "\n%r = add i32 %v0, %v1",
    (t) => t < 2 ? t + 4 : 0,
  ],
  memory: [
    `%at = getelementptr i32, ptr %p, i32 %t
    store i32 1, ptr %at
    call void asm sideeffect "red.add.u32 [$0], $1;", "l,r,~{memory}"(ptr %at, i32 %t)
    %r = load i32, ptr %at`,
    (t) => t + 1,
  ],
  written_early: [
    `br label %loop
  loop:
    %x = phi i32 [%t, %entry], [%r, %loop]
    %r = call i32 asm "mov.b32 $0, 30; add.s32 $0, $0, $1;", "=&r,r"(i32 %x)
    %again = icmp ult i32 %r, 70
    br i1 %again, label %loop, label %done
  done:`,
    (t) => t + 90,
  ],
};

const MODULE = moduleOf(...Object.entries(CASES).map(([name, [code]]) => kernel(code, name)));

ptxTest("inline PTX gets its operands and gives its results", (toPtx) => {
  const device = new Device(toPtx(MODULE));
  for (const [name, [, expected]] of Object.entries(CASES)) {
    assert.deepEqual(resultsOf(device, name, 4, new Int32Array(4)), times(4, expected), name);
  }
});

toolTest("ptxas accepts inline PTX", ["ptxas"], async () => void await assemble(ours(MODULE)));

Deno.test("refuses constraints that PTX has no register for", () => {
  const calling = (call: string) => `define void @f(i64 %x) { call void asm sideeffect ${call} ret void }`;
  assertRefused(calling(`"// $0", "x"(i64 %x)`), /"x"/);
  assertRefused(calling(`"// $0", "n"(i64 %x)`), /"n"/);
  assertRefused(calling(`"// $0", "h"(i64 %x)`), /"h"/);
});
