/** What the random programs do not try on Windows: linking, DLLs, the runtime, and assembly. All of it runs under Wine. */

import { BUFFER_BYTES } from "../../../api/testing/programs.ts";
import { compile, type CompileOptions, formatError, unwrap } from "../../../mod.ts";
import { assert, join } from "../../deps.ts";
import { runWindows } from "../../fuzz/runners.ts";
import { outcome } from "../../support/outcome.ts";
import { execute, inFolder, toolTest } from "../../support/toolchain.ts";
import { CXX, MINGW, MSVC, runUnderWine, WINDOWS_TOOLS } from "../../support/windows.ts";

const WAYS: CompileOptions[] = [{ fileType: "asm", optLevel: 0 }, { fileType: "obj" }];
const CC = [CXX, "-O1", "-w", "-s", "-static", "-xc"];

let saved = 0;

async function save(folder: string, ir: string, options: CompileOptions) {
  const result = compile(ir, { triple: MINGW, verify: true, ...options });
  if (result._tag === "Left") assert.fail(formatError(result.left));
  const path = join(folder, `ours${saved++}.${options.fileType === "obj" ? "o" : "s"}`);
  await Deno.writeFile(path, new Blob([result.right]).stream());
  return path;
}

/** A test that links the modules with the C by MinGW's tools, from assembly and from objects, and runs them. */
function mingwTest(name: string, modules: string[], c: string, expected: string, library?: string) {
  toolTest(name, WINDOWS_TOOLS, () =>
    inFolder(async (folder) => {
      const [theirs, dll, program] = ["theirs.c", "library.dll", "program.exe"].map((file) => join(folder, file));
      await Deno.writeTextFile(theirs, `#include <stdio.h>\n${c}`);
      for (const options of WAYS) {
        const ours = await Promise.all(modules.map((ir) => save(folder, ir, options)));
        if (library) await execute([CXX, "-shared", "-static", await save(folder, library, options), "-o", dll]);
        const libraries = library ? ["-Wl,-Bdynamic", dll, "-Wl,-Bstatic"] : [];
        await execute([...CC, theirs, "-xnone", ...ours, ...libraries, "-lssp", "-o", program]);
        assert.equal(await runUnderWine(program), expected, options.fileType);
      }
    }));
}

const SHARED = `
  $pick = comdat any
  $count = comdat any
  @count = linkonce_odr global i32 0, comdat
  @merged = common global i32 0, align 32
  @absent = extern_weak global i32
  declare extern_weak void @missing()
  define internal i32 @helper(i32 %x) noinline comdat($pick) { ret i32 %x }
  define linkonce_odr i32 @pick(i32 %x) noinline comdat {
    %old = atomicrmw add ptr @count, i32 1 monotonic
    switch i32 %x, label %other [i32 0, label %a  i32 1, label %b  i32 2, label %c  i32 3, label %d  i32 4, label %e]
  a: ret i32 7
  b: %y = call i32 @helper(i32 %old)
    %z = add i32 %y, 100
    ret i32 %z
  c: store volatile i32 2, ptr @merged  ret i32 9
  d: store volatile i32 3, ptr @merged  ret i32 4
  e: store volatile i32 4, ptr @merged  ret i32 5
  other: ret i32 -1
  }
  define weak_odr i32 @"?odd@@name"() noinline { ret i32 20 }`;

const FIRST = `${SHARED}
  define weak hidden i32 @unreplaced() noinline { ret i32 300 }
  define weak i32 @replaced() noinline { ret i32 1 }
  @padding = global [3 x i32] [i32 1, i32 2, i32 3]
  @stays = weak global [2 x i32] [i32 4, i32 8]
  @goes = weak global [2 x i32] [i32 5, i32 6]
  @pointer = global ptr getelementptr (i32, ptr @stays, i64 1)
  @empty = linkonce_odr global [0 x i8] zeroinitializer
  @toEmpty = global ptr @empty
  define i32 @first() {
    %address = load ptr, ptr @pointer
    %byPointer = load i32, ptr %address
    %byName = load i32, ptr getelementptr (i32, ptr @stays, i64 1)
    %other = load i32, ptr getelementptr (i32, ptr @goes, i64 1)
    %both = add i32 %byPointer, %byName
    %zero = xor i32 %both, %other
    %a = call i32 @pick(i32 %zero)
    %b = call i32 @replaced()
    %c = call i32 @unreplaced()
    %d = call i32 @"?odd@@name"()
    %ab = add i32 %a, %b
    %cd = add i32 %c, %d
    %r = add i32 %ab, %cd
    ret i32 %r
  }`;

