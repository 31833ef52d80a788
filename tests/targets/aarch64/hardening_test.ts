/** qemu enforces BTI in a library whose note asks for it, and always enforces signatures. */

import { assert, join } from "../../deps.ts";
import { branching, DRIVER, RESULTS, waysOf } from "../../passes/harden/programs.ts";
import { moduleFlags } from "../../support/outcome.ts";
import { execute, inFolder, machineFor, toolTest } from "../../support/toolchain.ts";

const { machine, runner, programs } = machineFor("aarch64");
const [cc] = programs;

const TRACKED = '"branch-target-enforcement"';
const signed = (scope, key = "a_key") => `"sign-return-address"="${scope}" "sign-return-address-key"="${key}"`;
const flagsOf = (value) => moduleFlags({ "branch-target-enforcement": value, "sign-return-address": value });

toolTest(
  "with branch protection, indirect branches, exceptions and longjmp all work",
  programs,
  () =>
    inFolder(async (folder) => {
      const [library, driver, program] = ["ours.so", "driver.c", "program"].map((file) => join(folder, file));
      // The C library's start files have no note, and would turn BTI off.
      const build = async (ir, options) => {
        const ours = await machine.write(join(folder, "ours"), ir, options);
        await execute([cc, "-shared", "-nostdlib", ours, "-o", library]);
      };
      const run = async (ir, options) => {
        await build(ir, options);
        return execute([...runner, program]);
      };
      await Deno.writeTextFile(driver, `${DRIVER} int main() { drive(); show(); }`);
      await build(branching(""));
      await execute([cc, "-O1", "-rdynamic", driver, library, "-lstdc++", "-o", program]);

      for (const head of [TRACKED, `${TRACKED} ${signed("non-leaf")}`, `${TRACKED} ${signed("all", "b_key")}`]) {
        for (const options of waysOf(machine)) assert.equal(await run(branching(head) + flagsOf(2), options), RESULTS);
      }
      assert.match(await execute([`${machine.triple}-readelf`, "-n", library]), /AArch64 feature: BTI, PAC\n/);
      // Older IR has only the flags.
      assert.equal(await run(branching("") + flagsOf(1)), RESULTS);
      await assert.rejects(run(branching("") + flagsOf(2)), /SIGILL/);
    }),
);

toolTest("a signed return address cannot be replaced, and reads as a plain one", programs, async () => {
  const ir = (head) =>
    `declare void @overwrite(ptr, ptr)
    define void @victim() ${head} {
      %frame = call ptr @llvm.frameaddress.p0(i32 0)
      %caller = call ptr @llvm.returnaddress(i32 0)
      call void @overwrite(ptr %frame, ptr %caller)
      ret void
    }`;
  // A signature has few bits, so a forged one is right now and then. One of the real one's bits is always wrong.
  const c = `#include <execinfo.h>
    #include <signal.h>
    #include <stdio.h>
    #include <unistd.h>
    void victim(void);
    void stopped(int signal) { printf("stopped"); fflush(stdout); _exit(0); }
    void elsewhere(void) { printf("hijacked"); fflush(stdout); _exit(0); }
    void overwrite(long *record, long caller) {
      void *trace[4];
      backtrace(trace, 4);
      printf("%s ", (long)trace[2] == caller ? "traced" : "lost");
      record[1] = SIGNED ? record[1] ^ 1l << 50 : (long)elsewhere;
    }
    int main() { signal(SIGSEGV, stopped); signal(SIGILL, stopped); victim(); printf("returned"); }`;
  assert.equal(await machine.run(ir(""), { c, link: ["-DSIGNED=0"] }), "traced hijacked");
  for (
    const [head, options] of [[signed("non-leaf"), { optLevel: 0 }], [signed("all", "b_key"), { fileType: "obj" }]]
  ) {
    assert.equal(await machine.run(ir(head), { c, options, link: ["-DSIGNED=1"] }), "traced stopped");
  }
});

Deno.test("a leaf is signed only if all functions are", () => {
  const signs = (scope) => machine.compile(`define void @f() ${signed(scope)} { ret void }`).includes("hint #25");
  assert.deepEqual(["none", "non-leaf", "all"].map(signs), [false, false, true]);
});
