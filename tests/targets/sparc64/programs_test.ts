/** What register windows, the stack bias and the V9 convention could get wrong, called from and to gcc's code. */

import { checkTarget, compile, stockTarget } from "../../../mod.ts";
import { assert } from "../../deps.ts";
import { machineFor, testOn } from "../../support/toolchain.ts";

const TRIPLE = "sparc64-linux-gnu";
const range = (length, each) => Array.from({ length }, (_, i) => each(i));

/** A leaf that has so many values in registers at once. */
function crowded(name, count) {
  return `define i64 @${name}(ptr %p) {
    ${range(count, (i) => `%v${i} = load volatile i64, ptr %p`).join("\n")}
    %s${count} = load volatile i64, ptr @counter
    ${
    range(count, (i) => count - 1 - i).map((i) =>
      `store volatile i64 %v${i}, ptr %p\n%s${i} = add i64 %s${i + 1}, %v${i}`
    ).join("\n")
  }
    ret i64 %s0
  }`;
}

const IR = `
@counter = global i64 100
@own = thread_local global i64 5
@distances = constant [2 x i32] [i32 0, i32 trunc (i64 sub (i64 ptrtoint (ptr @counter to i64), i64 ptrtoint (ptr @distances to i64)) to i32)]
declare i32 @_setjmp(ptr) returns_twice
declare void @jumpBack(ptr, i64)
declare void @fill(ptr, i64, i64)
declare double @sumTheirs(i32 signext, ...)

${crowded("fewValues", 6)}
${crowded("manyValues", 14)}

define i64 @deep(i64 %n, i64 %kept) {
  %done = icmp eq i64 %n, 0
  br i1 %done, label %bottom, label %down
bottom:
  ret i64 0
down:
  %less = add i64 %n, -1
  %below = call i64 @deep(i64 %less, i64 %n)
  %scaled = mul i64 %below, 3
  %sum = xor i64 %scaled, %kept
  ret i64 %sum
}

; The second return must not find %kept in a register that the first path has used since.
define i64 @twice(ptr %buffer, i64 %kept) {
  %again = call i32 @_setjmp(ptr %buffer)
  %isFirst = icmp eq i32 %again, 0
  br i1 %isFirst, label %first, label %second
first:
  ${range(14, (i) => `%v${i} = load volatile i64, ptr @counter`).join("\n")}
  call void @jumpBack(ptr %buffer, i64 0)
  ${range(14, (i) => `store volatile i64 %v${i}, ptr @counter`).join("\n")}
  ret i64 0
second:
  ret i64 %kept
}

define i64 @frames(i64 %bytes) {
  %huge = alloca [70000 x i8], align 8192
  %varying = alloca i8, i64 %bytes, align 64
  call void @fill(ptr %huge, i64 70000, i64 8192)
  call void @fill(ptr %varying, i64 %bytes, i64 64)
  %end = getelementptr i8, ptr %huge, i64 69999
  %last = load i8, ptr %end
  %first = load i8, ptr %varying
  %sum = add i8 %first, %last
  %wide = zext i8 %sum to i64
  ret i64 %wide
}

define ptr @callersReturn() noinline {
  %address = call ptr @llvm.returnaddress(i32 1)
  ret ptr %address
}
define zeroext i1 @findsCaller() {
  %ours = call ptr @llvm.returnaddress(i32 0)
  %theirs = call ptr @callersReturn()
  %same = icmp eq ptr %ours, %theirs
  ret i1 %same
}

define inreg { i32, float, i32, i32 } @halves(float inreg %a, i32 inreg %b, i32 inreg %c, i32 inreg %d) {
  %1 = insertvalue { i32, float, i32, i32 } poison, i32 %d, 0
  %2 = insertvalue { i32, float, i32, i32 } %1, float %a, 1
  %3 = insertvalue { i32, float, i32, i32 } %2, i32 %b, 2
  %4 = insertvalue { i32, float, i32, i32 } %3, i32 %c, 3
  ret { i32, float, i32, i32 } %4
}

; The named quad skips the sixth slot. The cast must not overwrite an argument.
define fp128 @afterQuad(i64, i64, i64, i64, i64, fp128 %quad, ...) {
  %list = alloca ptr
  call void @llvm.va_start(ptr %list)
  %whole = va_arg ptr %list, i64
  %next = va_arg ptr %list, fp128
  %float = sitofp i64 %whole to fp128
  %sum = fadd fp128 %quad, %float
  %product = fmul fp128 %sum, %next
  ret fp128 %product
}

; llc says that a NaN is ordered and unequal.
define zeroext i1 @differs(fp128 %a, fp128 %b) {
  %answer = fcmp one fp128 %a, %b
  ret i1 %answer
}

define double @passesFloats(double %x) {
  %sum = tail call double (i32, ...) @sumTheirs(i32 signext 1, float inreg 2.0, float inreg 0.25, double %x, fp128 0xL00000000000000004002000000000000)
  ret double %sum
}

define i64 @reaches(i64 %index) {
  %entry = getelementptr i32, ptr @distances, i64 1
  %distance = load volatile i32, ptr %entry
  %address = getelementptr i8, ptr @distances, i32 %distance
  %count = load i64, ptr %address
  switch i64 %index, label %c0 [${range(6, (i) => `i64 ${i + 1}, label %c${i + 1}`).join(" ")}]
  ${
  range(7, (i) =>
    `c${i}:\n%t${i} = load volatile i64, ptr @own\n%r${i} = ${
      ["add", "xor", "mul", "or", "sub", "and", "udiv"][i]
    } i64 %count, %t${i}\nret i64 %r${i}`).join("\n")
}
}

; A system call, which also takes the GOT's register.
define i64 @hasProcess() {
  %id = call i64 asm sideeffect "ta 0x6d\\0Aclr %l7", "={o0},{g1},~{l7},~{icc},~{memory}"(i64 20)
  %count = load volatile i64, ptr @counter
  %isSome = icmp sgt i64 %id, 0
  %answer = select i1 %isSome, i64 %count, i64 0
  ret i64 %answer
}`;

