import { everyMachineTest, nativeTest } from "../../../support/toolchain.ts";
import { assertRefused, checkFromC } from "./programs.ts";

everyMachineTest("aggregates pass through memory, phis and selects", (machine) =>
  checkFromC(
    machine,
    `%inner = type { i8, [2 x i16] }
     %outer = type { i32, {}, [2 x %inner], double }
     define void @change(ptr %from, ptr %to, i1 %keep) {
     entry:
       %old = load %outer, ptr %from
       %second = extractvalue %outer %old, 2, 1
       %chosen = select i1 %keep, %inner %second, %inner { i8 1, [2 x i16] [i16 2, i16 3] }
       br i1 %keep, label %join, label %clear
     clear:
       br label %join
     join:
       %base = phi %outer [ %old, %entry ], [ zeroinitializer, %clear ]
       %moved = insertvalue %outer %base, %inner %chosen, 2, 0
       %new = insertvalue %outer %moved, i16 99, 2, 1, 1, 0
       store %outer %new, ptr %to
       ret void
     }`,
    "struct outer { int a; struct { char b; short c[2]; } in[2]; double d; }; void change(void *, void *, _Bool);",
    `struct outer x = { 10, { { 11, { 12, 13 } }, { 14, { 15, 16 } } }, 1.5 }, y;
     change(&x, &y, 1);
     CHECK(y.a == 10 && y.in[0].b == 14 && y.in[0].c[1] == 16 && y.in[1].c[0] == 99 && y.d == 1.5);
     change(&x, &y, 0);
     CHECK(y.a == 0 && y.in[0].b == 1 && y.in[0].c[1] == 3 && y.in[1].c[0] == 99 && y.in[1].c[1] == 0)`,
  ));

nativeTest("getelementptr extends, scales and adds its indices", (machine) =>
  checkFromC(
    machine,
    `%row = type { i8, [3 x i32] }
     @local = thread_local global [4 x i32] [i32 1, i32 2, i32 3, i32 4]
     define ptr @at(ptr %p, i8 %i, i128 %j) {
       %q = getelementptr [5 x %row], ptr %p, i8 %i, i64 -2, i32 1, i128 %j
       ret ptr %q
     }
     define ptr @far(ptr %p) {
       %q = getelementptr i64, ptr %p, i64 1152921504606846977
       ret ptr %q
     }
     define void @lanes(ptr %p, ptr %indices, ptr %out) {
       %i = load <2 x i16>, ptr %indices
       %q = getelementptr %row, ptr %p, <2 x i16> %i, <2 x i32> <i32 1, i32 1>, i32 2
       store <2 x ptr> %q, ptr %out, align 8
       ret void
     }
     define i32 @third() {
       %x = load i32, ptr getelementptr (i32, ptr @local, i64 2)
       ret i32 %x
     }`,
    "char *at(char *, signed char, __int128), *far(char *); void lanes(char *, short *, char **);",
    `char *p = (char *) 100000, *out[2];
     CHECK(at(p, -3, 2) == p - 240 - 32 + 4 + 8);
     CHECK((uint64_t) far(p) == 100008 + (1ull << 63));
     lanes(p, (short[]) { -1, 7 }, out);
     CHECK(out[0] == p - 4 && out[1] == p + 124);
     CHECK(third() == 3)`,
  ));

everyMachineTest("allocas are distinct and aligned, and stackrestore frees them", (machine) =>
  checkFromC(
    machine,
    `declare void @see(ptr, ptr, ptr, i32)
     declare ptr @llvm.stacksave.p0()
     declare void @llvm.stackrestore.p0(ptr)
     define void @repeat(i32 %bytes) {
     entry:
       %empty = alloca {}
       %other = alloca {}
       br label %loop
     loop:
       %i = phi i32 [ 0, %entry ], [ %next, %loop ]
       %top = call ptr @llvm.stacksave.p0()
       %space = alloca i8, i32 %bytes, align 64
       call void @see(ptr %empty, ptr %other, ptr %space, i32 %bytes)
       call void @llvm.stackrestore.p0(ptr %top)
       %next = add i32 %i, 1
       %again = icmp ult i32 %next, 20000
       br i1 %again, label %loop, label %end
     end:
       ret void
     }`,
    `int good;
     void see(char *a, char *b, char *space, int bytes) {
       memset(space, 1, bytes);
       good += a != b && (uintptr_t) space % 64 == 0;
     }`,
    "repeat(1001); CHECK(good == 20000)",
  ));

