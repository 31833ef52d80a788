import { assert, join } from "../../deps.ts";
import { execute, inFolder, machineFor, toolTest } from "../../support/toolchain.ts";

const SOURCE = `volatile int sink;
__attribute__((noinline)) void inner(int n) {
  sink = n;
}
__attribute__((noinline)) void outer(int n) {
  inner(n + 1);
  sink = 0;
}
int main(void) {
  outer(4);
  return 0;
}`;

for (const level of ["-O0", "-O2"]) {
  for (const assembler of ["gcc", "clang-22", "built-in"]) {
    toolTest(
      `gdb shows source lines and a backtrace (${level}, ${assembler})`,
      ["clang-22", "gcc", "gdb"],
      () =>
        inFolder(async (folder) => {
          const [source, stem, program] = ['a "quoted" name.c', "out", "program"].map((name) => join(folder, name));
          await Deno.writeTextFile(source, SOURCE);
          const ir = await execute(["clang-22", "-g", level, "-S", "-emit-llvm", source, "-o", "-"]);
          const ours = await machineFor(Deno.build.arch).machine.write(stem, ir, {
            fileType: assembler === "built-in" ? "obj" : "asm",
          });
          await execute([assembler === "built-in" ? "gcc" : assembler, ours, "-o", program]);
          const session = await execute([
            "gdb",
            "-nx",
            "-batch",
            "-ex",
            "break inner",
            "-ex",
            "run",
            "-ex",
            "bt",
            program,
          ]);
          assert.match(session, /sink = n;/);
          assert.match(session, /#0 .*inner .*name\.c:3\n#1 .*outer .*name\.c:6\n#2 .*main .*name\.c:10\n/);
        }),
    );
  }
}