const C = `
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
struct In { float a; int b, c, d; };
struct Out { int a; float b; int c, d; };
struct Pair { float a, b; };
long fewValues(long *), manyValues(long *), deep(long, long), twice(void *, long), frames(long), reaches(long), hasProcess(void);
_Bool findsCaller(void), differs(long double, long double);
struct Out halves(struct In);
long double afterQuad(long, long, long, long, long, long double, ...);
double passesFloats(double);
void jumpBack(void *buffer) { _longjmp(buffer, 1); }
void fill(char *start, long bytes, long align) { memset(start, (long)start % align ? 0 : align == 64 ? 3 : 4, bytes); }
double sumTheirs(int first, ...) {
  va_list list;
  va_start(list, first);
  struct Pair pair = va_arg(list, struct Pair);
  double x = va_arg(list, double);
  return first + pair.a + pair.b + x + va_arg(list, long double);
}
int main(void) {
  jmp_buf buffer;
  long seven = 7;
  struct Out out = halves((struct In){1.5f, -2, 3, -4});
  printf("%ld %ld %ld %ld %ld %d\\n", fewValues(&seven), manyValues(&seven), deep(20, 1), twice(buffer, 42), frames(100), findsCaller());
  printf("%d %g %d %d %Lg %g\\n", out.a, out.b, out.c, out.d, afterQuad(0, 0, 0, 0, 0, 0.5L, 2L, 3.0L), passesFloats(16));
  printf("%ld %ld %ld %d %d\\n", reaches(2), reaches(6), hasProcess(), differs(1, 2), differs(1, __builtin_nanl("")));
}`;

const deep = (n, kept) => n === 0n ? 0n : deep(n - 1n, n) * 3n ^ kept;
const EXPECTED = `142 198 ${deep(20n, 1n)} 42 7 1\n-4 1.5 -2 3 7.5 27.25\n500 20 100 1 0\n`;

testOn("sparc64")("windows, biased frames and slots by position agree with gcc's code", async (machine) => {
  for (
    const options of [
      {},
      { optLevel: 0, fileType: "obj" },
      { relocationModel: "static", fileType: "obj" },
      { relocationModel: "static", codeModel: "large" },
    ] as const
  ) {
    const link = "relocationModel" in options ? ["-no-pie"] : [];
    assert.equal(await machine.run(IR, { c: C, options, link }), EXPECTED, JSON.stringify(options));
  }
});

Deno.test("a SPARC leaf opens a window only if it runs out of registers", () => {
  const { machine } = machineFor("sparc64");
  const opensWindow = (count) => /\bsave\b/.test(machine.compile(`@counter = global i64 0\n${crowded("leaf", count)}`));
  assert.deepEqual([6, 14].map(opensWindow), [false, true]);
});

Deno.test("SPARC's record is whole", () => {
  assert.deepEqual(checkTarget(stockTarget(TRIPLE, { cpu: "niagara2" })), []);
});

Deno.test("what is not V9 with a float unit is refused by name", () => {
  for (
    const [options, reason] of [
      [{ triple: "sparc-linux-gnu" }, /32-bit SPARC/],
      [{ cpu: "leon3" }, /leon3/],
      [{ features: ["+soft-float"] }, /soft-float/],
      [{ features: ["+reserve-g4"] }, /reserve-g4/],
      [{ codeModel: "kernel" }, /kernel/],
    ] as const
  ) {
    const result = compile("define void @f() { ret void }", { triple: "sparcv9-unknown-linux-gnu", ...options });
    assert.match(result._tag === "Left" ? result.left.message : "compiled", reason);
  }
});
