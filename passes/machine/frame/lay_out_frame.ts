/**
 * Gives allocated code its frame: slots become a register and an offset, the prologue and epilogues
 * go in, and the target has its last look at each instruction and, when optimizing, each block.
 *
 * Requires: registers were allocated around `reservedRegisters`, and nothing jumps to the entry.
 * Ensures: no operand names a slot.
 *
 * @module
 */

import {
  type Code,
  type Displacement,
  type Instruction,
  type MachineBlock,
  NO_SLOT,
  withExits,
} from "../../../core/machine/code.ts";
import type { FrameLowering } from "../../../core/machine/machine.ts";
import { isUnwindOp } from "../../../core/machine/unwind.ts";
import { listOf, NO_ITEMS } from "../../../core/support/tables.ts";
import { favorsSize, isNaked, type NativeLowering, optimizes } from "../../../core/target/target.ts";
import { INLINE_ASSEMBLY, REGISTER_WINDOWS, SCALED_FRAMES } from "../../parts.ts";
import { copyInto } from "../place/exits.ts";
import type { NoteMerge } from "../place/same_code.ts";
import { withBasePointerReset } from "./lost_pointers.ts";
import { type FramePlan, nextDisplacement, planFrame, type SlotAddress } from "./plan.ts";
import { needsBasePointer } from "./reserved.ts";
import { shareReturns } from "./share_returns.ts";
import { shrinkWrap, type Wrapping } from "./shrink_wrap.ts";

/** From this many saved registers on, an epilogue is clearly longer than a jump to it. */
const SAVES_WORTH_SHARING = 3;

/** Hears how a frame is laid out, and may give positions to the instructions that are added for others. */
export interface FrameWatcher {
  readonly notePlan: (plan: FramePlan, wrapping: Wrapping | undefined) => void;
  readonly noteMerge: NoteMerge;
  readonly epilogueFor: (exit: Instruction, epilogue: readonly Instruction[]) => readonly Instruction[];
  readonly replacementFor: (original: Instruction, parts: readonly Instruction[]) => readonly Instruction[];
}

function plannerFor(lowering: NativeLowering): (code: Code, lowering: NativeLowering) => FramePlan {
  const { scaledFrame, frame } = lowering.target.machine;
  if (isNaked(lowering)) return INLINE_ASSEMBLY.get().planNoFrame;
  if (frame.window) return REGISTER_WINDOWS.get().planWindowedFrame;
  return scaledFrame ? SCALED_FRAMES.get().planScaledFrame : planFrame;
}

/** Unless `mayMerge`, each tail call keeps its own instruction. `ends` gives the prologue and the epilogue. */
export function layOutFrame(
  code: Code,
  lowering: NativeLowering,
  mayMerge = true,
  ends: FrameLowering = lowering.target.machine.frame,
  watcher?: FrameWatcher,
): Code {
  const { machine } = lowering.target;
  const plan = plannerFor(lowering)(code, lowering);
  const { frame, scaled, renaming } = plan;
  const prologue = scaled ? [...ends.prologue(frame), ...scaled.prologue] : ends.prologue(frame);
  const epilogue = scaled ? [...scaled.epilogue, ...ends.epilogue(frame)] : ends.epilogue(frame);
  const optimizing = optimizes(lowering);
  const isForSize = favorsSize(lowering);
  // Any instruction may write a scratch register without saying so.
  const savesScratch = frame.saved.includes(frame.registers.prologueScratch!);
  const mayWrap = optimizing && !isForSize && !savesScratch && !scaled?.epilogue.length;
  const absent = prologue.length > 0 && mayWrap ? ends.resetUnwinding?.(frame) : undefined;
  const wrapping = absent && shrinkWrap(code.blocks, frame.saved, lowering.target);
  const start = wrapping?.start ?? 0;
  const isBare = wrapping?.isBare;
  watcher?.notePlan(plan, wrapping);
  let { blocks } = wrapping ?? code;
  if (renaming) blocks = REGISTER_WINDOWS.get().renamed(blocks, renaming);
  if (scaled) blocks = scaled.resolve(blocks);
  if (needsBasePointer(frame)) blocks = withBasePointerReset(blocks, frame, machine.frame);
  const isWorthSharing = isForSize || scaled ? epilogue.length > 0 : frame.saved.length >= SAVES_WORTH_SHARING;
  if (mayMerge && isWorthSharing) blocks = shareReturns(blocks, isBare, watcher?.noteMerge);

  const finished = listOf<MachineBlock>(blocks.length);
  for (let index = 0; index < blocks.length; index++) {
    const block = blocks[index];
    const before = index === start ? prologue : undefined;
    const isFramed = isBare === undefined || index >= isBare.length || !isBare[index];
    const instructions = finishBlock(block, before, isFramed ? epilogue : undefined, plan, machine.frame, watcher);
    finished[index] = withExits(
      block,
      optimizing && machine.peephole ? machine.peephole(instructions) : instructions,
      block.edges,
    );
  }
  const lateFrame = wrapping && { present: prologue.filter(isUnwindOp), absent: absent! };
  return {
    blocks: finished,
    virtuals: code.virtuals,
    slots: NO_ITEMS,
    tables: code.tables,
    lateFrame,
    origin: undefined,
  };
}

function finishBlock(
  { instructions }: MachineBlock,
  prologue: readonly Instruction[] | undefined,
  epilogue: readonly Instruction[] | undefined,
  { frame, addresses }: FramePlan,
  lowering: FrameLowering,
  watcher: FrameWatcher | undefined,
): Instruction[] {
  const finished = listOf<Instruction>(instructions.length + (prologue?.length ?? 0));
  const early = prologue && instructions.length > 0 && instructions[0].form.precedesPrologue ? 1 : 0;
  if (early) finished[0] = instructions[0];
  let count = prologue ? copyInto(finished, early, prologue) : 0;
  for (let i = early; i < instructions.length; i++) {
    const { form } = instructions[i];
    const instruction = form.firstDisplacement < 0 ? instructions[i] : resolveSlots(instructions[i], addresses);
    const isExit = form.control === "return";
    if (isExit && epilogue) count = copyInto(finished, count, watcher?.epilogueFor(instruction, epilogue) ?? epilogue);
    const replacement = isExit && form.popsBytes !== undefined
      ? lowering.leave!(instruction, frame)
      : lowering.finish(instruction, frame);
    if (replacement) {
      count = copyInto(finished, count, watcher?.replacementFor(instruction, replacement) ?? replacement);
    } else finished[count++] = instruction;
  }
  if (count < finished.length) finished.length = count;
  return finished;
}

function resolveSlots(instruction: Instruction, addresses: readonly SlotAddress[]): Instruction {
  const { form, position } = instruction;
  let { operands } = instruction;
  for (let i = form.firstDisplacement; i >= 0; i = nextDisplacement(form, i)) {
    const { offset, scale, symbol, constant, slot, mode } = operands[i] as Displacement;
    if (slot === NO_SLOT) continue;
    const resolved = operands.slice();
    const address = addresses[slot];
    resolved[i - 2] = address.base;
    resolved[i] = { offset: offset + address.offset, scale, symbol, constant, slot: NO_SLOT, mode };
    operands = resolved;
  }
  return operands === instruction.operands ? instruction : { form, operands, position };
}
