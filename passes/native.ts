/**
 * The back end for machines with a fixed set of registers: allocation, the frame, block order, and assembly
 * in an object format's spelling.
 *
 * @module
 */

import { E, identity, pipe } from "../core/deps.ts";
import type { Body } from "../core/ir/instruction.ts";
import type { Code } from "../core/machine/code.ts";
import { type BackEnd, type Halt, type NativeLowering, optimizes } from "../core/target.ts";
import { addAddressRecipes } from "./allocate/address_recipes.ts";
import { allocate } from "./allocate/allocate.ts";
import { callsReturnTwice } from "./build/calls.ts";
import { emitFunction } from "./emit/function.ts";
import { emitSurroundings } from "./emit/module.ts";
import { layOutFrame } from "./frame/lay_out_frame.ts";
import { reservedRegisters } from "./frame/reserved.ts";
import { ALLOCATION, CODE, TEXT } from "./inspectors.ts";
import { allocateInOnePass } from "./one_pass/one_pass.ts";
import { phasesOf } from "./phase.ts";
import { mayMergeTails } from "./place/may_merge.ts";
import { placeBlocks } from "./place/place_blocks.ts";
import { delaySteps } from "./select/late_steps.ts";
import { reuseResults } from "./select/reuse.ts";

function reuse(code: Code, lowering: NativeLowering): Code {
  return addAddressRecipes(delaySteps(reuseResults(code, lowering), lowering), lowering.target.machine.frame);
}

function finishFunction(scheduled: Code, body: Body, lowering: NativeLowering): E.Either<Halt, string> {
  const { registers, afterFrame = identity } = lowering.target.machine, phase = phasesOf(lowering);
  const mayMerge = optimizes(lowering) && mayMergeTails(body);
  return pipe(
    E.right(scheduled),
    phase("allocate", (before) => ({
      before,
      allocation: (optimizes(lowering) ? allocate : allocateInOnePass)(
        before,
        registers,
        reservedRegisters(before, lowering),
        !callsReturnTwice(body),
      ),
    }), ALLOCATION),
    phase("frame", ({ allocation }) => afterFrame(layOutFrame(allocation.code, lowering, mayMerge)), CODE),
    phase("place", (code) => placeBlocks(code, lowering, mayMerge), CODE),
    phase("emit", (code) => emitFunction(code, lowering, body.debugLocations), TEXT),
  );
}

/** Only for a `NativeTarget`. */
export const NATIVE: BackEnd = {
  reuse: (code, lowering) => reuse(code, lowering as NativeLowering),
  finishFunction: (code, body, lowering) => finishFunction(code, body, lowering as NativeLowering),
  surround: ({ module, target, options }) => emitSurroundings(module, target.format!, options),
  join: (functions, { head, tail }) => head + functions.join("") + tail,
};
