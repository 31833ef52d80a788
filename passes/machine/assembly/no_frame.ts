/**
 * The frame of a naked function, which is empty whatever the function writes or calls.
 *
 * @module
 */

import { type Code, type Displacement, type Instruction, NO_SLOT } from "../../../core/machine/code.ts";
import { refuse } from "../../../core/support/refusal.ts";
import type { NativeLowering } from "../../../core/target/target.ts";
import type { FramePlan, SlotAddress } from "../frame/plan.ts";

export function planNoFrame(
  { blocks, slots }: Code,
  { target: { machine }, function: owner }: NativeLowering,
): FramePlan {
  const shape = { registers: machine.registers, saved: [], hasCalls: false, hasFramePointer: false, homeBytes: 0 };
  const saveBytes = machine.frame.saveAreaBytes(shape);
  const isArgument = (slot: number): boolean => slots[slot].kind === "incoming" && slots[slot].offset >= 0;

  function needsFrame({ form, operands }: Instruction): boolean {
    if (form.needsFramePointer && !form.isInlineAssembly) return true;
    return form.operands.some(({ kind }, index) => {
      const slot = kind === "displacement" ? (operands[index] as Displacement).slot : NO_SLOT;
      return slot !== NO_SLOT && !isArgument(slot);
    });
  }

  if (blocks.some(({ instructions }) => instructions.some(needsFrame))) {
    refuse("Cannot compile this naked function: it needs room on the stack", owner.position);
  }
  const base = machine.registers.stackPointer;
  return {
    frame: { ...shape, saveBytes, spareBytes: 0, localBytes: 0, outgoingBytes: 0, isDynamic: false, realign: 0 },
    addresses: slots.map(({ offset }): SlotAddress => ({ base, offset: saveBytes + offset })),
  };
}
