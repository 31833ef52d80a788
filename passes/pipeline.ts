/**
 * The pipeline: from a module to its assembly or object file, one function at a time. What follows scheduling is the
 * target's back end; most have the one in `native.ts`.
 *
 * @module
 */

import type { Simplifier } from "../core/dag/builder.ts";
import { type Body, firstFunclet } from "../core/ir/instruction.ts";
import type { Global, GlobalFunction } from "../core/ir/module.ts";
import { usesDoubleDoubles, usesScalables } from "../core/ir/rare_types.ts";
import { holdsScalable } from "../core/ir/type.ts";
import { verifyBody } from "../core/ir/verify.ts";
import type { Code } from "../core/machine/code.ts";
import { E, identity, pipe } from "../core/support/deps.ts";
import { attempt, NO_POSITION, Refusal, refuse } from "../core/support/refusal.ts";
import { subtargetFor } from "../core/target/features.ts";
import {
  backEndOf,
  type FunctionOutput,
  type Halt,
  type HeaderAndTrailer,
  type Lowering,
  optimizes,
  type Product,
  type Unit,
} from "../core/target/target.ts";
import { emittedFunctions } from "./emit/globals.ts";
import { CODE, DAG, IR, LEGAL_DAG, type Parsed, SELECTION } from "./inspectors.ts";
import { moveBulkToMemory } from "./lower/build/bulk/bulk.ts";
import { callsReturnTwice } from "./lower/build/calls.ts";
import { withContraction } from "./lower/build/contraction.ts";
import { answerQueries } from "./lower/queries/answer_queries.ts";
import type { WholeUnit } from "./middle/calls/program.ts";
import { COLLECTORS, FAST_SELECTOR, INSPECTION, OPTIMIZER, OPTIMIZING_PATH, SCALABLE } from "./parts.ts";
import { andThen, dagPhasesOf, fallingBack, orHalt, phasesOf } from "./phase.ts";

export function parse(owner: GlobalFunction): Parsed {
  const body = owner.readBody!();
  return { body, flow: verifyBody(owner, body) };
}

function withoutCollector(parsed: Parsed, lowering: Lowering): Parsed {
  if (lowering.function.collector === undefined) return parsed;
  const body = COLLECTORS.get().lowerCollector(parsed.body, parsed.flow, lowering);
  return { body, flow: verifyBody(lowering.function, body) };
}

/** The function's IR, as the rest of the pipeline takes it. */
function bodyOf({ program }: WholeUnit, lowering: Lowering): E.Either<Halt, Parsed> {
  const { function: owner, options } = lowering;
  const read = (): E.Either<Halt, Parsed> =>
    pipe(
      E.right(owner),
      phasesOf(lowering)("parse", parse, IR),
      andThen((parsed) => orHalt(() => withoutCollector(parsed, lowering))),
    );
  return options.optLevel === 3 ? OPTIMIZER.get().optimize(read, lowering, program?.[owner.index]) : read();
}

/**
 * At `-O3`, does the optimizer's work across functions, and drops the globals that this leaves unused.
 * Requires: the module changes no more.
 */
export function optimizedUnit(unit: Unit, isKept?: (global: Global) => boolean): WholeUnit {
  return unit.options.optLevel === 3 ? OPTIMIZER.get().optimizeModule(unit, isKept) : unit;
}

function withoutFunclets(parsed: Parsed, lowering: Lowering): Parsed {
  const { function: owner, target: { lowerFunclets } } = lowering;
  if (owner.personality === undefined) return parsed;
  if (lowerFunclets === undefined) {
    const funclet = firstFunclet(parsed.body);
    if (funclet === undefined) return parsed;
    refuse(
      `Cannot compile the instruction ${funclet.opcode}: only Windows, and wasm32 with +exception-handling, have funclets`,
      funclet.position,
    );
  }
  const body = lowerFunclets(parsed.body, lowering);
  return { body, flow: verifyBody(owner, body) };
}

