/**
 * seldag compiles LLVM IR to assembly, object files or WebAssembly, and runs it. Import `compile` or `jit`, or run this
 * module as a command with `llc`'s flags.
 *
 * @module
 */

export { compile, compileParallel, type Output } from "./compile.ts";
export * as ir from "./core/ir/builder/mod.ts";
export { type CompileError, formatError, unwrap } from "./core/diagnostic.ts";
export type { CompileOptions, FileType, PhaseEvent, RewriteEvent } from "./core/options.ts";
export { type CachingOptions, CompileCache } from "./driver/cache/cache.ts";
export type { ParallelOptions } from "./driver/parallel.ts";
export { jit, type NativeJitOptions, type NativeProgram } from "./jit/native/jit.ts";
export type { Callback, Functions, JitOptions, JitValue, Program } from "./jit/program.ts";
export { jitWasm, type WasmJitOptions, type WasmProgram } from "./jit/wasm/jit.ts";
export { ProgramExit } from "./jit/wasm/libc.ts";

if (import.meta.main) {
  const { main } = await import("./cli/main.ts");
  Deno.exit(await main(Deno.args));
}
