/**
 * Goes through a module in order, and compiles the functions that neither the cache nor a worker has supplied.
 * So the first error is the same, however the work was shared.
 *
 * @module
 */

import { E, pipe } from "../core/support/deps.ts";
import type { Refusal } from "../core/support/refusal.ts";
import type { FunctionOutput, HeaderAndTrailer, Product, Unit } from "../core/target/target.ts";
import { compileFunction, compileModule } from "../passes/pipeline.ts";
import type { Recollection } from "./cache/cache.ts";

export interface HeadStart {
  /** By index. */
  readonly outputs?: ReadonlyMap<number, FunctionOutput>;
  readonly headerAndTrailer?: E.Either<Refusal, HeaderAndTrailer>;
  /** Called before each function that is left to compile. */
  readonly onCompile?: () => void;
}

export function finish(
  unit: Unit,
  cached: Recollection,
  { outputs, headerAndTrailer, onCompile }: HeadStart = {},
): E.Either<Refusal, Product> {
  return compileModule(unit, (owner) => {
    const output = cached.outputs.get(owner.index) ?? outputs?.get(owner.index);
    if (output === undefined) onCompile?.();
    return pipe(
      output === undefined ? compileFunction(unit, owner) : E.right(output),
      E.map((output) => cached.keep(owner, output)),
    );
  }, headerAndTrailer);
}
