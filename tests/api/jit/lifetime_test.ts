/** A loaded program starts and ends as a linked one does. */

import { jit, unwrap } from "../../../mod.ts";
import { assert, join } from "../../deps.ts";
import { IS_NATIVE, nativeOnly, runIr, runScript } from "../../support/jit.ts";
import { execute, inFolder, toolTest } from "../../support/toolchain.ts";

const START_UP = `
#include <stdio.h>
#include <stdlib.h>
#include <pthread.h>
extern char **environ;
#define LISTED(id, where) \\
  static void id##1(int n) { puts(where " 1"); } \\
  static void id##2(int n) { puts(where " 2"); } \\
  __attribute__((used, section(where), aligned(8))) static void (*id[])(int) = {id##1, id##2};
LISTED(a, ".ctors") LISTED(b, ".ctors.65035") LISTED(c, ".init_array.00600") LISTED(d, ".init_array.99")
LISTED(e, ".dtors") LISTED(f, ".dtors.65035") LISTED(g, ".fini_array.00600") LISTED(h, ".preinit_array")
LISTED(i, ".init_arrayed")
static char **first;
__attribute__((constructor(550))) static void early(int n, char **list, char **env) {
  first = list;
  printf("%d %s %d\\n", n, list[1], env == environ);
}
__attribute__((destructor(550))) static void late(void) { puts("late"); }

__attribute__((used, section("tab"))) static int one = 1, two = 2;
__attribute__((used, retain, section("tab"))) static int four = 4;
extern int __start_tab[] __attribute__((visibility("hidden"))), __stop_tab[], __start_none[] __attribute__((weak));
extern void (*__preinit_array_start[])(void), (*__preinit_array_end[])(void);

static int doubled(int x) { return 2 * x; }
static void *choose(void) { return doubled; }
int chosen(int) __attribute__((ifunc("choose")));
static int kept(int) __attribute__((ifunc("choose")));
int (*volatile pointer)(int) = chosen;
#ifdef __x86_64__
__attribute__((target_clones("popcnt", "default")))
#endif
int ones(unsigned x) { return __builtin_popcount(x); }

static void plain(void) { puts("atexit"); }
static void told(int status, void *text) { printf("%s %d\\n", (char *)text, status); }
int main(int n, char **list) {
  int sum = 0;
  for (int *each = __start_tab; each < __stop_tab; each++) sum += *each;
  printf("%d %d %d %d\\n", sum, list == first, !__start_none, (int)(__preinit_array_end - __preinit_array_start));
  printf("%d %d %d %d %d\\n", chosen(n), kept(4), pointer(5), pointer == chosen, ones(n + 5));
  atexit(plain);
  on_exit(told, "on_exit");
  return at_quick_exit(plain) + pthread_atfork(plain, 0, 0);
}`;

const DESTRUCTORS = `
#include <cstdio>
#include <thread>
struct Loud {
  const char *name;
  Loud(const char *name) : name(name) { printf("+%s\\n", name); }
  ~Loud() { printf("-%s\\n", name); }
};
Loud global("global");
static void touch(const char *name) { thread_local Loud own(name); }
int main() {
  touch("main's");
  static Loud local("static");
  std::thread(touch, "other's").join();
  thread_local Loud last("last");
}`;

const REPLACED_NEW = `
#include <cstdlib>
#include <string>
void *operator new(size_t n) { return (char *)malloc(n + 16) + 16; }
void operator delete(void *p) noexcept { if (p) free((char *)p - 16); }
int main(int n, char **) { std::string s; s.reserve(100 * n); return s.size(); }`;

/** Gives `work` the IR of a C or C++ program, and a function that runs the program as clang links it. */
function sourceTest(name: string, file: string, text: string, work) {
  if (!IS_NATIVE) return;
  const clang = [file.endsWith(".c") ? "clang-22" : "clang++-22", `--target=${Deno.build.target}`, "-O1", "-w"];
  toolTest(name, [clang[0]], () =>
    inFolder(async (folder) => {
      const [source, program] = [file, "program"].map((each) => join(folder, each));
      await Deno.writeTextFile(source, text);
      await work(await execute([...clang, "-S", "-emit-llvm", source, "-o", "-"]), async () => {
        await execute([...clang, "-fuse-ld=bfd", "-pthread", source, "-o", program]);
        return execute([program, "x"]);
      });
    }));
}

