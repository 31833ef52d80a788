/**
 * The pipeline: from a module to its assembly, one function at a time.
 *
 * @module
 */

import { E, identity, pipe } from "../core/deps.ts";
import { subtargetFor } from "../core/features.ts";
import type { GlobalFunction } from "../core/ir/module.ts";
import { verifyBody } from "../core/ir/verify.ts";
import type { Code } from "../core/machine/code.ts";
import { attempt, type Refusal } from "../core/refusal.ts";
import { type Lowering, optimizes } from "../core/target.ts";
import { addAddressRecipes } from "./allocate/address_recipes.ts";
import { allocate } from "./allocate/allocate.ts";
import { buildDag } from "./build/build.ts";
import { callsReturnTwice } from "./build/calls.ts";
import { combine, simplifierFor } from "./combine/combine.ts";
import { combineStores } from "./combine/memory/stores.ts";
import { emitFunction } from "./emit/function.ts";
import { emittedFunctions } from "./emit/globals.ts";
import { emitSurroundings, type Surroundings } from "./emit/module.ts";
import { fastSelect } from "./fast/fast_select.ts";
import { flatten } from "./flatten/flatten.ts";
import { layOutFrame } from "./frame/lay_out_frame.ts";
import { reservedRegisters } from "./frame/reserved.ts";
import { reduceStrength } from "./induction/reduce_strength.ts";
import { ALLOCATION, CODE, DAG, IR, LEGAL_DAG, type Parsed, SELECTION, TEXT } from "./inspectors.ts";
import { legalizeOperations } from "./legalize/legalize_operations.ts";
import { legalizeTypes } from "./legalize/types/legalize_types.ts";
import { legalizeVectors } from "./legalize/vectors/legalize_vectors.ts";
import { allocateInOnePass } from "./one_pass/one_pass.ts";
import { fallingBack, type Halt, phasesOf } from "./phase.ts";
import { mayMergeTails } from "./place/may_merge.ts";
import { placeBlocks } from "./place/place_blocks.ts";
import { promote } from "./promote/promote.ts";
import { schedule } from "./schedule/schedule.ts";
import { delaySteps } from "./select/late_steps.ts";
import { reuseResults } from "./select/reuse.ts";
import { select } from "./select/select.ts";

function parse(owner: GlobalFunction): Parsed {
  const body = owner.readBody!();
  return { body, flow: verifyBody(owner, body) };
}

/** The full way from IR to machine code. */
function throughDag(parsed: Parsed, returnsTwice: boolean, lowering: Lowering): E.Either<Halt, Code> {
  const { selection, machine, beforeLegalizing = identity } = lowering.target, phase = phasesOf(lowering);
  return pipe(
    E.right(parsed),
    phase("build", ({ body, flow }) => buildDag(body, flow, lowering, simplifierFor(lowering, "early")), DAG),
    phase("promote", (dag) => {
      const simplify = simplifierFor(lowering, "early");
      return flatten(returnsTwice ? dag : promote(dag, lowering, simplify), lowering, simplify);
    }, DAG),
    phase("reduce-strength", (dag) => reduceStrength(dag, lowering, simplifierFor(lowering, "early")), DAG),
    phase("combine-stores", combineStores, DAG),
    phase("legalize-vectors", (dag) => legalizeVectors(beforeLegalizing(dag, lowering), lowering), DAG),
    phase("legalize-types", legalizeTypes, LEGAL_DAG),
    phase("legalize-operations", legalizeOperations, LEGAL_DAG),
    phase("combine", (dag) => combine(dag, lowering, "late"), LEGAL_DAG),
    phase("select", (dag) => select(dag, selection), SELECTION),
    phase("schedule", schedule, CODE),
    phase(
      "reuse",
      (code) => addAddressRecipes(delaySteps(reuseResults(code, lowering), lowering), machine.frame),
      CODE,
    ),
  );
}

/** The fast path. What it refuses, the DAG's phases may still manage. */
function directly(parsed: Parsed, returnsTwice: boolean, lowering: Lowering): E.Either<Halt, Code> {
  return pipe(
    E.right(parsed),
    phasesOf(lowering)("fast-select", ({ body, flow }) => fastSelect(body, flow, lowering), CODE),
    fallingBack(lowering, () => throughDag(parsed, returnsTwice, lowering)),
  );
}

function generate(parsed: Parsed, lowering: Lowering): E.Either<Halt, string> {
  const { machine, afterFrame = identity } = lowering.target, phase = phasesOf(lowering);
  const returnsTwice = callsReturnTwice(parsed.body), mayMerge = optimizes(lowering) && mayMergeTails(parsed.body);
  return pipe(
    (optimizes(lowering) ? throughDag : directly)(parsed, returnsTwice, lowering),
    phase("allocate", (before) => ({
      before,
      allocation: (optimizes(lowering) ? allocate : allocateInOnePass)(
        before,
        machine.registers,
        reservedRegisters(before, lowering),
        !returnsTwice,
      ),
    }), ALLOCATION),
    phase("frame", ({ allocation }) => afterFrame(layOutFrame(allocation.code, lowering, mayMerge)), CODE),
    phase("place", (code) => placeBlocks(code, lowering, mayMerge), CODE),
    phase("emit", (code) => emitFunction(code, lowering, parsed.body.debugLocations), TEXT),
  );
}

/** A module, and how to compile it. */
export type Unit = Pick<Lowering, "module" | "target" | "options">;

/** What compiling a function gives. It must be plain data, since workers send it and the cache keeps it. */
export type FunctionOutput = string;

export function compileFunction(
  { module, target, options }: Unit,
  owner: GlobalFunction,
): E.Either<Refusal, FunctionOutput> {
  const { layout } = module, subtarget = subtargetFor(target, { options, function: owner });
  const lowering = { target: subtarget, options, module, layout, pointer: layout.pointer(), function: owner };
  return pipe(
    E.right(owner),
    phasesOf(lowering)("parse", parse, IR),
    E.chain((parsed) => generate(parsed, lowering)),
    E.orElse((halt) => typeof halt === "string" ? E.right(halt) : E.left(halt)),
  );
}

export function surroundingsOf({ module, target, options }: Unit): E.Either<Refusal, Surroundings> {
  return attempt(() => options.stopAfter ? { head: "", tail: "" } : emitSurroundings(module, target.format, options));
}

/** A caller may supply parts that it already has. The first refusal in the functions comes before any in the data. */
export function compileModule(
  unit: Unit,
  outputOf = (owner: GlobalFunction): E.Either<Refusal, FunctionOutput> => compileFunction(unit, owner),
  surroundings?: E.Either<Refusal, Surroundings>,
): E.Either<Refusal, string> {
  return pipe(
    emittedFunctions(unit.module),
    E.traverseArray(outputOf),
    E.chain((functions) =>
      pipe(surroundings ?? surroundingsOf(unit), E.map(({ head, tail }) => head + functions.join("") + tail))
    ),
  );
}
