/**
 * Workers that a program keeps from one call to the next.
 *
 * @module
 */

import type { ModuleSource } from "../../core/ir/source.ts";
import type { Result } from "../../core/support/diagnostic.ts";
import type { Source } from "../../core/support/exported.ts";
import type { FileType } from "../../core/target/options.ts";
import type { Product } from "../../core/target/target.ts";
import type { Output } from "../compile.ts";
import { coreCount } from "../host.ts";
import { loadSource } from "../sources.ts";
import { warmJobs } from "./jobs.ts";
import { compileWithPool, type ParallelOptions } from "./parallel.ts";
import { WorkerPool } from "./pool.ts";

/**
 * Compiles as `compileParallel` does, but keeps its workers, which are then warm for the next module. They keep the
 * program running until the pool is disposed of.
 *
 * @example Compiling two modules on the same threads
 * ```ts
 * import assert from "node:assert/strict";
 * import { compile, CompilePool } from "../../mod.ts";
 *
 * using pool = new CompilePool({ jobs: 2 });
 * for (const source of ["define i8 @f() { ret i8 1 }", "define i8 @g() { ret i8 2 }"]) {
 *   assert.deepEqual(await pool.compile(source), compile(source));
 * }
 * ```
 */
export class CompilePool implements Disposable {
  #workers = new WorkerPool();
  #jobs: number | undefined;
  /** Settles when the latest call has ended. */
  #turn: Promise<unknown> = Promise.resolve();

  /** `jobs` counts the calling thread too. By default there are as many as the cores and the largest module repay. */
  constructor({ jobs }: { readonly jobs?: number } = {}) {
    this.#jobs = jobs;
  }

  /** How many workers it has now. */
  get size(): number {
    return this.#workers.size;
  }

  /** Gives what `compile` does. Calls that overlap take turns. */
  compile<Type extends FileType = "asm">(
    module: Source,
    options?: Omit<ParallelOptions<Type>, "jobs">,
  ): Promise<Result<Output<Type>>>;
  async compile(module: Source, options: ParallelOptions = {}): Promise<Result<Product>> {
    const source = await loadSource(module);
    const result = this.#turn.then(() => this.#compile(source, options));
    this.#turn = result.then(() => {}, () => this.#dropWorkers());
    return await result;
  }

  #compile(source: ModuleSource, options: ParallelOptions): Promise<Result<Product>> {
    const jobs = this.#jobs ?? warmJobs(source.size, coreCount());
    return compileWithPool(this.#workers, source, { ...options, jobs });
  }

  /** After a throw they may still be at work, and their functions must not land in the next module. */
  #dropWorkers(): void {
    this.#workers[Symbol.dispose]();
    this.#workers = new WorkerPool();
  }

  /** Ends the workers. The calling thread does what is left, and any later call, by itself. */
  [Symbol.dispose](): void {
    this.#jobs = 1;
    this.#dropWorkers();
  }
}
