import { checkTarget, compile, stockTarget } from "../../../../mod.ts";
import { assert, join } from "../../../deps.ts";
import { execute, inFolder, machineFor, toolTest } from "../../../support/toolchain.ts";

const { machine, runner, programs } = machineFor("i386");
const { triple } = machine, [cc] = programs;
const SOURCE = join(import.meta.dirname, "conventions.c");

// The trap flag stops after each instruction. From each of ours, the handler unwinds to main. The results come from
// a run without it, as qemu loses the x87's stack across a signal.
const MAIN = `#define _GNU_SOURCE
  #include <signal.h>
  #include <stdio.h>
  #include <ucontext.h>
  #include <unwind.h>
  const char *ourCheck(void), *theirCheck(void);
  extern char *const bounds[2];
  int main(), steps, lost, found;
  _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *unused) {
    found |= _Unwind_GetRegionStart(context) == (long)main;
    return found ? _URC_END_OF_STACK : _URC_NO_REASON;
  }
  void step(int signal, siginfo_t *info, void *context) {
    char *at = (char *)((ucontext_t *)context)->uc_mcontext.gregs[REG_EIP];
    if (at < bounds[0] || at >= bounds[1]) return;
    found = 0, steps++;
    _Unwind_Backtrace(visit, 0);
    lost += !found;
  }
  int main() {
    static char stack[1 << 16];
    sigaltstack(&(stack_t){stack, 0, sizeof stack}, 0);
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = step, .sa_flags = SA_SIGINFO | SA_ONSTACK}, 0);
    const char *ours = ourCheck(), *theirs = theirCheck();
    __asm__ volatile("pushfl; orl $256, (%esp); popfl");
    ourCheck(), theirCheck();
    __asm__ volatile("pushfl; andl $-257, (%esp); popfl");
    printf("%s %s %d %d", ours, theirs, steps > 300, lost);
  }`;

const withBounds = (ir) =>
  `define internal void @first() { ret void }
  ${ir}
  define internal void @last() { ret void }
  @bounds = constant [2 x ptr] [ptr @first, ptr @last]`;

/** Position-independent code goes in a library, where no linker simplifies its thread-locals. */
const WAYS = [
  { flags: ["-march=pentium4", "-fPIC", "-g"], linker: "bfd", options: { fileType: "obj" } },
  {
    flags: ["-march=i686", "-fPIC", "-fno-plt", "-fstack-protector-all"],
    linker: "lld",
    options: { fileType: "obj", optLevel: 0 },
  },
  {
    flags: ["-march=i586", "-fno-pic"],
    linker: "bfd",
    options: { relocationModel: "static", x86AssemblySyntax: "intel" },
  },
];

toolTest(
  "each convention agrees with gcc's, and unwinds from any instruction",
  [...programs, "clang-22", "ld.lld-22"],
  () =>
    inFolder(async (folder) => {
      const [source, main, theirs, library, program] = ["main.c", "main.o", "theirs.o", "ours.so", "program"].map((
        name,
      ) => join(folder, name));
      await Deno.writeTextFile(source, MAIN);
      await execute([cc, "-O1", "-c", source, "-o", main]);
      await execute([cc, "-O1", "-fPIC", "-DOWN=their", "-DOTHER=our", "-c", SOURCE, "-o", theirs]);
      for (const { flags, linker, options } of WAYS) {
        const clang = [
          "clang-22",
          `--target=${triple}`,
          "-O1",
          "-DOWN=our",
          "-DOTHER=their",
          "-S",
          "-emit-llvm",
          "-o-",
        ];
        const ir = (await execute([...clang, ...flags, SOURCE])).replace(/^source_filename.*/m, "");
        const ours = await machine.write(join(folder, "ours"), withBounds(ir), options);
        const isShared = flags.includes("-fPIC");
        if (isShared) {
          await execute([
            linker === "lld" ? "ld.lld-22" : `${machine.toolchain}-ld`,
            "-shared",
            "-z",
            "text",
            "--eh-frame-hdr",
            ours,
            await libgcc(),
            "-o",
            library,
          ]);
        }
        await execute([
          cc,
          main,
          theirs,
          ...isShared ? [library, "-rdynamic"] : [ours, "-no-pie"],
          "-Wl,-z,now",
          "-o",
          program,
        ]);
        assert.equal(await execute([...runner, program]), "right right 1 0", flags.join(" "));
      }
    }),
);

async function libgcc() {
  return (await execute([cc, "-print-libgcc-file-name"])).trim();
}

toolTest("a promised tail call reaches another library, and helpers follow -mregparm", programs, async () => {
  const ir = `
    declare i32 @abs(i32)
    define i32 @jumping(i32 %x) { %y = musttail call i32 @abs(i32 %x)  ret i32 %y }
    define internal i32 @doubled(i32 %x) { %y = shl i32 %x, 1  ret i32 %y }
    define internal ptr @choose() { ret ptr @doubled }
    @chosen = internal ifunc i32 (i32), ptr @choose
    define i32 @indirect(i32 %x, ptr %out) { store ptr @chosen, ptr %out  %y = tail call i32 @chosen(i32 %x)  ret i32 %y }
    define i64 @quotient(i64 %x, i64 %y) { %q = udiv i64 %x, %y  ret i64 %q }
    define fastcc {double, double, double, double} @spread() {
      %x = call double @two()
      %a = insertvalue {double, double, double, double} poison, double %x, 0
      %b = insertvalue {double, double, double, double} %a, double %x, 3
      ret {double, double, double, double} %b
    }
    declare double @two()
    define double @sum() {
      %all = call fastcc {double, double, double, double} @spread()
      %a = extractvalue {double, double, double, double} %all, 0
      %b = extractvalue {double, double, double, double} %all, 3
      %sum = fadd double %a, %b
      ret double %sum
    }
    !llvm.module.flags = !{!0}
    !0 = !{i32 1, !"NumRegisterParameters", i32 3}`;
  const c = `#include <stdio.h>
    int jumping(int), indirect(int, int (**)(int)), (*found)(int);
    long long quotient(long long, long long);
    double sum(void);
    double two(void) { return 2; }
    __attribute__((regparm(3))) long long __udivdi3(long long x, long long y) { return x - y; }
    int main() { int x = indirect(4, &found); printf("%d %d %d %lld %g", jumping(-3), x, found(5), quotient(9, 2), sum()); }`;
  assert.equal(await machine.run(ir, { c, options: { cpu: "pentium4", fileType: "obj" } }), "3 8 10 7 4");
});

