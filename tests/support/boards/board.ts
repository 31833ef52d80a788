/** Runs code on a machine without a C library. A program's only output is the bytes that it passes to `emit`. */

import { compile, type CompileOptions, formatError, stockTarget } from "../../../mod.ts";
import { assert, join } from "../../deps.ts";
import { execute } from "../toolchain.ts";
import { helperFor } from "./helpers.ts";

export interface Board {
  /** With the triple. The runtime is compiled with these. */
  options: CompileOptions;
  /** What clang and llc need for the same machine. */
  clangFlags: string[];
  llcFlags: string[];
  tools: string[];
  /** For the host's gcc, so that a program means the same there. */
  hostFlags?: string[];
  /** The usual names of helpers that llc calls by others. Those that our own target renames are known. */
  helpers?: Record<string, string>;
  /** Its link brings the helpers, and `memcpy` and its relatives. */
  hasLibraries?: boolean;
  /** Those of its libraries' helpers that give wrong results, and are made here all the same. */
  faultyHelpers?: string[];
  /** clang does it otherwise. */
  assemble?(source: string, object: string): Promise<unknown>;
  /** Links the objects with code that defines `void emit(i8 zeroext)` and calls `main`, and gives what was emitted. */
  run(objects: string[], folder: string): Promise<Uint8Array>;
}

/** The program does not fit in the machine's memory. */
export class TooLarge extends Error {}

export function compileFor({ options }: Board, ir: string | Uint8Array, more: CompileOptions = {}) {
  const result = compile(ir, { ...options, verify: true, ...more });
  if (result._tag === "Left") assert.fail(formatError(result.left));
  return result.right;
}

/** Saves an object or assembles text, and gives the path: `stem` and an extension. */
export async function objectOf(board: Board, output: string | Uint8Array, stem: string) {
  const [source, object] = [`${stem}.s`, `${stem}.o`];
  if (typeof output !== "string") return Deno.writeFile(object, output).then(() => object);
  await Deno.writeTextFile(source, output);
  await (board.assemble?.(source, object) ?? execute([...clangFor(board), "-c", source, "-o", object]));
  return object;
}

function clangFor({ options, clangFlags }: Board) {
  return ["clang-22", `--target=${options.triple}`, ...clangFlags, "-w"];
}

export function irOf(board: Board, source: string, ...flags: string[]) {
  const language = ["-fwrapv", "-ffreestanding", "-ffp-contract=off"];
  return execute([...clangFor(board), ...language, ...flags, "-S", "-emit-llvm", source, "-o", "-"]);
}

export async function objectFromLlc({ options, llcFlags }: Board, input: string, object: string) {
  await execute(["llc-22", `-mtriple=${options.triple}`, ...llcFlags, "-filetype=obj", input, "-o", object]);
  return object;
}

async function undefinedIn(objects: string[]) {
  const symbols = [...(await execute(["llvm-nm-22", "-g", ...objects])).matchAll(/ (\w) (\S+)$/gm)];
  const named = (isDefined) =>
    new Set(symbols.filter(([, kind]) => kind !== "U" === isDefined).map(([, , name]) => name));
  return [...named(false).difference(named(true))];
}

/** By the board's options and a name: the object's bytes, and the names that it needs. */
const parts = new Map<string, Promise<{ bytes: Uint8Array; needs: string[] }>>();

/** Writes a part of the runtime into the folder. Each is compiled once. */
async function place(board: Board, name: string, folder: string, makeIr: () => Promise<string> | string) {
  const key = JSON.stringify([board.options, board.clangFlags, name]), stem = join(folder, `runtime-${name}`);
  const build = async () => {
    const hasObjects = stockTarget(board.options.triple!).backEnds.obj !== undefined;
    const output = compileFor(board, await makeIr(), { optLevel: 2, fileType: hasObjects ? "obj" : "asm" });
    const object = await objectOf(board, output, stem);
    return { bytes: await Deno.readFile(object), needs: await undefinedIn([object]) };
  };
  if (!parts.has(key)) parts.set(key, build());
  const { bytes, needs } = await parts.get(key)!;
  return { object: await objectOf(board, bytes, stem), needs };
}

/** Runs the objects with runtime.c, and with the helpers that they call. */
export async function runOn(board: Board, objects: string[], folder: string) {
  // Optimized by clang, `memcpy` would become a call to itself.
  const flags = ["-O2", "-Xclang", "-disable-llvm-passes", ...board.hasLibraries ? [] : ["-DMEMORY_FUNCTIONS"]];
  const runtime = await place(board, "c", folder, () => irOf(board, join(import.meta.dirname, "runtime.c"), ...flags));
  const all = [...objects, runtime.object];
  const renamed = Object.entries(stockTarget(board.options.triple!, board.options).abi.helpers ?? {});
  const usualNames = { ...Object.fromEntries(renamed.map(([usual, own]) => [own, usual])), ...board.helpers };
  // A set's iteration goes on to what is added meanwhile.
  const wanted = new Set(board.hasLibraries ? board.faultyHelpers : await undefinedIn(all));
  for (const name of wanted) {
    const makeIr = helperFor(usualNames[name] ?? name, name);
    if (makeIr === undefined) continue;
    const { object, needs } = await place(board, name, folder, makeIr);
    all.push(object);
    if (!board.hasLibraries) needs.forEach((need) => wanted.add(need));
  }
  return board.run(all, folder);
}

/** What an emulator writes to its standard output. It must exit with 0. */
export async function emittedBy([program, ...args]: string[]) {
  const { success, code, signal, stdout, stderr } = await new Deno.Command(program, {
    args,
    signal: AbortSignal.timeout(60_000),
  }).output();
  assert(success, `${program} ended with ${signal ?? code}\n${new TextDecoder().decode(stderr)}`);
  return stdout;
}
