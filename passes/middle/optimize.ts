/**
 * The optimizer's door. `optimizeModule` does all that concerns several functions, and `optimize` then finishes each.
 *
 * @module
 */

import { usesScalables } from "../../core/ir/rare_types.ts";
import { E, pipe } from "../../core/support/deps.ts";
import { type Lowering, optimizes } from "../../core/target/target.ts";
import type { Parsed } from "../inspectors.ts";
import { andThen } from "../phase.ts";
import { withFixedArguments } from "./calls/constants.ts";
import { ALONE, Inliner } from "./calls/inline.ts";
import type { Optimized } from "./calls/program.ts";
import { contextFor, finish, type Outcome, prepare, simplify, takeCallees } from "./steps.ts";

export { describeProgram } from "./calls/keys.ts";
export { optimizeModule } from "./calls/program.ts";
export { TagTable } from "./memory/type_based.ts";
export { admitted, contextFor, runStep } from "./steps.ts";

/** `read` gives the function as it was written. Without `optimized`, it is taken by itself. */
export function optimize(read: () => Outcome, lowering: Lowering, optimized: Optimized | undefined): Outcome {
  const { options, tracer } = lowering;
  const isWatched = options.observe || options.stopAfter !== undefined || tracer;
  const written = optimized && !isWatched ? undefined : read();
  // No pass knows scalable vectors.
  const isLeftAlone = (): boolean => !optimizes(lowering) || E.isRight(written!) && usesScalables(written.right.body);
  if (!optimized && isLeftAlone()) return written!;
  const last = optimized ? { ...lowering, module: optimized.lowering.module } : lowering;
  const complete = (parsed: Parsed): Outcome =>
    optimized?.isDeferred
      ? pipe(simplify(parsed, last), andThen((simplified) => finish(simplified, last)))
      : finish(parsed, last);
  if (optimized && !isWatched) return complete(optimized.parsed);
  // Nobody watched the module's turn, so the same steps are taken again.
  const first = optimized ? { ...optimized.lowering, options, tracer } : lowering;
  const inliner = new Inliner(first, optimized?.surroundings ?? ALONE);
  return pipe(
    written!,
    andThen((parsed) => prepare(parsed, { ...first, module: lowering.module })),
    E.map((prepared) => withFixedArguments(prepared, optimized?.fixedArguments ?? [], contextFor(first))),
    andThen((prepared) => takeCallees(prepared, inliner)),
    andThen((parsed) => optimized?.isDeferred ? E.right(parsed) : simplify(parsed, inliner.lowering, inliner)),
    andThen(complete),
  );
}
