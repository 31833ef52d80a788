/**
 * seldag compiles LLVM IR to assembly. Import `compile`, or run this module as a command with `llc`'s flags.
 *
 * @module
 */

export { compile, compileParallel } from "./compile.ts";
export { type CompileError, formatError } from "./core/diagnostic.ts";
export type { CompileOptions, PhaseEvent, RewriteEvent } from "./core/options.ts";
export { type CachingOptions, CompileCache } from "./driver/cache/cache.ts";
export type { ParallelOptions } from "./driver/parallel.ts";

if (import.meta.main) {
  const { main } = await import("./cli/main.ts");
  Deno.exit(await main(Deno.args));
}
