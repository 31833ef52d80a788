/**
 * The library's ways to compile.
 *
 * @module
 */

import { locateIn } from "../core/ir/source.ts";
import { E, pipe } from "../core/support/deps.ts";
import type { Result } from "../core/support/diagnostic.ts";
import type { Source } from "../core/support/exported.ts";
import { loadDeclaredParts, whenLoaded } from "../core/support/on_demand.ts";
import { attempt, NO_POSITION } from "../core/support/refusal.ts";
import { type FileType, isImage } from "../core/target/options.ts";
import type { Product } from "../core/target/target.ts";
import { joinProduct, optimizedUnit } from "../passes/pipeline.ts";
import { targetFor } from "../targets/registry.ts";
import { type CachingOptions, recall } from "./cache/cache.ts";
import { finish } from "./finish.ts";
import { LINKER } from "./parts.ts";
import { loadSource, openSource } from "./sources.ts";
import { readUnit } from "./unit.ts";
import { compileWithPool, type ParallelOptions } from "./workers/parallel.ts";
import { WorkerPool } from "./workers/pool.ts";

/** What compiling gives for a type of file: assembly is text, and the others are bytes. */
export type Output<Type extends FileType> = Type extends "asm" ? string : Uint8Array<ArrayBuffer>;

/**
 * Compiles a module of LLVM IR to assembly, or to the bytes of another `fileType`.
 *
 * @example Compiling for AArch64
 * ```ts
 * import assert from "node:assert/strict";
 * import { compile } from "../mod.ts";
 *
 * const result = compile("define i32 @id(i32 %x) { ret i32 %x }", { triple: "aarch64-linux-gnu" });
 * assert(result._tag === "Right" && result.right.includes("ret"));
 * ```
 */
export function compile<Type extends FileType = "asm">(
  module: Source,
  options?: CachingOptions<Type>,
): Result<Output<Type>>;
export function compile(
  module: Source,
  { cache, ...options }: CachingOptions = {},
): Result<Product> {
  const source = openSource(module);
  if (isImage(options.fileType)) {
    return LINKER.get().linkSources([{ source, fileName: options.fileName }], { ...options, cache });
  }
  return pipe(
    attempt(() => optimizedUnit(readUnit(source, options))),
    E.chain((unit) => finish(unit, recall(cache, source, unit), joinProduct)),
    E.mapLeft((refusal) => locateIn(source, refusal, options.fileName)),
  );
}

/** A module to link, alone or with the name that messages call it by. */
export type LinkInput = Source | { readonly source: Source; readonly fileName: string };

/**
 * Compiles modules, and links them into an executable. With the `fileType` "shared", it makes a shared library.
 *
 * @example A program of two modules
 * ```ts
 * import assert from "node:assert/strict";
 * import { link } from "../mod.ts";
 *
 * const main = "declare i32 @answer()  define i32 @main() { %n = call i32 @answer()  ret i32 %n }";
 * const answer = "define i32 @answer() { ret i32 42 }";
 * assert.equal(link([main, answer], { triple: "riscv64-linux-gnu" })._tag, "Right");
 * ```
 */
export function link(
  modules: readonly LinkInput[],
  options: Omit<CachingOptions<"exe" | "shared">, "fileName"> = {},
): Result<Uint8Array<ArrayBuffer>> {
  const { fileType = "exe" } = options;
  if (!isImage(fileType)) throw new TypeError(`Cannot link a file of the type ${JSON.stringify(fileType)}`);
  if (modules.length === 0) throw new RangeError("Cannot link without a module");
  const inputs = modules.map((module, i) =>
    typeof module === "object" && "fileName" in module
      ? { source: openSource(module.source), fileName: module.fileName }
      : { source: openSource(module), fileName: `<module ${i + 1}>` }
  );
  return LINKER.get().linkSources(inputs, { ...options, fileType });
}

/** `compile` for one triple. */
export type TargetCompiler = <Type extends FileType = "asm">(
  module: Source,
  options?: Omit<CachingOptions<Type>, "triple" | "target">,
) => Result<Output<Type>>;

/**
 * Loads one target, and gives a synchronous `compile` for it. It throws if there is no target for the triple.
 *
 * @example Loading only RISC-V
 * ```ts
 * import assert from "node:assert/strict";
 * import { compilerFor, unwrap } from "../light.ts";
 *
 * const compile = await compilerFor("riscv64-linux-gnu");
 * assert(unwrap(compile("define i32 @id(i32 %x) { ret i32 %x }")).includes("ret"));
 * ```
 */
export async function compilerFor(triple: string): Promise<TargetCompiler> {
  await whenLoaded(() => targetFor(triple, NO_POSITION));
  await loadDeclaredParts();
  return (module, options) => compile(module, { ...options, triple });
}

/**
 * Gives what `compile` does, but shares a large module's functions with workers. The calling thread works too.
 *
 * @example Compiling on two threads
 * ```ts
 * import assert from "node:assert/strict";
 * import { compile, compileParallel } from "../mod.ts";
 *
 * const source = "define i32 @id(i32 %x) { ret i32 %x }";
 * assert.deepEqual(await compileParallel(source, { jobs: 2 }), compile(source));
 * ```
 */
export function compileParallel<Type extends FileType = "asm">(
  module: Source,
  options?: ParallelOptions<Type>,
): Promise<Result<Output<Type>>>;
export async function compileParallel(
  module: Source,
  options: ParallelOptions = {},
): Promise<Result<Product>> {
  const pool = new WorkerPool();
  try {
    return await compileWithPool(pool, await loadSource(module), options);
  } finally {
    pool[Symbol.dispose]();
  }
}
