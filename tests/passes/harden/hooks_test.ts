import { assert, join } from "../../deps.ts";
import { outcome } from "../../support/outcome.ts";
import { everyMachine, execute, inFolder, machineFor } from "../../support/toolchain.ts";
import { waysOf } from "./programs.ts";

// PowerPC jumps only to a function that is sure to share the TOC.
everyMachine({ except: ["ppc64le"] })("an instrumented function reports its entry and each exit", async (machine) => {
  const hooks = (suffix) =>
    `"instrument-function-entry${suffix}"="__cyg_profile_func_enter"
    "instrument-function-exit${suffix}"="__cyg_profile_func_exit"`;
  const ir = `declare double @other(i32, double)
    define double @f(i32 %n, double %x) ${hooks("-inlined")} {
      switch i32 %n, label %early [ i32 1, label %tail  i32 2, label %must ]
    early:
      ret double %x
    tail:
      %a = tail call double @other(i32 %n, double %x)
      ret double %a
    must:
      %b = musttail call double @other(i32 %n, double %x)
      ret double %b
    }
    define double @g(i32 %n, double %x) ${hooks("")} { ret double %x }`;
  const c = `#include <stdio.h>
    double f(int, double), g(int, double);
    int main();
    void report(char sign, void *function, char *caller) {
      printf("%c%c%s", sign, function == f ? 'f' : function == g ? 'g' : '?', caller - (char *)main < 999u ? "" : "?");
    }
    void __cyg_profile_func_enter(void *function, void *caller) { report('+', function, caller); }
    void __cyg_profile_func_exit(void *function, void *caller) { report('-', function, caller); }
    double other(int n, double x) { printf("o"); return n + x; }
    int main() { for (int n = 0; n < 3; n++) printf("%g ", f(n, 0.5)); printf("%g", g(0, 7)); }`;
  for (const options of waysOf(machine)) {
    assert.equal(await machine.run(ir, { c, options }), "+f-f0.5 +fo-f1.5 +f-fo2.5 +g-g7");
  }
});

/** As clang writes them for `-pg`, and for `-pg -mfentry`. */
const PROFILING = {
  x86_64: ['"instrument-function-entry-inlined"="mcount"', '"fentry-call"="true"'],
  aarch64: ['"instrument-function-entry-inlined"="\\01_mcount"'],
  riscv64: ['"instrument-function-entry-inlined"="_mcount"'],
  arm: ['"instrument-function-entry-inlined"="llvm.arm.gnu.eabi.mcount"'],
  s390x: ['"instrument-function-entry-inlined"="mcount"', '"fentry-call"="true"'],
  i386: ['"instrument-function-entry-inlined"="mcount"'],
  thumb: ['"instrument-function-entry-inlined"="llvm.arm.gnu.eabi.mcount"'],
  ppc64le: ['"instrument-function-entry-inlined"="_mcount"'],
  sparc64: ['"instrument-function-entry-inlined"="_mcount"'],
};

// MIPS's `_mcount` has a convention of its own, and is refused.
everyMachine({ except: ["mipsel"] })(
  "gprof counts the calls between profiled functions",
  (machine) =>
    inFolder(async (folder) => {
      for (const attribute of PROFILING[machine.name]) {
        const head = `${attribute} "frame-pointer"="all"`;
        const ir = `define i32 @inner(i32 %n, double %x) ${head} {
          %whole = fptosi double %x to i32
          %r = add i32 %n, %whole
          ret i32 %r
        }
        define i32 @main() ${head} {
          %a = call i32 @inner(i32 -9, double 2.0)
          %b = call i32 @inner(i32 %a, double 3.0)
          %c = call i32 @inner(i32 %b, double 4.0)
          ret i32 %c
        }`;
        const program = join(folder, "program");
        const ours = await machine.write(program, ir, { fileType: machine.fileTypes.at(-1) });
        await execute([`${machine.toolchain}-gcc`, "-pg", "-static", ours, "-o", program]);
        await execute([...machineFor(machine.name).runner, program], { cwd: folder });
        const graph = await execute([`${machine.toolchain}-gprof`, "-bq", program], { cwd: folder });
        assert.match(graph, /3\/3 +main/);
      }
    }),
);

Deno.test("an unknown hook is refused", () => {
  assert.match(outcome('\ndefine void @f() "instrument-function-exit"="mine" { ret void }'), /^2: .*"mine"/);
});
