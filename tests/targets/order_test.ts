/** Places where one instruction could undo another's work: memory, the flags, and a prologue's scratch registers. */

import { checkFromC } from "../passes/lower/build/programs.ts";
import { nativeTest } from "../support/toolchain.ts";

nativeTest("a load sees the overlapping writes between it and a store", (machine) => {
  const writes = [
    ["store i8 -1, ptr %inside", "0x11111111ff111111"],
    ["store i16 0, ptr %p", "0x1111111111110000"],
    ["store i32 0, ptr %same", "0x1111111100000000"],
    ["call void @llvm.memset.p0.i64(ptr %inside, i8 34, i64 4, i1 false)", "0x1122222222111111"],
    ["call void @llvm.memcpy.p0.p0.i64(ptr %inside, ptr @text, i64 2, i1 false)", "0x1111114241111111"],
    ["call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 %two, i1 false)", "0x1111111111110000"],
  ];
  const ir = `@text = constant [2 x i8] c"AB"
    declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
    declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
    ${
    writes.map(([write], i) =>
      `define i64 @across${i}(ptr %p, ptr %same, i64 %x, i64 %two) {
        %inside = getelementptr i8, ptr %p, i64 3
        %before = load i64, ptr %p
        store i64 %x, ptr %p
        ${write}
        %after = load i64, ptr %p
        store i64 7, ptr %p
        %sum = add i64 %after, %before
        ret i64 %sum
      }`
    ).join("\n")
  }`;
  return checkFromC(
    machine,
    ir,
    `long cell, ${writes.map((_, i) => `across${i}(long *, long *, long, long)`)};`,
    writes.map(([, value], i) =>
      `cell = 1; CHECK(across${i}(&cell, &cell, 0x1111111111111111, 2) == ${value} + 1 && cell == 7)`
    )
      .join(";"),
  );
});

nativeTest("comparisons outlive spills, zeroes and a dynamic alloca", (machine) => {
  const each = (line: (i: number) => string) => Array.from({ length: 40 }, (_, i) => line(i)).join("\n");
  const ir = `define void @choose(ptr %p, i64 %limit, i64 %size) {
      ${each((i) => `%p${i} = getelementptr i64, ptr %p, i64 ${i}\n%v${i} = load volatile i64, ptr %p${i}`)}
      ${each((i) => `%c${i} = icmp slt i64 %v${i}, %limit`)}
      %space = alloca i8, i64 %size
      store volatile i8 0, ptr %space
      ${each((i) => `%s${i} = select i1 %c${i}, i64 0, i64 %v${39 - i}\nstore volatile i64 %s${i}, ptr %p${i}`)}
      ret void
    }`;
  return checkFromC(
    machine,
    ir,
    "long cells[40]; void choose(long *, long, long);",
    `for (int i = 0; i < 40; i++) cells[i] = i * 7 % 40 + 1;
    choose(cells, 20, 9000);
    for (int i = 0; i < 40; i++) CHECK(cells[i] == (i * 7 % 40 + 1 < 20 ? 0 : (39 - i) * 7 % 40 + 1))`,
  );
});

nativeTest("a probing, realigning prologue keeps the result pointer and variadic arguments", (machine) =>
  checkFromC(
    machine,
    `declare void @llvm.va_start.p0(ptr)
    declare i32 @vsprintf(ptr, ptr, ptr)
    define void @formatted(ptr sret([64 x i8]) %out, ptr %format, ...) {
      %list = alloca [100000 x i8], align 256
      call void @llvm.va_start.p0(ptr %list)
      call i32 @vsprintf(ptr %out, ptr %format, ptr %list)
      ret void
    }`,
    "struct { char text[64]; } formatted(char *, ...);",
    `CHECK(!strcmp(formatted("%g%d%d%d%d%d%d%d%d%g", 0.5, 1, 2, 3, 4, 5, 6, 7, 8, 9.5).text, "0.5123456789.5"))`,
  ));
