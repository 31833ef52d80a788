/**
 * Which pointers a frame needs. The answer rests only on what allocation leaves alone (calls,
 * instructions that need a frame pointer, and slots other than spills), so it is the same before and after.
 *
 * @module
 */

import type { Code } from "../../core/machine/code.ts";
import type { Frame } from "../../core/machine/machine.ts";
import type { Register } from "../../core/machine/register.ts";
import type { Lowering } from "../../core/target.ts";
import { refuseConflicts } from "./assembly_conflicts.ts";

export type FrameShape = Pick<Frame, "hasCalls" | "hasFramePointer" | "isDynamic" | "realign">;

export function frameShape(code: Code, lowering: Lowering): FrameShape {
  let hasCalls = false, isDynamic = false, realign = 0;
  for (const { instructions } of code.blocks) {
    for (let i = 0; i < instructions.length; i++) {
      const { form } = instructions[i];
      if (form.control === "call") hasCalls = true;
      if (form.needsFramePointer) isDynamic = true;
    }
  }
  for (const { kind, align } of code.slots) {
    const isOurs = kind === "local" || kind === "outgoing";
    if (isOurs && align > lowering.target.abi.stackAlign) realign = Math.max(realign, align);
  }
  const policy = lowering.options.framePointer ?? lowering.function.signature.attributes.get("frame-pointer");
  const isAsked = policy === "all" ||
    hasCalls && (lowering.target.abi.chainsFrames || policy?.startsWith("non-leaf")) === true;
  return { hasCalls, hasFramePointer: isAsked || isDynamic || realign > 0, isDynamic, realign };
}

/** Locals are then at no fixed distance from either the stack pointer or the frame pointer. */
export function needsBasePointer(shape: FrameShape): boolean {
  return shape.isDynamic && shape.realign > 0;
}

/** The registers that the platform and the frame withhold from the allocator. */
export function reservedRegisters(code: Code, lowering: Lowering): readonly Register[] {
  const shape = frameShape(code, lowering), { framePointer, basePointer } = lowering.target.machine.registers;
  const { reserved = [], chainsFrames } = lowering.target.abi;
  const withheld = [...reserved];
  if (shape.hasFramePointer || chainsFrames) withheld.push(framePointer);
  if (needsBasePointer(shape)) withheld.push(basePointer);
  if (withheld.length) refuseConflicts(code, withheld, lowering.target.machine.registers);
  return withheld;
}
