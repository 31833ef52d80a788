/**
 * Inline assembly may ask for a register by name, and only later do we learn that the frame needs it.
 *
 * @module
 */

import type { Code } from "../../../core/machine/code.ts";
import type { RegisterFile } from "../../../core/machine/machine.ts";
import { overlaps, type Register } from "../../../core/machine/register.ts";
import { refuse } from "../../../core/support/refusal.ts";

export function refuseConflicts(code: Code, reserved: readonly Register[], { nameOf }: RegisterFile): void {
  for (const { instructions } of code.blocks) {
    for (let i = 0; i < instructions.length; i++) {
      const { form, position } = instructions[i];
      if (!form.isInlineAssembly) continue;
      for (const spec of form.operands) {
        if (!("class" in spec) || !reserved.some((register) => overlaps(register, spec.fixed))) continue;
        refuse(`Cannot compile this inline assembly: ${nameOf(spec.fixed)} is reserved in this function`, position);
      }
    }
  }
}
