/**
 * `--run`: runs a program's `main`: in the native JIT, as WebAssembly, or as an executable.
 *
 * @module
 */

import "../targets/preload.ts";
import { host, IS_DENO } from "../api/host.ts";
import { jit } from "../api/jit/native/jit.ts";
import { callAt, findSymbol } from "../api/jit/native/system.ts";
import type { Program } from "../api/jit/program.ts";
import { jitWasm } from "../api/jit/wasm/jit.ts";
import { ProgramExit } from "../api/jit/wasm/libc/host.ts";
import { openSource } from "../api/sources.ts";
import { E } from "../core/support/deps.ts";
import type { CompileError } from "../core/support/diagnostic.ts";
import { whenLoaded } from "../core/support/on_demand.ts";
import type { System, Triple } from "../core/target/triple.ts";
import { architectureOf } from "../targets/registry.ts";
import { parseTriple } from "../targets/triple.ts";
import { runAsChild } from "./child.ts";
import { nameOf, readInput } from "./files.ts";
import type { Invocation } from "./flags.ts";
import { chooseTriple } from "./triple.ts";
import { processHost } from "./wasm_host.ts";

const BROKEN_PIPE = 13;
const SIGNALLED = 128;
const ABORTED = 134;

/** The engine reports an overflow of its own stack as a `RangeError`. */
function isTrap(error: unknown): boolean {
  return error instanceof WebAssembly.RuntimeError ||
    error instanceof RangeError && error.stack!.includes("wasm://");
}

/** The systems that run native code as an executable. */
const SYSTEMS: Readonly<Record<string, System | undefined>> = { darwin: "apple", windows: "windows" };

type Way = "jit" | "wasm" | "executable";

/** `undefined` if this host cannot run the IR. Both macOS and Windows may emulate another architecture. */
function wayToRun(triple: Triple, hasLibraries: boolean): Way | undefined {
  const { os, arch } = host.build;
  const architecture = architectureOf(triple);
  if (architecture === "wasm32") return "wasm";
  // The JIT needs Deno's FFI.
  const onLinux = IS_DENO ? "jit" : "executable";
  if (triple.architecture) {
    if (os === "linux") return architecture === arch ? onLinux : undefined;
    return triple.system === SYSTEMS[os] ? "executable" : undefined;
  }
  return os === "linux" ? onLinux : hasLibraries ? "executable" : "wasm";
}

/** Gives the exit status. */
export async function runFile(invocation: Invocation): Promise<E.Either<CompileError, number>> {
  const { tasks: [{ input }], options, programArguments, libraries } = invocation;
  const bytes = await readInput(input);
  if (E.isLeft(bytes)) return bytes;
  const source = bytes.right;
  const opened = openSource(source);
  const fileName = nameOf(input);
  const failure = (message: string): E.Either<CompileError, never> =>
    E.left({ message, file: fileName, line: 0, column: 0, sourceLine: "" });
  const triple = parseTriple(chooseTriple(options.triple, invocation.architecture, opened) ?? opened.triple() ?? "");
  const { target } = host.build;
  const way = wayToRun(triple, libraries.length > 0);
  if (way === undefined) {
    const remedy = "make it for this machine, for wasm32, or without a triple";
    return failure(`Cannot run IR for ${JSON.stringify(triple.text)} on ${target}: ${remedy}`);
  }
  if (way === "executable") return runAsChild(opened, fileName, triple.architecture ? triple.text : target, invocation);
  const isWasm = way === "wasm";
  if (isWasm && libraries.length > 0) return failure("Cannot load a shared library into WebAssembly");
  const common = { ...options, fileName, args: [fileName, ...programArguments] };
  // Deno ignores this signal, but a C program counts on it to stop when its reader has gone.
  if (!isWasm) callAt(findSymbol("signal"), BROKEN_PIPE, 0);
  let loaded: E.Either<CompileError, Program> | undefined;
  try {
    loaded = isWasm
      ? await jitWasm(source, { ...common, ...processHost(), widePointers: !triple.architecture })
      : await whenLoaded(() => jit(source, { ...common, libraries }));
    if (E.isLeft(loaded)) {
      if (!isWasm || triple.architecture) return loaded;
      const note = `IR without a triple runs as WebAssembly here; -mtriple=${target} runs it natively`;
      return E.left({ ...loaded.left, notes: [...loaded.left.notes ?? [], note] });
    }
    const status = loaded.right.run();
    // Native threads may still be running, and their exit handlers run when the process ends.
    if (isWasm) loaded.right[Symbol.dispose]();
    return E.right(status & 0xff);
  } catch (error) {
    if (error instanceof ProgramExit) return E.right(error.status & 0xff);
    if ((error as { code?: string }).code === "EPIPE") return E.right(SIGNALLED + BROKEN_PIPE);
    // Until the program is loaded, only a constructor's trap is no fault of ours.
    if (loaded === undefined && !isTrap(error)) throw error;
    if (error instanceof TypeError) return failure(error.message);
    console.error("%s", (error as Error).cause ? (error as Error).message : `${fileName}: ${error}`);
    return E.right(ABORTED);
  }
}
