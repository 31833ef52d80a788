/**
 * Takes one function through the optimizer's phases.
 *
 * @module
 */

import { verifyBody } from "../../core/ir/verify.ts";
import { E, pipe } from "../../core/support/deps.ts";
import { attempt } from "../../core/support/refusal.ts";
import type { Halt, Lowering } from "../../core/target/target.ts";
import { IR, type Parsed } from "../inspectors.ts";
import { DWARF } from "../parts.ts";
import { type Inspector, phasesOf } from "../phase.ts";
import type { Context } from "./context.ts";
import { Editor } from "./editor.ts";
import { UNKNOWN_EFFECTS } from "./effects.ts";
import { FINISHING, PREPARING, SIMPLIFYING, type Step } from "./pipeline.ts";

const OPTIMIZED_IR: Inspector<Parsed> = {
  ...IR,
  faults({ body }, lowering): string[] {
    const verified = attempt(() => verifyBody(lowering.function, body));
    return E.isLeft(verified) ? [verified.left.message] : [];
  },
};

export function contextFor(lowering: Lowering): Context {
  return { lowering, effectsOf: () => UNKNOWN_EFFECTS };
}

/** The body as passes require it. */
export function admitted({ body, flow }: Parsed, context: Context): Parsed {
  const { target, tracer } = context.lowering;
  // A tracer needs every instruction's own position.
  const isDescribed = body.debug !== undefined && target.format !== undefined && tracer === undefined;
  const ready = isDescribed ? DWARF.get().withProvenance(body) : { ...body, debug: undefined };
  return new Editor({ body: ready, flow }, context).finish();
}

/** The body as the rest of the pipeline requires it. */
function released(parsed: Parsed): Parsed {
  return parsed.body.debug ? { body: DWARF.get().withRecords(parsed.body), flow: parsed.flow } : parsed;
}

export function runStep({ passes }: Step, parsed: Parsed, context: Context): Parsed {
  return passes.reduce((before, pass) => pass(before, context), parsed);
}

/** Each step is a phase, which is timed, shown and checked like any other. */
function runPhases(steps: readonly Step[], parsed: Parsed, context: Context): E.Either<Halt, Parsed> {
  const phase = phasesOf(context.lowering);
  return steps.reduce(
    (before, step) => phase(step.name, (parsed: Parsed) => runStep(step, parsed, context), OPTIMIZED_IR)(before),
    E.right<Halt, Parsed>(parsed),
  );
}

export function optimize(parsed: Parsed, lowering: Lowering): E.Either<Halt, Parsed> {
  const context = contextFor(lowering);
  return pipe(
    runPhases([...PREPARING, ...SIMPLIFYING, ...FINISHING], admitted(parsed, context), context),
    E.map(released),
  );
}
