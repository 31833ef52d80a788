/**
 * Compiles a module on several threads.
 *
 * Every thread reads the outline for itself, since parsed IR cannot be shared, and then takes functions from one
 * queue. Only the main thread verifies the module and writes its data.
 *
 * @module
 */

import type { GlobalFunction, Module } from "../../core/ir/module.ts";
import { locateIn, type ModuleSource } from "../../core/ir/source.ts";
import { E, pipe } from "../../core/support/deps.ts";
import type { CompileError } from "../../core/support/diagnostic.ts";
import { loadCommonParts, loadDeclaredParts, unlessPartMissing, whenLoaded } from "../../core/support/on_demand.ts";
import { attempt, Refusal } from "../../core/support/refusal.ts";
import { type FileType, isImage } from "../../core/target/options.ts";
import type { Product, Unit } from "../../core/target/target.ts";
import { emittedFunctions } from "../../passes/emit/globals.ts";
import { headerAndTrailerOf, type Joiner, joinProduct, optimizedUnit } from "../../passes/pipeline.ts";
import { type CachingOptions, recall } from "../cache/cache.ts";
import { finishLoading, type HeadStart } from "../finish.ts";
import { coreCount } from "../host.ts";
import { LINKER } from "../parts.ts";
import { importTarget } from "../outside.ts";
import { isWatched, loadTarget, readUnit } from "../unit.ts";
import { defaultJobs, MOST_JOBS } from "./jobs.ts";
import type { Helpers } from "./pool.ts";
import { drain, queueOf } from "./queue.ts";

/** The options of `compileParallel`. */
export interface ParallelOptions<Type extends FileType = FileType> extends CachingOptions<Type> {
  /** How many threads compile, this one included. By default, as many as the cores and the module's size repay. */
  readonly jobs?: number;
  /** The URL of a module whose default export is the target. Workers can share that, which they cannot a `target`. */
  readonly targetModule?: string;
  /** Called now and then with the part of the work that has been started, from 0 to 1. */
  readonly onProgress?: (fraction: number) => void;
}

function isSolitary(options: ParallelOptions): boolean {
  // Functions cannot be sent to a worker.
  return isWatched(options) || options.plugin !== undefined ||
    options.target !== undefined && options.targetModule === undefined;
}

/** How many workers should help with that much IR. */
export function workersFor(characters: number, options: ParallelOptions): number {
  const { jobs = defaultJobs(characters, coreCount()) } = options;
  if (!Number.isInteger(jobs) || jobs < 1) throw new RangeError(`Cannot compile on ${jobs} threads`);
  return isSolitary(options) ? 0 : Math.min(jobs, MOST_JOBS) - 1;
}

/** `pool` must be idle. It grows if the module needs more workers. */
export async function compileWithPool(
  pool: Helpers,
  source: ModuleSource,
  options: ParallelOptions,
): Promise<E.Either<CompileError, Product>> {
  if (!isImage(options.fileType)) return compileAndJoin(pool, source, options, joinProduct);
  await LINKER.load();
  return LINKER.get().linkWithPools(() => pool, [{ source, fileName: options.fileName }], options);
}

/** `compileWithPool`, for any `join`. */
export async function compileAndJoin<Joined>(
  pool: Helpers,
  source: ModuleSource,
  allOptions: ParallelOptions,
  join: Joiner<Joined>,
): Promise<E.Either<CompileError, Joined>> {
  const { jobs: _, onProgress, cache, targetModule, ...sent } = allOptions;
  const located = (refusal: Refusal): CompileError => locateIn(source, refusal, sent.fileName);
  const loaded = targetModule === undefined
    ? sent.target
    : await importTarget(targetModule).catch((refusal: Refusal) => refusal);
  if (loaded instanceof Refusal) return E.left(located(loaded));
  const options = { ...sent, target: loaded };

  /** Has workers start reading, if there is that much to do. */
  function enlist(characters: number, module?: Module): boolean {
    pool.grow(workersFor(characters, allOptions));
    const isShared = pool.size > 0 && !isSolitary(allOptions);
    if (!isShared) return false;
    const plainOptions = { ...sent, target: undefined, onWarning: undefined };
    pool.send({ source: source.toMessage(module), options: plainOptions, targetModule });
    return true;
  }

  async function compileUnit(unit: Unit, hasEnlisted: boolean): Promise<E.Either<Refusal, Joined>> {
    const cached = recall(cache, source, unit);
    const work = emittedFunctions(unit.module).filter(({ index }) => !cached.outputs.has(index))
      .map((owner) => ({ owner, size: source.sizeOf(owner, unit.module) }));
    const isShared = work.length > 1 && (hasEnlisted || enlist(totalSize(work), unit.module));
    // A function that is watched cannot be started afresh, and one from the queue is then left until the end.
    if (isWatched(options)) await loadDeclaredParts();
    else if (isShared) await loadCommonParts();
    if (isShared) return finishLoading(unit, cached, join, await share(pool, unit, work, onProgress));
    return finishLoading(unit, cached, join, { onCompile: onProgress && progressThrough(work, onProgress) });
  }

  // With a cache, there is no telling yet how much is left to do.
  const hasEnlisted = cache === undefined && !source.awaitsTarget && enlist(source.size);
  await loadTarget(source, options);
  const unit = await whenLoaded(() => attempt(() => optimizedUnit(readUnit(source, options))));
  return pipe(
    E.isLeft(unit) ? unit : await compileUnit(unit.right, hasEnlisted),
    E.mapLeft(located),
  );
}

/** A function that is left to compile. */
interface Task {
  readonly owner: GlobalFunction;
  /** About the characters of its IR. */
  readonly size: number;
}

function totalSize(work: readonly Task[]): number {
  return work.reduce((sum, { size }) => sum + size, 0);
}

/** For each task, the size of those before it. */
function startsOf(work: readonly Task[]): number[] {
  const starts = [0];
  for (const { size } of work) starts.push(starts.at(-1)! + size);
  return starts.slice(0, -1);
}

/** Reports progress for one thread that starts each task in order. */
function progressThrough(work: readonly Task[], onProgress: (fraction: number) => void): () => void {
  const total = totalSize(work);
  const starts = startsOf(work);
  let started = 0;
  return () => onProgress(starts[started++] / total);
}

/**
 * A large function moves up until the other threads have twice its work left, so that none waits for it at the end.
 * It moves no further: taking the largest first, before the compiler is warm, costs more time and far more memory.
 */
function inWorkingOrder(work: readonly Task[], threads: number): Task[] {
  const total = totalSize(work);
  const starts = startsOf(work);
  return work.map((task, i) => ({ task, start: Math.min(starts[i], total - task.size * (2 * threads - 1)) }))
    .sort((a, b) => a.start - b.start).map(({ task }) => task);
}

async function share(
  pool: Helpers,
  unit: Unit,
  work: readonly Task[],
  onProgress: ParallelOptions["onProgress"],
): Promise<HeadStart> {
  const tasks = inWorkingOrder(work, pool.size + 1);
  const queue = queueOf(tasks.map(({ owner }) => owner.index));
  pool.send(queue);
  const total = totalSize(work);
  const starts = startsOf(tasks);
  const headerAndTrailer = unlessPartMissing(() => headerAndTrailerOf(unit));
  const own = drain(queue, unit, (place) => onProgress?.(starts[place] / total));
  const shares = [own, ...await pool.collect(tasks.length - own.taken)];
  return { outputs: new Map(shares.flatMap(({ outputs }) => [...outputs])), headerAndTrailer };
}
