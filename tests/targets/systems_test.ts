import { assert } from "../deps.ts";
import { moduleFlags, outcome } from "../support/outcome.ts";
import { everyMachineTest, machineFor, toolTest } from "../support/toolchain.ts";

const GUARDED = "define void @f() sspreq { ret void }";
const pressure = (attributes = "") =>
  `define void @f(ptr %p) ${attributes} {
    ${Array.from({ length: 30 }, (_, i) => `%v${i} = load volatile i64, ptr %p`).join("\n")}
    ${Array.from({ length: 30 }, (_, i) => `store volatile i64 %v${i}, ptr %p`).join("\n")}
    ret void
  }`;

Deno.test("the stack protector reads its secret where the system keeps it", () => {
  const places = {
    "x86_64-linux-musl": /%fs:40/,
    "x86_64-linux-android30": /%fs:40/,
    "x86_64-fuchsia": /%fs:16/,
    "x86_64-unknown-freebsd14.1": /__stack_chk_guard/,
    "x86_64-unknown-none-elf": /__stack_chk_guard/,
    "aarch64-linux-gnu": /__stack_chk_guard/,
    "aarch64-linux-android": /tpidr_el0.*#40\]/s,
    "aarch64-unknown-fuchsia": /tpidr_el0.*#-16\]/s,
    "riscv64-linux-android35": /\btp\b.*-24\(/s,
    "x86_64-unknown-openbsd": /^1: .*OpenBSD/,
  };
  for (const [triple, place] of Object.entries(places)) {
    for (const options of [{}, { optLevel: 0 }, { features: ["+avx", "+zba"] }]) {
      assert.match(outcome(GUARDED, { triple, ...options }), place, triple);
    }
  }
});

Deno.test("a module's flags move the secret, or are refused", () => {
  const guarded = (flags, triple) => outcome(GUARDED + moduleFlags(flags), { triple });
  assert.match(guarded({ "stack-protector-guard-reg": "gs", "stack-protector-guard-offset": -8 }), /%gs:-8/);
  assert.match(guarded({ "stack-protector-guard-symbol": "mine" }, "aarch64"), /^1: .*guard-symbol/);
  assert.match(guarded({ "stack-protector-guard": "sysreg" }, "aarch64"), /^1: .*sysreg/);
  assert.match(guarded({ "stack-protector-guard": "tls" }, "msp430"), /^1: .*tls/);
});

/** The flags that a kernel gives, and where the secret then lies, in C. */
const KERNEL_GUARDS = {
  x86_64: [{ "stack-protector-guard-reg": "gs", "stack-protector-guard-symbol": "mine" }, "mine"],
  aarch64: [{ "stack-protector-guard": "sysreg", "stack-protector-guard-reg": "tpidr_el0" }],
  riscv64: [{ "stack-protector-guard": "tls", "stack-protector-guard-reg": "tp" }],
  arm: [{ "stack-protector-guard": "tls" }],
  s390x: [{ "stack-protector-guard": "global" }, "__stack_chk_guard"],
  i386: [{ "stack-protector-guard": "global" }, "__stack_chk_guard"],
  thumb: [{ "stack-protector-guard": "tls" }],
  ppc64le: [{ "stack-protector-guard": "global" }, "__stack_chk_guard"],
  mipsel: [{ "stack-protector-guard": "global" }, "__stack_chk_guard"],
  sparc64: [{ "stack-protector-guard": "global" }, "__stack_chk_guard"],
};

everyMachineTest("a kernel's flags say where its secret is", async (machine) => {
  const [flags, variable = "in_thread"] = KERNEL_GUARDS[machine.name];
  const ir = `define ptr @guard() { %secret = call ptr @llvm.stackguard()  ret ptr %secret }
    ${moduleFlags({ ...flags, "stack-protector-guard-offset": 64 })}`;
  // Its alignment puts the variable 64 bytes from the thread pointer, but for RISC-V's, which points at the variables.
  const c = `#include <stdio.h>
    long guard(void);
    ${
    variable === "in_thread" ? "__thread _Alignas(64) long in_thread[9] = { 42, [8] = 42 }" : `long ${variable} = 42`
  };
    int main() { printf("%ld", guard()); }`;
  for (const fileType of machine.fileTypes) assert.equal(await machine.run(ir, { c, options: { fileType } }), "42");
});

const x86 = machineFor("x86_64");

toolTest("a program with a global secret runs without thread-local storage", x86.programs, async () => {
  const ir = `@__stack_chk_guard = global i64 42
    define void @__stack_chk_fail() { call void @llvm.trap()  unreachable }
    define void @_start() sspreq {
      call void asm sideeffect "syscall", "{ax},{di}"(i64 60, i64 0)
      ret void
    }${moduleFlags({ "stack-protector-guard": "global" })}`;
  assert.equal(await x86.machine.run(ir, { link: ["-static", "-nostdlib"] }), "");
});

Deno.test("x18 is left alone where the system or a feature reserves it", () => {
  assert.match(outcome(pressure(), { triple: "aarch64-linux-gnu" }), /x18/);
  const triples = ["aarch64-linux-android30", "aarch64-linux-ohos", "aarch64-fuchsia", "arm64-apple-ios"];
  for (const options of [...triples.map((triple) => ({ triple })), { triple: "aarch64", features: ["+reserve-x18"] }]) {
    for (const optLevel of [0, 2]) {
      for (const attributes of ["", "noimplicitfloat"]) {
        const assembly = outcome(pressure(attributes), { ...options, optLevel });
        assert(assembly.includes("ret") && !assembly.includes("x18"), JSON.stringify(options));
      }
    }
  }
});

Deno.test("a reserved frame pointer holds no data, and the attribute wins over the option", () => {
  const pointers = { x86_64: /%rbp/, aarch64: /x29/, riscv64: /\bs0\b/ };
  for (const [triple, pointer] of Object.entries(pointers)) {
    assert.match(outcome(pressure(), { triple }), pointer);
    for (const policy of ["reserved", "non-leaf"]) {
      assert.doesNotMatch(outcome(pressure(`"frame-pointer"="${policy}"`), { triple }), pointer);
    }
  }
  const empty = (policy) => `define void @f() "frame-pointer"="${policy}" { ret void }`;
  assert.match(outcome(empty("all"), { framePointer: "none" }), /%rbp/);
  assert.doesNotMatch(outcome(empty("none"), { framePointer: "all" }), /%rbp/);
  assert.match(outcome("define void @f() { ret void }", { framePointer: "all" }), /%rbp/);
});

Deno.test("thread-local variables are refused where the system emulates them", () => {
  const ir = "@v = thread_local global i32 0\ndefine ptr @f() { ret ptr @v }";
  for (const triple of ["aarch64-linux-android", "x86_64-linux-android28", "aarch64-linux-ohos", "x86_64-openbsd"]) {
    assert.match(outcome(ir, { triple }), /^2: .*emulates/);
  }
  assert.match(outcome(ir, { triple: "aarch64-linux-android29" }), /tlsdesc/);
});

Deno.test("IR for another system is taken only if both pass arguments alike", () => {
  const moved = (from, triple) => outcome(`target triple = "${from}"\ndefine void @f() { ret void }`, { triple });
  const apart = [
    ["x86_64-pc-windows-msvc", "x86_64-linux-gnu"],
    ["x86_64-w64-mingw32", "x86_64-linux-gnu"],
    ["x86_64-pc-cygwin", "x86_64-linux-gnu"],
    ["x86_64-unknown-uefi", "x86_64-linux-gnu"],
    ["x86_64-linux-gnux32", "x86_64-linux-gnu"],
    ["aarch64-pc-windows-msvc19.0", "aarch64-linux-gnu"],
    ["arm64-apple-macosx14.0", "aarch64-linux-gnu"],
    ["arm64-apple-tvos", "aarch64-linux-gnu"],
    ["arm-linux-gnueabi", "arm-linux-gnueabihf"],
  ];
  for (const [from, to] of apart) assert.match(moved(from, to), /^1: Cannot compile IR made for/, from);
  for (const from of ["x86_64-apple-macosx11.0.0", "x86_64-apple-darwin20", "amd64-unknown-freebsd"]) {
    assert.match(moved(from, "x86_64-linux-gnu"), /\bret/, from);
  }
  assert.match(outcome('target datalayout = "e-m:w-i64:64-n8:16:32:64-S128"'), /^1: .*Windows/);
});
