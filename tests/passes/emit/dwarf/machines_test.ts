/** What differs between machines and formats, once the system's tools have assembled and linked our output. */

import { compile, unwrap } from "../../../../mod.ts";
import { assert, join } from "../../../deps.ts";
import { debugSession, GDB } from "../../../support/gdb.ts";
import { macTest } from "../../../support/mac.ts";
import { everyMachine, execute, inFolder, toolTest } from "../../../support/toolchain.ts";
import { MINGW } from "../../../support/windows.ts";
import { linked } from "../../link/image_programs.ts";

const TOOLS = ["clang-22", "llvm-dwarfdump-22"];

const SOURCE = `THREAD int before = 1, counter = 5; volatile int sink;
__attribute__((noinline)) void keep(int kept) { sink = kept; }
static inline __attribute__((always_inline)) int scaled(int by) { keep(0); keep(1); int product = by + sink + 5;
  keep(product);
  return product + by; }
__attribute__((noinline)) int total(int count) { return scaled(count + 1) + before + counter++; }
int main(void) { return total(sink + 2) & 0; }`;

async function translated(folder: string, triple: string, thread = "_Thread_local") {
  await Deno.writeTextFile(join(folder, "a.c"), SOURCE);
  const flags = [`--target=${triple}`, `-DTHREAD=${thread}`, "-g", "-O2", "-S", "-emit-llvm", "-o-", "a.c"];
  return execute(["clang-22", ...flags, ...triple.startsWith("nvptx") ? ["-march=sm_80"] : []], { cwd: folder });
}

/** The operand of the location of `counter`, if it has one. */
async function threadOperandIn(path: string) {
  await execute(["llvm-dwarfdump-22", "--verify", path]);
  const entry = await execute(["llvm-dwarfdump-22", "--name=counter", path]);
  assert.match(entry, /DW_TAG_variable/);
  const operand = /DW_OP_const[48]u (\w+), DW_OP_\w+_tls_address/.exec(entry)?.[1];
  return operand && BigInt(operand);
}

async function symbolIn(path: string, name: string) {
  return BigInt(`0x${new RegExp(`^(\\w+) \\w ${name}$`, "m").exec(await execute(["llvm-nm-22", path]))![1]}`);
}

everyMachine({ also: ["ppc64le", "mipsel"] })(
  "gdb shows inlined frames and their variables, whoever assembles and links",
  (machine) =>
    inFolder(async (folder) => {
      const program = join(folder, "program");
      const ir = await translated(folder, machine.triple);
      const assembly = await machine.write(program, ir);
      // lld lacks SPARC's relocations, and MIPS's start files ask for a stack that can be run.
      const linker = { sparc64: [], mipsel: ["-fuse-ld=lld", "-Wl,-z,execstack"] }[machine.name] ?? ["-fuse-ld=lld"];
      const target = machine.name === "thumb" ? machine.toolchain : machine.triple;
      const gcc = `${machine.toolchain}-gcc`;
      const builds = [[gcc, assembly], ["clang-22", `--target=${target}`, ...linker, assembly]];
      // These linkers subtract a bias from a thread-local variable's offset.
      if (["ppc64le", "mipsel"].includes(machine.name)) {
        builds.push([gcc, await machine.write(program, ir, { fileType: "obj" })]);
      }
      for (const build of builds) {
        await execute([...build, "-o", program]);
        const hasLocation = !["aarch64", "riscv64"].includes(machine.name);
        assert.equal(await threadOperandIn(program), hasLocation ? await symbolIn(program, "counter") : undefined);
        const commands = ["break keep", "ignore 1 2", "continue", "backtrace", "up", "print product"];
        assert.match(
          await debugSession(machine, program, commands),
          /#0 .*keep \(kept=9\).*\n#1 .*scaled \(by=3\) at a\.c:4\n#2 .*total .*a\.c:6\n#3 .*main .*a\.c:7\n[^]*\$1 = 9\n/,
        );
      }
    }),
  [...TOOLS, GDB, "ld.lld-22"],
);

macTest("on Mach-O, a thread-local variable is found by its descriptor", (mac) =>
  inFolder(async (folder) => {
    const program = join(folder, "program");
    await Deno.writeFile(program, linked(await translated(folder, mac.triple), { triple: mac.triple }));
    assert.equal(await threadOperandIn(program), await symbolIn(program, "_counter"));
  }));

toolTest("on Windows, a thread-local variable is found by its offset in .tls", TOOLS, () =>
  inFolder(async (folder) => {
    const program = join(folder, "program.exe");
    await Deno.writeFile(program, linked(await translated(folder, MINGW), { triple: MINGW }));
    const dump = await execute(["llvm-readobj-22", "--hex-dump=.tls", program]);
    const words = dump.match(/(?<= )[\da-f]{8}(?= )/g)!;
    assert.equal(words[Number(await threadOperandIn(program)) / 4], "05000000");
  }));

toolTest("the MSP430's DWARF has addresses of two bytes", TOOLS, () =>
  inFolder(async (folder) => {
    const [assembly, program] = ["a.s", "program"].map((name) => join(folder, name));
    const source = await translated(folder, "msp430", "");
    for (const dwarfVersion of [4, 5] as const) {
      await Deno.writeTextFile(assembly, unwrap(compile(source, { dwarfVersion })) as string);
      await execute(["clang-22", "--target=msp430", "-c", assembly, "-o", `${program}.o`]);
      await execute(["ld.lld-22", "--nmagic", "--image-base=0x200", "-e", "main", `${program}.o`, "-o", program]);
      const report = await execute(["sh", "-c", 'llvm-dwarfdump-22 --verify "$0" 2>&1', program]);
      assert.doesNotMatch(report, /warning/);
      const keep = await symbolIn(program, "keep");
      assert.match(await execute(["llvm-symbolizer-22", `--obj=${program}`, `${keep}`]), /^keep\n.*a\.c:2:/);
      const entry = await execute(["llvm-dwarfdump-22", "--name=counter", program]);
      assert.equal(BigInt(/DW_OP_addr (\w+)/.exec(entry)![1]), await symbolIn(program, "counter"));
    }
  }));

toolTest(
  "WebAssembly and PTX are the same with debug information as without",
  ["clang-22", "opt-22"],
  () =>
    inFolder(async (folder) => {
      for (const triple of ["wasm32", "nvptx64-nvidia-cuda"]) {
        const source = await translated(folder, triple, "");
        await Deno.writeTextFile(join(folder, "a.ll"), source);
        const stripped = await execute(["opt-22", "-S", "-strip-debug", join(folder, "a.ll")]);
        for (const optLevel of [0, 2] as const) {
          assert.equal(unwrap(compile(source, { optLevel })), unwrap(compile(stripped, { optLevel })));
        }
      }
    }),
);