function withBulkInMemory(parsed: Parsed, { function: owner, layout }: Lowering): Parsed {
  const body = moveBulkToMemory(parsed.body, parsed.flow, layout);
  return body === parsed.body ? parsed : { body, flow: verifyBody(owner, body) };
}

function asContracted(parsed: Parsed, { options: { fpContract = "on" } }: Lowering): Parsed {
  return fpContract === "on" ? parsed : { ...parsed, body: withContraction(parsed.body, fpContract === "fast") };
}

/** The full way from IR to machine code. */
function throughDag(parsed: Parsed, lowering: Lowering): E.Either<Halt, Code> {
  const run = OPTIMIZING_PATH.get();
  const { selection, beforeLegalizing = identity } = lowering.target;
  const { body, flow } = parsed;
  const phase = phasesOf(lowering);
  const dagPhase = dagPhasesOf(lowering);
  const early = (): Simplifier => run.simplifierFor(lowering, "early");
  return pipe(
    E.right(body),
    dagPhase("build", (body) => run.buildDag(body, flow, lowering, early()), DAG),
    dagPhase("promote", (dag) => {
      const simplify = early();
      const promoted = callsReturnTwice(body) ? dag : run.mem2reg(dag, lowering, simplify);
      return run.selectsToBranches(run.ifConvert(promoted, lowering, simplify), body, lowering);
    }, DAG),
    dagPhase("infer-spaces", (dag) => run.inferSpaces(dag, lowering, early()), DAG),
    dagPhase("reduce-strength", (dag) => run.reduceStrength(dag, lowering, early()), DAG),
    dagPhase("combine-stores", run.combineStores, DAG),
    dagPhase("legalize-vectors", (dag) => run.legalizeVectors(beforeLegalizing(dag, lowering), lowering), DAG),
    dagPhase("legalize-types", run.legalizeTypes, LEGAL_DAG),
    dagPhase("legalize-operations", run.legalizeOperations, LEGAL_DAG),
    dagPhase("combine", (dag) => run.jumpToHelpers(run.combine(dag, lowering, "late"), body, lowering), LEGAL_DAG),
    phase("select", (dag) => run.select(dag, selection), SELECTION),
    phase("schedule", run.schedule, CODE),
    phase("reuse", backEndOf(lowering).reuse, CODE),
  );
}

/** The fast path. What it refuses, the DAG's phases may still manage. */
function directly(parsed: Parsed, lowering: Lowering): E.Either<Halt, Code> {
  return pipe(
    E.right(parsed),
    phasesOf(lowering)("fast-select", ({ body, flow }) => FAST_SELECTOR.get().fastSelect(body, flow, lowering), CODE),
    fallingBack(lowering, () => throughDag(parsed, lowering)),
  );
}

function needsDag(lowering: Lowering): boolean {
  return optimizes(lowering) || lowering.options.plugin !== undefined;
}

function prepared(parsed: Parsed, lowering: Lowering): Parsed {
  return answerQueries(withBulkInMemory(asContracted(parsed, lowering), lowering), lowering);
}

function schedule(parsed: Parsed, lowering: Lowering): E.Either<Halt, Code> {
  const hasRareTypes = usesScalables(parsed.body) || usesDoubleDoubles(parsed.body);
  return (needsDag(lowering) || hasRareTypes ? throughDag : directly)(parsed, lowering);
}

/** For a body that a target has cut out of a function. */
function scheduleRoutine(body: Body, lowering: Lowering): E.Either<Halt, Code> {
  return pipe(
    orHalt(() => prepared({ body, flow: verifyBody(lowering.function, body) }, lowering)),
    andThen((parsed) => schedule(parsed, lowering)),
  );
}

function compileWhole(written: Parsed, usual: Lowering): E.Either<Halt, FunctionOutput> {
  if (!usesScalables(written.body) && !holdsScalable(usual.function.signature.type)) return compileFor(written, usual);
  return pipe(
    orHalt(() => SCALABLE.get().loweringWithScalables(usual, written.body)),
    andThen((lowering) => compileFor(written, lowering)),
  );
}

