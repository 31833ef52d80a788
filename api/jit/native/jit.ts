/**
 * The native JIT: compiles a module for this machine, maps it, and offers its functions.
 *
 * @module
 */

import { locateIn } from "../../../core/ir/source.ts";
import { E, pipe } from "../../../core/support/deps.ts";
import type { Result } from "../../../core/support/diagnostic.ts";
import type { Source } from "../../../core/support/exported.ts";
import { attempt } from "../../../core/support/refusal.ts";
import { openSource } from "../../sources.ts";
import type { Functions, JitOptions, Program } from "../program.ts";
import { borderOf, type Compiled, compileForLoading, Loaded } from "./loaded.ts";
import { Image } from "./loader.ts";
import { Runtime } from "./runtime.ts";

/** How to compile and link a module for this machine. */
export interface NativeJitOptions extends JitOptions {
  /** Shared libraries, by name or path, to search before the C, math, C++ and compiler runtime libraries. */
  readonly libraries?: readonly string[];
}

/** A module in this process's memory. Its pointers are Deno's. */
export interface NativeProgram<Exports = Functions> extends Program<Exports, object> {}

class Lone extends Loaded implements NativeProgram {
  [Symbol.dispose](): void {
    this.runtime.dispose();
  }
}

function load(compiled: Compiled, options: NativeJitOptions): NativeProgram {
  const image = new Image(compiled.object);
  const runtime = new Runtime(image.base);
  runtime.kept.defer(() => image.free());
  try {
    const program = new Lone(runtime, compiled.unit, borderOf(compiled, runtime), image, options);
    program.link();
    program.start();
    return program;
  } catch (error) {
    // A destructor's error would hide the one that matters.
    E.tryCatch(() => runtime.dispose(), String);
    throw error;
  }
}

/**
 * Compiles a module for this machine, and loads it. It needs Deno on Linux, and the permission `--allow-ffi`.
 *
 * @example Calling a function that calls back
 * ```ts
 * import assert from "node:assert/strict";
 * import { jit, unwrap } from "../../../mod.ts";
 *
 * const source = `declare i32 @ask()
 *   define i32 @twice() { %x = call i32 @ask()  %y = add i32 %x, %x  ret i32 %y }`;
 * using program = unwrap(jit<{ twice(): number }>(source, { imports: { ask: () => 21 } }));
 * assert.equal(program.functions.twice(), 42);
 * ```
 */
export function jit<Exports = Functions>(
  module: Source,
  options: NativeJitOptions = {},
): Result<NativeProgram<Exports>> {
  const source = openSource(module);
  return pipe(
    compileForLoading(source, options),
    E.chain((compiled) => attempt(() => load(compiled, options))),
    E.bimap(
      (refusal) => locateIn(source, refusal, options.fileName),
      (loaded) => loaded as NativeProgram<Exports>,
    ),
  );
}
