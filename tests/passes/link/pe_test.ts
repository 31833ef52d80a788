import { assert, join } from "../../deps.ts";
import { execute, inFolder, toolTest } from "../../support/toolchain.ts";
import { CXX, MINGW, MSVC, placeCppDlls, runUnderWine, WINDOWS_TOOLS } from "../../support/windows.ts";
import {
  againstFolding,
  complaint,
  COUNT,
  COUNTING,
  divisions,
  HELPER_CASES,
  linked,
  QUAD_CASES,
  text,
  THREAD_COUNTS,
  threadLocals,
  X87_CASES,
} from "./image_programs.ts";

const TOOLS = [...WINDOWS_TOOLS, "clang-22", "llvm-readobj-22"];

/** Declares a test that gets a function which links and runs modules, and a folder for DLLs. */
function wineTest(name, triples, fn) {
  for (const triple of triples) {
    toolTest(`${name} (${triple})`, TOOLS, () =>
      inFolder((folder) => {
        const program = join(folder, "program.exe");
        async function run(modules, options = {}) {
          await Deno.writeFile(program, linked(modules, { triple, ...options }));
          return runUnderWine(program, "one two");
        }
        async function clang(file, source, ...flags) {
          await Deno.writeTextFile(join(folder, file), source);
          return execute([
            "clang-22",
            `--target=${triple}`,
            "-w",
            "-S",
            "-emit-llvm",
            ...flags,
            join(folder, file),
            "-o",
            "-",
          ]);
        }
        return fn({ triple, folder, program, run, clang });
      }));
  }
}

const BOTH = [MINGW, MSVC];

wineTest("a PE joins modules, and runs their constructors and destructors", BOTH, async ({ run, triple }) => {
  const modules = COUNTING.map((source) => source.replaceAll("labs", "llabs"));
  assert.equal(await run(modules, { optLevel: triple === MINGW ? 0 : 2 }), COUNT);
});

wineTest("a PE keeps the largest of the comdats that ask for it", [MSVC], async ({ run }) => {
  const word = (content) =>
    `$word = comdat largest\n${text("word", content).replace("private", "linkonce_odr")}, comdat\n`;
  const main = "declare i32 @puts(ptr)\ndefine i32 @main() { call i32 @puts(ptr @word) ret i32 0 }";
  assert.equal(await run([word("short") + main, word("the longest"), word("longer")]), "the longest\n");
});

const THREAD_FUNCTIONS = `declare ptr @CreateThread(ptr, i64, ptr, ptr, i32, ptr)
declare dllimport i32 @WaitForSingleObject(ptr, i32)
define void @inThread() {
  %thread = call ptr @CreateThread(ptr null, i64 0, ptr @step, ptr null, i32 0, ptr null)
  call i32 @WaitForSingleObject(ptr %thread, i32 -1)
  ret void
}`;

wineTest("each thread of a PE has its own variables", [MINGW], async ({ run }) => {
  assert.equal(await run(threadLocals(THREAD_FUNCTIONS)), THREAD_COUNTS);
});

wineTest("a PE brings the helpers that legalization calls", BOTH, async ({ run, triple }) => {
  const cases = [...HELPER_CASES, ...triple === MINGW ? X87_CASES : QUAD_CASES];
  for (const { source, output } of [againstFolding(cases), ...triple === MINGW ? [divisions()] : []]) {
    assert.equal(await run(source), output);
  }
});

