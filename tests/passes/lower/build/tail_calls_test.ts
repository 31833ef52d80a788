import { everyMachineTest, nativeTest } from "../../../support/toolchain.ts";
import { checkFromC } from "./programs.ts";

const upTo = (length: number) => Array.from({ length }, (_, i) => i);

nativeTest("musttail permutes stack and byval arguments in constant stack", (machine) => {
  const numbers = upTo(11).map((i) => `i64 %n${i}`), big = "ptr byval([20 x i64]) align 8";
  const small = "ptr byval([3 x i64]) align 8", out = "ptr sret([4 x i64]) %out";
  const ir = `define void @turn(${out}, i64 %left, ${numbers}, ${big} %a, ${big} %b, ${small} %c, ${small} %d) {
      %done = icmp eq i64 %left, 0
      br i1 %done, label %stop, label %again
    again:
      %fewer = sub i64 %left, 1
      musttail call void @turn(${out}, i64 %fewer, ${numbers.slice(1)}, ${
    numbers[0]
  }, ${big} %b, ${big} %a, ${small} %d, ${small} %c)
      ret void
    stop:
      %last = getelementptr i64, ptr %b, i64 19
      %x = load i64, ptr %last
      %y = load i64, ptr %d
      ${
    ["n0", "n10", "x", "y"].map((name, i) =>
      `%p${i} = getelementptr i64, ptr %out, i64 ${i}\nstore i64 %${name}, ptr %p${i}`
    ).join("\n")
  }
      ret void
    }
    define void @start(ptr %out, ptr %a, ptr %b) {
      call void @turn(${out}, i64 1100003, ${
    upTo(11).map((i) => `i64 ${i}`)
  }, ${big} %a, ${big} %b, ${small} %a, ${small} %b)
      ret void
    }`;
  return checkFromC(
    machine,
    ir,
    "void start(long *, long *, long *); long out[4], a[20] = {5, [19] = 6}, b[20] = {7, [19] = 8};",
    "start(out, a, b); CHECK(out[0] == 3); CHECK(out[1] == 2); CHECK(out[2] == 6); CHECK(out[3] == 5)",
  );
});

nativeTest("an ordinary tail call keeps stack arguments that its caller has no room for", (machine) =>
  checkFromC(
    machine,
    `declare i64 @ends(${upTo(12).map(() => "i64")})
    define i64 @spread(i64 %x) {
      %r = tail call i64 @ends(${upTo(11).map((i) => `i64 ${i + 1}`)}, i64 %x)
      ret i64 %r
    }`,
    `long spread(long); long ends(${upTo(12).map((i) => `long n${i}`)}) { return n0 + n10 * n11; }`,
    "volatile long kept[4] = {1, 2, 3, 4}; CHECK(spread(3) == 34); CHECK(kept[0] + kept[1] + kept[2] + kept[3] == 10)",
  ));

everyMachineTest("a second return from setjmp finds the frame and its spills as they were", (machine) => {
  const values = upTo(30);
  const load = (name: string) => values.map((i) => `%${name}${i} = call i64 @next()`).join("\n");
  const use = (name: string) => values.map((i) => `call void @add(i64 %${name}${i})`).join("\n");
  const guarded = (name: string, call: string) =>
    `define void @${name}(ptr %buffer, ptr %setjmp) {
      ${load("old")}
      %again = ${call}
      %first = icmp eq i32 %again, 0
      br i1 %first, label %try, label %catch
    catch:
      ${use("old")}
      ret void
    try:
      ${load("new")}
      ${use("new")}
      tail call void @leave(ptr %buffer)
      ret void
    }`;
  return checkFromC(
    machine,
    `declare i32 @_setjmp(ptr) returns_twice
    declare i64 @next()
    declare void @add(i64)
    declare void @leave(ptr)
    ${guarded("direct", "call i32 @_setjmp(ptr %buffer)")}
    ${guarded("indirect", "call i32 %setjmp(ptr %buffer) returns_twice")}`,
    `#include <setjmp.h>
    long count, sum; jmp_buf buffer;
    void direct(void *, void *), indirect(void *, void *);
    long next(void) { return ++count; }
    void add(long n) { sum += n; }
    void leave(void *to) { volatile char junk[2000]; for (int i = 0; i < 2000; i++) junk[i] = -1; _longjmp(to, 1); }`,
    "direct(buffer, 0); CHECK(sum == 1830); count = sum = 0; indirect(buffer, _setjmp); CHECK(sum == 1830)",
  );
});
