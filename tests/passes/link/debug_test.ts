/** DWARF after our own linkers have joined several modules. */

import { assert, join } from "../../deps.ts";
import { debugSession, GDB } from "../../support/gdb.ts";
import { macTest } from "../../support/mac.ts";
import { execute, inFolder, objectTest, testOn, toolTest } from "../../support/toolchain.ts";
import { MINGW, MSVC } from "../../support/windows.ts";
import { linked } from "./image_programs.ts";

const TOOLS = ["clang-22", "llvm-dwarfdump-22", "llvm-symbolizer-22"];

const SHARED = `extern volatile int sink;
inline __attribute__((always_inline)) void store(int stored) { sink = stored; }
inline __attribute__((noinline)) void twice(int n) { store(n); store(n + 1); }
`;

/** Both have the comdat `twice`, and nothing uses the `unused` ones. */
const SOURCES = {
  first: `${SHARED}volatile int sink; struct Point { int across, down; } origin = { 3, 4 };
    void other(int); int unusedFirst(int n) { twice(n); store(n); return n; } thread_local int unusedCount = 8;
    int main() { twice(origin.down); other(7); return 0; }`,
  second:
    `${SHARED}thread_local int counter = 5; int unusedTotal = 9; int unusedSecond(int n) { store(n); twice(n); return n; }
    void other(int given) { counter += given; store(given); twice(counter); }`,
};

function translated(folder: string, triple: string, ...flags: string[]) {
  return Promise.all(
    Object.entries(SOURCES).map(async ([name, text]) => {
      await Deno.writeTextFile(join(folder, `${name}.cpp`), text);
      const command = ["clang-22", `--target=${triple}`, ...flags, "-O1", "-S", "-emit-llvm", "-o-", `${name}.cpp`];
      return execute(command, { cwd: folder });
    }),
  );
}

function save(path: string, modules: string[], options) {
  Deno.writeFileSync(path, linked(modules, options), { mode: 0o755 });
  return path;
}

/** The verifier passes, and the second module's inlined call is found by its address. */
async function checkImage(path: string) {
  assert.match(await execute(["llvm-dwarfdump-22", "--verify", path]), /unit: 2 \/ 2[^]*No errors/);
  const entries = await execute(["llvm-dwarfdump-22", "--name=other", "--show-children", path]);
  const [, address] = /DW_TAG_inlined_subroutine[^]*?(?:low_pc\s+\(|\[)(0x\w+)/.exec(entries)!;
  const frames = await execute(["llvm-symbolizer-22", "--basenames", "--functions=short", `--obj=${path}`, address]);
  assert.match(frames, /^store\nsecond\.cpp:2:\d+\nother\nsecond\.cpp:5:\d+\n/);
}

objectTest("an executable's DWARF skips what the link dropped", (machine) =>
  inFolder(async (folder) => {
    const modules = await translated(folder, machine.triple, "-g");
    for (const dwarfVersion of [4, 5]) {
      const program = save(join(folder, "program"), modules, { dwarfVersion });
      await checkImage(program);
      const commands = ["break twice", "info breakpoints", "continue", "continue", "backtrace", "print origin"];
      const session = await debugSession(machine, program, [...commands, "print unusedTotal"]);
      assert.doesNotMatch(session, /MULTIPLE|\$2 = /);
      assert.match(session, /twice .*first\.cpp:\d\n#\d .* main .*first\.cpp:6\n\$1 = {across = 3, down = 4}/);
    }
  }), [...TOOLS, GDB]);

testOn("x86_64")(
  "gdb reads thread-local variables of executables and of libraries",
  (machine) =>
    inFolder(async (folder) => {
      const [first, second] = await translated(folder, machine.triple, "-g", "-fPIC");
      const library = save(join(folder, "library.so"), [second], { fileType: "shared", libraries: ["libc.so.6"] });
      for (const [modules, libraries] of [[[first, second], []], [[first], [library]]]) {
        const program = save(join(folder, "program"), modules, { libraries });
        const session = await debugSession(machine, program, [
          "break other",
          "continue",
          "print counter",
          "p unusedCount",
        ]);
        // The executable exports its variables to the library, and so keeps them.
        assert.match(session, libraries.length > 0 ? /\$1 = 5\n\$2 = 8\n/ : /\$1 = 5\nCannot access memory/);
      }
    }),
  [...TOOLS, GDB],
);

toolTest("a PE has DWARF, even if its modules ask for CodeView", TOOLS, () =>
  inFolder(async (folder) => {
    for (const [triple, flag] of [[MINGW, "-gdwarf-5"], [MSVC, "-gcodeview"]]) {
      await checkImage(save(join(folder, "program.exe"), await translated(folder, triple, "-g", flag), { triple }));
    }
  }));

macTest("a Mach-O executable holds its own DWARF, and still runs", (mac) =>
  inFolder(async (folder) => {
    const modules = await translated(folder, mac.triple, "-g");
    for (const dwarfVersion of [4, 5]) {
      const program = save(join(folder, "program"), modules, { triple: mac.triple, dwarfVersion });
      await checkImage(program);
      await mac.load(program);
    }
  }));

macTest("dsymutil gathers the DWARF of Mach-O objects", (mac) =>
  inFolder(async (folder) => {
    const [first, second] = await translated(folder, mac.triple, "-gdwarf-5");
    const objects = [
      await mac.write(join(folder, "first"), first),
      await mac.write(join(folder, "second"), second, { fileType: "asm" }),
    ];
    const program = await mac.link(join(folder, "program"), objects);
    await execute(["dsymutil-22", "--flat", program]);
    await checkImage(`${program}.dwarf`);
  }));
