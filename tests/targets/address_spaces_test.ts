/** Address spaces on CPUs: those that are ordinary memory, 32-bit pointers, and x86's segments. */

import { jitWasm, unwrap } from "../../mod.ts";
import { assert } from "../deps.ts";
import { outcome } from "../support/outcome.ts";
import { everyMachineTest, machineFor, nativeTest, toolTest } from "../support/toolchain.ts";

const at = (space: number) => `ptr addrspace(${space})`;

/** Gives 123, with `%p` and `%q` one address. Each digit goes wrong if two spaces are taken to be apart. */
const OVERLAPPING = `@shared = addrspace(3) global [2 x i32] [i32 7, i32 3]
  @pointer = global ptr addrspacecast (${at(3)} getelementptr (i32, ${at(3)} @shared, i32 1) to ptr)
  define internal i32 @ten() { ret i32 10 }
  define i32 @digits(${at(2)} %p, ${at(4)} %q) {
    store i32 9, ${at(2)} %p
    store i32 1, ${at(4)} %q
    %first = load i32, ${at(2)} %p
    %local = alloca [100 x i32], addrspace(5)
    call void @llvm.memset.p5.i32(${at(5)} %local, i8 0, i32 400, i1 false)
    %whole = load [100 x i32], ${at(5)} %local
    %isOne = icmp eq i32 %first, 1
    %chosen = select i1 %isOne, [100 x i32] %whole, [100 x i32] zeroinitializer
    store [100 x i32] %chosen, ${at(5)} %local
    call void @llvm.memcpy.p5.p4.i32(${at(5)} %local, ${at(4)} %q, i32 4, i1 false)
    atomicrmw add ${at(5)} %local, i32 1 seq_cst
    %second = load i32, ${at(5)} %local
    %generic = load ptr, ptr @pointer
    %third = load i32, ptr %generic
    %callee = addrspacecast ptr @ten to ${at(6)}
    %ten = call addrspace(6) i32 %callee()
    %a = mul i32 %first, %ten  %b = add i32 %a, %second  %c = mul i32 %b, %ten  %d = add i32 %c, %third
    ret i32 %d
  }`;

everyMachineTest("spaces that are ordinary memory overlap", async (machine) => {
  const c = `int digits(int *, int *); int main() { int x; __builtin_printf("%d", digits(&x, &x)); }`;
  for (const optLevel of [0, 2] as const) {
    assert.equal(await machine.run(OVERLAPPING, { c, options: { optLevel } }), "123");
  }
});

Deno.test("spaces that are ordinary memory overlap (wasm32)", async () => {
  using program = unwrap(await jitWasm(OVERLAPPING, { verify: true }));
  assert.equal(program.functions.digits(64, 64), 123);
});

nativeTest("a 32-bit pointer is extended as its space says", async (machine) => {
  const ir = `target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-n32:64-S128"
    @constants = global [2 x ptr] [${
    [270, 271].map((n) => `ptr addrspacecast (${at(n)} inttoptr (i32 -2 to ${at(n)}) to ptr)`)
  }]
    define ptr @sign(${at(270)} %p) { %q = addrspacecast ${at(270)} %p to ptr  ret ptr %q }
    define ${at(272)} @zero(${at(271)} %p) { %q = addrspacecast ${at(271)} %p to ${at(272)}  ret ${at(272)} %q }
    define i32 @follow(ptr %p) {
      %narrow = addrspacecast ptr %p to ${at(271)}
      %next = getelementptr i32, ${at(271)} %narrow, i64 1
      store i32 5, ${at(271)} %next
      %old = atomicrmw add ${at(271)} %next, i32 2 seq_cst
      ret i32 %old
    }`;
  const c = `#include <sys/mman.h>
    long sign(long), zero(long); int follow(int *); extern long constants[2];
    int main() {
      int *high = mmap((void *)0x90000000, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
      int old = follow(high);
      __builtin_printf("%ld %lx %ld %lx %d %d", sign(0x7fffffffe), zero(-2), constants[0], constants[1], old, high[1]);
    }`;
  for (const optLevel of [0, 2] as const) {
    assert.equal(await machine.run(ir, { c, options: { optLevel } }), "-2 fffffffe -2 fffffffe 5 7");
  }
});

