/**
 * Puts blocks in their final order, and spells out the branches and jumps between them.
 *
 * Requires: registers are allocated, so edges carry no values.
 * Ensures: blocks, edges, tables and block operands are numbered by place; an edge that does not fall
 * through has an instruction; every branch is within its reach.
 *
 * @module
 */

import type { Code, Instruction, MachineBlock, MachineEdge } from "../../core/machine/code.ts";
import type { OperandSpec } from "../../core/machine/form.ts";
import type { Branching } from "../../core/machine/machine.ts";
import { NO_POSITION } from "../../core/refusal.ts";
import { type Lowering, optimizes } from "../../core/target.ts";
import { copyTails } from "./copy_tails.ts";
import { describeFrames } from "./describe_frames.ts";
import { controlOf, invertBranch, onwardEdge, retarget, withExits } from "./exits.ts";
import { forwardEmptyBlocks } from "./forward.ts";
import { mergeTails } from "./merge_tails.ts";
import { orderBlocks } from "./order.ts";
import { relaxBranches } from "./relax.ts";

export function placeBlocks(code: Code, lowering: Lowering): Code {
  const { branching } = lowering.target.machine;
  const blocks = forwardEmptyBlocks(optimizes(lowering) ? mergeTails(code.blocks) : code.blocks);
  const order = copyTails(blocks, orderBlocks(blocks), optimizes(lowering));
  order.forEach((index, place) => blocks[index] = orient(blocks[index], order[place + 1], branching));
  return describeFrames(renumber(code, blocks, relaxBranches(blocks, order, lowering), branching));
}

/** Makes a branch fall through to `next`; or, if a jump must follow it, leaves the rarer edge to the jump. */
function orient(block: MachineBlock, next: number | undefined, branching: Branching): MachineBlock {
  if (controlOf(block) !== "branch") return block;
  const taken = block.edges[0], onward = block.edges[1];
  const isBackwards = onward.target !== next && (taken.target === next || onward.probability > taken.probability);
  return isBackwards ? invertBranch(block, branching) : block;
}

function isBlockOperand(spec: OperandSpec): boolean {
  return spec.kind === "block";
}

function renumber(code: Code, blocks: readonly MachineBlock[], order: readonly number[], branching: Branching): Code {
  const places = new Array<number>(blocks.length);
  order.forEach((index, place) => places[index] = place);
  const move = (edge: MachineEdge): MachineEdge => retarget(edge, places[edge.target]);

  const placed = order.map((index, place) => {
    const block = blocks[index], edges = block.edges.map(move), onward = onwardEdge(block);
    let { instructions } = block;
    if (controlOf(block) === "branch") {
      const { form, operands, position } = instructions[instructions.length - 1];
      const aimed = operands.slice();
      aimed[form.operands.findIndex(isBlockOperand)] = edges[0].target;
      instructions = instructions.with(-1, { form, operands: aimed, position });
    }
    if (onward && places[onward.target] !== place + 1) {
      const jump: Instruction = { form: branching.jump, operands: [places[onward.target]], position: NO_POSITION };
      instructions = instructions.concat(jump);
    }
    return withExits(block, instructions, edges);
  });
  return { ...code, blocks: placed, tables: code.tables.map(({ block, edges }) => ({ block: places[block], edges })) };
}
