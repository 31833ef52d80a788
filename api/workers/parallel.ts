/**
 * Compiles a module on several threads.
 *
 * Every thread reads the outline for itself, since parsed IR cannot be shared, and then takes functions from one
 * queue. Only the main thread verifies the module and writes its data.
 *
 * @module
 */

import type { GlobalFunction } from "../../core/ir/module.ts";
import { E, pipe } from "../../core/support/deps.ts";
import { type CompileError, locate } from "../../core/support/diagnostic.ts";
import { attempt, Refusal } from "../../core/support/refusal.ts";
import type { FileType } from "../../core/target/options.ts";
import type { Product, Unit } from "../../core/target/target.ts";
import { emittedFunctions } from "../../passes/emit/globals.ts";
import { surroundingsOf } from "../../passes/pipeline.ts";
import { type CachingOptions, recall } from "../cache/cache.ts";
import { finish, type HeadStart } from "../finish.ts";
import { importTarget } from "../outside.ts";
import { isWatched, readUnit } from "../unit.ts";
import type { Crew } from "./pool.ts";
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

/** More would only use up memory. */
export const MOST_JOBS = 256;

/**
 * The characters of IR that repay a thread. Each warms up the compiler again, and meanwhile V8 keeps a second core busy
 * for it. So it needs far more work if there is no core to spare.
 */
const SHARE_WITH_TWO_CORES = 1_500_000, SHARE_WITH_ONE_CORE = 12_000_000;

export function defaultJobs(characters: number, cores: number): number {
  const roomy = Math.min(cores / 2, characters / SHARE_WITH_TWO_CORES);
  return Math.floor(Math.max(1, roomy, Math.min(cores, characters / SHARE_WITH_ONE_CORE)));
}

function isSolitary(options: ParallelOptions): boolean {
  // Functions cannot be sent to a worker.
  return isWatched(options) || options.plugin !== undefined ||
    options.target !== undefined && options.targetModule === undefined;
}

/** How many workers should help with that much IR. */
export function workersFor(characters: number, options: ParallelOptions): number {
  const { jobs = defaultJobs(characters, navigator.hardwareConcurrency) } = options;
  if (!Number.isInteger(jobs) || jobs < 1) throw new RangeError(`Cannot compile on ${jobs} threads`);
  return isSolitary(options) ? 0 : Math.min(jobs, MOST_JOBS) - 1;
}

/** `crew` must be idle. It grows if the module needs more workers. */
export async function compileWithCrew(
  crew: Crew,
  source: string,
  allOptions: ParallelOptions,
): Promise<E.Either<CompileError, Product>> {
  const { jobs: _, onProgress, cache, targetModule, ...sent } = allOptions;
  const located = (refusal: Refusal): CompileError => locate(refusal, source, sent.fileName ?? "<input>");
  const loaded = targetModule === undefined
    ? sent.target
    : await importTarget(targetModule).catch((refusal: Refusal) => refusal);
  if (loaded instanceof Refusal) return E.left(located(loaded));
  const options = { ...sent, target: loaded };

  /** Has workers start reading, if there is that much to do. */
  function enlist(characters: number): boolean {
    crew.grow(workersFor(characters, allOptions));
    const isShared = crew.size > 0 && !isSolitary(allOptions);
    if (isShared) crew.send({ source, options: { ...sent, target: undefined, onWarning: undefined }, targetModule });
    return isShared;
  }

  async function compileUnit(unit: Unit, hasEnlisted: boolean): Promise<E.Either<Refusal, Product>> {
    const cached = recall(cache, source, unit);
    const { globals } = unit.module;
    const work = emittedFunctions(unit.module).filter(({ index }) => !cached.outputs.has(index))
      .map((owner) => ({ owner, size: (globals[owner.index + 1]?.position ?? source.length) - owner.position }));
    const isShared = work.length > 1 && (hasEnlisted || enlist(totalSize(work)));
    if (isShared) return finish(unit, cached, await share(crew, unit, work, onProgress));
    return finish(unit, cached, { onCompile: ({ position }) => onProgress?.(position / source.length) });
  }

  // With a cache, there is no telling yet how much is left to do.
  const hasEnlisted = cache === undefined && enlist(source.length);
  const unit = attempt(() => readUnit(source, options));
  return pipe(
    E.isLeft(unit) ? unit : await compileUnit(unit.right, hasEnlisted),
    E.mapLeft(located),
  );
}

interface Piece {
  readonly owner: GlobalFunction;
  /** The distance to the next global, which is near enough. */
  readonly size: number;
}

function totalSize(work: readonly Piece[]): number {
  return work.reduce((sum, { size }) => sum + size, 0);
}

/** For each piece, the size of those before it. */
function startsOf(work: readonly Piece[]): number[] {
  let total = 0;
  return work.map(({ size }) => (total += size) - size);
}

/**
 * A large function moves up until the other threads have twice its work left, so that none waits for it at the end.
 * It moves no further: taking the largest first, before the compiler is warm, costs more time and far more memory.
 */
function inWorkingOrder(work: readonly Piece[], threads: number): Piece[] {
  const total = totalSize(work);
  const starts = startsOf(work);
  return work.map((piece, i) => ({ piece, start: Math.min(starts[i], total - piece.size * (2 * threads - 1)) }))
    .sort((a, b) => a.start - b.start).map(({ piece }) => piece);
}

async function share(
  crew: Crew,
  unit: Unit,
  work: readonly Piece[],
  onProgress: ParallelOptions["onProgress"],
): Promise<HeadStart> {
  const pieces = inWorkingOrder(work, crew.size + 1);
  const queue = queueOf(pieces.map(({ owner }) => owner.index));
  crew.send(queue);
  const total = totalSize(work);
  const starts = startsOf(pieces);
  const surroundings = surroundingsOf(unit);
  const own = drain(queue, unit, (place) => onProgress?.(starts[place] / total));
  const shares = [own, ...await crew.collect(pieces.length - own.taken)];
  return { outputs: new Map(shares.flatMap(({ outputs }) => [...outputs])), surroundings };
}
