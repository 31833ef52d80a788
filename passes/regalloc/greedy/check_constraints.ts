/**
 * The check that every allocation gets: each instruction is held against its own form, in one pass that follows no
 * value. `check.ts` does follow them, and costs too much to be always on.
 *
 * - An operand is in its fixed register, in that of its tie, or else in an unreserved one of its class.
 * - Two different values are never read from one register, and no two results are written to one.
 * - An early def shares no register with a use, unless the form asks for that.
 * - Between a call that unwinds and the instruction that names the exception, nothing reads a register that the call or
 *   the unwinder has overwritten, and nothing writes one that holds the exception.
 *
 * @module
 */

import { type Code, type Instruction, type Operand, unwindEdgeOf } from "../../../core/machine/code.ts";
import type { Form, RegisterOperand } from "../../../core/machine/form.ts";
import type { RegisterFile } from "../../../core/machine/machine.ts";
import {
  bankOf,
  FIRST_VIRTUAL,
  hasRegister,
  NO_REGISTER,
  type Register,
  type RegisterClass,
  type RegisterSet,
} from "../../../core/machine/register.ts";
import type { Allocation } from "./allocate.ts";
import { unreservedIn } from "./banks.ts";
import { receivedRegisters, receiverIn } from "./constraints.ts";

/** Throws if the allocation of `code` breaks a constraint, which would be our fault. */
export function enforceConstraints(code: Code, allocation: Allocation, file: RegisterFile): void {
  const checker = new ConstraintChecker(code, allocation, file);
  for (let block = 0; block < code.blocks.length; block++) checker.checkBlock(block);
}

/** The virtual registers that have a def or a rematerialization. Any other may be read from anywhere. */
export function definedValues({ blocks, virtuals }: Code): ReadonlySet<Operand> {
  const defined = new Set<Operand>();
  virtuals.forEach(({ remat }, index) => {
    if (remat !== undefined) defined.add(FIRST_VIRTUAL + index);
  });
  for (const { parameters, instructions } of blocks) {
    for (const parameter of parameters) defined.add(parameter);
    for (const { form, operands } of instructions) {
      for (const index of form.registers) if (form.operands[index].kind !== "use") defined.add(operands[index]);
    }
  }
  return defined;
}

class ConstraintChecker {
  /** The few classes that have been asked about, and the unreserved registers of each. */
  private readonly classes: RegisterClass[] = [];
  private readonly masks: number[] = [];
  /** Found only if something looks wrong. */
  private defined: ReadonlySet<Operand> | undefined = undefined;

  constructor(
    private readonly code: Code,
    private readonly allocation: Allocation,
    private readonly file: RegisterFile,
  ) {}

  checkBlock(block: number): void {
    const { instructions } = this.code.blocks[block];
    const allocated = this.allocation.code.blocks[block].instructions;
    const { kept } = this.allocation.origins[block];
    for (let i = 0; i < instructions.length; i++) {
      if (kept[i] >= 0) this.checkInstruction(instructions[i], allocated[kept[i]]);
    }
    if (unwindEdgeOf(this.code.blocks[block])) this.checkUnwinding(block);
  }

  private checkInstruction({ form, operands: values }: Instruction, allocated: Instruction): void {
    if (allocated.form === form && this.isPlainlyRight(form, values, allocated.operands)) return;
    const places = allocated.form === form ? allocated.operands : unfolded(form, allocated.operands);
    const fault = this.faultIn(form, values, places);
    if (fault === undefined) return;
    if (form.commutes !== undefined) {
      const [a, b] = form.commutes;
      if (this.faultIn(form, values.with(a, values[b]).with(b, values[a]), places) === undefined) return;
    }
    fail(form, fault);
  }

  /** Settles nearly every instruction in one look at each operand, and leaves the rest to `faultIn`. */
  private isPlainlyRight(form: Form, values: readonly Operand[], places: readonly Operand[]): boolean {
    const { registers, operands } = form;
    // Banks share the bits of these masks. That only sends an instruction the long way.
    let written = 0;
    let taken = 0;
    for (let i = 0; i < registers.length; i++) {
      const index = registers[i];
      const place = places[index] as Register;
      const spec = operands[index] as RegisterOperand;
      if (spec.fixed !== NO_REGISTER) {
        if (place !== spec.fixed) return false;
      } else if (place === NO_REGISTER) {
        if (values[index] !== NO_REGISTER) return false;
        continue;
      } else if (!this.isAllowed(place, spec.class)) return false;
      const bit = 1 << place;
      if (i < form.defCount) {
        if ((written & bit) !== 0) return false;
        written |= bit;
        if (spec.kind === "earlyDef") taken |= bit;
      } else {
        if (spec.tiedTo >= 0 && place !== places[spec.tiedTo]) return false;
        // The only clash that is common is that of `test x, x`.
        if ((taken & bit) !== 0 && (i !== 1 || form.defCount > 0 || values[index] !== values[registers[0]])) {
          return false;
        }
        taken |= bit;
      }
    }
    return true;
  }

