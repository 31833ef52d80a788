/** Assembles and links for macOS. Nothing here can run the result. */

import { compile, formatError } from "../../mod.ts";
import { assert, join } from "../deps.ts";
import { execute, inFolder } from "./toolchain.ts";

export const MAC_TOOLS = ["clang-22", "ld64.lld-22", "llvm-nm-22", "llvm-objdump-22"];

const TRIPLE = "arm64-apple-macosx13.0.0";

/** `inspect` gets the executable and its objects. What the modules lack is left to the loader. */
export function linkForMac<T>(modules: string[], inspect: (program: string, objects: string[]) => Promise<T>) {
  return inFolder(async (folder) => {
    const [source, program] = [join(folder, "module.s"), join(folder, "program")];
    const objects = modules.map((_, i) => join(folder, `${i}.o`));
    for (const [i, ir] of modules.entries()) {
      const result = compile(ir, { triple: TRIPLE, verify: true });
      if (result._tag === "Left") assert.fail(formatError(result.left));
      await Deno.writeTextFile(source, result.right);
      await execute(["clang-22", `--target=${TRIPLE}`, "-Wa,--fatal-warnings", "-c", source, "-o", objects[i]]);
    }
    const flags = "-arch arm64 -platform_version macos 13.0 13.0 -undefined dynamic_lookup -dead_strip -fatal_warnings";
    await execute(["ld64.lld-22", ...flags.split(" "), ...objects, "-o", program]);
    return inspect(program, objects);
  });
}
