import { assert, join } from "../../deps.ts";
import { debugSession, GDB } from "../../support/gdb.ts";
import { execute, inFolder, testOn } from "../../support/toolchain.ts";

const SOURCE = `volatile int sink; _Thread_local int before = 1, counter = 5;
__attribute__((noinline)) int leaf(int count) { int sum = 0; volatile int cell = 7;
  for (int i = 0; i < count; i++) sum += sink + i;
  sink = sum;
  return sum + count + cell; }
__attribute__((noinline)) int outer(int kept, double scale) {
  _Alignas(64) volatile int aligned = 9;
  int found = leaf(kept + 1);
  return found * kept + aligned + scale + before + counter++; }
int main(void) { return outer(sink + 3, sink + 1.5) & 0; }`;

testOn("sparc64")(
  "gdb finds variables in a leaf, in its caller's window, and past the stack bias",
  (machine) =>
    inFolder(async (folder) => {
      await Deno.writeTextFile(join(folder, "a.c"), SOURCE);
      const flags = [`--target=${machine.triple}`, "-g", "-O1", "-S", "-emit-llvm", "-o-", "a.c"];
      const ir = await execute(["clang-22", ...flags], { cwd: folder }), program = join(folder, "program");
      const commands = ["break a.c:4", "continue", "backtrace", "print sum", "print cell", "up", "print aligned"];
      for (const fileType of machine.fileTypes) {
        await execute([`${machine.toolchain}-gcc`, await machine.write(program, ir, { fileType }), "-o", program]);
        assert.match(
          await execute(["llvm-dwarfdump-22", "--name=counter", program]),
          /DW_OP_const8u 0x4, DW_OP_\w+_tls/,
        );
        assert.match(
          await debugSession(machine, program, commands),
          /#0 +leaf \(count=4\).*\n#1 .*outer \(kept=3, scale=1\.5\) at a\.c:8\n#2 .*main [^]*\$1 = 6\n\$2 = 7\n[^]*\$3 = 9\n/,
        );
      }
    }),
  ["clang-22", "llvm-dwarfdump-22", GDB],
);
