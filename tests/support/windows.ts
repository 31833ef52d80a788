/** Links what we compile for Windows, by MinGW's tools, and runs it under Wine. */

import { join } from "../deps.ts";
import { execute } from "./toolchain.ts";

export const MINGW = "x86_64-w64-windows-gnu", MSVC = "x86_64-pc-windows-msvc";
export const CXX = "x86_64-w64-mingw32-g++-posix";
export const WINDOWS_TOOLS = [CXX, "wine"];

/** What the program prints. It must exit with 0. */
export async function runUnderWine(program: string, ...args: string[]) {
  return (await execute(["wine", program, ...args], { env: { WINEDEBUG: "-all" } })).replaceAll("\r\n", "\n");
}

/** The inputs of a link, with ours on pages of its own, as `tests/fuzz/stepping.h` needs. */
export async function betweenMarkers(ours: string, folder: string) {
  const [start, end] = await Promise.all(["ours_start", "ours_end"].map(async (name) => {
    const path = join(folder, `${name}.s`);
    await Deno.writeTextFile(path, `.text\n.p2align 12\n.globl ${name}\n${name}:\n.fill 4096, 1, 0xcc\n`);
    return path;
  }));
  return [start, ours, end];
}

/** Puts MinGW's C++ library where a program in the folder finds it. */
export async function placeCppDlls(folder: string) {
  for (const dll of ["libstdc++-6.dll", "libgcc_s_seh-1.dll", "libwinpthread-1.dll"]) {
    await Deno.symlink((await execute([CXX, `-print-file-name=${dll}`])).trim(), join(folder, dll));
  }
}