const SECOND = `${SHARED}
  @goes = global [2 x i32] [i32 1, i32 16]
  define i32 @replaced() { ret i32 2000 }
  define i32 @second() {
    %isThere = icmp ne ptr @missing, @absent
    br i1 %isThere, label %call, label %done
  call: call void @missing()  br label %done
  done:
    %r = call i32 @pick(i32 1)
    %address = ptrtoint ptr @merged to i32
    %low = and i32 %address, 31
    %sum = add i32 %r, %low
    ret i32 %sum
  }`;

mingwTest(
  "comdats, weak symbols and common ones link",
  [FIRST, SECOND],
  'int first(), second(); int main() { printf("%d ", first()); printf("%d", second()); }',
  "2327 101",
);

mingwTest(
  "a DLL exports, and a program imports, with and without saying so",
  [`
  @stated = external dllimport global [2 x i32]
  @unstated = external global i32
  declare dllimport i32 @step(i32)
  define i32 @onward(i32 %x) { %r = tail call i32 @step(i32 %x)  ret i32 %r }
  define i32 @sum() {
    %a = load i32, ptr getelementptr (i32, ptr @stated, i64 1)
    %b = load i32, ptr @unstated
    %c = add i32 %a, %b
    %d = call i32 @step(i32 %c)
    %e = call i32 @onward(i32 %d)
    ret i32 %e
  }`],
  `#include <windows.h>
  int sum(); int main() { printf("%d %d", sum(), !GetProcAddress(GetModuleHandle("library.dll"), "hidden")); }`,
  "35 1",
  `@stated = dllexport global [2 x i32] [i32 0, i32 10]
  @unstated = dllexport global i32 15
  @own = thread_local global i32 5
  define void @hidden() { ret void }
  define dllexport i32 @step(i32 %x) { %n = load i32, ptr @own  %r = add i32 %x, %n  ret i32 %r }`,
);

const saying = (names: string) =>
  [...names].map((name) => `define void @${name}() { call i32 @putchar(i32 ${name.charCodeAt(0)})  ret void }`)
    .join("\n");
const listed = (name: string, entries: [number, string][]) =>
  `@llvm.global_${name} = appending global [${entries.length} x {i32, ptr, ptr}] [${
    entries.map(([priority, routine]) => `{i32, ptr, ptr} {i32 ${priority}, ptr @${routine}, ptr null}`)
  }]`;

mingwTest(
  "constructors and destructors run in order, and each thread has its own variables",
  [`declare i32 @putchar(i32)
  ${saying("abcdxyz")}
  ${listed("ctors", [[65535, "c"], [65535, "d"], [500, "b"], [101, "a"]])}
  ${listed("dtors", [[101, "z"], [65535, "y"], [65535, "x"]])}
  @counts = linkonce_odr thread_local global [2 x i32] [i32 1, i32 40]
  @zero = private thread_local global i32 0
  define i32 @next() {
    %a = atomicrmw add ptr getelementptr (i32, ptr @counts, i64 1), i32 1 monotonic
    %b = atomicrmw add ptr @zero, i32 100 monotonic
    %r = add i32 %a, %b
    ret i32 %r
  }`],
  `#include <windows.h>
  int next();
  DWORD other(void *_) { return printf(" %d", next()); }
  int main() { other(0); other(0); WaitForSingleObject(CreateThread(0, 0, other, 0, 0, 0), -1); other(0); }`,
  "abcd 40 141 40 242xyz",
);

