/**
 * The frame of a naked function, which is empty whatever the function writes or calls.
 *
 * @module
 */

import { type Code, type Displacement, type Instruction, NO_SLOT } from "../../../core/machine/code.ts";
import type { RegisterWindow } from "../../../core/machine/machine.ts";
import type { Register } from "../../../core/machine/register.ts";
import { refuse } from "../../../core/support/refusal.ts";
import type { NativeLowering } from "../../../core/target/target.ts";
import type { FramePlan, SlotAddress } from "../frame/plan.ts";

/** Code is allocated as if it had a window. Without one, these registers would be the caller's. */
function needsWindow({ form, operands }: Instruction, { shared, own, globalBase }: RegisterWindow): boolean {
  const outgoing = new Set(shared.values());
  const isCallers = (register: Register): boolean =>
    shared.has(register) || own.includes(register) && !outgoing.has(register);
  return globalBase.isReadBy(form) || form.registers.some((index) => isCallers(operands[index] as Register));
}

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

  const all = blocks.flatMap(({ instructions }) => instructions);
  if (all.some(needsFrame)) refuse("Cannot compile this naked function: it needs room on the stack", owner.position);
  const { window } = machine.frame;
  if (window && all.some((each) => needsWindow(each, window))) {
    refuse("Cannot compile this naked function: it needs a register window", owner.position);
  }
  const base = machine.registers.stackPointer;
  return {
    frame: { ...shape, saveBytes, spareBytes: 0, localBytes: 0, outgoingBytes: 0, isDynamic: false, realign: 0 },
    addresses: slots.map(({ offset }): SlotAddress => ({ base, offset: saveBytes + offset })),
  };
}
