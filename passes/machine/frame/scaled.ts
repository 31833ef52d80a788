/**
 * Frames with slots whose size is a multiple of `vscale`: spills and locals of scalable vectors, and saved registers.
 *
 * They lie in an area that the prologue makes last, as if it were a first dynamic allocation:
 *
 *   save area | locals and spills | scaled area | dynamic allocations | outgoing arguments
 *
 * So all else is reached from the frame pointer or the base pointer, and the unwinder need not know the area's size.
 *
 * @module
 */

import {
  type Code,
  type Displacement,
  displacement,
  type FrameSlot,
  type Instruction,
  make,
  NO_SLOT,
  withInstructions,
} from "../../../core/machine/code.ts";
import { NO_REGISTER } from "../../../core/machine/register.ts";
import { alignUp } from "../../../core/support/bits.ts";
import { refuse } from "../../../core/support/refusal.ts";
import type { NativeLowering } from "../../../core/target/target.ts";
import { type FramePlan, nextDisplacement, planFrame, survey } from "./plan.ts";
import { stackAlignOf } from "./stack_alignment.ts";

/** For each unit of `vscale`. */
const MOST_BYTES = 1 << 20;

/** The slot's bytes for each unit of `vscale`, if it is scaled. */
function scaledSize({ kind, size, isScaled }: FrameSlot, { target }: NativeLowering): number | undefined {
  if (kind !== "spill") return isScaled ? size : undefined;
  return [...target.legality.classes.values()].find(({ bytes }) => bytes === size)?.scaledBytes;
}

export function planScaledFrame(code: Code, lowering: NativeLowering): FramePlan {
  const { registers, frame: { framePointerDepth, finish }, scaledFrame } = lowering.target.machine;
  const usage = survey(code);
  const stackAlign = stackAlignOf(lowering);
  let bytes = 0;
  /** Gives the place's height above the bottom of the area. */
  const reserve = (size: number): number => {
    bytes = alignUp(bytes, Math.min(size & -size, stackAlign)) + size;
    return bytes - size;
  };
  const saves = (registers.scaledSaves?.(usage.written, usage.hasCalls) ?? [])
    .map(([register, own]) => ({ register, moves: registers.movesFor(own), height: reserve(own.scaledBytes!) }));
  const heights = code.slots.map((slot, index) => {
    const size = usage.useWeights[index] > 0 ? scaledSize(slot, lowering) : undefined;
    if (size === undefined) return undefined;
    usage.useWeights[index] = 0;
    return reserve(size);
  });
  if (bytes === 0) return planFrame(code, lowering, usage);
  if (bytes > MOST_BYTES) {
    refuse(
      `Cannot lay out a stack frame of vscale times ${bytes} bytes: the limit is ${MOST_BYTES}`,
      lowering.function.position,
    );
  }

  const total = alignUp(bytes, stackAlign);
  const { frame, addresses } = planFrame(code, lowering, { ...usage, isDynamic: true });
  const { outgoingBytes, saveBytes, localBytes, realign } = frame;
  const reach = (instruction: Instruction, height: number): readonly Instruction[] => {
    if (!usage.isDynamic) return scaledFrame!.reach(instruction, registers.stackPointer, outgoingBytes, height);
    const bottom = realign ? 0 : framePointerDepth(frame) - saveBytes - localBytes;
    const base = realign ? registers.basePointer : registers.framePointer;
    return scaledFrame!.reach(instruction, base, bottom + outgoingBytes, height - total);
  };
  const transfers = (way: "load" | "store"): Instruction[] =>
    saves
      .flatMap(({ register, moves, height }) =>
        reach(make(moves[way], register, NO_REGISTER, NO_REGISTER, displacement({})), height)
      )
      .flatMap((instruction) => finish(instruction, frame) ?? instruction);

  function resolve(instruction: Instruction): readonly Instruction[] {
    const { form, operands, position } = instruction;
    for (let i = form.firstDisplacement; i >= 0; i = nextDisplacement(form, i)) {
      const place = operands[i] as Displacement;
      const height = heights[place.slot];
      if (height === undefined) continue;
      if (form.isInlineAssembly) {
        refuse("Cannot compile inline assembly whose memory operand is a scalable vector", position);
      }
      const unplaced = operands.with(i, displacement({ ...place, slot: NO_SLOT }));
      return reach({ form, operands: unplaced, position }, height).map((each) => ({
        form: each.form,
        operands: each.operands,
        position,
      }));
    }
    return [instruction];
  }

  return {
    frame,
    addresses,
    scaled: {
      prologue: [...scaledFrame!.grow(total), ...transfers("store")],
      epilogue: transfers("load"),
      resolve: (blocks) => blocks.map((block) => withInstructions(block, block.instructions.flatMap(resolve))),
    },
  };
}
