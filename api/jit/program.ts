/**
 * What both JITs take and give.
 *
 * @module
 */

import type { CompileOptions } from "../../core/target/options.ts";

/**
 * What crosses between TypeScript and compiled code. An `i1` is a boolean, a float or an integer of up to 32 bits is a
 * number, and an integer of up to 64 is a bigint. Integers are signed unless the IR says `zeroext`. A pointer is a
 * number in WebAssembly, and natively one of Deno's pointers; a native function also takes a typed array for one.
 */
export type JitValue = number | bigint | boolean | object | null;

/** A module's functions, when the caller gives no better type. */
export type Functions = Readonly<Record<string, (...args: JitValue[]) => JitValue | undefined>>;

/** A function of the user's that compiled code calls. Its declaration in the IR gives its types. */
export type Callback = (...args: never[]) => JitValue | void;

/** How to compile a module for running. */
export interface JitOptions
  extends Pick<CompileOptions, "optLevel" | "cpu" | "features" | "plugin" | "verify" | "fileName" | "onWarning"> {
  /** Functions that the module declares, by name. They come before the C library's. */
  readonly imports?: Readonly<Record<string, Callback>>;
  /** The program's name and its arguments, for native constructors, and for `run` if it is given none. */
  readonly args?: readonly string[];
}

/** The part of the options that is the compiler's. */
export function compileOptionsOf(options: JitOptions): CompileOptions {
  const { optLevel, cpu, features, plugin, verify, fileName, onWarning } = options;
  return { optLevel, cpu, features, plugin, verify, fileName, onWarning };
}

export const DEFAULT_ARGUMENTS: readonly string[] = ["program"];

/** A module that is ready to be called. Its constructors have run. */
export interface Program<Exports = Functions> extends Disposable {
  /** The functions that the module defines and does not keep to itself. */
  readonly functions: Exports;
  /** Calls `main` with these arguments, the program's name first, and gives the exit status. */
  run(args?: readonly string[]): number;
  /** Runs the destructors and frees the program. No call may be under way, on any thread, and none can follow. */
  [Symbol.dispose](): void;
}
