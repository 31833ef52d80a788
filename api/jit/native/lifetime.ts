/**
 * Starts and ends a loaded program, in the order of a linked one.
 *
 * @module
 */

import { callWithWords, nativeFunction } from "./border.ts";
import type { Handlers } from "./handlers.ts";
import type { Image } from "./loader.ts";
import { findSymbol, libc } from "./system.ts";

/** `argc`, `argv` and `envp`. */
export type MainArguments = readonly [count: number, list: number, environment: number];

/** Runs the constructors. The destructors run at `finish` or when the process exits, whichever is first. */
export function start(image: Image, { handle }: Handlers, mainArguments: () => MainArguments): void {
  image.resolveIndirectFunctions(callWithWords);
  for (const destructor of image.routines(".fini_array")) {
    libc().__cxa_atexit(BigInt(destructor), 0n, BigInt(handle));
  }
  for (const constructor of [...image.routines(".preinit_array"), ...image.routines(".init_array")]) {
    callWithWords(constructor, ...mainArguments());
  }
}

/**
 * Destroys thread-local variables, and then runs exit handlers and destructors. One that is cut short by a callback's
 * error does not keep the rest from running, and the first such error is thrown at the end.
 */
export function finish({ handle, threadCleanup }: Handlers): void {
  const errors: unknown[] = [];
  // A destructor may itself be the first to use a thread-local variable.
  for (const step of [threadCleanup, findSymbol("__cxa_finalize"), threadCleanup]) {
    if (step === undefined) continue;
    const run = nativeFunction(step, { parameters: ["i64"], result: "void" }, (error) => errors.push(error));
    // Each step drops a handler before it runs it, so calling the step again goes on with the next.
    let before: number;
    do {
      before = errors.length;
      run(BigInt(handle));
    } while (errors.length > before);
  }
  if (errors.length > 0) throw errors[0];
}
