/**
 * What a form asks of each of its register operands, with ties and fixed registers spelled out.
 *
 * @module
 */

import type { Instruction, Operand } from "../../core/machine/code.ts";
import type { Form, RegisterOperand } from "../../core/machine/form.ts";
import { NO_REGISTER, type Register, type RegisterClass } from "../../core/machine/register.ts";

export interface Constraint {
  readonly index: number;
  readonly class: RegisterClass;
  readonly isDef: boolean;
  /** A def that holds its register while the uses are read, as a tied one does. */
  readonly isEarly: boolean;
  /** Its own fixed register, or that of the operand that it is tied to. */
  readonly fixed: Register;
  /** The index of the other operand of its tie, or -1. */
  readonly tie: number;
  /** It is the base or the index of an address, where `NO_REGISTER` means "none" and not "undefined". */
  readonly inAddress: boolean;
  /** For an ordinary use: a tied use whose register it may read when both name one value, or -1. */
  readonly sharesWith: number;
  /** It is simply in its value's register: it is not fixed, nor a use that is tied or may share with one. */
  readonly followsValue: boolean;
  /** The instruction is cheaper, or not needed, if this use is in the register of operand 0. */
  readonly prefersResult: boolean;
}

const known = new WeakMap<Form, readonly Constraint[]>();

export function constraintsOf(form: Form): readonly Constraint[] {
  let constraints = known.get(form);
  if (constraints === undefined) {
    constraints = describe(form);
    known.set(form, constraints);
  }
  return constraints;
}

function describe(form: Form): readonly Constraint[] {
  const { operands, registers } = form;
  const specs = operands as readonly RegisterOperand[];
  const tiedUses = registers.filter((index) => specs[index].tiedTo >= 0);
  const constraints: Constraint[] = [];
  for (const index of registers) {
    const spec = specs[index];
    const isDef = spec.kind !== "use";
    let tie = spec.tiedTo;
    let sharesWith = -1;
    for (const use of tiedUses) {
      const def = specs[specs[use].tiedTo];
      if (def === spec && specs[use].tiedTo === index) tie = use;
      if (!isDef && def.kind === "def" && def.class === spec.class) sharesWith = use;
    }
    const fixed = spec.fixed === NO_REGISTER && tie >= 0 ? specs[tie].fixed : spec.fixed;
    constraints.push({
      index,
      class: spec.class,
      isDef,
      isEarly: spec.kind === "earlyDef" || isDef && tie >= 0,
      fixed,
      tie,
      inAddress: !isDef &&
        (operands[index + 1]?.kind === "displacement" || operands[index + 2]?.kind === "displacement"),
      sharesWith: tie < 0 && fixed === NO_REGISTER ? sharesWith : -1,
      followsValue: fixed === NO_REGISTER && (isDef || tie < 0 && sharesWith < 0),
      prefersResult: prefersResultRegister(form, index),
    });
  }
  return constraints;
}

function prefersResultRegister(form: Form, index: number): boolean {
  if (form.isCopy) return index === 1;
  return form.prefersTie !== undefined && (form.prefersTie === index || commute(form, form.prefersTie, index));
}

/** Whether the operands at these two indices can be exchanged. */
export function commute({ commutes }: Form, a: number, b: number): boolean {
  if (commutes === undefined) return false;
  return commutes[0] === a && commutes[1] === b || commutes[0] === b && commutes[1] === a;
}

/** The index of the instruction that names the arguments or the exception that arrived with its block, or -1. */
export function receiverIn(instructions: readonly Instruction[]): number {
  for (let i = 0; i < instructions.length; i++) if (instructions[i].form.receives) return i;
  return -1;
}

/** The registers that arrive with the entry, or that the unwinder sets for a landing pad. */
export function receivedRegisters(instructions: readonly Instruction[]): readonly Register[] {
  const receiver = receiverIn(instructions);
  return receiver < 0 ? [] : constraintsOf(instructions[receiver].form).map(({ fixed }) => fixed);
}

/** Whether a use names the same value as a tied use, as in `add x, x`, and so reads the register of that. */
export function readsTiedCopy({ operands }: Instruction, { index, sharesWith }: Constraint): boolean {
  return sharesWith >= 0 && operands[sharesWith] === operands[index];
}

/** Whether the form can read this use straight from a spill slot that was written with the class `spilled`. */
export function canFold({ folded }: Form, use: Constraint, spilled: RegisterClass): boolean {
  return folded !== undefined && folded.operand === use.index && use.class.bytes <= spilled.bytes;
}

/** The index of the operand that this one commutes with. */
export function commutingWith({ commutes }: Form, index: number): number {
  return index === commutes![0] ? commutes![1] : commutes![0];
}

/** The operands, with the two that commute exchanged. */
export function commuted({ commutes }: Form, operands: readonly Operand[]): Operand[] {
  const exchanged = operands.slice();
  exchanged[commutes![0]] = operands[commutes![1]];
  exchanged[commutes![1]] = operands[commutes![0]];
  return exchanged;
}
