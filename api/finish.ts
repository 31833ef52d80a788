/**
 * Goes through a module in order, and compiles the functions that neither the cache nor a worker has supplied.
 * So the first error is the same, however the work was shared.
 *
 * @module
 */

import type { GlobalFunction } from "../core/ir/module.ts";
import { E, pipe } from "../core/support/deps.ts";
import { whenLoaded } from "../core/support/on_demand.ts";
import type { Refusal } from "../core/support/refusal.ts";
import type { FunctionOutput, HeaderAndTrailer, Unit } from "../core/target/target.ts";
import { compileFunction, type Joiner, joinModule } from "../passes/pipeline.ts";
import type { Recollection } from "./cache/cache.ts";

export interface HeadStart {
  /** By index. */
  readonly outputs?: ReadonlyMap<number, FunctionOutput>;
  readonly headerAndTrailer?: E.Either<Refusal, HeaderAndTrailer>;
  /** Called after each function that was left to compile. */
  readonly onCompile?: () => void;
}

export function finish<Joined>(
  unit: Unit,
  cached: Recollection,
  join: Joiner<Joined>,
  { outputs, headerAndTrailer, onCompile }: HeadStart = {},
): E.Either<Refusal, Joined> {
  return joinModule(unit, join, (owner) => {
    const output = cached.outputs.get(owner.index) ?? outputs?.get(owner.index);
    const result = output === undefined ? compileFunction(unit, owner) : E.right(output);
    if (output === undefined) onCompile?.();
    return pipe(result, E.map((output) => cached.keep(owner, output)));
  }, headerAndTrailer);
}

/** `finish`, where parts may be missing. After loading one, it goes on from the function that missed it. */
export function finishLoading<Joined>(
  unit: Unit,
  cached: Recollection,
  join: Joiner<Joined>,
  headStart: HeadStart,
): Promise<E.Either<Refusal, Joined>> {
  const outputs = new Map(cached.outputs);
  function keep(owner: GlobalFunction, output: FunctionOutput): FunctionOutput {
    if (!outputs.has(owner.index)) outputs.set(owner.index, cached.keep(owner, output));
    return output;
  }
  return whenLoaded(() => finish(unit, { outputs, keep }, join, headStart));
}