const WITH_HEADERS = String.raw`
#define _GNU_SOURCE
#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>
struct Three { long long a[3]; };
_Atomic struct Three three;
_Atomic __int128 wide;
jmp_buf back;
void terminate(void) { longjmp(back, 7); }
int main(int count, char **arguments) {
  char cut[4], word[8], *whole;
  wchar_t letters[16];
  int number, written;
  volatile long double one = 1, ten = 10;
  if (!(number = setjmp(back))) terminate();
  printf("%d %d %s %zu%n\n", number, count, arguments[1], sizeof(long), &written);
  number = snprintf(cut, sizeof cut, "%lld", 1234567LL);
  fprintf(stdout, "%d %s %d %.0f %g\n", number, cut, written, 2.5, 1e100);
  sscanf("0x1f abc", "%i %7s", &number, word);
  asprintf(&whole, "%d %s", number, strdup(word));
  swprintf(letters, 16, L"%s %ls", "a", L"b");
  printf("%s %ls %g %d\n", whole, letters, strtod("0x1p-2", 0), time(0) > 1000000000 && getpid() > 0);
  printf("%d %d %d %d\n", one + 0x1p-60L > one, __fpclassify(1e-310) == FP_SUBNORMAL, __isnanl(one), __signbitf(-0.f) != 0);
  printf("%.6f %.6f %.6f %.6f\n", (double)logl(ten), (double)log2l(ten), (double)atan2l(one, ten), (double)sqrtl(ten));
  struct Three seen = {0}, next = {1, 2, 3};
  number = __c11_atomic_compare_exchange_strong(&three, &seen, next, 5, 5);
  seen = __c11_atomic_exchange(&three, seen, 5);
  wide += (__int128)3 << 64;
  printf("%d %lld %d\n", number, seen.a[2], (int)(wide >> 64));
  struct timeval before, after;
  gettimeofday(&before, 0), usleep(2000), gettimeofday(&after, 0);
  sprintf_s(word, sizeof word, "%d", after.tv_sec > before.tv_sec || after.tv_usec > before.tv_usec);
  printf("%s %d\n", word, labs(after.tv_sec - time(0)) < 60);
  double parts[] = {0, -2, 3, INFINITY, NAN};
  for (int i = 0; i < 625; i++) {
    _Complex double x = {parts[i % 5], parts[i / 5 % 5]}, y = {parts[i / 25 % 5], parts[i / 125]};
    _Complex double results[] = {x * y, x / y, (_Complex float)x * (_Complex float)y, (_Complex float)x / (_Complex float)y};
    for (double *part = (double *)results; part < (double *)(results + 4); part++) printf("%g ", isnan(*part) ? 99 : *part + 0);
    puts("");
  }
}`;

wineTest("C with MinGW's headers prints what MinGW's own link does", [MINGW], async ({ run, clang, folder }) => {
  const ours = await run(await clang("a.c", WITH_HEADERS, "-fstack-protector-all", "-g"));
  const [object, theirs] = [join(folder, "a.o"), join(folder, "theirs.exe")];
  await execute(["clang-22", `--target=${MINGW}`, "-w", "-c", "-mcx16", join(folder, "a.c"), "-o", object]);
  await execute([CXX, "-static", object, "-latomic", "-o", theirs]);
  assert.equal(ours, await runUnderWine(theirs, "one two"));
  assert.match(ours, /^7 2 one two 4\n/);
});

wineTest("a PE probes its stack, and stops at a format for a long double", [MINGW], async ({ run, clang, program }) => {
  const source = String.raw`
#include <stdio.h>
#include <string.h>
int main(int count, char **arguments) {
  char format[8];
  long long bytes = 300000;
  __asm__ volatile("call ___chkstk_ms" : "+a"(bytes));
  strcpy(format, arguments[1]);
  printf(format, bytes);
}`;
  assert.equal(await run(await clang("a.c", source, "-fstack-protector-all")), "one two");
  assert.equal(await runUnderWine(program, "%%L%lld"), "%L300000");
  await assert.rejects(runUnderWine(program, "%-.3Lf"), /Cannot print or scan a long double/);
});

/** Wine leaves a program where it asks to be. So this moves the file, as the loader would move the image. */
wineTest("a PE runs at another address", [MSVC], async ({ triple, program }) => {
  const file = linked(threadLocals(THREAD_FUNCTIONS), { triple });
  await Deno.writeFile(program, file);
  const listing = await execute(["llvm-readobj-22", "--sections", "--coff-basereloc", program]);
  const sections = Array.from(listing.matchAll(/VirtualAddress: (\w+)\s.*\s+PointerToRawData: (\w+)/g));
  const places = listing.match(/(?<=DIR64\s+Address: )\w+/g).map((address) => {
    const [, start, offset] = sections.findLast(([, start]) => Number(start) <= Number(address));
    return address - start + Number(offset);
  });
  const view = new DataView(file.buffer);
  const imageBase = view.getUint32(0x3c, true) + 48;
  for (const at of [imageBase, ...places]) view.setBigUint64(at, view.getBigUint64(at, true) + (5n << 36n), true);
  await Deno.writeFile(program, file);
  assert.equal(await runUnderWine(program), THREAD_COUNTS);
});

