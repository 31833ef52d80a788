/**
 * An address inside a frame slot is as cheap to rematerialize as the slot's own, so it need never be spilled.
 *
 * @module
 */

import { type Code, type Displacement, NO_SLOT, type VirtualRegister, withBlocks } from "../../core/machine/code.ts";
import { FIRST_VIRTUAL, NO_REGISTER, type Register } from "../../core/machine/register.ts";

export function addAddressRemats(code: Code): Code {
  if (code.slots.length === 0) return code;
  let virtuals: VirtualRegister[] | undefined;
  for (let block = 0; block < code.blocks.length; block++) {
    const { instructions } = code.blocks[block];
    for (let i = 0; i < instructions.length; i++) {
      const remat = instructions[i];
      const { form, operands } = remat;
      if (!form.takesAddress || operands[2] !== NO_REGISTER) continue;
      if ((operands[3] as Displacement).slot === NO_SLOT) continue;
      const index = (operands[0] as Register) - FIRST_VIRTUAL;
      const virtual = code.virtuals[index];
      if (virtual.remat !== undefined) continue;
      virtuals ??= code.virtuals.slice();
      virtuals[index] = { class: virtual.class, remat };
    }
  }
  return virtuals ? withBlocks(code, code.blocks, virtuals) : code;
}
