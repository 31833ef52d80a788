/** Runs the JITs in this process, and in one of their own. */

import { join } from "../deps.ts";
import { inFolder } from "./toolchain.ts";

export const IS_NATIVE = Deno.build.os === "linux";

const MOD = import.meta.resolve("../../mod.ts");

export function nativeOnly(name: string, fn) {
  Deno.test(name, { ignore: !IS_NATIVE }, fn);
}

export async function outcomeOf(program: string, args: string[]) {
  const { code, stdout, stderr } = await new Deno.Command(program, { args, env: { NO_COLOR: "1" } }).output();
  const [out, error] = [stdout, stderr].map((bytes) => new TextDecoder().decode(bytes));
  return { code, out, error };
}

function runFile(name: string, text: string, before: string[], after: string[]) {
  return inFolder(async (folder) => {
    await Deno.writeTextFile(join(folder, name), text);
    return outcomeOf(Deno.execPath(), ["run", "-A", ...before, join(folder, name), ...after]);
  });
}

/** The script has `jit` and `unwrap`. */
export function runScript(script: string) {
  return runFile("script.js", `import { jit, unwrap } from ${JSON.stringify(MOD)};\n${script}`, [], []);
}

/** `--run`, on a file named in.ll. */
export function runIr(source: string, flags: string[] = [], args: string[] = []) {
  return runFile("in.ll", source, [MOD, "-verify-machineinstrs", ...flags, "--run"], args);
}
