/**
 * Where a debugger finds a frame's slots.
 *
 * The canonical frame address stays the same from a function's entry to its return, so it is the base of choice. A debugger
 * can even repeat the prologue's realignment from it. Only where no DWARF describes the frame, as on Windows, do slots go by
 * the register that the code itself uses.
 *
 * @module
 */

import type { Machine } from "../../../core/machine/machine.ts";
import type { Register } from "../../../core/machine/register.ts";
import type { FramePlan } from "../../machine/frame/plan.ts";
import type { FramePlace } from "../places.ts";

export function dwarfNumberOf({ dwarfNumber }: Machine, register: Register): number {
  return dwarfNumber?.(register) ?? register;
}

/** Gives `undefined` for a slot that no instruction names, which has no room. */
export function placeOfSlot(
  slot: number,
  bytes: number,
  isAtEnd: boolean,
  { frame, addresses }: FramePlan,
  machine: Machine,
): FramePlace | undefined {
  const address = addresses[slot];
  if (address === undefined) return undefined;
  const { cfaBias = machine.stackStepOf && 0, framePointerDepth, stackBias = 0 } = machine.frame;
  const offset = address.offset - stackBias;
  const place = {
    kind: "frame",
    base: undefined,
    realigned: undefined,
    offset,
    bytes,
    isAtEnd,
  } as const;
  if (cfaBias === undefined) return { ...place, base: dwarfNumberOf(machine, address.base), offset: address.offset };
  const top = -frame.spareBytes - cfaBias;
  if (address.base === frame.registers.framePointer) {
    return { ...place, offset: top - framePointerDepth(frame) + offset };
  }
  // Locals and spills go by the stack pointer as the prologue leaves it, or by a copy of that.
  const bottom = top - frame.saveBytes - frame.localBytes;
  return frame.realign > 0
    ? { ...place, realigned: { offset: bottom, align: frame.realign } }
    : { ...place, offset: bottom + offset };
}
