/**
 * Compiles a module on several threads.
 *
 * Every thread reads the outline for itself, since parsed IR cannot be shared, and then takes functions from one
 * queue. The largest go first, so that all threads end together. Only the main thread verifies the module and writes
 * its data.
 *
 * @module
 */

import { E, pipe } from "../core/deps.ts";
import { type CompileError, locate } from "../core/diagnostic.ts";
import type { GlobalFunction } from "../core/ir/module.ts";
import type { CompileOptions } from "../core/options.ts";
import { attempt, type Refusal } from "../core/refusal.ts";
import { emittedFunctions } from "../passes/emit/globals.ts";
import { compileFunction, compileModule, surroundingsOf, type Unit } from "../passes/pipeline.ts";
import type { Crew } from "./crew.ts";
import { drain, queueOf } from "./queue.ts";
import { readUnit } from "./unit.ts";

export interface ParallelOptions extends CompileOptions {
  /** How many threads compile, this one included. By default, as many cores as the module has work for. */
  readonly jobs?: number;
  /** Called now and then with the part of the work that has been started, from 0 to 1. */
  readonly onProgress?: (fraction: number) => void;
}

/** Each thread loads and warms up the compiler again, which less IR than this does not repay. */
const CHARACTERS_PER_THREAD = 3_000_000;

/** More would only use up memory. */
export const MOST_JOBS = 256;

/** Callbacks cannot reach a worker, and rewrites are counted through the module in order. */
function isWatched({ observe, observeRewrite, rewriteLimit }: CompileOptions): boolean {
  return Boolean(observe || observeRewrite) || rewriteLimit !== undefined;
}

/** How many workers should help with that much IR. */
export function workersFor(characters: number, options: ParallelOptions): number {
  const { jobs = Math.min(navigator.hardwareConcurrency, characters / CHARACTERS_PER_THREAD) } = options;
  return isWatched(options) ? 0 : Math.floor(Math.min(jobs, MOST_JOBS)) - 1;
}

/** `crew` must be idle. It grows if the module needs more workers. */
export async function compileWithCrew(
  crew: Crew,
  source: string,
  allOptions: ParallelOptions,
): Promise<E.Either<CompileError, string>> {
  const { jobs: _, onProgress, ...options } = allOptions;
  crew.grow(workersFor(source.length, allOptions));
  const isShared = crew.size > 0 && !isWatched(options);
  if (isShared) crew.send({ source, options });
  const unit = attempt(() => readUnit(source, options));
  const result = E.isLeft(unit)
    ? unit
    : isShared
    ? await compileTogether(crew, unit.right, source, onProgress)
    : compileAlone(unit.right, source, onProgress);
  return pipe(result, E.mapLeft((refusal) => locate(refusal, source, options.fileName ?? "<input>")));
}

type Progress = ParallelOptions["onProgress"];

function compileAlone(unit: Unit, source: string, onProgress: Progress): E.Either<Refusal, string> {
  return compileModule(unit, (owner) => {
    onProgress?.(owner.position / source.length);
    return compileFunction(unit, owner);
  });
}

async function compileTogether(
  crew: Crew,
  unit: Unit,
  source: string,
  onProgress: Progress,
): Promise<E.Either<Refusal, string>> {
  const { globals } = unit.module;
  const sizeOf = ({ index, position }: GlobalFunction): number =>
    (globals[index + 1]?.position ?? source.length) - position;
  const functions = emittedFunctions(unit.module).sort((a, b) => sizeOf(b) - sizeOf(a));
  const queue = queueOf(functions.map(({ index }) => index));
  crew.send(queue);

  let total = 0;
  const starts = functions.map((owner) => (total += sizeOf(owner)) - sizeOf(owner));
  const surroundings = surroundingsOf(unit);
  const own = drain(queue, unit, (place) => onProgress?.(starts[place] / total));
  const shares = [own, ...await crew.collect(functions.length - own.taken)];
  const outputs = new Map(shares.flatMap((share) => [...share.outputs]));
  return compileModule(unit, (owner) => {
    const output = outputs.get(owner.index);
    return output === undefined ? compileFunction(unit, owner) : E.right(output);
  }, surroundings);
}
