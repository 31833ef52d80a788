/**
 * The check that every allocation gets: each instruction is held against its own form, in one pass that follows no
 * value. `symbolic.ts` does follow them, and costs too much to be always on.
 *
 * - An operand is in its fixed register, in that of its tie, or else in an unreserved one of its class.
 * - Two different values are never read from registers that overlap, and no two results are written to such.
 * - An early def overlaps no use, unless the form asks for that.
 * - Between a call that unwinds and the instruction that names the exception, nothing reads a register that the call or
 *   the unwinder has overwritten, and nothing writes one that holds the exception.
 *
 * @module
 */

import { type Code, type Instruction, type Operand, throwingCallOf, unwindEdgeOf } from "../../../core/machine/code.ts";
import type { Form, RegisterOperand } from "../../../core/machine/form.ts";
import type { RegisterFile } from "../../../core/machine/machine.ts";
import {
  addAll,
  emptySet,
  FIRST_VIRTUAL,
  hasRegister,
  isVirtual,
  NO_REGISTER,
  overlaps,
  type Register,
  type RegisterSet,
  registerSet,
  removeRegister,
  type UnitMask,
  unitsOf,
} from "../../../core/machine/register.ts";
import { type Allocation, isKept, newIndexOf } from "../allocation.ts";
import { AllocatableMasks } from "../class_masks.ts";
import { commuted, receivedRegisters, receiverIn } from "../constraints.ts";

/** Throws if the allocation of `code` breaks a constraint, which would be our fault. */
export function enforceConstraints(code: Code, allocation: Allocation, file: RegisterFile): void {
  const checker = new ConstraintChecker(code, allocation, file);
  for (let block = 0; block < code.blocks.length; block++) checker.checkBlock(block);
}