for (const [what, file, text] of [["start-up", "in.c", START_UP], ["destructors", "in.cc", DESTRUCTORS]]) {
  sourceTest(`${what} as when linked, at exit and on disposal`, file, text, async (ir, linked) => {
    const expected = { code: 0, out: await linked(), error: "" };
    assert.deepEqual(await runIr(ir, [], ["x"]), expected);
    const script = `{ using program = unwrap(jit(${JSON.stringify(ir)}, { args: ["name", "x"] })); program.run(); }`;
    assert.deepEqual(await runScript(`${script} console.log("end");`), { ...expected, out: `${expected.out}end\n` });
  });
}

nativeOnly("a thread that outlives a program does not call its destructors", () => {
  const notes = [];
  using host = unwrap(jit(`@thread = global i64 0  @meeting = global [8 x i64] zeroinitializer
    declare i32 @pthread_barrier_init(ptr, ptr, i32)  declare i32 @pthread_barrier_wait(ptr)
    declare i32 @pthread_create(ptr, ptr, ptr, ptr)  declare i32 @pthread_join(i64, ptr)
    define void @meet() { call i32 @pthread_barrier_wait(ptr @meeting)  ret void }
    define ptr @body(ptr %work) { call void %work()  call void @meet()  call void @meet()  ret ptr null }
    define void @begin(ptr %work) {
      call i32 @pthread_barrier_init(ptr @meeting, ptr null, i32 2)
      call i32 @pthread_create(ptr @thread, ptr null, ptr @body, ptr %work)
      call void @meet()
      ret void
    }
    define i32 @end() { call void @meet()  %t = load i64, ptr @thread  %r = call i32 @pthread_join(i64 %t, ptr null)  ret i32 %r }`));
  {
    using guest = unwrap(jit(
      `@own = thread_local global i32 7
      declare i32 @__cxa_thread_atexit(ptr, ptr, ptr)  declare void @note(i32)
      define void @destroy(ptr %p) { %x = load i32, ptr %p  call void @note(i32 %x)  ret void }
      define void @touch() { call i32 @__cxa_thread_atexit(ptr @destroy, ptr @own, ptr null)  ret void }`,
      { imports: { note: (x) => void notes.push(x) } },
    ));
    guest.functions.touch();
    host.functions.begin(guest.addressOf("touch"));
  }
  assert.deepEqual([host.functions.end(), notes], [0, [7]]);
});

nativeOnly("an alias of an ifunc is the function that is chosen", () => {
  using program = unwrap(jit(`@picked = private ifunc i32 (), ptr @pick  @other = alias i32 (), ptr @picked
    define internal i32 @seven() { ret i32 7 }
    define internal ptr @pick() { ret ptr @seven }
    define i32 @f() { %a = call i32 @other()  %b = call i32 @picked()  %c = add i32 %a, %b  ret i32 %c }`));
  assert.equal(program.functions.f(), 14);
});

sourceTest("a replaced operator new is refused", "in.cc", REPLACED_NEW, (ir) => {
  const { message, sourceLine } = jit(ir).left;
  assert.match(message, /Cannot replace operator new or delete \("@_Znwm"\)/);
  assert.match(sourceLine, /^define .*@_Znwm/);
});

nativeOnly("a replaced malloc is refused only if a library would have handed over its blocks", () => {
  const source = (linkage: string, callee: string) =>
    `@pool = global [8 x i8] c"abc\\00\\00\\00\\00\\00"
    define ${linkage} ptr @malloc(i64 %size) { ret ptr @pool }
    declare i64 @${callee}(ptr)
    define i64 @f() { %p = call ptr @malloc(i64 4)  %r = call i64 @${callee}(ptr %p)  ret i64 %r }`;
  for (const callee of ["strdup", "free", "_Znwm"]) {
    const { message, line } = jit(source("", callee)).left;
    assert.deepEqual([line, message.includes('"@malloc"'), message.includes(`"@${callee}"`)], [2, true, true]);
  }
  using alone = unwrap(jit(source("", "strlen")));
  using hidden = unwrap(jit(source("internal", "strdup")));
  assert.equal(alone.functions.f(), 3n);
  assert.notEqual(hidden.functions.f(), 0n);
});