const SIZES = {
  i1: 1,
  i8: 1,
  i16: 2,
  i24: 3,
  i32: 4,
  i64: 8,
  i128: 16,
  half: 2,
  double: 8,
  x86_fp80: 10,
  "<8 x float>": 32,
  "{i32, i32}": 8,
  "[40 x i8]": 40,
};

const { machine: x86, programs } = machineFor("x86_64");

toolTest("accesses to gs, fs and ss add the segment's base", programs, async () => {
  const gs = at(256);
  const copies = Object.keys(SIZES).map((type, i) =>
    `define void @copy${i}(${gs} %from) {
      %x = load ${type}, ${gs} %from, align 1
      %to = getelementptr i8, ${gs} %from, i64 100
      store ${type} %x, ${gs} %to, align 1
      ret void
    }`
  );
  const ir = `${copies.join("\n")}
    define ptr @self() { %p = load ptr, ${at(257)} null  ret ptr %p }
    define i32 @stack(${at(258)} %p) { %x = load i32, ${at(258)} %p  ret i32 %x }
    define i32 @overlap(ptr %base) {
      store i32 1, ptr %base  store i32 2, ${gs} null  %x = load i32, ptr %base
      store i32 30, ptr %base  %y = load i32, ${gs} null  store i32 0, ptr %base
      %sum = add i32 %x, %y
      ret i32 %sum
    }
    define i16 @atomics(${gs} %p) {
      store atomic i16 -3, ${gs} %p seq_cst, align 2
      atomicrmw add ${gs} %p, i16 10 seq_cst
      cmpxchg ${gs} %p, i16 7, i16 8 seq_cst seq_cst
      cmpxchg ${gs} %p, i16 7, i16 9 seq_cst seq_cst
      %x = load atomic i16, ${gs} %p acquire, align 2
      ret i16 %x
    }
    define void @blocks(ptr %out, i64 %size) {
      call void @llvm.memset.p256.i64(${gs} null, i8 97, i64 %size, i1 false)
      call void @llvm.masked.store.v2i8.p256(<2 x i8> <i8 98, i8 99>, ${gs} null, <2 x i1> <i1 false, i1 true>)
      call void @llvm.memmove.p256.p256.i64(${gs} inttoptr (i64 1 to ${gs}), ${gs} null, i64 %size, i1 false)
      call void @llvm.memcpy.p0.p256.i64(ptr %out, ${gs} null, i64 %size, i1 false)
      ret void
    }`;
  const checks = Object.values(SIZES).map((size, i) =>
    `memset(area, 0, 200); for (int i = 0; i < 50; i++) area[i] = i ^ 9;
    void copy${i}(long); copy${i}(8); if (memcmp(area + 8, area + 108, ${size}) || area[108 + ${size}]) return ${
      i + 1
    };`
  );
  const c = `#include <string.h>
    #include <unistd.h>
    #include <asm/prctl.h>
    #include <sys/syscall.h>
    void *self(void), blocks(char *, long); int stack(int *), overlap(char *); short atomics(long);
    _Alignas(16) char area[200], text[20];
    int main() {
      syscall(SYS_arch_prctl, ARCH_SET_GS, area);
      ${checks.join("\n")}
      int six = 6;
      blocks(text, 18);
      __builtin_printf("%d %d %d %d %s", self() == __builtin_thread_pointer(), stack(&six), overlap(area), atomics(6), text);
    }`;
  for (
    const options of [{ optLevel: 0 }, { optLevel: 2, cpu: "x86-64-v2" }, { optLevel: 2, fileType: "obj" }] as const
  ) {
    assert.equal(await x86.run(ir, { c, options }), `1 6 32 8 aac${"a".repeat(15)}`);
  }
});

Deno.test("what would lose its segment is refused", () => {
  const lines = [
    `call void %f(${at(256)} byval(i64) %p)`,
    `%x = load atomic i128, ${at(256)} %p seq_cst, align 16`,
    `%x = va_arg ${at(256)} %p, i32`,
  ];
  for (const line of lines) {
    assert.match(outcome(`define void @f(ptr %f, ${at(256)} %p) {\n${line}\nret void }`), /^2: .*address space 256/);
  }
});