mingwTest(
  "large frames touch each page, longjmp finds its frame, and an overflow is caught",
  [`
  declare void @look(ptr)
  declare void @jump(ptr)
  declare i32 @_setjmp(ptr, ptr) returns_twice
  define void @large() { %a = alloca [300000 x i8], align 8192  call void @look(ptr %a)  ret void }
  define void @varying(i64 %n) { %a = alloca i8, i64 %n  call void @look(ptr %a)  ret void }
  define i32 @jumping(i64 %n) {
    %a = alloca i8, i64 %n, align 64
    %frame = call ptr @llvm.frameaddress(i32 0)
    %r = call i32 @_setjmp(ptr %a, ptr %frame)
    %isFirst = icmp eq i32 %r, 0
    br i1 %isFirst, label %away, label %back
  away: call void @jump(ptr %a)  unreachable
  back:
    %slot = call ptr @llvm.addressofreturnaddress()
    %stored = load ptr, ptr %slot
    %address = call ptr @llvm.returnaddress(i32 0)
    %isSame = icmp eq ptr %stored, %address
    %result = select i1 %isSame, i32 %r, i32 0
    ret i32 %result
  }
  define void @guarded(i64 %n) sspreq {
    %a = alloca [16 x i8]
    call void @llvm.memset(ptr %a, i8 1, i64 %n, i1 true)
    ret void
  }`],
  `#include <setjmp.h>
  #include <stdlib.h>
  #include <windows.h>
  void large(), varying(long long), guarded(long long); int jumping(long long);
  void *__stack_chk_guard = (void *)42;
  void __stack_chk_fail() { printf("smashed"); exit(0); }
  void look(char *p) { printf("%d ", p >= (char *)((NT_TIB *)NtCurrentTeb())->StackLimit); }
  void jump(void *buffer) { longjmp(buffer, 6); }
  int main() { large(); varying(600000); printf("%d ", jumping(512)); guarded(16); printf("whole "); guarded(32); }`,
  "1 1 6 whole smashed",
);

mingwTest(
  "System V's convention and the runtime's helpers work beside Microsoft's",
  [`
  declare x86_64_sysvcc double @theirs(i32, ...)
  define double @across(double %kept, i64 %also) {
    %a = call x86_64_sysvcc double (i32, ...) @theirs(i32 2, double 0.5, i64 %also)
    %b = fadd double %a, %kept
    ret double %b
  }
  declare x86_64_sysvcc i32 @theirs_dividing()
  define i32 @divide() { %r = tail call x86_64_sysvcc i32 @theirs_dividing()  ret i32 %r }
  define x86_64_sysvcc i64 @ours(i64 %a, ...) {
    %list = alloca [24 x i8], align 8
    call void @llvm.va_start(ptr %list)
    %real = va_arg ptr %list, double
    %b = va_arg ptr %list, i64
    %wide = fptosi double %real to i128
    %divisor = sext i64 %a to i128
    %quotient = sdiv i128 %wide, %divisor
    %back = sitofp i128 %quotient to x86_fp80
    %narrow = fptosi x86_fp80 %back to i64
    %r = add i64 %narrow, %b
    ret i64 %r
  }`],
  `#define SYSV __attribute__((sysv_abi))
  double across(double, long long); int divide(); SYSV long long ours(long long, ...);
  SYSV double theirs(int n, ...) {
    __builtin_sysv_va_list list; __builtin_sysv_va_start(list, n);
    double first = __builtin_va_arg(list, double);
    asm("xorps %%xmm6, %%xmm6" ::: "xmm6");
    return n + first + __builtin_va_arg(list, long long);
  }
  SYSV int theirs_dividing() { return ours(-(1LL << 60), 0x1p70, 24LL); }
  int main() {
    volatile double one = 1; double kept = one * 3;
    printf("%g ", across(100, 10) + kept); printf("%d", divide());
  }`,
  "115.5 -1000",
);

const KEPT = '"~{rbx},~{rsi},~{r12},~{xmm6},~{xmm15}"';
const OVERWRITE = `call void asm sideeffect "notq %rbx; notq %rsi; notq %r12; pcmpeqb %xmm6, %xmm6", ${KEPT}()`;
const RARE_FRAMES = `
  declare i64 @mix(i64, i32)
  define void @huge(ptr %p) noinline "target-cpu"="x86-64-v3" {
    %a = alloca [1100000 x i8], align 64
    %v = load volatile <8 x float>, ptr %p, align 1
    ${OVERWRITE}
    store volatile <8 x float> %v, ptr %a
    ret void
  }
  define [3 x double] @three(double %x) noinline {
    ${OVERWRITE}
    %r = insertvalue [3 x double] zeroinitializer, double %x, 2
    ret [3 x double] %r
  }
  define i64 @onward(i64 %x, ptr %f) noinline {
    ${OVERWRITE}
    %r = tail call i64 %f(i64 %x, i32 0)
    ret i64 %r
  }
  define void @f0(ptr %p) {
    %all = call [3 x double] @three(double 42.0)
    %third = extractvalue [3 x double] %all, 2
    %n = fptosi double %third to i64
    call i64 @onward(i64 %n, ptr @mix)
    tail call void @huge(ptr %p)
    ret void
  }`;