function compileFor(written: Parsed, lowering: Lowering): E.Either<Halt, FunctionOutput> {
  const parsed = orHalt(() => prepared(withoutFunclets(written, lowering), lowering));
  if (E.isLeft(parsed)) return parsed;
  const code = schedule(parsed.right, lowering);
  return E.isLeft(code) ? code : backEndOf(lowering).finishFunction(code.right, parsed.right.body, lowering);
}

/** A refusal names the source's line, even if the optimizer has given the instruction a position of its own. */
function compileBody(parsed: Parsed, lowering: Lowering): E.Either<Halt, FunctionOutput> {
  const { body } = parsed;
  const output = lowering.target.compileFunclets?.(body, lowering, scheduleRoutine) ?? compileWhole(parsed, lowering);
  if (E.isRight(output) || output.left.kind !== "refused") return output;
  const { message, position, notes } = output.left.refusal;
  return E.left({
    kind: "refused",
    refusal: new Refusal(
      message,
      position === NO_POSITION ? lowering.function.position : body.debug?.sources?.get(position) ?? position,
      notes,
    ),
  });
}

export function loweringFor({ module, target, options, tracer, meter }: Unit, owner: GlobalFunction): Lowering {
  const { layout } = module;
  const subtarget = subtargetFor(target, { options, module, function: owner });
  return { target: subtarget, options, module, layout, pointer: layout.pointer(), function: owner, tracer, meter };
}

export function compileFunction(unit: Unit, owner: GlobalFunction): E.Either<Refusal, FunctionOutput> {
  const lowering = loweringFor(unit, owner);
  // A missing part starts the function afresh, so it is best missed before any work is done.
  (needsDag(lowering) ? OPTIMIZING_PATH : FAST_SELECTOR).get();
  if (unit.options.verify) INSPECTION.get();
  backEndOf(lowering).requireParts?.(lowering);
  return pipe(
    bodyOf(unit, lowering),
    andThen((parsed) => compileBody(parsed, lowering)),
    E.orElse((halt): E.Either<Refusal, FunctionOutput> =>
      halt.kind === "stopped" ? E.right(halt.dump) : E.left(halt.refusal)
    ),
  );
}

export function headerAndTrailerOf(unit: Unit): E.Either<Refusal, HeaderAndTrailer> {
  return attempt(() => unit.options.stopAfter ? { header: "", trailer: "" } : backEndOf(unit).headerAndTrailer(unit));
}

/** A caller may supply parts that it already has. The first refusal in the functions comes before any in the data. */
export function compileModule(
  unit: Unit,
  outputOf = (owner: GlobalFunction): E.Either<Refusal, FunctionOutput> => compileFunction(unit, owner),
): E.Either<Refusal, Product> {
  return joinModule(unit, joinProduct, outputOf);
}

/** Makes something of a module's compiled functions, and of what goes round them. */
export type Joiner<Joined> = (functions: readonly FunctionOutput[], around: HeaderAndTrailer, unit: Unit) => Joined;

/** Gives the file that the options ask for. */
export const joinProduct: Joiner<Product> = (functions, around, unit) =>
  unit.options.stopAfter ? functions.join("") : backEndOf(unit).join(functions, around, unit);

/** `compileModule`, for any `join`. */
export function joinModule<Joined>(
  unit: Unit,
  join: Joiner<Joined>,
  outputOf: (owner: GlobalFunction) => E.Either<Refusal, FunctionOutput>,
  headerAndTrailer?: E.Either<Refusal, HeaderAndTrailer>,
): E.Either<Refusal, Joined> {
  return pipe(
    emittedFunctions(unit.module),
    E.traverseArray(outputOf),
    E.chain((functions) =>
      pipe(
        headerAndTrailer ?? headerAndTrailerOf(unit),
        E.chain((around) => attempt(() => join(functions, around, unit))),
      )
    ),
  );
}
