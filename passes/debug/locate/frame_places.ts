/**
 * Where a debugger finds a frame's slots.
 *
 * The canonical frame address stays the same from a function's entry to its return, so it is the base of choice. It does
 * not serve where no DWARF describes the frame, nor for slots that realignment has moved. Those go by the register that
 * the code itself uses.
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
  const { cfaBias = machine.stackStepOf && 0, framePointerDepth } = machine.frame;
  const isFromFramePointer = address.base === frame.registers.framePointer;
  if (cfaBias === undefined || !isFromFramePointer && (frame.isDynamic || frame.realign > 0)) {
    return { kind: "frame", base: dwarfNumberOf(machine, address.base), offset: address.offset, bytes, isAtEnd };
  }
  const depth = isFromFramePointer ? framePointerDepth(frame) : frame.saveBytes + frame.localBytes;
  const offset = address.offset - depth - frame.spareBytes - cfaBias;
  return { kind: "frame", base: undefined, offset, bytes, isAtEnd };
}