toolTest(
  "rare frames unwind at each instruction, and wrong tables are noticed",
  WINDOWS_TOOLS,
  () =>
    inFolder(async (folder) => {
      const stepThrough = (options: CompileOptions, change = (output) => output) =>
        runWindows({
          compile: (extra) => change(unwrap(compile(`${RARE_FRAMES}\n${extra}`, { triple: MINGW, ...options }))),
          options,
          buffers: [new Uint8Array(BUFFER_BYTES)],
          folder,
        });
      for (const options of WAYS) assert.match((await stepThrough(options))[0], / 42$/);
      const spoiled = stepThrough({}, (text) => text.replace(/\.seh_savexmm %xmm6.*/, ""));
      await assert.rejects(spoiled, /unwind tables are wrong/);
    }),
);

const ASSEMBLY = `.section .text$own,"xr"
  .linkonce discard
  .def own; .scl 2; .type 32; .endef
  .globl own
  own:
  .seh_proc own
  .seh_handler handler, @except
  pushq %rbp
  .seh_pushreg %rbp
  subq $64, %rsp
  .seh_stackalloc 64
  leaq 32(%rsp), %rbp
  .seh_setframe %rbp, 32
  movaps %xmm6, 48(%rsp)
  .seh_savexmm %xmm6, 48
  movq %rsi, 40(%rsp)
  .seh_savereg %rsi, 40
  .seh_endprologue
  call bare
  nop
  leaq 32(%rbp), %rsp
  popq %rbp
  ret
  .seh_handlerdata
  .long 77
  .rva own
  .section .text$own,"xr"
  .seh_endproc
  .comm spare, 8, 5
  .text`;
const NAKED = ".seh_proc bare; subq $$40, %rsp; .seh_stackalloc 40; .seh_endprologue; call raise_it; nop;" +
  "addq $$40, %rsp; ret; .seh_endproc";

mingwTest(
  "assembly describes its own frames and handlers",
  [
    ASSEMBLY.split("\n").map((line) => `module asm "${line.trim().replaceAll('"', "\\22")}"\n`).join("") +
    `define void @bare() naked { call void asm sideeffect "${NAKED}", ""()  unreachable }`,
  ],
  `#include <windows.h>
  extern char spare[]; void own();
  void raise_it() { RaiseException(5, 0, 0, 0); }
  int handler(EXCEPTION_RECORD *record, void *frame, CONTEXT *_, DISPATCHER_CONTEXT *found) {
    int *data = found->HandlerData;
    printf("%d %d %d", data[0], found->ImageBase + data[1] == (DWORD64)own, (int)((DWORD64)spare % 32));
    return ExceptionContinueExecution;
  }
  int main() { own(); }`,
  "77 1 0",
);