nativeTest("tail calls do not grow the stack", (machine) =>
  checkFromC(
    machine,
    `define i64 @even(i64 %n, i64 %sum) {
     entry:
       %done = icmp eq i64 %n, 0
       br i1 %done, label %end, label %more
     more:
       %less = sub i64 %n, 1
       %inner = tail call i64 @odd(i64 %less, i64 %sum)
       br label %end
     end:
       %result = phi i64 [ %sum, %entry ], [ %inner, %more ]
       ret i64 %result
     }
     define i64 @odd(i64 %n, i64 %sum) {
       %more = add i64 %sum, 2
       %result = musttail call i64 @even(i64 %n, i64 %more)
       ret i64 %result
     }
     define i64 @other(i64 %n) {
       %unused = tail call i64 @even(i64 %n, i64 0)
       ret i64 %n
     }`,
    "long even(long, long), other(long);",
    "CHECK(even(3000000, 0) == 6000000); CHECK(other(5) == 5)",
  ));

nativeTest("empty inline assembly gives back what is tied to its outputs", (machine) =>
  checkFromC(
    machine,
    `define i64 @hide(i8 %a, i64 %b, ptr %p) {
       %pair = call { i64, i8 } asm sideeffect "", "=r,=&r,r,i,1,0,~{memory}"(ptr %p, i32 3, i8 %a, i64 %b)
       call void asm "", "=*imr,0"(ptr elementtype(double) %p, double 2.5)
       call void asm sideeffect "", "=*m,*m"(ptr elementtype(double) %p, ptr elementtype(double) %p)
       %x = extractvalue { i64, i8 } %pair, 0
       %y = extractvalue { i64, i8 } %pair, 1
       %wide = sext i8 %y to i64
       %difference = sub i64 %x, %wide
       ret i64 %difference
     }`,
    "long hide(signed char, long, double *);",
    "double d; CHECK(hide(-3, 40, &d) == 43 && d == 2.5)",
  ));

Deno.test("what cannot be compiled is refused by name, at its line", () => {
  const inFunction = (line: string, declaration = "") =>
    `${declaration}\ndefine void @f(ptr %p, i32 %n) {\n${line}\nret void }`;
  const refusals: [RegExp, string, string?][] = [
    [/llvm\.x86\.xtest/, "call i32 @llvm.x86.xtest()", "declare i32 @llvm.x86.xtest()"],
    [/cannot have the type/, "call i32 @llvm.ctpop.i32(ptr %p)", "declare i32 @llvm.ctpop.i32(ptr)"],
    [/cannot have the type/, "call i8 @llvm.smin.i32(i32 1, i32 2)", "declare i8 @llvm.smin.i32(i32, i32)"],
    [/must be a constant/, "call ptr @llvm.frameaddress.p0(i32 %n)", "declare ptr @llvm.frameaddress.p0(i32)"],
    [/variadic/, "call void @llvm.va_start.p0(ptr %p)", "declare void @llvm.va_start.p0(ptr)"],
    [/constraints "=r,1"/, `call i32 asm "", "=r,1"(i32 %n)`],
  ];
  for (const [message, line, declaration] of refusals) assertRefused(inFunction(line, declaration), message, 3);
});

everyMachineTest("each step of a long chain of insertvalues keeps its own members", (machine) => {
  const type = "[50 x [3 x i16]]", steps = Array.from({ length: 50 }, (_, i) => i * 7 % 50);
  return checkFromC(
    machine,
    `define i16 @fill(ptr %from, ptr %early, ptr %late) {
       %a0 = load ${type}, ptr %from
       ${steps.map((row, i) => `%a${i + 1} = insertvalue ${type} %a${i}, i16 ${1000 + i}, ${row}, 1`).join("\n")}
       %row = extractvalue ${type} %a50, 6
       %moved = insertvalue ${type} %a50, [3 x i16] %row, 12
       store ${type} %a20, ptr %early
       store ${type} %moved, ptr %late
       %last = extractvalue ${type} %a20, 49, 2
       ret i16 %last
     }`,
    "short fill(void *, void *, void *), from[50][3], early[50][3], late[50][3];",
    `for (int i = 0; i < 150; i++) from[i / 3][i % 3] = i;
     CHECK(fill(from, early, late) == 149);
     for (int i = 0; i < 50; i++) {
       if (i == 20) CHECK(!memcmp(from, early, sizeof from));
       from[i * 7 % 50][1] = 1000 + i;
     }
     memcpy(from[12], from[6], sizeof from[6]);
     CHECK(!memcmp(from, late, sizeof from))`,
  );
});

everyMachineTest("a vector of many registers is passed lane for lane", (machine) =>
  checkFromC(
    machine,
    `define void @keep(<150 x i16> %v, ptr %to) noinline {
       store <150 x i16> %v, ptr %to, align 2
       ret void
     }
     define void @copy(ptr %from, ptr %to) {
       %v = load <150 x i16>, ptr %from, align 2
       call void @keep(<150 x i16> %v, ptr %to)
       ret void
     }`,
    "void copy(void *, void *); short from[151], to[151];",
    `for (int i = 0; i < 150; i++) from[i] = i + 1;
     copy(from, to);
     CHECK(!memcmp(from, to, sizeof from))`,
  ));
