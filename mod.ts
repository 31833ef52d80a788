/**
 * seldag compiles LLVM IR to assembly, object files or WebAssembly, and runs it. Import `compile` or `jit`, or run this
 * module as a command with `llc`'s flags.
 *
 * @module
 */

export { compile, compileParallel, link, type LinkInput, type Output } from "./api/compile.ts";
export * as ir from "./core/ir/builder/mod.ts";
export { type CompileError, formatError, type Result, unwrap } from "./core/support/diagnostic.ts";
export type { CodeModel } from "./core/ir/module.ts";
export type { RelocationModel } from "./core/target/code_model.ts";
export type { FloatAbi } from "./core/target/triple.ts";
export type { CompileOptions, FileType, PhaseEvent, RewriteEvent } from "./core/target/options.ts";
export type { Plugin, PluginPhase } from "./core/target/plugin.ts";
export { type CachingOptions, CompileCache } from "./api/cache/cache.ts";
export { CompilePool } from "./api/workers/compile_pool.ts";
export type { ParallelOptions } from "./api/workers/parallel.ts";
export { jit, type NativeJitOptions, type NativeProgram } from "./api/jit/native/jit.ts";
export { jitSession } from "./api/jit/native/session.ts";
export type {
  Callback,
  Functions,
  Import,
  JitOptions,
  JitValue,
  LoadedModule,
  MemoryHelpers,
  Program,
  Session,
} from "./api/jit/program.ts";
export { jitWasm, type WasmJitOptions, type WasmProgram } from "./api/jit/wasm/jit.ts";
export { jitWasmSession, type WasmSession } from "./api/jit/wasm/session.ts";
export { ProgramExit, type WasmFile, type WasmFiles, type WasmHost } from "./api/jit/wasm/libc/host.ts";
export { checkTarget, type TargetProblem } from "./passes/select/check/check_target.ts";
export * as kit from "./targets/kit/mod.ts";
export { stockTarget } from "./targets/registry.ts";
export type { FunctionTrace, TraceBlock, TraceFate, TraceItem, TraceStep } from "./api/trace/steps.ts";
export { trace, type TraceOptions } from "./api/trace/trace.ts";

// The library's functions cannot wait for a part, but the command loads only those that it uses.
if (!import.meta.main) await import("./api/preload.ts");

// Not awaited: a target module that imports this one would wait for it for ever.
if (import.meta.main) import("./cli/main.ts").then(({ start }) => start());