toolTest("inline assembly gets byte registers, pairs, flags and the x87's stack", programs, async () => {
  const bytes = [..."abcdef"];
  const ir = `
    define i32 @bytes(ptr %p) {
      ${
    bytes.map((name, i) => `%p${name} = getelementptr i8, ptr %p, i32 ${i}  %${name} = load volatile i8, ptr %p${name}`)
      .join("\n")
  }
      ${
    bytes.map((name) =>
      `%r${name} = call i8 asm "incb $0", "=r,0"(i8 %${name})  store volatile i8 %r${name}, ptr %p${name}`
    ).join("\n")
  }
      %below = call i32 asm "cmpb $2, $1", "={@ccb},q,q"(i8 %ra, i8 %rb)
      ret i32 %below
    }
    define i64 @pair(i64 %x) { %y = call i64 asm "xchgl %eax, %edx", "=A,0"(i64 %x)  ret i64 %y }
    define double @root(double %x) { %y = call double asm "fsqrt", "={st},0"(double %x)  ret double %y }
    @counter = hidden global i32 1
    define i32 @count() {
      call void asm sideeffect "pushl $0; popl %eax; addl %eax, $0", "*m,~{eax}"(ptr elementtype(i32) @counter)
      %n = load volatile i32, ptr @counter
      ret i32 %n
    }`;
  const c = `#include <stdio.h>
    int bytes(char *), count(void);
    long long pair(long long);
    double root(double);
    int main() { char text[] = "abcdef"; int below = bytes(text); printf("%s %d %llx %g %d", text, below, pair(3), root(9), count()); }`;
  assert.equal(await machine.run(ir, { c, options: { cpu: "pentium4", fileType: "obj" } }), "bcdefg 1 300000000 3 2");
});

Deno.test("the patterns are complete and well typed", () => {
  for (const options of [{ cpu: "i586", relocationModel: "static" }, { cpu: "pentium4" }]) {
    assert.deepEqual(checkTarget(stockTarget(triple, options)), []);
  }
});

Deno.test("where only a word's alignment is promised, a function with vectors realigns its stack", () => {
  const ir =
    "declare void @g(ptr)\ndefine void @f() { %p = alloca <4 x i32>, align 16  call void @g(ptr %p)  ret void }";
  const realigns = (triple) => machine.compile(ir, { triple }).includes("andl $-16, %esp");
  assert.deepEqual(["i386-linux-gnu", "i386-unknown-freebsd", "i386-none-elf"].map(realigns), [false, true, true]);
});

Deno.test("what 32-bit mode lacks is refused by name", () => {
  const empty = "define void @f() { ret void }";
  const cases = [
    [empty, { cpu: "i386" }, /processor "i386"/],
    [empty, { cpu: "skylake-avx512" }, /processor "skylake-avx512"/],
    [empty, { features: ["+avx512f"] }, /feature "\+avx512f"/],
    [empty, { triple: "i686-pc-windows-msvc" }, /only ELF systems/],
    [empty, { triple: "i386-apple-darwin" }, /only ELF systems/],
    [empty, { triple: "i586-intel-elfiamcu" }, /IAMCU/],
    ["define i32 @main() { ret i32 0 }", { fileType: "exe" }, /Cannot link for "i686/],
    [empty, { fileType: "shared" }, /Cannot link for "i686/],
    ["define x86_vectorcallcc void @f() { ret void }", {}, /x86_vectorcallcc/],
    ["define x86_stdcallcc void @f(...) { ret void }", {}, /variadic/],
    ["define void @f(<4 x float> %x) { ret void }", { cpu: "pentium3" }, /SSE without SSE2/],
    ["define float @f() { ret float 1.0 }", { cpu: "pentium4", features: ["-x87"] }, /x87 is turned off/],
    ['define void @f(i32 %x) { call void asm "", "{r8}"(i32 %x)  ret void }', {}, /r8/],
    [
      "define i64 @f(i64 %x) { %y = call i64 @llvm.x86.bmi.pdep.64(i64 %x, i64 %x)  ret i64 %y }\ndeclare i64 @llvm.x86.bmi.pdep.64(i64, i64)",
      { cpu: "haswell" },
      /llvm.x86.bmi.pdep.64/,
    ],
  ];
  for (const [ir, options, message] of cases) {
    assert.match(compile(ir, { triple, ...options }).left?.message ?? "", message);
  }
});

Deno.test("a vector is shifted by one of its lanes", () => {
  const ir = `define <8 x i16> @f(<8 x i16> %x) {
    %count = shufflevector <8 x i16> %x, <8 x i16> poison, <8 x i32> splat (i32 1)
    %y = ashr <8 x i16> %x, %count
    ret <8 x i16> %y
  }`;
  assert.match(machine.compile(ir, { cpu: "haswell" }), /vpsraw %xmm/);
});
