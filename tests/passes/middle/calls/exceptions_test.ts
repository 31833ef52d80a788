import { assert, join } from "../../../deps.ts";
import { execute, inFolder, nativeTest } from "../../../support/toolchain.ts";

/** The interpreter's landing pads catch everything, so only a real unwinder can judge the clauses of inlined ones. */
const PROGRAM = `
extern "C" int printf(const char *, ...);
struct Noisy { char name; ~Noisy() { printf("~%c ", name); } };
__attribute__((noinline)) static void raise(int n) { if (n == 1) throw 1; if (n == 2) throw 'c'; if (n == 3) throw 2.0; }
#define INLINE __attribute__((always_inline)) static inline
INLINE int cleans(int n) { Noisy a{'a'}; raise(n); return 10; }
INLINE int catches(int n) { try { Noisy b{'b'}; return cleans(n); } catch (int) { return 20; } }
INLINE int passes(int n) { return catches(n) + 1; }
__attribute__((noinline)) static int plain(int n) { return passes(n); }
struct Shape { virtual int sides(int n, long) { Noisy c{'c'}; raise(n); return 4; } } shape, *volatile some = &shape;
int main() {
  for (volatile int n = 0; n < 4; n = n + 1) {
    int step = 0;
    try {
      try { step = passes(n); step += plain(n); step += some->sides(n, 0); } catch (char) { printf("char "); }
    } catch (...) { printf("other "); }
    printf("%d\\n", step);
  }
}`;

nativeTest("inlined handlers catch and clean up as they did", (machine) =>
  inFolder(async (folder) => {
    const path = join(folder, "program.cpp");
    await Deno.writeTextFile(path, PROGRAM);
    const flags = [`--target=${machine.triple}`, "-O2", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm"];
    const ir = await execute(["clang-22", ...flags, path, "-o", "-"]);
    assert.doesNotMatch(machine.compile(ir, { optLevel: 3 }), /cleans|catches|passes/);
    assert.equal(
      await machine.run(ir, { options: { optLevel: 3 }, link: ["-lstdc++"] }),
      "~a ~b ~a ~b ~c 26\n~a ~b ~a ~b ~c other 42\n~a ~b char 0\n~a ~b other 0\n",
    );
  }), ["clang-22"]);
