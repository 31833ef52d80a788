import { assert, join } from "../../deps.ts";
import { SESSION } from "../../core/ir/builder/debug_samples.ts";
import { expectFromGdb } from "../../support/gdb.ts";
import { execute, inFolder, toolTest } from "../../support/toolchain.ts";

const ROOT = join(import.meta.dirname, "../../..");
const DENO = [Deno.execPath(), "run", "--no-prompt", "--allow-ffi", "--allow-env=NODE_ENV"];

async function scriptIn(folder: string, text: string) {
  const path = join(folder, "script.ts");
  await Deno.writeTextFile(
    path,
    `import { ir, jit, jitSession, unwrap } from "${ROOT}/mod.ts";
    import { described } from "${ROOT}/tests/core/ir/builder/debug_samples.ts";
    function tiny(name, source) {
      const module = new ir.ModuleBuilder(), f = module.define(name, ir.signature(ir.voidType, []), { source });
      f.at(2);
      f.ret();
      return unwrap(jit(module));
    }
    ${text}`,
  );
  return path;
}

function entries(count: number) {
  return new RegExp(`^jit_code_entry.*\\n(0x.*\\n){${count}}$`);
}

toolTest(
  "gdb debugs the JIT's code, and forgets each program that is disposed of",
  ["gdb"],
  () =>
    inFolder(async (folder) => {
      const script = await scriptIn(
        folder,
        `const source = { file: "tiny.toy", line: 1 };
      const [older, program, newer] = [tiny("older", source), unwrap(jit(described(), { optLevel: 0 })), tiny("newer", source)];
      tiny("plain");
      program.run();
      program[Symbol.dispose]();
      older.functions.older();
      older[Symbol.dispose]();
      newer.functions.newer();
      newer[Symbol.dispose]();
      tiny("again", source).functions.again();`,
      );
      // The list itself is what a debugger reads when it attaches later.
      const first = "((void ***)&__jit_debug_descriptor)[2]";
      await expectFromGdb([...DENO, script], [
        ...SESSION,
        ["maint info jit", entries(3)],
        ["finish", /Value returned is \$\d+ = 0/],
        ["break tiny.toy:2"],
        ["continue", /^\nThread .* older \(\) at tiny.toy:2/],
        ["maint info jit", entries(2)],
        ["info address inner", /No symbol "inner"/],
        [`print ((void ***)${first}[0])[1] == ${first} && ((void ***)${first}[0])[0] == 0`, /= 1/],
        ["continue", /newer \(\) at tiny.toy:2/],
        [`print ${first}[0] == 0 && ${first}[1] == 0`, /= 1/],
        ["continue", /again \(\) at tiny.toy:2/],
        ["maint info jit", entries(1)],
      ]);
    }),
);

toolTest(
  "gdb steps from one module of a session into the latest definition in another",
  ["gdb"],
  () =>
    inFolder(async (folder) => {
      const script = await scriptIn(
        folder,
        `const session = jitSession({ optLevel: 0 }), type = ir.signature(ir.voidType, []);
      function add(name, file, callee) {
        const module = new ir.ModuleBuilder(), f = module.define(name, type, { source: { file, line: 1 } });
        f.at(2);
        if (callee) f.call(module.declare(callee, type));
        f.at(3);
        f.ret();
        unwrap(session.add(module));
      }
      add("inner", "old.toy");
      add("outer", "outer.toy", "inner");
      add("inner", "new.toy");
      session.functions.outer();`,
      );
      await expectFromGdb([...DENO, script], [
        ["set breakpoint pending on"],
        ["break outer.toy:2"],
        ["run", /outer \(\) at outer.toy:2/],
        ["maint info jit", entries(3)],
        ["step", /inner \(\) at new.toy/],
        ["backtrace 2", /#0 .*inner .* new.toy.*\n#1 .*outer .* outer.toy/],
      ]);
    }),
);

const C = `#include <stdlib.h>
int bias = 7, common; _Thread_local int own = 3;
static inline __attribute__((always_inline)) int square(int x) {
  volatile int y = x * x;
  return y + bias + own++;
}
__attribute__((noinline, section("elsewhere"))) static int compare(const void *a, const void *b) {
  return square(*(int *)a) - *(int *)b;
}
__attribute__((constructor)) static void early(void) { common = 5 + (rand() < 0); }
int main(void) {
  int pair[] = {4, 4};
  qsort(pair, 2, sizeof(int), compare);
  return 0;
}`;

toolTest(
  "gdb debugs optimized IR under --run, from its constructors on and through the C library",
  ["gdb", "clang-22"],
  () =>
    inFolder(async (folder) => {
      await Deno.writeTextFile(join(folder, "sort.c"), C);
      await execute(["clang-22", "-g", "-O1", "-fcommon", "-fno-inline", "-S", "-emit-llvm", "sort.c"], {
        cwd: folder,
      });
      const command = [Deno.execPath(), "run", "-A", join(ROOT, "mod.ts"), "--run", join(folder, "sort.ll")];
      await expectFromGdb(command, [
        ["break early"],
        ["break sort.c:5"],
        ["run", /early \(\) at sort.c:10/],
        ["continue"],
        ["backtrace", /#0 +square .* at sort.c:5\n#1 +compare .* at sort.c:8\n[^]*qsort[^]* main \(\) at sort.c:13/],
        ["print y + bias + common", /= 28/],
        // The JIT keeps it where gdb cannot follow.
        ["print own", /optimized out|Missing ELF symbol/],
      ]);
    }),
);

Deno.test({
  name: "the library for debuggers is loaded once, and only for code with debug information",
  ignore: Deno.build.os !== "linux",
  fn: () =>
    inFolder(async (folder) => {
      const script = await scriptIn(
        folder,
        `for (const source of [undefined, { file: "a", line: 1 }, { file: "b", line: 1 }]) {
          tiny("f", source);
          const lines = Deno.readTextFileSync("/proc/self/maps").match(/r-xp.*seldag-debugging/g);
          console.log("%d", lines?.length ?? 0);
        }`,
      );
      assert.equal(await execute([Deno.execPath(), "run", "-A", script]), "0\n1\n1\n");
    }),
});
