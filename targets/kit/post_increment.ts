/**
 * A peephole for machines whose accesses can step their own address.
 *
 * @module
 */

import { type Displacement, type Instruction, mentions } from "../../core/machine/code.ts";
import { NO_REGISTER, type Register } from "../../core/machine/register.ts";

/** How many instructions may lie between an access and its step. */
const WINDOW = 6;

/** What the peephole asks of a machine. */
export interface Stepping {
  /** If the instruction only adds a constant to its operand 0, and nothing reads its flags: that constant. */
  readonly stepOf: (instruction: Instruction) => number | undefined;
  /** Whether this access can add so much to its base afterwards. */
  readonly allows: (access: Instruction, step: number) => boolean;
}

/** Merges an access at a bare register with a later step of that register. The address then has the mode `post`, and the step for its offset. */
export function foldSteps(instructions: Instruction[], { stepOf, allows }: Stepping): Instruction[] {
  for (let i = 0; i < instructions.length; i++) {
    const access = instructions[i];
    const { form, operands, position } = access;
    const last = form.firstDisplacement;
    if (last < 0 || form.isInlineAssembly) continue;
    const base = operands[last - 2] as Register;
    const place = operands[last] as Displacement;
    if (place.offset !== 0 || place.symbol || place.mode || operands[last - 1] !== NO_REGISTER) continue;
    if (form.registers.some((index) => index !== last - 2 && operands[index] === base)) continue;
    const following = instructions.slice(i + 1, i + 1 + WINDOW);
    const next = following.find((each) =>
      mentions(each, base) || each.form.control || each.form.clobbers || each.form.registers.length === 0
    );
    const step = next?.operands[0] === base ? stepOf(next) : undefined;
    if (step === undefined || !allows(access, step)) continue;
    instructions[i] = { form, operands: operands.with(last, { ...place, offset: step, mode: "post" }), position };
    instructions.splice(i + 1 + following.indexOf(next!), 1);
  }
  return instructions;
}
