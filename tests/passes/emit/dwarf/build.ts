/** Takes C and C++ through clang, us and the system's linker, for the tests of what debuggers see. */

import type { CompileOptions } from "../../../../mod.ts";
import { assert, join } from "../../../deps.ts";
import { execute, machineFor } from "../../../support/toolchain.ts";

export const HOST = machineFor(Deno.build.arch).machine;
export const TOOLS = ["clang-22", "g++", "gdb", "llvm-dwarfdump-22"];

/** Writes the source under that name, which is relative to the folder, and gives its IR. */
export async function irOf(folder: string, name: string, source: string, ...flags: string[]) {
  await Deno.writeTextFile(join(folder, name), source);
  return execute(["clang-22", "-g", ...flags, "-S", "-emit-llvm", name, "-o", "-"], { cwd: folder });
}

export async function verify(object: string) {
  assert.match(await execute(["llvm-dwarfdump-22", "--verify", object]), /No errors/);
}

/** Gives an object, which `assembler` makes unless we do. */
export async function objectOf(folder: string, ir: string, options: CompileOptions = {}, assembler = "gcc") {
  const ours = await HOST.write(join(folder, "ours"), ir, options);
  if (options.fileType === "obj") return ours;
  await execute([assembler, "-c", ours, "-o", `${ours}.o`]);
  return `${ours}.o`;
}

export async function link(...inputs: string[]) {
  await execute(["g++", ...inputs, "-o", `${inputs[0]}.program`]);
  return `${inputs[0]}.program`;
}

export function gdb(program: string, ...commands: string[]) {
  const settings = ["-iex", "set debug-file-directory /none", "-iex", "set print address off", "-iex", "set width 0"];
  const script = commands.flatMap((command) => ["-ex", command]);
  return execute(["sh", "-c", 'exec "$@" 2>&1', "sh", "gdb", "-nx", "-batch", ...settings, ...script, program]);
}

/** The number of the line that ends in this comment. */
export function lineOf(source: string, comment: string) {
  const index = source.split("\n").findIndex((line) => line.endsWith(`// ${comment}`));
  assert(index >= 0, comment);
  return index + 1;
}