  private faultIn(form: Form, values: readonly Operand[], places: readonly Operand[]): string | undefined {
    const specs = form.operands as readonly RegisterOperand[];
    for (const index of form.registers) {
      const { fixed, tiedTo, class: registers } = specs[index];
      const place = places[index] as Register;
      if (fixed !== NO_REGISTER && place !== fixed) return `operand ${index} is not in ${this.file.nameOf(fixed)}`;
      if (tiedTo >= 0 && place !== places[tiedTo]) {
        return `operand ${index} is not in the register of operand ${tiedTo}`;
      }
      if ((values[index] as Register) < FIRST_VIRTUAL || place === IN_SLOT) continue;
      const isPinned = fixed !== NO_REGISTER || tiedTo >= 0 || form.registers.some((use) => {
        return specs[use].tiedTo === index && specs[use].fixed === place;
      });
      if (!isPinned && !this.isAllowed(place, registers) && this.isDefined(values[index])) {
        return `operand ${index} is outside class ${registers.name}`;
      }
      for (const other of form.registers) {
        if (other === index) break;
        if (places[other] !== place || mayShare(specs, values, other, index, place)) continue;
        if (!this.isDefined(values[other]) || !this.isDefined(values[index])) continue;
        return `operands ${other} and ${index} are both in ${this.file.nameOf(place)}`;
      }
    }
    return undefined;
  }

  private checkUnwinding(source: number): void {
    const { blocks } = this.allocation.code;
    const pad = this.code.blocks[source].edges[1].target;
    const original = this.code.blocks[pad].instructions;
    const receiver = receiverIn(original);
    if (receiver < 0) return;
    const { target } = blocks[source].edges[1];
    const arrival = blocks[pad].instructions.slice(0, this.allocation.origins[pad].kept[receiver]);
    const moves = target === pad ? arrival : blocks[target].instructions.concat(arrival);
    if (moves.length === 0) return;

    const { clobbers = [] } = blocks[source].instructions.findLast(({ form }) => form.control === "call")!.form;
    this.checkArrival(moves, receivedRegisters(original), clobbers);
  }

  /** A register that is stored, and later loaded back from the same slot, was only borrowed. */
  private checkArrival(moves: readonly Instruction[], received: readonly Register[], clobbers: RegisterSet): void {
    const refilled = new Set<Register>();
    const borrowed = new Map<Register, Instruction>();
    const misuse = ({ form }: Instruction, register: Register): never =>
      fail(
        form,
        received.includes(register)
          ? `the unwinder has the exception in ${this.file.nameOf(register)}`
          : `${this.file.nameOf(register)} has not survived the call that unwinds`,
      );
    for (const move of moves) {
      const { form, operands } = move;
      for (const index of form.registers.toReversed()) {
        const register = operands[index] as Register;
        if (register === NO_REGISTER) continue;
        const isRead = form.operands[index].kind === "use";
        const store = borrowed.get(register);
        if (store !== undefined) {
          if (!isRead && addressIn(move) === addressIn(store)) borrowed.delete(register);
        } else if (!isRead) {
          if (received.includes(register)) misuse(move, register);
          refilled.add(register);
        } else if (received.includes(register) || hasRegister(clobbers, register) && !refilled.has(register)) {
          if (form.defCount > 0) misuse(move, register);
          borrowed.set(register, move);
        }
      }
    }
    for (const [register, store] of borrowed) misuse(store, register);
  }

  private isAllowed(place: Register, registers: RegisterClass): boolean {
    let known = this.classes.length - 1;
    while (known >= 0 && this.classes[known] !== registers) known--;
    if (known < 0) {
      known = this.classes.push(registers) - 1;
      this.masks.push(unreservedIn(registers, this.allocation.reserved));
    }
    return bankOf(place) === registers.bank && (this.masks[known] >>> place & 1) === 1;
  }

  private isDefined(value: Operand): boolean {
    this.defined ??= definedValues(this.code);
    return this.defined.has(value);
  }
}

/** The place of a use that is read straight from its spill slot. */
const IN_SLOT: Register = -2;

/** The operands of a folded instruction, lined up with those of its original form. */
function unfolded({ folded }: Form, operands: readonly Operand[]): readonly Operand[] {
  return operands.toSpliced(folded!.operand, 3, IN_SLOT);
}

/** Whether two operands may be in the same register. Defs come first, so `second` is one only if `first` is. */
function mayShare(
  specs: readonly RegisterOperand[],
  values: readonly Operand[],
  first: number,
  second: number,
  place: Register,
): boolean {
  if (specs[second].kind !== "use") return false;
  if (specs[first].kind === "use") return values[first] === values[second];
  return specs[first].kind === "def" || specs[second].tiedTo === first || specs[second].fixed === place;
}

function addressIn({ form, operands }: Instruction): Operand | undefined {
  return operands[form.firstDisplacement];
}

function fail(form: Form, fault: string): never {
  throw new Error(`Register allocation went wrong: in ${form.template.quoted}, ${fault}`);
}