const OBJECTS = String.raw`
extern "C" {
int printf(const char *, ...);
void *CreateThread(void *, unsigned long long, void (*)(), void *, int, void *);
int WaitForSingleObject(void *, int);
}
int made;
struct Noisy {
  int n;
  Noisy() : n(++made) { printf("+%d ", n); }
  ~Noisy() { printf("-%d ", n); }
};
Noisy global;
thread_local Noisy own;
void use() { printf("%d ", own.n); }
int main() {
  use();
  WaitForSingleObject(CreateThread(0, 0, use, 0, 0, 0), -1);
#ifdef _MSC_VER
  for (int i = 0; i < 2; i++) static Noisy once;
  delete new Noisy;
  delete[] new Noisy[1];
#endif
}`;

wineTest("C++'s objects are made and destroyed in order", BOTH, async ({ run, clang, triple }) => {
  const source = await clang("a.cpp", OBJECTS, "-fno-exceptions", "-fstack-protector-all");
  assert.equal(await run(source), `+1 +2 2 +3 3 -3 ${triple === MSVC ? "+4 +5 -5 +6 -6 -2 -4" : "-2"} -1 `);
});

wineTest("C++ throws through a PE's frames, with MinGW's DLLs", [MINGW], async ({ run, clang, folder }) => {
  await placeCppDlls(folder);
  const source = await clang(
    "a.cpp",
    String.raw`
extern "C" int printf(const char *, ...);
struct Error { virtual int code() const { return 1; } };
struct Worse : Error { int code() const { return 2; } };
struct Guard { ~Guard() { printf("cleaned "); } };
inline void fail() { Guard guard; throw Worse(); }
int main() { try { fail(); } catch (const Error &error) { printf("%d", error.code()); } }`,
  );
  assert.equal(await run(source, { libraries: ["stdc++"] }), "cleaned 2");
});

wineTest("MSVC's exceptions reach their handlers in a PE, `bad_alloc` too", [MSVC], async ({ run, clang }) => {
  const source = await clang(
    "a.cpp",
    String.raw`
extern "C" int printf(const char *, ...);
namespace std { class exception { public: virtual ~exception(); virtual const char *what() const; }; }
struct Error { virtual int code() const { return 1; } };
struct Worse : Error { int code() const { return 2; } };
struct Guard { ~Guard() { printf("cleaned "); } };
void fail() { Guard guard; throw Worse(); }
void store(int *at) { *at = 1; }
int fault(int code) { __try { store(0); } __except (1) { return code; } return 0; }
int main() {
  try { fail(); } catch (Error &error) { printf("%d %d ", error.code(), !!dynamic_cast<Worse *>(&error)); }
  try { new char[1ull << 60]; } catch (const std::exception &error) { printf("%s %d", error.what(), fault(3)); }
}`,
    "-fexceptions",
    "-fcxx-exceptions",
  );
  assert.equal(await run(source), "cleaned 2 1 bad allocation 3");
});

wineTest("a PE may start in `wmain` or `WinMain`", [MSVC], async ({ run, clang }) => {
  const start = (code) => clang("a.c", `int printf(const char *, ...); ${code} return 0; }`);
  assert.equal(await run(await start('int wmain(int n, short **all) { printf("%d %ls", n, all[1]);')), "2 one two");
  assert.equal(
    await run(await start('int WinMain(char *base, void *_, char *line) { printf("%.2s %s", base, line);')),
    'MZ "one two"',
  );
});

const USING_DLLS = `${text("line", "%d %d %d %d\n")}
@numbers = external global [2 x i32]
@imported = external dllimport global i32
@second = constant ptr getelementptr (i32, ptr @numbers, i64 1)
declare i32 @printf(ptr, ...)
declare dllimport i32 @first()
declare i32 @other()
define dllexport i32 @back() { ret i32 10 }
define i32 @main() {
  %a = call i32 @first()
  %b = load i32, ptr @imported
  %at = load volatile ptr, ptr @second
  %c = load i32, ptr %at
  %d = call i32 @other()
  call i32 (ptr, ...) @printf(ptr @line, i32 %a, i32 %b, i32 %c, i32 %d)
  ret i32 0
}`;

