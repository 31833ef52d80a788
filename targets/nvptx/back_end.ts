/**
 * What follows scheduling. `ptxas` allocates the registers, so ours stay virtual; and blocks are only put in
 * order, never merged or copied, so a barrier stays where it is.
 *
 * @module
 */

import type { Code } from "../../core/machine/code.ts";
import { E, pipe } from "../../core/support/deps.ts";
import { refuse } from "../../core/support/refusal.ts";
import { type BackEnd, type Lowering, optimizes } from "../../core/target/target.ts";
import { CODE, TEXT } from "../../passes/inspectors.ts";
import { forwardEmptyBlocks } from "../../passes/machine/place/forward.ts";
import { orderBlocks } from "../../passes/machine/place/order.ts";
import { placeInOrder } from "../../passes/machine/place/place_blocks.ts";
import { phasesOf } from "../../passes/phase.ts";
import { dropUnusedParameters } from "./abi.ts";
import { layOutFrame } from "./frame.ts";
import { mergeAccesses } from "./merge_accesses.ts";
import { headerAndTrailer } from "./module.ts";
import { insertMoves } from "./moves.ts";
import { BRANCHING } from "./patterns/control.ts";
import { printFunction } from "./print.ts";
import { header } from "./versions.ts";

function place(code: Code, lowering: Lowering): Code {
  if (lowering.module.addressedBlocks.has(lowering.function)) {
    refuse(
      "Cannot compile a function that a blockaddress names: PTX has no label addresses",
      lowering.function.position,
    );
  }
  if (!optimizes(lowering)) return placeInOrder(code, code.blocks.map((_, index) => index), BRANCHING);
  const blocks = forwardEmptyBlocks(code.blocks);
  return placeInOrder({ ...code, blocks }, orderBlocks(blocks), BRANCHING);
}

export const BACK_END: BackEnd<string> = {
  reuse: mergeAccesses,
  finishFunction(code, _, lowering) {
    const phase = phasesOf(lowering);
    return pipe(
      E.right(code),
      phase("allocate", (scheduled) => insertMoves(dropUnusedParameters(scheduled)), CODE),
      phase("frame", layOutFrame, CODE),
      phase("place", place, CODE),
      phase("emit", printFunction, TEXT),
    );
  },
  headerAndTrailer,
  join(functions, ends, unit) {
    const text = ends.header + functions.join("") + ends.trailer;
    return header(text, unit) + text;
  },
};
