/**
 * What an instruction does to the registers.
 *
 * @module
 */

import { type Displacement, type Instruction, stepsBase } from "../../../core/machine/code.ts";
import type { Form } from "../../../core/machine/form.ts";
import type { Register } from "../../../core/machine/register.ts";

/** Whether its operands and traits tell all that it does to registers and flags. */
export function isUnderstood(form: Form): boolean {
  return form.isPure || form.memory !== undefined;
}

export function writesOperand({ form, operands }: Instruction, index: number): boolean {
  const isBase = index === operands.length - 3 && form.operands[index + 2].kind === "displacement";
  if (!isBase) return form.operands[index].kind !== "use";
  return stepsBase(operands[index + 2] as Displacement);
}

export function reads({ form, operands }: Instruction, register: Register): boolean {
  for (const i of form.registers) if (operands[i] === register && form.operands[i].kind === "use") return true;
  return false;
}

export function writes(instruction: Instruction, register: Register): boolean {
  for (const i of instruction.form.registers) {
    if (instruction.operands[i] === register && writesOperand(instruction, i)) return true;
  }
  return false;
}
