/**
 * seldag for programs that must start quickly. Unlike `mod.ts`, it loads only the targets that are used.
 *
 * @module
 */

import { C_LOWERING, TARGETS } from "./core/ir/builder/c/part.ts";
import * as cLowering from "./core/ir/builder/c/source.ts";
import { findCTarget } from "./api/unit.ts";
import { DESCRIBER } from "./core/ir/builder/debug/part.ts";
import * as describer from "./core/ir/builder/debug/source.ts";

export { compileParallel, compilerFor, type Output, type TargetCompiler } from "./api/compile.ts";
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

// The builder's methods cannot wait for a part.
DESCRIBER.supply(describer);
C_LOWERING.supply(cLowering);
TARGETS.find = findCTarget;
