/**
 * The pipeline: from a module to its assembly or object file, one function at a time. What follows scheduling is the
 * target's back end; most have the one in `native.ts`.
 *
 * @module
 */

import { E, identity, pipe } from "../core/deps.ts";
import { subtargetFor } from "../core/features.ts";
import type { GlobalFunction } from "../core/ir/module.ts";
import { verifyBody } from "../core/ir/verify.ts";
import type { Code } from "../core/machine/code.ts";
import { attempt, type Refusal } from "../core/refusal.ts";
import {
  backEndOf,
  type FunctionOutput,
  type Halt,
  type Lowering,
  optimizes,
  type Product,
  type Surroundings,
  type Unit,
} from "../core/target.ts";
import { buildDag } from "./build/build.ts";
import { callsReturnTwice } from "./build/calls.ts";
import { combine, simplifierFor } from "./combine/combine.ts";
import { combineStores } from "./combine/memory/stores.ts";
import { emittedFunctions } from "./emit/globals.ts";
import { fastSelect } from "./fast/fast_select.ts";
import { flatten } from "./flatten/flatten.ts";
import { reduceStrength } from "./induction/reduce_strength.ts";
import { CODE, DAG, IR, LEGAL_DAG, type Parsed, SELECTION } from "./inspectors.ts";
import { legalizeOperations } from "./legalize/legalize_operations.ts";
import { legalizeTypes } from "./legalize/types/legalize_types.ts";
import { legalizeVectors } from "./legalize/vectors/legalize_vectors.ts";
import { fallingBack, phasesOf } from "./phase.ts";
import { promote } from "./promote/promote.ts";
import { schedule } from "./schedule/schedule.ts";
import { select } from "./select/select.ts";
import { inferSpaces } from "./spaces/infer_spaces.ts";

function parse(owner: GlobalFunction): Parsed {
  const body = owner.readBody!();
  return { body, flow: verifyBody(owner, body) };
}

/** The full way from IR to machine code. */
function throughDag(parsed: Parsed, lowering: Lowering): E.Either<Halt, Code> {
  const { selection, beforeLegalizing = identity } = lowering.target, phase = phasesOf(lowering);
  return pipe(
    E.right(parsed),
    phase("build", ({ body, flow }) => buildDag(body, flow, lowering, simplifierFor(lowering, "early")), DAG),
    phase("promote", (dag) => {
      const simplify = simplifierFor(lowering, "early");
      return flatten(callsReturnTwice(parsed.body) ? dag : promote(dag, lowering, simplify), lowering, simplify);
    }, DAG),
    phase("infer-spaces", (dag) => inferSpaces(dag, lowering, simplifierFor(lowering, "early")), DAG),
    phase("reduce-strength", (dag) => reduceStrength(dag, lowering, simplifierFor(lowering, "early")), DAG),
    phase("combine-stores", combineStores, DAG),
    phase("legalize-vectors", (dag) => legalizeVectors(beforeLegalizing(dag, lowering), lowering), DAG),
    phase("legalize-types", legalizeTypes, LEGAL_DAG),
    phase("legalize-operations", legalizeOperations, LEGAL_DAG),
    phase("combine", (dag) => combine(dag, lowering, "late"), LEGAL_DAG),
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

export function loweringFor({ module, target, options }: Unit, owner: GlobalFunction): Lowering {
  const { layout } = module, subtarget = subtargetFor(target, { options, function: owner });
  return { target: subtarget, options, module, layout, pointer: layout.pointer(), function: owner };
}

export function compileFunction(unit: Unit, owner: GlobalFunction): E.Either<Refusal, FunctionOutput> {
  const lowering = loweringFor(unit, owner);
  return pipe(
    E.right(owner),
    phasesOf(lowering)("parse", parse, IR),
    E.chain((parsed) =>
      pipe(
        (optimizes(lowering) ? throughDag : directly)(parsed, lowering),
        E.chain((code) => backEndOf(lowering).finishFunction(code, parsed.body, lowering)),
      )
    ),
    E.orElse((halt): E.Either<Refusal, FunctionOutput> => typeof halt === "string" ? E.right(halt) : E.left(halt)),
  );
}

export function surroundingsOf(unit: Unit): E.Either<Refusal, Surroundings> {
  return attempt(() => unit.options.stopAfter ? { head: "", tail: "" } : backEndOf(unit).surround(unit));
}

/** A caller may supply parts that it already has. The first refusal in the functions comes before any in the data. */
export function compileModule(
  unit: Unit,
  outputOf = (owner: GlobalFunction): E.Either<Refusal, FunctionOutput> => compileFunction(unit, owner),
  surroundings?: E.Either<Refusal, Surroundings>,
): E.Either<Refusal, Product> {
  return pipe(
    emittedFunctions(unit.module),
    E.traverseArray(outputOf),
    E.chain((functions) =>
      pipe(
        surroundings ?? surroundingsOf(unit),
        E.chain((around) =>
          attempt(() => unit.options.stopAfter ? functions.join("") : backEndOf(unit).join(functions, around, unit))
        ),
      )
    ),
  );
}
