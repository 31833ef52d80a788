import { assert } from "../../../deps.ts";
import { everyMachineTest, nativeTest } from "../../../support/toolchain.ts";
import { assertRefused } from "../build/programs.ts";

/** Each defines `%wrong`, which is always false, from the unknown `%n` and `%p`. */
const NEVER = [
  "%wrong = call i1 @llvm.is.constant.i32(i32 %n)",
  "%wrong = call i1 @llvm.is.constant.p0(ptr @table)",
  `%known = call i1 @llvm.is.constant.v2i32(<2 x i32> <i32 1, i32 2>)
   %wrong = xor i1 %known, true`,
  `%known = call i1 @llvm.is.constant.i32(i32 %n)
   %wide = zext i1 %known to i64
   %hinted = call i64 @llvm.expect.i64(i64 %wide, i64 0)
   %wrong = icmp ne i64 %hinted, 0`,
  `%known = call i1 @llvm.is.constant.i32(i32 %n)
   %large = icmp sgt i32 %n, 3
   %wrong = and i1 %large, %known`,
  `%known = call i1 @llvm.is.constant.i32(i32 %n)
   %large = icmp sgt i32 %n, 3
   %wrong = select i1 %known, i1 %large, i1 false`,
  `%known = call i1 @llvm.is.constant.i32(i32 %n)
   br i1 %known, label %right, label %join
   right: %large = icmp sgt i32 %n, 3
   br label %join
   join: %wrong = phi i1 [false, %entry], [%large, %right]`,
  `%known = call i1 @llvm.is.constant.i32(i32 %n)
   br label %loop
   loop: %wrong = phi i1 [%known, %entry], [%wrong, %loop]
   %i = phi i32 [0, %entry], [%j, %loop]
   %j = add i32 %i, 1
   %more = icmp slt i32 %j, %n
   br i1 %more, label %loop, label %after
   after:`,
  `call i1 @llvm.is.constant.i32(i32 %n)
   %known = call i1 @llvm.is.constant.i32(i32 %n)
   %place = select i1 %known, ptr @undefined, ptr @table
   %first = load volatile i32, ptr %place
   %wrong = freeze i1 %known`,
  `%size = call i32 @llvm.objectsize.i32.p0(ptr %p, i1 false, i1 true, i1 false)
   %wrong = icmp ult i32 %size, %n`,
  `%size = call i32 @llvm.objectsize.i32.p0(ptr %p, i1 true, i1 true, i1 false)
   switch i32 %size, label %other [i32 7, label %never i32 0, label %join]
   other: br label %join
   join: %wrong = phi i1 [false, %entry], [true, %other]`,
  `%size = call i32 @llvm.objectsize.i32.p0(ptr @table, i1 false, i1 true, i1 false)
   %capped = call i32 @llvm.umin.i32(i32 %size, i32 100)
   %known = call i1 @llvm.is.constant.i32(i32 %capped)
   %wrong = xor i1 %known, true`,
];

for (const optLevel of [0, 2]) {
  everyMachineTest(`an arm that a query rules out is dropped at -O${optLevel}`, async (machine) => {
    const functions = NEVER.map((code, i) =>
      `define i32 @f${i}(i32 %n, ptr %p) {
       entry: ${code}
         br i1 %wrong, label %never, label %done
       never:
         call void @undefined()
         call void asm sideeffect "", "i"(i32 %n)
         %again = icmp eq i32 %n, 0
         br i1 %again, label %never, label %done
       done: ret i32 ${i}
       }`
    );
    const ir = `@table = global [9 x i32] zeroinitializer\ndeclare void @undefined()\n${functions.join("\n")}`;
    const calls = NEVER.map((_, i) => `{ int f${i}(int, void *); printf("%d ", f${i}(5, 0)); }`);
    const c = `#include <stdio.h>\nint main(void) { ${calls.join("")} }`;
    assert.equal(await machine.run(ir, { c, options: { optLevel } }), NEVER.map((_, i) => `${i} `).join(""));
  });
}

/** Code that defines `%q`, and the least and the most that lies beyond it. */
const SIZES = [
  ["%q = getelementptr i8, ptr %local, i64 3", 17, 17],
  ["%q = getelementptr i8, ptr %local, i64 25", 0, 0],
  ["%q = getelementptr i8, ptr %local, i64 -1", 0, -1],
  ["%q = getelementptr i8, ptr %local, i64 %n", 0, -1],
  ["%q = alloca i32, i8 200", 800, 800],
  ["%q = alloca i32, i64 %n", 0, -1],
  ["%q = getelementptr { i8, [3 x i32] }, ptr @table, i64 1, i32 1, i64 2", 8, 8],
  ["%q = getelementptr i8, ptr getelementptr (i8, ptr @table, i64 30), i64 -4", 10, 10],
  ["%q = getelementptr i8, ptr @replaceable, i64 0", 0, -1],
  ["%q = select i1 %choice, ptr %local, ptr @table", 20, 36],
  ["%q = select i1 %choice, ptr %local, ptr @replaceable", 0, -1],
  ["br i1 %choice, label %a, label %b\na: br label %b\nb: %q = phi ptr [%local, %entry], [@table, %a]", 20, 36],
  [
    `br label %a
     a: %q = phi ptr [%local, %entry], [%next, %a]
     %next = getelementptr i8, ptr %q, i64 1
     br i1 %choice, label %b, label %a
     b:`,
    0,
    -1,
  ],
  ["%q = call ptr @calloc(i64 6, i64 7)", 42, 42],
  ["%q = call ptr @calloc(i64 %n, i64 7)", 0, -1],
];

nativeTest("llvm.objectsize knows locals, variables and allocations", async (machine) => {
  const functions = SIZES.map(([code], i) =>
    `define void @f${i}(i64 %n) {
     entry:
       %local = alloca [20 x i8]
       %choice = icmp eq i64 %n, 1
       ${code}
       %least = call i64 @llvm.objectsize.i64.p0(ptr %q, i1 true, i1 true, i1 false)
       %most = call i64 @llvm.objectsize.i64.p0(ptr %q, i1 false, i1 true, i1 false)
       call void @show(i64 %least, i64 %most)
       ret void
     }`
  );
  const ir = `@table = global [9 x i32] zeroinitializer
    @replaceable = weak global [9 x i32] zeroinitializer
    declare ptr @calloc(i64, i64) allocsize(0, 1)
    declare void @show(i64, i64)
    ${functions.join("\n")}`;
  const c = `#include <stdio.h>
    void show(long least, long most) { printf("%ld %ld\\n", least, most); }
    int main(void) { ${SIZES.map((_, i) => `{ void f${i}(long); f${i}(1); }`).join("")} }`;
  const expected = SIZES.map(([, least, most]) => `${least} ${most}\n`).join("");
  for (const optLevel of [0, 2]) assert.equal(await machine.run(ir, { c, options: { optLevel } }), expected);
});

Deno.test("a query of the wrong type is refused", () =>
  assertRefused(
    `define i64 @f(ptr %p) {
       %size = call i64 @llvm.objectsize.i64.p0(ptr %p)
       ret i64 %size
     }
     declare i64 @llvm.objectsize.i64.p0(ptr)`,
    /cannot have the type/,
    2,
  ));
