/**
 * Gives allocated code its frame: slots become a register and an offset, the prologue and epilogues
 * go in, and the target has its last look at each instruction and block.
 *
 * Requires: registers were allocated around `reservedRegisters`, and nothing jumps to the entry.
 * Ensures: no operand names a slot.
 *
 * @module
 */

import { type Code, type Displacement, type Instruction, type MachineBlock, NO_SLOT } from "../../core/machine/code.ts";
import { type Lowering, optimizes } from "../../core/target.ts";
import { isDirective } from "../place/exits.ts";
import { planFrame, type SlotAddress } from "./plan.ts";
import { shareReturns } from "./share_returns.ts";
import { shrinkWrap } from "./shrink_wrap.ts";

/** From this many saved registers on, an epilogue is clearly longer than a jump to it. */
const SAVES_WORTH_SHARING = 3;

export function layOutFrame(code: Code, lowering: Lowering): Code {
  const { machine } = lowering.target, { frame, addresses } = planFrame(code, lowering);
  const prologue = machine.frame.prologue(frame), epilogue = machine.frame.epilogue(frame);
  const absent = prologue.length > 0 && optimizes(lowering) ? machine.frame.forget?.(frame) : undefined;
  const wrapping = absent && shrinkWrap(code.blocks, frame.saved, lowering.target);
  const { blocks, start, isBare } = wrapping ?? { blocks: code.blocks, start: 0, isBare: [] };

  function finishBlock(block: MachineBlock, index: number): MachineBlock {
    const finished: Instruction[] = index === start ? prologue.slice() : [];
    for (let i = 0; i < block.instructions.length; i++) {
      const instruction = addresses.length ? resolveSlots(block.instructions[i], addresses) : block.instructions[i];
      if (instruction.form.control === "return" && !isBare[index]) finished.push(...epilogue);
      const replacement = machine.frame.finish(instruction, frame);
      if (replacement) finished.push(...replacement);
      else finished.push(instruction);
    }
    return { ...block, instructions: machine.peephole(finished) };
  }

  const finished = (frame.saved.length >= SAVES_WORTH_SHARING ? shareReturns(blocks, isBare) : blocks).map(finishBlock);
  const lateFrame = wrapping && { present: prologue.filter(isDirective), absent: absent! };
  return { ...code, blocks: finished, slots: [], lateFrame };
}

function resolveSlots(instruction: Instruction, addresses: readonly SlotAddress[]): Instruction {
  const { form, position } = instruction;
  let { operands } = instruction;
  for (let i = 2; i < operands.length; i++) {
    if (form.operands[i].kind !== "displacement") continue;
    const { offset, scale, symbol, constant, slot, mode } = operands[i] as Displacement;
    if (slot === NO_SLOT) continue;
    const resolved = operands.slice(), address = addresses[slot];
    resolved[i - 2] = address.base;
    resolved[i] = { offset: offset + address.offset, scale, symbol, constant, slot: NO_SLOT, mode };
    operands = resolved;
  }
  return operands === instruction.operands ? instruction : { form, operands, position };
}
