/**
 * Takes one function through the optimizer's steps. Each is a phase, which is timed, shown and checked like any other.
 *
 * @module
 */

import type { Body } from "../../core/ir/instruction.ts";
import { verifyBody } from "../../core/ir/verify.ts";
import { E, pipe } from "../../core/support/deps.ts";
import { attempt } from "../../core/support/refusal.ts";
import { type Halt, type Lowering, optimizes } from "../../core/target/target.ts";
import { IR, type Parsed } from "../inspectors.ts";
import { DWARF } from "../parts.ts";
import { andThen, type Inspector, phasesOf } from "../phase.ts";
import { effectsOf } from "./calls/attributes.ts";
import type { Inliner, Plan } from "./calls/inline.ts";
import { type Context, runPasses } from "./context.ts";
import { Editor } from "./editor.ts";
import { FINISHING, PREPARING, SIMPLIFYING, type Step } from "./pipeline.ts";

export type Outcome = E.Either<Halt, Parsed>;

/** Simplifying can make a call direct, and inlining that can do so again. */
const MOST_ROUNDS = 4;

const OPTIMIZED_IR: Inspector<Parsed> = {
  ...IR,
  faults({ body }, lowering): string[] {
    const verified = attempt(() => verifyBody(lowering.function, body));
    return E.isLeft(verified) ? [verified.left.message] : [];
  },
};

export function contextFor(lowering: Lowering): Context {
  return { lowering, effectsOf, latest: {} };
}

/** The body as passes require it. */
export function admitted({ body, flow }: Parsed, context: Context): Parsed {
  const { target, tracer } = context.lowering;
  // A tracer needs every instruction's own position.
  const isDescribed = body.debug !== undefined && target.format !== undefined && tracer === undefined;
  const { parameters, blocks, localCount } = body;
  const debug = isDescribed ? DWARF.get().provenanceOf(body) : undefined;
  const localName = withMoreNames(body.localName, localCount);
  return new Editor({ body: { parameters, blocks, localCount, localName, debug }, flow }, context).finish();
}

function withMoreNames(nameOf: Body["localName"], count: number): Body["localName"] {
  return (local) => local.index < count ? nameOf(local) : `t.${local.index}`;
}

/** The body as the rest of the pipeline requires it. */
function released(parsed: Parsed): Parsed {
  return parsed.body.debug ? { body: DWARF.get().withRecords(parsed.body), flow: parsed.flow } : parsed;
}

export function runStep({ passes }: Step, parsed: Parsed, context: Context): Parsed {
  return runPasses(passes, parsed, context);
}

/** An `optnone` function takes none of them. */
function runPhases(steps: readonly Step[], parsed: Parsed, lowering: Lowering): Outcome {
  if (!optimizes(lowering)) return E.right(parsed);
  const context = contextFor(lowering);
  const phase = phasesOf(lowering);
  return steps.reduce(
    (before, step) => phase(step.name, (parsed: Parsed) => runStep(step, parsed, context), OPTIMIZED_IR)(before),
    E.right<Halt, Parsed>(parsed),
  );
}

export function prepare(written: Parsed, lowering: Lowering): Outcome {
  return runPhases(PREPARING, admitted(written, contextFor(lowering)), lowering);
}

function inline(parsed: Parsed, plan: Plan, lowering: Lowering): Outcome {
  return phasesOf(lowering)("inline", () => plan.apply(contextFor(lowering)), OPTIMIZED_IR)(E.right(parsed));
}

/** The first round of inlining. */
export function takeCallees(prepared: Parsed, inliner: Inliner): Outcome {
  const plan = inliner.plan(prepared);
  return inline(prepared, plan, inliner.lowering);
}

/** With an inliner, it takes in the callees that become known, and goes round again. */
export function simplify(parsed: Parsed, lowering: Lowering, inliner?: Inliner): Outcome {
  let outcome = runPhases(SIMPLIFYING, parsed, lowering);
  for (let round = 1; inliner && round < MOST_ROUNDS && E.isRight(outcome); round++) {
    const plan = inliner.plan(outcome.right);
    if (!plan.inlines) break;
    outcome = pipe(
      inline(outcome.right, plan, inliner.lowering),
      andThen((inlined) => runPhases(SIMPLIFYING, inlined, inliner.lowering)),
    );
  }
  return outcome;
}

export function finish(simplified: Parsed, lowering: Lowering): Outcome {
  return pipe(runPhases(FINISHING, simplified, lowering), E.map(released));
}
