/** Holds what a C program reports on a board against what it does on the host. */

import type { CompileOptions } from "../../../mod.ts";
import { assert, join } from "../../deps.ts";
import { execute, inFolder } from "../toolchain.ts";
import { type Board, compileFor, irOf, objectFromLlc, objectOf, runOn } from "./board.ts";

export const PROGRAMS = ["arithmetic", "floats", "structs", "variadic", "switches"];

/** Besides the board's own. */
export const PROGRAM_TOOLS = ["gcc", "clang-22", "llc-22", "llvm-nm-22", "llvm-size-22", "llvm-split-22"];

/** One of the `PROGRAMS`, or else a path. */
const sourceOf = (name: string) => name.endsWith(".c") ? name : join(import.meta.dirname, "programs", `${name}.c`);

async function reportsOfHost({ hostFlags = [] }: Board, name: string, folder: string) {
  const [printer, program] = ["printer.c", "host"].map((file) => join(folder, file));
  await Deno.writeTextFile(printer, 'void report(unsigned long long value) { __builtin_printf("%llu\\n", value); }');
  await execute(["gcc", "-w", "-fwrapv", "-ffp-contract=off", ...hostFlags, sourceOf(name), printer, "-o", program]);
  return (await execute([program])).trim().split("\n").map(BigInt);
}

async function reportsOf(board: Board, objects: string[], folder: string) {
  return [...new BigUint64Array(Uint8Array.from(await runOn(board, objects, folder)).buffer)];
}

/** Runs the program once for each of the options. At -O2, clang optimizes it first. */
export function checkReports(board: Board, name: string, settings: CompileOptions[]) {
  return inFolder(async (folder) => {
    const expected = await reportsOfHost(board, name, folder);
    for (const options of settings) {
      const { optLevel = 2, fileType = "asm" } = options;
      const flags = optLevel === 3 ? ["-O2", "-Xclang", "-disable-llvm-passes"] : [`-O${optLevel}`];
      const output = compileFor(board, await irOf(board, sourceOf(name), ...flags), options);
      const reports = await reportsOf(board, [await objectOf(board, output, join(folder, "ours"))], folder);
      assert.deepEqual(reports, expected, `${name} at -O${optLevel}, as ${fileType}`);
    }
  });
}

/** Checks the board itself, on llc's code. */
export function checkLlcAlone(board: Board, name: string) {
  return inFolder(async (folder) => {
    const input = join(folder, "whole.ll");
    await Deno.writeTextFile(input, await irOf(board, sourceOf(name), "-O2"));
    const object = await objectFromLlc(board, input, join(folder, "theirs.o"));
    assert.deepEqual(await reportsOf(board, [object], folder), await reportsOfHost(board, name, folder), name);
  });
}

async function codeBytes(objects: string[]) {
  const sections = (await execute(["llvm-size-22", "-A", ...objects])).matchAll(/^\.text\S* +(\d+)/gm);
  return sections.reduce((sum, [, bytes]) => sum + Number(bytes), 0);
}

/**
 * Deals the program's functions into two modules, and runs each from us with the other from llc. Gives the bytes of code
 * in our two objects and in llc's.
 */
export function checkWithLlc(board: Board, name: string, options: CompileOptions = { fileType: "obj" }) {
  return inFolder(async (folder) => {
    const expected = await reportsOfHost(board, name, folder), whole = join(folder, "whole.ll");
    await Deno.writeTextFile(whole, await irOf(board, sourceOf(name), "-O2"));
    await execute(["llvm-split-22", "-j2", "--round-robin", whole, "-o", join(folder, "half")]);
    const ours: string[] = [], theirs: string[] = [];
    for (const half of ["half0", "half1"].map((file) => join(folder, file))) {
      ours.push(await objectOf(board, compileFor(board, await Deno.readFile(half), options), `${half}-ours`));
      theirs.push(await objectFromLlc(board, half, `${half}-theirs.o`));
    }
    for (const i of [0, 1]) {
      assert.deepEqual(
        await reportsOf(board, [ours[i], theirs[1 - i]], folder),
        expected,
        `${name}, with half ${i} ours`,
      );
    }
    return { ours: await codeBytes(ours), theirs: await codeBytes(theirs) };
  });
}

/** Checks each program with llc's code. Together, ours must be at most a fifth larger. Gives the ratio. */
export async function checkAllWithLlc(board: Board, names = PROGRAMS) {
  let [ours, theirs] = [0, 0];
  for (const name of names) {
    const sizes = await checkWithLlc(board, name);
    [ours, theirs] = [ours + sizes.ours, theirs + sizes.theirs];
  }
  assert(ours <= 1.2 * theirs, `Our code has ${ours} bytes, and llc's ${theirs}`);
  return ours / theirs;
}