/** The virtual registers that have a def or can be rematerialized. Any other may be read from anywhere. */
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
  private readonly allocatable: AllocatableMasks;
  /** The values that `definedValues` gives. They are found only if something looks wrong. */
  private defined: ReadonlySet<Operand> | undefined = undefined;

  constructor(
    private readonly code: Code,
    private readonly allocation: Allocation,
    private readonly file: RegisterFile,
  ) {
    this.allocatable = new AllocatableMasks(allocation.reserved);
  }

  checkBlock(block: number): void {
    const { instructions } = this.code.blocks[block];
    const allocated = this.allocation.code.blocks[block].instructions;
    const { fates } = this.allocation.origins[block];
    for (let i = 0; i < instructions.length; i++) {
      if (isKept(fates[i])) this.checkInstruction(instructions[i], allocated[newIndexOf(fates[i])]);
    }
    if (unwindEdgeOf(this.code.blocks[block])) this.checkUnwinding(block);
  }

  private checkInstruction({ form, operands: values }: Instruction, allocated: Instruction): void {
    if (allocated.form === form && this.isPlainlyRight(form, values, allocated.operands)) return;
    const places = allocated.form === form ? allocated.operands : unfolded(form, allocated.operands);
    const fault = this.faultIn(form, values, places);
    if (fault === undefined) return;
    if (form.commutes !== undefined && this.faultIn(form, commuted(form, values), places) === undefined) return;
    fail(form, fault);
  }

  /** Settles nearly every instruction in one look at each operand, and leaves the rest to `faultIn`. */
  private isPlainlyRight(form: Form, values: readonly Operand[], places: readonly Operand[]): boolean {
    const { registers, operands } = form;
    // Banks share the bits of these masks. That only sends an instruction the long way.
    let written: UnitMask = 0;
    let taken: UnitMask = 0;
    for (let i = 0; i < registers.length; i++) {
      const index = registers[i];
      const place = places[index] as Register;
      const spec = operands[index] as RegisterOperand;
      if (spec.fixed !== NO_REGISTER) {
        if (place !== spec.fixed) return false;
      } else if (place === NO_REGISTER) {
        if (values[index] !== NO_REGISTER) return false;
        continue;
      } else if (!this.allocatable.allows(spec.class, place)) return false;
      const units = unitsOf(place);
      if (i < form.defCount) {
        if ((written & units) !== 0) return false;
        written |= units;
        if (spec.kind === "earlyDef") taken |= units;
      } else {
        if (spec.tiedTo >= 0 && place !== places[spec.tiedTo]) return false;
        // The only clash that is common is that of `test x, x`.
        if ((taken & units) !== 0 && (i !== 1 || form.defCount > 0 || values[index] !== values[registers[0]])) {
          return false;
        }
        taken |= units;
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
      if (!isVirtual(values[index] as Register) || place === IN_SLOT) continue;
      const isPinned = fixed !== NO_REGISTER || tiedTo >= 0 || form.registers.some((use) => {
        return specs[use].tiedTo === index && specs[use].fixed === place;
      });
      if (!isPinned && !this.allocatable.allows(registers, place) && this.isDefined(values[index])) {
        return `operand ${index} is outside class ${registers.name}`;
      }
      for (const other of form.registers) {
        if (other === index) break;
        if (!overlaps(places[other] as Register, place)) continue;
        if (mayShare(specs, values, other, index, places)) continue;
        if (!this.isDefined(values[other]) || !this.isDefined(values[index])) continue;
        const name = this.file.nameOf(place);
        return `operands ${other} and ${index} ${places[other] === place ? "are both" : "overlap"} in ${name}`;
      }
    }
    return undefined;
  }

  private checkUnwinding(source: number): void {
    const { blocks } = this.allocation.code;
    const pad = unwindEdgeOf(this.code.blocks[source])!.target;
    const original = this.code.blocks[pad].instructions;
    const receiver = receiverIn(original);
    if (receiver < 0) return;
    const { target } = unwindEdgeOf(blocks[source])!;
    const arrival = blocks[pad].instructions.slice(0, newIndexOf(this.allocation.origins[pad].fates[receiver]));
    const moves = target === pad ? arrival : blocks[target].instructions.concat(arrival);
    if (moves.length === 0) return;

    const { clobbers = [] } = blocks[source].instructions[throwingCallOf(blocks[source])].form;
    this.checkArrival(moves, receivedRegisters(original), clobbers);
  }

  /** Checks the moves between a call that throws and the instruction that names the exception. */
  private checkArrival(moves: readonly Instruction[], received: readonly Register[], clobbers: RegisterSet): void {
    const exception = registerSet(received);
    const lost = emptySet();
    addAll(lost, clobbers);
    // A register that is stored, and later loaded back from the same slot, was only borrowed. These are the stores.
    let borrowed: Instruction[] = [];
    const misuse = ({ form }: Instruction, register: Register): never =>
      fail(
        form,
        hasRegister(exception, register)
          ? `the unwinder has the exception in ${this.file.nameOf(register)}`
          : `${this.file.nameOf(register)} has not survived the call that unwinds`,
      );
    for (const move of moves) {
      const { form, operands } = move;
      for (const index of form.registers.toReversed()) {
        const register = operands[index] as Register;
        if (register === NO_REGISTER) continue;
        const isRead = form.operands[index].kind === "use";
        const store = borrowed.find((each) => overlaps(each.operands[0] as Register, register));
        if (store !== undefined) {
          const isReturned = !isRead && register === store.operands[0] && addressIn(move) === addressIn(store);
          if (isReturned) borrowed = borrowed.filter((each) => each !== store);
        } else if (!isRead) {
          if (hasRegister(exception, register)) misuse(move, register);
          removeRegister(lost, register);
        } else if (hasRegister(exception, register) || hasRegister(lost, register)) {
          if (form.defCount > 0) misuse(move, register);
          borrowed.push(move);
        }
      }
    }
    for (const store of borrowed) misuse(store, store.operands[0] as Register);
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

/** Whether two operands may be in registers that overlap. Defs come first, so `second` is one only if `first` is. */
function mayShare(
  specs: readonly RegisterOperand[],
  values: readonly Operand[],
  first: number,
  second: number,
  places: readonly Operand[],
): boolean {
  if (specs[second].kind !== "use") return false;
  if (specs[first].kind === "use") return values[first] === values[second];
  return specs[first].kind === "def" || specs[second].tiedTo === first || specs[second].fixed === places[first];
}

function addressIn({ form, operands }: Instruction): Operand | undefined {
  return operands[form.firstDisplacement];
}

function fail(form: Form, fault: string): never {
  throw new Error(`Register allocation went wrong: in ${form.template.quoted}, ${fault}`);
}
