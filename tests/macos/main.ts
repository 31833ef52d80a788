/**
 * Runs the programs of `bench/programs` from Mach-O objects, through ld64.lld and the test loader, and compares what they
 * print with what clang's build for Linux does.
 *
 *   deno task macos [--llc] [--asm] [-O0] [--classic] [x86_64] [aarch64] [PROGRAM...]
 *
 * `--llc` runs llc's objects instead, which checks the loader. `--asm` goes through clang's assembler, and `--classic`
 * links with opcodes for the loader instead of chained fixups.
 */

import { join } from "../deps.ts";
import { MACS } from "../support/mac.ts";
import { execute, inFolder } from "../support/toolchain.ts";

const PROGRAMS = ["duktape", "hash", "image", "numeric", "text", "json"];
/** Whether a product and a sum are fused must not depend on the machine. */
const C_FLAGS = ["-I/usr/share/duktape", "-ffp-contract=off", "-w"];

/** These programs take longer than a test may. */
const patiently = (command: string[]) => execute(command, { signal: AbortSignal.timeout(600_000) });

const has = (word: string) => Deno.args.includes(word);
const chosen = <T>(all: T[], nameOf: (item: T) => string) =>
  all.some((item) => has(nameOf(item))) ? all.filter((item) => has(nameOf(item))) : all;
const optLevel = has("-O0") ? 0 : 2;

await inFolder(async (folder) => {
  for (const name of chosen(PROGRAMS, String)) {
    const isCpp = name === "json";
    const source = join(import.meta.dirname!, "../../bench/programs", `${name}.${isCpp ? "cpp" : "c"}`);
    const stem = join(folder, name);
    await patiently(["clang-22", ...C_FLAGS, "-O1", source, "-lm", "-lstdc++", "-o", stem]);
    const expected = await patiently([stem]);
    for (const mac of chosen(MACS, ({ name }) => name)) {
      const [ir, object] = [`${stem}.ll`, `${stem}.o`];
      await patiently([
        "clang-22",
        ...isCpp ? await mac.cppFlags() : mac.clangFlags,
        ...C_FLAGS,
        "-O2",
        "-S",
        "-emit-llvm",
        source,
        "-o",
        ir,
      ]);
      if (has("--llc")) await patiently(["llc-22", `-O${optLevel}`, "-filetype=obj", ir, "-o", object]);
      else await mac.write(stem, await Deno.readTextFile(ir), { optLevel, fileType: has("--asm") ? "asm" : "obj" });
      const program = await mac.link(`${stem}.macho`, [
        object,
        has("--classic") ? "-no_fixup_chains" : "-fixup_chains",
      ]);
      const printed = await patiently([...await mac.loader(), program]).catch((error) => `${error.message}\n`);
      console.log(`${printed === expected ? "right" : "WRONG"}  ${name}  ${mac.triple}  ${printed.trim()}`);
      if (printed !== expected) Deno.exitCode = 1;
    }
  }
});
