import { compile, unwrap } from "../../mod.ts";
import { assert } from "../deps.ts";
import { moduleFlags, outcome } from "../support/outcome.ts";
import { machineFor, toolTest } from "../support/toolchain.ts";

const { machine, programs } = machineFor("x86_64");

toolTest("va_copy and thread-local variables work on every x86-64 processor", programs, async () => {
  const ir = `@v = thread_local global i32 4
    declare i32 @vprintf(ptr, ptr)
    define i32 @say(ptr %format, ...) {
      %a = alloca [24 x i8], align 16
      %b = alloca [24 x i8], align 16
      store volatile [3 x i64] zeroinitializer, ptr %b
      call void @llvm.va_start.p0(ptr %a)
      call void @llvm.va_copy.p0(ptr %b, ptr %a)
      call i32 @vprintf(ptr %format, ptr %b)
      %r = load i32, ptr @v
      ret i32 %r
    }`;
  const c = `int main() { printf(" %d", say("%d %d %d", 1, 2, 3)); }`;
  for (const options of [{ cpu: "x86-64-v2" }, { features: ["+ssse3"] }, { cpu: "future" }]) {
    assert.equal(await machine.run(ir, { c, options }), "1 2 3 4");
  }
});

const popcount = (attributes) =>
  `define i64 @f(i64 %x) ${attributes} { %r = call i64 @llvm.ctpop.i64(i64 %x)  ret i64 %r }`;

Deno.test("-mattr wins over a function's features, and its processor over -mcpu", () => {
  assert.doesNotMatch(outcome(popcount('"target-features"="+popcnt"'), { features: ["-popcnt"] }), /popcnt/);
  assert.match(outcome(popcount('"target-features"="-popcnt"'), { features: ["+popcnt"] }), /popcnt/);
  assert.doesNotMatch(outcome(popcount('"target-cpu"="x86-64"'), { cpu: "haswell" }), /popcnt/);
});

Deno.test("a processor that lacks what our code needs is refused by name", () => {
  const old = { "arm-linux-gnueabihf": ["arm1176jzf-s", "cortex-m0", "cortex-m23", "cortex-m3"] };
  for (const [triple, cpus] of Object.entries(old)) {
    for (const cpu of cpus) {
      assert.match(outcome(popcount(""), { triple, cpu }), new RegExp(`^1: .*"${cpu}"`));
      assert.match(outcome(popcount(`"target-cpu"="${cpu}"`), { triple }), new RegExp(`^1: .*"${cpu}"`));
    }
  }
  assert.match(outcome(popcount(""), { triple: "arm-linux-gnueabihf", features: ["-v7"] }), /^1: .*"-v7"/);
});

Deno.test("a list of RISC-V features starts from RV64I", () => {
  const sum = "define double @f(double %a) { %r = fadd double %a, %a  ret double %r }";
  const isHard = (triple, options) => /fadd\.d/.test(outcome(sum, { triple, ...options }));
  assert(isHard("riscv64-linux-gnu"));
  assert(!isHard("riscv64-unknown-elf"));
  for (const triple of ["riscv64-linux-gnu", "riscv64-unknown-elf"]) {
    assert(!isHard(triple, { features: ["+m", "+a", "+c"] }));
    assert(!isHard(triple, { cpu: "sifive-s51" }));
    for (const options of [{ cpu: "sifive-u74" }, { features: ["+v"] }, { features: ["+rva20u64"] }]) {
      assert(isHard(triple, options));
    }
  }
});

Deno.test("a RISC-V object's header names the module's ABI, even without functions", () => {
  const flagsOf = (ir, triple, features) => unwrap(compile(ir, { triple, features, fileType: "obj" }))[48];
  const data = (abi) => `@v = global i32 1${moduleFlags({ "target-abi": abi })}`;
  assert.equal(flagsOf(data("lp64"), "riscv64-unknown-elf"), 0);
  assert.equal(flagsOf(data("lp64f"), "riscv64-unknown-elf"), 2);
  assert.equal(flagsOf(data("lp64"), "riscv64-linux-gnu", ["+d", "+c"]), 1);
  assert.equal(flagsOf(popcount('"target-features"="+64bit,+a,+d,+f,+m"'), "riscv64-linux-gnu"), 4);
});

Deno.test("with the Cortex-A53's erratum fixed, no product is added to a 64-bit register", () => {
  const ir = `define i64 @f(i64 %a, i64 %b, i32 %c, ptr %p) {
    %v = load i64, ptr %p  %m = mul i64 %a, %b  %s = add i64 %m, %v
    %w = sext i32 %c to i64  %n = mul i64 %w, 1001  %t = sub i64 %s, %n
    %r = srem i64 %t, %b  ret i64 %r
  }`;
  assert.match(outcome(ir, { triple: "aarch64" }), /madd.*smsubl.*msub/s);
  assert.doesNotMatch(outcome(ir, { triple: "aarch64", features: ["+fix-cortex-a53-835769"] }), /madd|msub|^\d/);
});

Deno.test("noimplicitfloat keeps integer code out of the float registers", () => {
  const ir = `define i64 @f(ptr %p, ptr %q, i128 %w, i64 %next) noimplicitfloat {
    call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 64, i1 false)
    call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %q, i64 32, i1 false)
    call void @llvm.memset.p0.i64(ptr %q, i8 1, i64 48, i1 false)
    %all = load [8 x i64], ptr %q
    store [8 x i64] %all, ptr %p
    store [8 x i64] zeroinitializer, ptr %q
    %wide = call i128 @llvm.ctpop.i128(i128 %w)
    %flipped = call i128 @llvm.bitreverse.i128(i128 %wide)
    store i128 %flipped, ptr %p
    %ones = call i64 @llvm.ctpop.i64(i64 %next)
    %odd = and i64 %ones, 1
    ret i64 %odd
  }`;
  const floats = { x86_64: /%[xy]mm/, riscv64: /\bf[ast]\d/, aarch64: /\b[vdshb]\d/ };
  for (const [name, register] of Object.entries(floats)) {
    for (const options of [{}, { optLevel: 0 }, { features: name === "x86_64" ? ["+avx2"] : [] }]) {
      const assembly = outcome(ir, { triple: `${name}-linux-gnu`, ...options });
      assert.match(assembly, /\bret/);
      assert.doesNotMatch(assembly, register);
    }
  }
});

Deno.test("noimplicitfloat keeps a variadic function on x86-64 from saving SSE registers", () => {
  const ir = (attribute) =>
    `define void @f(ptr %list, ...) ${attribute} { call void @llvm.va_start.p0(ptr %list)  ret void }`;
  assert.match(outcome(ir("")), /%xmm/);
  assert.doesNotMatch(outcome(ir("noimplicitfloat")), /%xmm|^\d/);
});
