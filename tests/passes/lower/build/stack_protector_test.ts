import { assert } from "../../../deps.ts";
import { everyMachineTest, nativeTest } from "../../../support/toolchain.ts";
import { checkFromC } from "./programs.ts";

nativeTest("a write past an array is caught on each way out, and reaches no other local", (machine) => {
  const overflowing = (name: string, ending: string, array = "alloca [16 x i8]") =>
    `define i32 @${name}(i64 %n) sspstrong {
       %before = alloca i64
       %array = ${array}
       %after = alloca i64
       store volatile i64 7, ptr %before
       store volatile i64 7, ptr %after
       call void @fill(ptr %array, i64 %n, ptr %before, ptr %after)
       ${ending}
     }`;
  return checkFromC(
    machine,
    `declare void @fill(ptr, i64, ptr, ptr)
     declare i32 @last(i64)
     ${overflowing("plain", "ret i32 5")}
     ${overflowing("tail", "%r = tail call i32 @last(i64 %n)\nret i32 %r")}
     ${overflowing("must", "%r = musttail call i32 @last(i64 %n)\nret i32 %r")}
     ${
      overflowing("dynamic", "ret i32 5", "alloca [16 x i8]\n%more = alloca i8, i64 %n\nstore volatile i8 0, ptr %more")
    }`,
    `#include <setjmp.h>
     int plain(long), tail(long), must(long), dynamic(long);
     static jmp_buf caught;
     void __stack_chk_fail(void) { longjmp(caught, 1); }
     int last(long n) { return 5; }
     void fill(char *array, long n, long *before, long *after) {
       memset(array, 'x', n);
       CHECK(*before == 7 && *after == 7);
     }
     static int isCaught(int (*f)(long), long n) { if (setjmp(caught)) return 1; CHECK(f(n) == 5); return 0; }`,
    ["plain", "tail", "must", "dynamic"].map((f) => `CHECK(!isCaught(${f}, 16)); CHECK(isCaught(${f}, 17))`).join(";"),
  );
});

everyMachineTest("each level of protection guards the functions that it should", (machine) => {
  const levels = ["", "ssp", "sspstrong", "sspreq"];
  const weakestThatGuards = [
    ["ssp", "%a = alloca [8 x i8]"],
    ["ssp", "%a = alloca { i32, [2 x [8 x i8]] }"],
    ["ssp", "%a = alloca i32, i32 %n"],
    ["sspstrong", "%a = alloca [7 x i8]"],
    ["sspstrong", "%a = alloca [8 x i32]"],
    ["sspstrong", "%a = alloca i32\nstore ptr %a, ptr %p"],
    ["sspreq", "%a = alloca i32\nstore i32 %n, ptr %a"],
  ];
  for (const [weakest, body] of weakestThatGuards) {
    for (const level of levels) {
      const assembly = machine.compile(`define void @f(i32 %n, ptr %p) ${level} {\n${body}\nret void }`);
      const expected = levels.indexOf(level) >= levels.indexOf(weakest);
      assert.equal(assembly.includes("__stack_chk_fail"), expected, `${level}: ${body}`);
    }
  }
});

nativeTest("llvm.stackguard gives the C library's secret", (machine) =>
  checkFromC(
    machine,
    `declare ptr @llvm.stackguard()
     define ptr @guard() {
       %guard = call ptr @llvm.stackguard()
       ret ptr %guard
     }`,
    "long guard(void); extern long __stack_chk_guard;",
    machine.name === "x86_64"
      ? `long secret; __asm__("mov %%fs:40, %0" : "=r"(secret)); CHECK(guard() == secret)`
      : "CHECK(guard() == __stack_chk_guard)",
  ));