toolTest(
  "objects and assembly for MSVC link by lld-link, with associated sections dropped",
  ["lld-link-22", "llvm-mc-22", "wine", CXX],
  () =>
    inFolder(async (folder) => {
      const keyed = `@runs = common global i32 0
        define internal void @start() comdat($count) { atomicrmw add ptr @runs, i32 1 monotonic  ret void }
        @llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 65535, ptr @start, ptr @count}]`;
      const driver = `
        @before = constant ptr null, section ".CRT$XCA"
        @after = constant ptr null, section ".CRT$XCZ"
        @runs = external global i32
        @__security_cookie = global i64 99
        declare i32 @first()
        declare i32 @second()
        declare dllimport void @ExitProcess(i32)
        define void @__security_check_cookie(i64 %found) { call void @ExitProcess(i32 2)  unreachable }
        define void @construct() sspreq noinline {
        entry: br label %loop
        loop:
          %at = phi ptr [@before, %entry], [%next, %call]
          %next = getelementptr ptr, ptr %at, i64 1
          %routine = load volatile ptr, ptr %next
          %isEnd = icmp eq ptr %routine, null
          br i1 %isEnd, label %done, label %call
        call: call void %routine()  br label %loop
        done: ret void
        }
        define void @entry() {
          call void @construct()
          %a = call i32 @first()
          %b = call i32 @second()
          %c = load i32, ptr @runs
          %ab = add i32 %a, %b
          %sum = add i32 %ab, %c
          %isWrong = icmp ne i32 %sum, 2429
          %code = zext i1 %isWrong to i32
          call void @ExitProcess(i32 %code)
          unreachable
        }
        !llvm.linker.options = !{!0}
        !0 = !{!"/ENTRY:entry", !"/SUBSYSTEM:console"}`;
      const kernel = (await execute([CXX, "-print-file-name=libkernel32.a"])).trim();
      const program = join(folder, "program.exe");
      for (const options of WAYS) {
        const objects = await Promise.all([FIRST + keyed, SECOND + keyed, driver].map(async (ir) => {
          const path = await save(folder, ir, { ...options, triple: MSVC });
          if (options.fileType === "obj") return path;
          await execute(["llvm-mc-22", `-triple=${MSVC}`, "-filetype=obj", path, "-o", `${path}.o`]);
          return `${path}.o`;
        }));
        await execute(["lld-link-22", "-lld-allow-duplicate-weak", ...objects, kernel, `-out:${program}`]);
        await runUnderWine(program);
      }
    }),
);

toolTest("an object has any number of sections and relocations", ["llvm-readobj-22"], () =>
  inFolder(async (folder) => {
    const count = 66_000;
    const variables = Array.from({ length: count }, (_, i) => `@v${i} = weak_odr global i8 1`);
    const table = `@table = global [${count} x ptr] [${variables.map((_, i) => `ptr @v${i}`)}]`;
    const object = await save(folder, [...variables, table].join("\n"), { fileType: "obj", verify: false });
    const listing = await execute(["llvm-readobj-22", "--file-headers", "--relocations", object]);
    assert.match(listing, /SectionCount: 66001\b/);
    assert.match(listing, /0x80E78 IMAGE_REL_AMD64_ADDR64 v65999 /);
  }));

toolTest(
  "line tables lead from an address to its source",
  [CXX, "llvm-symbolizer-22"],
  () =>
    inFolder(async (folder) => {
      const source = (name: string, line: number) =>
        `define i32 @${name}() !dbg !3 { ret i32 0, !dbg !4 }
      !llvm.dbg.cu = !{!1}
      !llvm.module.flags = !{!0}
      !0 = !{i32 2, !"Debug Info Version", i32 3}
      !1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: LineTablesOnly)
      !2 = !DIFile(filename: "C:/src/${name}.c", directory: "C:/build")
      !3 = distinct !DISubprogram(name: "${name}", file: !2, line: ${line}, unit: !1, spFlags: DISPFlagDefinition)
      !4 = !DILocation(line: ${line}, scope: !3)`;
      const program = join(folder, "program.exe");
      for (const options of WAYS) {
        const ours = [await save(folder, source("main", 3), options), await save(folder, source("other", 17), options)];
        await execute([CXX, ...ours, "-o", program]);
        const [address] = (await execute(["x86_64-w64-mingw32-nm", program])).match(/^\w+(?= T other$)/m)!;
        assert.match(
          await execute(["llvm-symbolizer-22", "-e", program, `0x${address}`]),
          /^other\nC:\/src\/other.c:17/,
        );
      }
    }),
);

Deno.test("what Windows cannot have is refused by name", () => {
  const cases = [
    [MINGW, "define tailcc void @f() { ret void }", /tailcc/],
    [MINGW, "@t = external dllimport thread_local global i8 define ptr @f() { ret ptr @t }", /another DLL/],
    [MINGW, "@v = global i8 0, align 16384", /8192/],
    [MINGW, 'define void @f() "target-features"="-sse" { ret void }', /-sse/],
    [MINGW, "@i = ifunc void (), ptr @f define ptr @f() { ret ptr null }", /ifunc/],
    [MSVC, "$c = comdat any @v = global i8 0, comdat($c)", /member of that name/],
  ] as const;
  for (const [triple, ir, cause] of cases) {
    assert.match(outcome(ir, { triple }), new RegExp(`^1: Cannot .*${cause.source}`), ir);
  }
  assert.match(outcome("", { triple: "x86_64-pc-cygwin" }), /Cannot compile for/);
});
