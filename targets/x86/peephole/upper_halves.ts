/**
 * Clears the upper halves of the vector registers before control passes to code that may use SSE encodings, which are
 * slow until then. No vector register outlives a call, so only a transfer that passes a longer value is left alone.
 *
 * @module
 */

import {
  type Code,
  type Instruction,
  type MachineBlock,
  makeAt,
  type VirtualRegister,
  withBlocks,
  withInstructions,
} from "../../../core/machine/code.ts";
import { type Form, form, type RegisterOperand } from "../../../core/machine/form.ts";
import { hasRegister } from "../../../core/machine/register.ts";
import { hasUpperHalves, XMM } from "../registers.ts";

export const CLEAR_UPPER_HALVES = form("vzeroupper", []);

function needsClear({ control, clobbers, operands }: Form): boolean {
  const leaves = control === "return" ||
    control === "call" && clobbers !== undefined && XMM.registers.every((each) => hasRegister(clobbers, each));
  return leaves && !operands.some((spec) => spec.kind === "use" && hasUpperHalves(spec.class));
}

function isWide(virtual: VirtualRegister): boolean {
  return hasUpperHalves(virtual.class);
}

function usesUpperHalves({ form: { operands, registers } }: Instruction): boolean {
  for (let i = 0; i < registers.length; i++) {
    if (hasUpperHalves((operands[registers[i]] as RegisterOperand).class)) return true;
  }
  return false;
}

/** The block with its clears, and whether it leaves the halves in use. */
function clearIn(block: MachineBlock, isDirty: boolean): [MachineBlock, boolean] {
  const instructions: Instruction[] = [];
  for (const instruction of block.instructions) {
    if (isDirty && needsClear(instruction.form)) {
      instructions.push(makeAt(instruction.position, CLEAR_UPPER_HALVES));
      isDirty = false;
    }
    instructions.push(instruction);
    isDirty ||= usesUpperHalves(instruction);
  }
  return [withInstructions(block, instructions), isDirty];
}

export function clearUpperHalves(code: Code, scheduled: Code): Code {
  // Only a longer result puts anything in the upper halves.
  if (!scheduled.virtuals.some(isWide)) return code;
  const pending: number[] = [];
  for (let i = 0; i < code.blocks.length; i++) if (code.blocks[i].instructions.some(usesUpperHalves)) pending.push(i);
  if (pending.length === 0) return code;
  const blocks = code.blocks.slice();
  const startsDirty = new Uint8Array(blocks.length);
  for (const index of pending) {
    const [block, endsDirty] = clearIn(code.blocks[index], startsDirty[index] === 1);
    blocks[index] = block;
    for (const { target } of endsDirty ? block.edges : []) {
      if (!startsDirty[target]) pending.push(target);
      startsDirty[target] = 1;
    }
  }
  return withBlocks(code, blocks);
}