wineTest("a PE imports from the DLLs that are named, and exports to them", [MINGW], async ({ run, folder }) => {
  const sources = {
    one: `extern "C" {
      void *GetModuleHandleA(void *), *GetProcAddress(void *, const char *);
      int imported = 2, numbers[] = {0, 3};
      int first() { return ((int (*)())GetProcAddress(GetModuleHandleA(0), "back"))() + 1; } }`,
    two: 'extern "C" int other() { return 4; }',
  };
  for (const [name, source] of Object.entries(sources)) {
    await Deno.writeTextFile(join(folder, `${name}.cpp`), source);
    await execute([CXX, "-shared", "-static", `${name}.cpp`, "-o", `${name}.dll`], { cwd: folder });
  }
  const own = "define i32 @other() { ret i32 5 }";
  assert.equal(await run([USING_DLLS, own], { libraries: ["one", "m"] }), "11 2 3 5\n");
  assert.equal(await run(USING_DLLS, { libraries: ["two.dll", "one"] }), "11 2 3 4\n");
  await assert.rejects(run(USING_DLLS, { libraries: ["one", "absent"] }), /"other" is in none of one.dll, absent.dll/);
});

toolTest("a PE can move, and has no writable code", ["llvm-readobj-22"], () =>
  inFolder(async (folder) => {
    const program = join(folder, "program.exe");
    const source = `@words = constant [2 x ptr] [ptr @main, ptr @own]
@own = global i32 1
define i32 @main() uwtable { ret i32 0 }`;
    await Deno.writeFile(program, linked(source, { triple: MSVC }));
    const listing = await execute([
      "llvm-readobj-22",
      "--file-headers",
      "--sections",
      "--coff-basereloc",
      "--unwind",
      program,
    ]);
    for (const flag of ["DYNAMIC_BASE", "HIGH_ENTROPY_VA", "NX_COMPAT"]) assert(listing.includes(flag), flag);
    const access = Array.from(listing.matchAll(/Section \{[^}]*/g), ([section]) =>
      [/Name: (\S+)/.exec(section)[1], ...section.match(/(?<=MEM_)(EXECUTE|WRITE)/g) ?? []].join(" "));
    assert.deepEqual(access.sort(), [".bss WRITE", ".data WRITE", ".pdata", ".rdata", ".reloc", ".text EXECUTE"]);
    assert.equal(listing.match(/DIR64/g).length, 2);
    const starts = listing.match(/(?<=StartAddress: \()0x\w+/g).map(Number);
    assert.deepEqual(
      starts,
      starts.toSorted((a, b) =>
        a - b
      ),
    );
  }));

Deno.test("what a PE cannot hold is refused by name", () => {
  const main = "define i32 @main() { ret i32 0 }\n";
  const calling = (declaration) =>
    `${declaration}\ndefine i32 @main() {\n  %status = call i32 @other()\n  ret i32 %status\n}`;
  const reading =
    "@far = external global i32\ndefine i32 @main() {\n  %status = load i32, ptr @far\n  ret i32 %status\n}";
  for (
    const [source, message, options] of [
      [["", calling("declare i32 @other()")], /m1\.ll:1:.*"other" is not defined/],
      [calling("declare dllimport i32 @other()"), /m0\.ll:1:.*"other" is not defined/],
      [[main, main], /m1\.ll:1:.*"main" is defined twice/],
      ["define void @f() { ret void }", /"main" is not defined/],
      [reading, /m0\.ll:1:.*"far" is not defined, and is too far away/, { triple: MSVC, libraries: ["one"] }],
      [calling("declare i32 @other()").replaceAll("other", "acoshl"), /"acoshl" is not defined/],
      [`${COUNTING[1]}\n${main}${text("long", "%.3Lf")}`, /a format with "%.3Lf"/],
      [
        `${main}@v = global i8 1, section "both"\ndefine void @f() section "both" { ret void }`,
        /writable and executable/,
      ],
      [`${main}!llvm.linker.options = !{!0}\n!0 = !{!"/merge:a=b"}`, /the option "\/merge:a=b"/],
      [main, /only DLLs/, { libraries: ["libz.a"] }],
      [main, /Cannot make a DLL/, { fileType: "shared" }],
    ]
  ) assert.match(complaint(source, { triple: MINGW, ...options }), message);
});
