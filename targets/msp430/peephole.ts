/**
 * Folds a step of a pointer into the access before it.
 *
 * @module
 */

import { foldSteps, type Instruction, type Stepping } from "../kit/mod.ts";
import { ADD } from "./frame.ts";
import { STACK_POINTER } from "./registers.ts";

/** The stack pointer always steps by a word, and must stay below all that is live. */
const STEPPING: Stepping = {
  stepOf: ({ form, operands }) =>
    form.syntax === ADD.syntax && operands[0] !== STACK_POINTER ? Number(operands[1]) : undefined,
  allows: ({ form: { syntax } }, step) => syntax.includes(":from") && step === (syntax.includes(".b") ? 1 : 2),
};

export function peephole(instructions: Instruction[]): Instruction[] {
  return foldSteps(instructions, STEPPING);
}
