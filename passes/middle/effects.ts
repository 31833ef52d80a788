/**
 * What an instruction may do besides giving its result.
 *
 * @module
 */

import { isPlain } from "../../core/dag/access.ts";
import { type Call, endsBlock, type Instruction, isFuncletPad } from "../../core/ir/instruction.ts";
import type { Value } from "../../core/ir/value.ts";
import type { Context } from "./context.ts";

/** Whether some memory is read, written, both or neither. */
export enum Touch {
  none = 0,
  read = 1,
  write = 2,
  both = 3,
}

export interface CallEffects {
  /** Of the memory that its pointer arguments lead to directly. */
  readonly argumentMemory: Touch;
  /** Of memory that no IR can name, such as an allocator's. */
  readonly hiddenMemory: Touch;
  readonly otherMemory: Touch;
  readonly mayUnwind: boolean;
  /** It neither exits nor runs for ever. */
  readonly willReturn: boolean;
  /** It is defined for all arguments and touches nothing, so it may run where it did not. */
  readonly isSpeculatable: boolean;
}

export const UNKNOWN_EFFECTS: CallEffects = {
  argumentMemory: Touch.both,
  hiddenMemory: Touch.both,
  otherMemory: Touch.both,
  mayUnwind: true,
  willReturn: false,
  isSpeculatable: false,
};

export function touchOf({ argumentMemory, hiddenMemory, otherMemory }: CallEffects): Touch {
  return argumentMemory | hiddenMemory | otherMemory;
}

function isRemovableCall(call: Call, context: Context): boolean {
  const effects = context.effectsOf(call);
  return (touchOf(effects) & Touch.write) === 0 && !effects.mayUnwind && effects.willReturn && call.tail !== "musttail";
}

/** Whether the instruction may go if nothing uses its result. */
export function isRemovable(instruction: Instruction, context: Context): boolean {
  switch (instruction.opcode) {
    case "load":
      return isPlain(instruction.access);
    case "call":
      return isRemovableCall(instruction, context);
    case "store":
    case "cmpxchg":
    case "atomicrmw":
    case "fence":
    case "va_arg":
    case "landingpad":
      return false;
    default:
      return !endsBlock(instruction) && !isFuncletPad(instruction);
  }
}

function isSafeDivisor(divisor: Value, isSigned: boolean): boolean {
  return divisor.kind === "scalar" && divisor.value !== 0n && !(isSigned && divisor.value === -1n);
}

/** Whether the instruction depends only on its operands and cannot trap, so that it may run wherever they are known. */
export function isSpeculatable(instruction: Instruction, context: Context): boolean {
  switch (instruction.opcode) {
    case "udiv":
    case "urem":
      return isSafeDivisor(instruction.operands[1], false);
    case "sdiv":
    case "srem":
      return isSafeDivisor(instruction.operands[1], true);
    case "call":
      return context.effectsOf(instruction).isSpeculatable;
    case "load":
    case "phi":
    case "alloca":
      return false;
    default:
      return isRemovable(instruction, context);
  }
}
