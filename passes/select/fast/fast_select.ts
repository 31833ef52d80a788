/**
 * The fast path, which has the job of LLVM's FastISel: a walk over the IR of a function that is not optimized, which
 * gives machine code at once. It runs `passes/lower/build/` with a builder that legalizes and emits on the spot.
 * It refuses what it cannot do, and the function then goes through the DAG's phases.
 *
 * Front ends that do not optimize chop straight code into many blocks. A block that is only ever
 * jumped to from one other simply continues it, so later phases never see the jump.
 *
 * Requires: the body has been verified.
 *
 * @module
 */

import { type Body, type Call, type Terminator, terminatorOf } from "../../../core/ir/instruction.ts";
import type { Code } from "../../../core/machine/code.ts";
import type { ControlFlow } from "../../../core/support/control_flow.ts";
import { refuse } from "../../../core/support/refusal.ts";
import type { Lowering } from "../../../core/target/target.ts";
import { buildParameters } from "../../lower/build/edges.ts";
import { buildEntry } from "../../lower/build/entry.ts";
import { buildInstruction } from "../../lower/build/instruction.ts";
import { isJumpPromised } from "../../lower/build/tail_calls.ts";
import { Terminators } from "../../lower/build/terminators.ts";
import { FastBuilder } from "./builder.ts";
import { findNeeded } from "./needed.ts";

export function fastSelect(body: Body, flow: ControlFlow, lowering: Lowering): Code {
  const { blocks } = body;
  const { order, loopDepth } = flow;
  const b = new FastBuilder(body, lowering);
  b.continueIn(0);
  const values = buildEntry(b, body, lowering);
  const terminators = new Terminators(values, blocks, flow, false);
  const needed = findNeeded(body, order);
  let continues = true;
  for (let rank = 0; rank < order.length; rank++) {
    const index = order[rank];
    const { instructions } = blocks[index];
    if (!continues) {
      // Lowering drops some edges, such as a switch's to a default that is unreachable.
      if (!b.isReached(index)) continue;
      b.loopDepth = loopDepth[index];
      b.continueIn(index);
    }
    for (let i = buildParameters(values, blocks[index]); i < instructions.length - 1; i++) {
      const instruction = instructions[i];
      if (instruction.result !== undefined && needed[instruction.result.index] === 0) continue;
      if (instruction.opcode === "call" && isJumpPromised(instruction, lowering)) {
        refuse("a call that must jump", instruction.position);
      }
      buildInstruction(values, terminators, instruction, index, false);
    }
    const terminator = terminatorOf(blocks[index]);
    continues = runsOn(terminator, order[rank + 1], body, flow);
    if (continues && terminator.opcode === "br") continue;
    buildInstruction(values, terminators, terminator, index, false);
    if (continues) b.reopen();
    else if (body.debug && terminator.opcode === "br" && terminator.targets.length === 1) {
      b.noteJump(terminator.position);
    }
  }
  lowering.tracer?.selected(body, b.places);
  return b.finishCode(values.lineage());
}

/** Whether the block `next` can simply continue the one that the terminator ends. */
function runsOn({ opcode, targets }: Terminator | Call, next: number, body: Body, flow: ControlFlow): boolean {
  const isStraight = opcode === "br" ? targets.length === 1 : opcode === "invoke";
  return isStraight && targets[0] === next && flow.predecessors[next].length === 1 &&
    body.blocks[next].instructions[0].opcode !== "phi";
}
