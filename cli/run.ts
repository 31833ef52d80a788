/**
 * `--run`: runs a program's `main`, natively where that can be done, and otherwise as WebAssembly.
 *
 * @module
 */

import "../targets/preload.ts";
import { jit } from "../api/jit/native/jit.ts";
import { callAt, findSymbol } from "../api/jit/native/system.ts";
import type { Program } from "../api/jit/program.ts";
import { jitWasm } from "../api/jit/wasm/jit.ts";
import { ProgramExit } from "../api/jit/wasm/libc/host.ts";
import { openSource } from "../api/sources.ts";
import { E } from "../core/support/deps.ts";
import type { CompileError } from "../core/support/diagnostic.ts";
import type { Source } from "../core/support/exported.ts";
import { architectureOf } from "../targets/registry.ts";
import { parseTriple } from "../targets/triple.ts";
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

/** Gives the exit status. */
export async function runFile(invocation: Invocation): Promise<E.Either<CompileError, number>> {
  const { tasks: [{ input }], options, architecture } = invocation;
  const bytes = await readInput(input);
  if (E.isLeft(bytes)) return bytes;
  const source = openSource(bytes.right);
  const triple = chooseTriple(options.triple, architecture, source) ?? source.triple();
  return runProgram(bytes.right, nameOf(input), triple, invocation);
}

/** `triple` is the one asked for, or else the module's. Gives the exit status. */
export async function runProgram(
  source: Source,
  fileName: string,
  triple: string | undefined,
  { options, programArguments, libraries }: Invocation,
  system: string = Deno.build.os,
): Promise<E.Either<CompileError, number>> {
  const failure = (message: string): E.Either<CompileError, never> =>
    E.left({ message, file: fileName, line: 0, column: 0, sourceLine: "" });
  const architecture = triple === undefined ? undefined : architectureOf(parseTriple(triple));
  const isWasm = architecture === "wasm32" || architecture === undefined && system !== "linux";
  if (!isWasm && (system !== "linux" || architecture && architecture !== Deno.build.arch)) {
    const here = system === "linux" ? `on ${Deno.build.arch}` : `on ${system}, since native code runs only on Linux`;
    return failure(`Cannot run IR for ${JSON.stringify(triple)} ${here}: make it for wasm32, or without a triple`);
  }
  const common = { ...options, fileName, args: [fileName, ...programArguments] };
  // Deno ignores this signal, but a C program counts on it to stop when its reader has gone.
  if (!isWasm) callAt(findSymbol("signal"), BROKEN_PIPE, 0);
  let loaded: E.Either<CompileError, Program> | undefined;
  try {
    loaded = isWasm
      ? await jitWasm(source, { ...common, ...processHost(system), widePointers: architecture === undefined })
      : jit(source, { ...common, libraries });
    if (E.isLeft(loaded)) return loaded;
    const status = loaded.right.run();
    // Native threads may still be running, and their exit handlers run when the process ends.
    if (isWasm) loaded.right[Symbol.dispose]();
    return E.right(status & 0xff);
  } catch (error) {
    if (error instanceof ProgramExit) return E.right(error.status & 0xff);
    if (error instanceof Deno.errors.BrokenPipe) return E.right(SIGNALLED + BROKEN_PIPE);
    // Until the program is loaded, only a constructor's trap is no fault of ours.
    if (loaded === undefined && !isTrap(error)) throw error;
    if (error instanceof TypeError) return failure(error.message);
    console.error("%s", (error as Error).cause ? (error as Error).message : `${fileName}: ${error}`);
    return E.right(ABORTED);
  }
}
