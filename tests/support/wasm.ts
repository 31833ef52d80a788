/** Makes a running module by each way that there is: finished by us, or from assembly or an object by wasm-ld. */

import { compile, type CompileOptions, unwrap } from "../../mod.ts";
import { join } from "../deps.ts";
import { execute, inFolder } from "./toolchain.ts";

export const LINKERS = ["clang-22", "wasm-ld-22"];

/** `flags` are clang's, for assembling and linking. */
export async function wasmModule(source: string, options: CompileOptions, flags: string[] = []) {
  const output = unwrap(compile(source, { triple: "wasm32", verify: true, ...options }));
  if (options.fileType === "wasm") return new WebAssembly.Module(output);
  return await inFolder(async (folder) => {
    const [input, linked] = [options.fileType === "obj" ? "in.o" : "in.s", "out"].map((name) => join(folder, name));
    await Deno.writeFile(input, new Blob([output]).stream());
    const always = "-Wl,--no-entry,--export-dynamic,--import-undefined,--fatal-warnings";
    await execute(["clang-22", "--target=wasm32", "-w", "-nostdlib", input, always, ...flags, "-o", linked]);
    return new WebAssembly.Module(await Deno.readFile(linked));
  });
}
