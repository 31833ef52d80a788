/**
 * Which instructions may go in a delay slot, and which they may pass on the way.
 *
 * @module
 */

import { type Displacement, type Instruction, mentions, stepsBase } from "../../../core/machine/code.ts";
import {
  addAll,
  addRegister,
  emptySet,
  hasRegister,
  NO_REGISTER,
  type Register,
} from "../../../core/machine/register.ts";
import { spelledOperands } from "./forms.ts";

/** What a machine says about its delay slots. */
export interface DelayRules {
  /**
   * The registers that some form uses without having them as operands: where a call leaves its return address, and any
   * scratch register. An instruction that mentions one never goes in a slot.
   */
  readonly hidden: readonly Register[];
  /** The same branch, but running its slot only if it is taken; or `undefined` if there is no such form. */
  readonly annulling?: (branch: Instruction) => Instruction | undefined;
}

/** How many instructions are tried for each slot. */
export const SEARCHED = 12;

/** Whether its operands and traits say all that it does. Nothing moves past any other instruction. */
export function isUnderstood({ form, operands }: Instruction): boolean {
  if (form.control !== undefined || form.unwind !== undefined || form.isInlineAssembly) return false;
  if (form.clobbers !== undefined || form.usesStack) return false;
  if (form.firstDisplacement >= 0 && stepsBase(operands[form.firstDisplacement] as Displacement)) return false;
  return form.isPure === true || form.isCopy === true || form.memory !== undefined || form.template.isEmpty;
}

/** Requires: it is understood. */
export function maySlot(instruction: Instruction, { hidden }: DelayRules): boolean {
  const { template } = instruction.form;
  return !template.isEmpty && template.mostStatements === 1 && !hidden.some((each) => mentions(instruction, each));
}

/** The registers that an instruction writes. */
export function defsOf({ form, operands }: Instruction): Register[] {
  return form.registers.slice(0, form.defCount).map((index) => operands[index] as Register);
}

/** The registers that an instruction reads. */
export function usesOf({ form, operands }: Instruction): Register[] {
  const uses = form.registers.slice(form.defCount).map((index) => operands[index] as Register);
  return uses.filter((register) => register !== NO_REGISTER);
}

/** What some instructions read and write, which another must leave alone in order to pass them. */
export class Obstacles {
  readonly #read = emptySet();
  readonly #written = emptySet();
  #readsFlags = false;
  #writesFlags = false;
  #touchesMemory = false;

  constructor(private readonly stackPointer: Register) {}

  /** Accesses keep their order, as any may be volatile. Moving the stack pointer counts as one, since it frees memory. */
  #isAccess(instruction: Instruction): boolean {
    return instruction.form.memory !== undefined || defsOf(instruction).includes(this.stackPointer);
  }

  add(instruction: Instruction): void {
    for (const register of usesOf(instruction)) addRegister(this.#read, register);
    for (const register of defsOf(instruction)) addRegister(this.#written, register);
    this.#readsFlags ||= instruction.form.readsFlags === true;
    this.#writesFlags ||= instruction.form.writesFlags === true;
    this.#touchesMemory ||= this.#isAccess(instruction);
  }

  /** Adds what a transfer does before its slot runs. Arguments are read after that, and results are written. */
  addTransfer(transfer: Instruction): void {
    const { form, operands } = transfer;
    if (form.control !== "call" && form.control !== "return") {
      if (form.clobbers) addAll(this.#written, form.clobbers);
      return this.add(transfer);
    }
    this.#touchesMemory = form.memory !== undefined;
    for (const index of spelledOperands(form)) {
      const { kind } = form.operands[index];
      if (!form.registers.includes(index) || operands[index] === NO_REGISTER) continue;
      addRegister(kind === "use" ? this.#read : this.#written, operands[index] as Register);
    }
  }

  /** Whether the instruction must stay on its side of them. */
  stop(instruction: Instruction): boolean {
    const { readsFlags, writesFlags } = instruction.form;
    if (this.#writesFlags && (readsFlags || writesFlags) || this.#readsFlags && writesFlags) return true;
    if (this.#touchesMemory && this.#isAccess(instruction)) return true;
    return usesOf(instruction).some((register) => hasRegister(this.#written, register)) ||
      defsOf(instruction).some((register) => hasRegister(this.#written, register) || hasRegister(this.#read, register));
  }
}
