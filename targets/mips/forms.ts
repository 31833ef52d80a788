/**
 * What the target's instructions are declared with.
 *
 * @module
 */

import {
  asm,
  def,
  type Emit,
  type Expression,
  type Form,
  form,
  having,
  imm,
  immediate,
  type Instruction,
  type OperandSpec,
  type Output,
  type Piece,
  piece,
  type RegisterView,
  type Traits,
  use,
  viewOf,
  x,
  y,
} from "../kit/mod.ts";
import { GENERAL } from "./registers.ts";

/** What only this target's passes know of a form. */
export interface OwnTraits {
  /** It reads `$gp`, which is none of its operands. */
  readonly readsGlobalPointer?: boolean;
  /** It jumps through `$t9`, which must first be loaded with the address of the symbol at this index. */
  readonly callee?: number;
  /** Gives its lines as instructions of their own, so that one may fill a delay slot. */
  readonly apart?: (whole: Instruction) => Instruction[];
}

export function ownTraitsOf({ targetTraits }: Form): OwnTraits {
  return targetTraits ?? {};
}

export const R: RegisterView = viewOf(GENERAL);

/** Prints nothing, and says that the instruction reads the GOT. */
export const throughGot: Piece = having({ targetTraits: { readsGlobalPointer: true } satisfies OwnTraits });
export const readingFlags: Piece = having({ readsFlags: true });
export const writingFlags: Piece = having({ writesFlags: true });

/** Like `asm`, for an instruction that touches only its operands, the flags and `$at`, and that never traps. */
export function pure(strings: TemplateStringsArray, ...values: readonly (string | number | Piece)[]): Emit {
  return asm`${piece(strings, ...values)}${having({ isPure: true })}`;
}

/** Sets the flags from two inputs. Machine CSE drops the second of two that are alike. */
export function settingFlags(name: string): Piece {
  return having({ writesFlags: true, yields: { values: [], flags: name, isSymmetric: false } });
}

export function binary(mnemonic: string, left: Output = x, right: Output = y): Emit {
  return pure`${mnemonic} ${R.out}, ${R(left)}, ${R(right)}`;
}

export function withConstant(mnemonic: string, value: Expression, input: Output = x): Emit {
  return pure`${mnemonic} ${R.out}, ${R(input)}, ${imm(value)}`;
}

/** A pure form whose first operand is a general register that it writes. */
export function computing(template: string, inputs: readonly OperandSpec[], own?: OwnTraits): Form {
  return form(template, [def(GENERAL), ...inputs], { isPure: true, targetTraits: own });
}

/** A jump, call or return, with an empty delay slot. */
export function transfer(template: string, operands: readonly OperandSpec[], traits: Traits): Form {
  return form(`${template}\nnop`, operands, { ...traits, delaySlot: "empty" });
}

export const LUI: Form = computing("lui {0}, {1}", [immediate]);
export const ORI: Form = computing("ori {0}, {1}, {2}", [use(GENERAL), immediate]);
export const ADDU: Form = computing("addu {0}, {1}, {2}", [use(GENERAL), use(GENERAL)]);
