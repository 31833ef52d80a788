/**
 * Folds a step of a pointer into the access before it.
 *
 * @module
 */

import { foldSteps, type Instruction, type Stepping } from "../kit/mod.ts";
import { STACK_POINTER } from "./registers.ts";

/** The stack pointer always steps by a word, and must stay below all that is live. */
const STEPPING: Stepping = {
  stepOf: ({ form, operands }) => form.addsImmediate && operands[0] !== STACK_POINTER ? Number(operands[1]) : undefined,
  allows: ({ form: { memory } }, step) => memory?.kind === "load" && step === memory.bytes,
};

export function peephole(instructions: Instruction[]): Instruction[] {
  return foldSteps(instructions, STEPPING);
}
