/** Links programs for the MSVC triple without Microsoft's SDK, and runs them under Wine. */

import { compile, type CompileOptions, formatError } from "../../../../mod.ts";
import { assert, join } from "../../../deps.ts";
import { execute, inFolder } from "../../../support/toolchain.ts";
import { MSVC, runUnderWine } from "../../../support/windows.ts";

export const TOOLS = ["clang-22", "lld-link-22", "llvm-dlltool-22", "wine"];

/** Between them: both paths through the compiler, and both types of file. */
export const WAYS: CompileOptions[] = [{ optLevel: 0, fileType: "obj" }, { optLevel: 2, fileType: "asm" }];

const IMPORTS = {
  "msvcrt.dll": `printf vprintf puts putchar exit memcpy memset _CxxThrowException __CxxFrameHandler3
    __C_specific_handler __std_terminate==abort`,
  "kernel32.dll": "RaiseException RtlUnwindEx",
};

const START = `
  .globl "??_7type_info@@6B@", _fltused, start
  start: subq $40, %rsp; call main; movl %eax, %ecx; call exit
  .data
  "??_7type_info@@6B@": _fltused: .quad 0`;

export function irOf(path: string, ...flags: string[]) {
  return execute(["clang-22", `--target=${MSVC}`, "-w", "-S", "-emit-llvm", ...flags, path, "-o", "-"]);
}

/** What the module's `main` prints, compiled in each of these ways. */
export function outputsOf(ir: string, ways = WAYS) {
  return inFolder(async (cwd) => {
    const run = (...command: string[]) => execute(command, { cwd });
    await Deno.writeTextFile(join(cwd, "start.s"), START);
    await run("clang-22", `--target=${MSVC}`, "-c", "start.s", "-o", "start.o");
    for (const [library, names] of Object.entries(IMPORTS)) {
      await Deno.writeTextFile(join(cwd, "names.def"), `EXPORTS\n${names.split(/\s+/).join("\n")}\n`);
      await run("llvm-dlltool-22", "-m", "i386:x86-64", "-d", "names.def", "-D", library, "-l", `${library}.lib`);
    }
    const outputs: string[] = [];
    for (const options of ways) {
      const result = compile(ir, { triple: MSVC, verify: true, ...options });
      if (result._tag === "Left") assert.fail(formatError(result.left));
      const isObject = options.fileType === "obj";
      await Deno.writeFile(join(cwd, isObject ? "ours.o" : "ours.s"), new Blob([result.right]).stream());
      if (!isObject) await run("clang-22", `--target=${MSVC}`, "-c", "ours.s", "-o", "ours.o");
      const libraries = Object.keys(IMPORTS).map((library) => `${library}.lib`);
      await run("lld-link-22", "/entry:start", "/subsystem:console", "ours.o", "start.o", ...libraries);
      outputs.push(await runUnderWine(join(cwd, "ours.exe")));
    }
    return outputs;
  });
}

/** What a C++ program prints on this machine, where exceptions work in another way altogether. */
export function nativeOutputOf(path: string) {
  return inFolder(async (folder) => {
    await execute(["clang++-22", "-std=c++17", "-w", path, "-o", join(folder, "native")]);
    return execute([join(folder, "native")]);
  });
}
