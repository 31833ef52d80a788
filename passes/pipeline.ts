/**
 * The pipeline: from a module to its assembly or object file, one function at a time. What follows scheduling is the
 * target's back end; most have the one in `native.ts`.
 *
 * @module
 */

import type { Simplifier } from "../core/dag/builder.ts";
import type { GlobalFunction } from "../core/ir/module.ts";
import { verifyBody } from "../core/ir/verify.ts";
import type { Code } from "../core/machine/code.ts";
import { E, identity, pipe } from "../core/support/deps.ts";
import { attempt, type Refusal } from "../core/support/refusal.ts";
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
import { legalizeOperations } from "./legalize/legalize_operations.ts";
import { legalizeTypes } from "./legalize/types/legalize_types.ts";
import { legalizeVectors } from "./legalize/vectors/legalize_vectors.ts";
import { buildDag } from "./lower/build/build.ts";
import { moveBulkToMemory } from "./lower/build/bulk/bulk.ts";
import { callsReturnTwice } from "./lower/build/calls.ts";
import { answerQueries } from "./lower/queries/answer_queries.ts";
import { combine, simplifierFor } from "./optimize/combine/combine.ts";
import { combineStores } from "./optimize/combine/memory/stores.ts";
import { ifConvert } from "./optimize/if_convert/if_convert.ts";
import { reduceStrength } from "./optimize/induction/reduce_strength.ts";
import { mem2reg } from "./optimize/mem2reg/mem2reg.ts";
import { inferSpaces } from "./optimize/spaces/infer_spaces.ts";
import { dagPhasesOf, fallingBack, orHalt, phasesOf } from "./phase.ts";
import { fastSelect } from "./select/fast/fast_select.ts";
import { schedule } from "./select/schedule/schedule.ts";
import { select } from "./select/select.ts";

export function parse(owner: GlobalFunction): Parsed {
  const body = owner.readBody!();
  return { body, flow: verifyBody(owner, body) };
}

function withBulkInMemory(parsed: Parsed, { function: owner, layout }: Lowering): Parsed {
  const body = moveBulkToMemory(parsed.body, parsed.flow, layout);
  return body === parsed.body ? parsed : { body, flow: verifyBody(owner, body) };
}

/** The full way from IR to machine code. */
function throughDag(parsed: Parsed, lowering: Lowering): E.Either<Halt, Code> {
  const { selection, beforeLegalizing = identity } = lowering.target;
  const { body, flow } = parsed;
  const phase = phasesOf(lowering);
  const dagPhase = dagPhasesOf(lowering);
  const early = (): Simplifier => simplifierFor(lowering, "early");
  return pipe(
    E.right(body),
    dagPhase("build", (body) => buildDag(body, flow, lowering, early()), DAG),
    dagPhase("promote", (dag) => {
      const simplify = early();
      return ifConvert(callsReturnTwice(body) ? dag : mem2reg(dag, lowering, simplify), lowering, simplify);
    }, DAG),
    dagPhase("infer-spaces", (dag) => inferSpaces(dag, lowering, early()), DAG),
    dagPhase("reduce-strength", (dag) => reduceStrength(dag, lowering, early()), DAG),
    dagPhase("combine-stores", combineStores, DAG),
    dagPhase("legalize-vectors", (dag) => legalizeVectors(beforeLegalizing(dag, lowering), lowering), DAG),
    dagPhase("legalize-types", legalizeTypes, LEGAL_DAG),
    dagPhase("legalize-operations", legalizeOperations, LEGAL_DAG),
    dagPhase("combine", (dag) => combine(dag, lowering, "late"), LEGAL_DAG),
    phase("select", (dag) => select(dag, selection), SELECTION),
    phase("schedule", schedule, CODE),
    phase("reuse", backEndOf(lowering).reuse, CODE),
  );
}

/** The fast path. What it refuses, the DAG's phases may still manage. */
function directly(parsed: Parsed, lowering: Lowering): E.Either<Halt, Code> {
  return pipe(
    E.right(parsed),
    phasesOf(lowering)("fast-select", ({ body, flow }) => fastSelect(body, flow, lowering), CODE),
    fallingBack(lowering, () => throughDag(parsed, lowering)),
  );
}

export function loweringFor({ module, target, options, tracer, meter }: Unit, owner: GlobalFunction): Lowering {
  const { layout } = module;
  const subtarget = subtargetFor(target, { options, module, function: owner });
  return { target: subtarget, options, module, layout, pointer: layout.pointer(), function: owner, tracer, meter };
}

export function compileFunction(unit: Unit, owner: GlobalFunction): E.Either<Refusal, FunctionOutput> {
  const lowering = loweringFor(unit, owner);
  return pipe(
    E.right(owner),
    phasesOf(lowering)("parse", parse, IR),
    E.chain((parsed) => orHalt(() => withBulkInMemory(parsed, lowering))),
    E.chain((parsed) => orHalt(() => answerQueries(parsed, lowering))),
    E.chain((parsed) =>
      pipe(
        (optimizes(lowering) || unit.options.plugin ? throughDag : directly)(parsed, lowering),
        E.chain((code) => backEndOf(lowering).finishFunction(code, parsed.body, lowering)),
      )
    ),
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
  headerAndTrailer?: E.Either<Refusal, HeaderAndTrailer>,
): E.Either<Refusal, Product> {
  return pipe(
    emittedFunctions(unit.module),
    E.traverseArray(outputOf),
    E.chain((functions) =>
      pipe(
        headerAndTrailer ?? headerAndTrailerOf(unit),
        E.chain((around) =>
          attempt(() => unit.options.stopAfter ? functions.join("") : backEndOf(unit).join(functions, around, unit))
        ),
      )
    ),
  );
}
