import { everyMachineTest } from "../../../support/toolchain.ts";
import { checkFromC } from "./programs.ts";

everyMachineTest("a branch on and and or keeps its meaning, and its phis", async (machine) => {
  const forms = [
    ["and i1 A, B", "&&"],
    ["or i1 A, B", "||"],
    ["select i1 A, i1 B, i1 false", "&&"],
    ["select i1 A, i1 true, i1 B", "||"],
  ];
  const pairs = forms.flatMap((inner) => forms.map((outer) => [inner, outer]));
  const ir = pairs.map(([[inner], [outer]], i) =>
    `define i32 @f${i}(i32 %a, i32 %b, double %c) {
     entry:
       %p = icmp sgt i32 %a, 0
       %q = icmp ult i32 %b, 2
       %r = fcmp one double %c, 0.0
       %inner = ${inner.replace("A", "%p").replace("B", "%q")}
       %outer = ${outer.replace("A", i % 3 ? "%inner" : "%r").replace("B", i % 3 ? "%r" : "%inner")}
       %sum = add i32 %a, 100
       br i1 %outer, label %join, label %no
     no:
       br label %join
     join:
       %result = phi i32 [ %sum, %entry ], [ %b, %no ]
       ret i32 %result
     }`
  );
  const checks = pairs.map(([[, inner], [, outer]], i) =>
    `CHECK(f${i}(a, b, c) == (((a > 0 ${inner} b < 2u) ${outer} c != 0) ? a + 100 : b));`
  );
  await checkFromC(
    machine,
    ir.join("\n"),
    pairs.map((_, i) => `int f${i}(int, int, double);`).join(""),
    `for (int a = -1; a < 2; a++) for (int b = -1; b < 3; b++) for (int c = 0; c < 2; c++) { ${checks.join("")} }`,
  );
});

everyMachineTest("indirectbr reaches its labels, from one place or several", (machine) =>
  checkFromC(
    machine,
    `@labels = constant [2 x ptr] [ptr blockaddress(@one, %twice), ptr blockaddress(@one, %end)]
     define i32 @one(ptr %program) {
     entry:
       br label %twice
     twice:
       %value = phi i32 [ 1, %entry ], [ %doubled, %twice ]
       %at = phi ptr [ %program, %entry ], [ %next, %twice ]
       %doubled = shl i32 %value, 1
       %next = getelementptr i8, ptr %at, i64 1
       %code = load i8, ptr %at
       %place = getelementptr ptr, ptr @labels, i8 %code
       %label = load ptr, ptr %place
       indirectbr ptr %label, [label %twice, label %end]
     end:
       ret i32 %doubled
     }
     define i32 @several(i1 %early, i1 %left) {
     entry:
       %label = select i1 %left, ptr blockaddress(@several, %a), ptr blockaddress(@several, %b)
       br i1 %early, label %first, label %second
     first:
       indirectbr ptr %label, [label %a, label %b]
     second:
       indirectbr ptr %label, [label %b, label %a]
     a:
       %x = phi i32 [ 1, %first ], [ 2, %second ]
       ret i32 %x
     b:
       %y = phi i32 [ 3, %first ], [ 4, %second ]
       ret i32 %y
     }`,
    "int one(char *), several(_Bool, _Bool);",
    `CHECK(one("\\0\\0\\1") == 8);
     CHECK(several(1, 1) == 1 && several(0, 1) == 2 && several(1, 0) == 3 && several(0, 0) == 4)`,
  ));

everyMachineTest("a label that nothing jumps to still has an address", (machine) =>
  checkFromC(
    machine,
    `; blockaddress(@missing, %block) in a comment means nothing
     @dead = constant ptr blockaddress(@owner, %dead)
     define void @owner() {
       br label %live
     live:
       ret void
     dead:
       ret void
     }
     define ptr @live() { ret ptr blockaddress(@owner, %live) }`,
    "extern void *dead; void *live(void);",
    "CHECK(dead && live() && dead != live())",
  ));
