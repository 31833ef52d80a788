/**
 * Conventions that keep few registers may destroy the frame's own pointers, or pass arguments in them. The base pointer
 * can be computed again from the frame pointer. Nothing can stand in for that one, since the unwinder goes by it.
 *
 * @module
 */

import { type Code, type Instruction, type MachineBlock, withInstructions } from "../../../core/machine/code.ts";
import type { Form } from "../../../core/machine/form.ts";
import type { Frame, FrameLowering } from "../../../core/machine/machine.ts";
import { hasRegister, type Register } from "../../../core/machine/register.ts";
import { refuse } from "../../../core/support/refusal.ts";
import type { NativeLowering } from "../../../core/target/target.ts";

function destroys({ mayLosePointers, clobbers }: Form, register: Register): boolean {
  return mayLosePointers === true && hasRegister(clobbers!, register);
}

function isFixedTo({ operands }: Form, register: Register): boolean {
  return operands.some((spec) => "fixed" in spec && spec.fixed === register);
}

/** Requires: the function has a frame pointer. */
export function refuseLostPointers({ blocks }: Code, hasBasePointer: boolean, { target }: NativeLowering): void {
  const { framePointer, basePointer, nameOf } = target.machine.registers;
  const pointers = hasBasePointer ? [framePointer, basePointer] : [framePointer];
  for (const { form, position } of blocks.flatMap(({ instructions }) => instructions)) {
    const taken = destroys(form, framePointer) ? framePointer : pointers.find((each) => isFixedTo(form, each));
    if (taken === undefined) continue;
    refuse(`Cannot compile this: the calling convention takes ${nameOf(taken)}, which the frame needs`, position);
  }
}

/** Sets the base pointer again wherever a call that destroys it comes back. */
export function withBasePointerReset(
  blocks: readonly MachineBlock[],
  frame: Frame,
  lowering: FrameLowering,
): readonly MachineBlock[] {
  const losesIt = ({ form }: Instruction): boolean => destroys(form, frame.registers.basePointer);
  if (!blocks.some(({ instructions }) => instructions.some(losesIt))) return blocks;
  const reset = lowering.resetBasePointer!(frame);
  return blocks.map((block) => {
    const instructions = block.instructions.flatMap((each) => losesIt(each) ? [each, ...reset] : each);
    return withInstructions(block, block.landingPad ? [...reset, ...instructions] : instructions);
  });
}
