/**
 * Gives one instruction's operands their registers.
 *
 * Fixed uses go first, then plain uses, then tied and early defs; each locks its register against the rest.
 * Values that end here then give theirs up, survivors leave those that the instruction writes, and the
 * other defs choose from what is left. Every move comes before the instruction.
 *
 * @module
 */

import { type Instruction, NO_SLOT, type Operand } from "../../../core/machine/code.ts";
import type { Form } from "../../../core/machine/form.ts";
import { BANK_COUNT, FIRST_VIRTUAL, NO_REGISTER, type Register } from "../../../core/machine/register.ts";
import type { RegisterSet } from "../../../core/machine/register.ts";
import type { Constraint } from "../greedy/constraints.ts";
import { type Demand, demandsOf, maskOf } from "./demands.ts";
import { lowestIn, type Places } from "./places.ts";
import type { Survey } from "./survey.ts";

const NO_VALUE = -1;

export class OperandAssigner {
  step = 0;
  /** The first step past this run of blocks. */
  runEnd = 0;
  /** By bank. */
  private readonly locked: number[] = [0, 0, 0, 0];
  private readonly lastUses: readonly number[];
  private readonly hints: readonly Register[];
  /** The value that the instruction reads straight from its slot. */
  private folded = NO_VALUE;

  constructor(private readonly places: Places, { lastUses, hints }: Survey) {
    this.lastUses = lastUses;
    this.hints = hints;
  }

  /** Gives the instruction's new index; if it is dropped, the complement of the one it would have had. */
  write(instruction: Instruction): number {
    const { places } = this;
    const { position } = instruction;
    let { form } = instruction;
    if (form.registers.length === 0 && form.clobbers === undefined) return places.output.push(instruction) - 1;
    const demands = demandsOf(form);
    const { fixedUses, plainUses, earlyDefs, lateDefs, uses, defs } = demands;
    const given = demands.swaps ? this.commuted(instruction, defs[0].tie) : instruction.operands;
    if (defs.length === 1 && this.isMadeAtUses(defs[0], given)) {
      return ~places.output.length;
    }

    const operands = given.slice();
    places.position = position;
    this.folded = NO_VALUE;
    this.unlock();
    for (let i = 0; i < fixedUses.length; i++) this.assignFixed(fixedUses[i], demands.pinned, form, operands);
    for (let i = 0; i < plainUses.length; i++) this.assignUse(plainUses[i], form, given, operands);
    for (let i = 0; i < earlyDefs.length; i++) this.assignEarly(earlyDefs[i], given, operands);
    for (let i = 0; i < uses.length; i++) {
      const { index, sharesWith } = uses[i];
      const value = valueOf(given[index]);
      if (value < 0) continue;
      if (sharesWith >= 0 && given[sharesWith] === given[index]) operands[index] = operands[sharesWith];
      if (this.dies(value) && value !== this.folded) places.release(value);
    }
    if (demands.written !== undefined) this.clear(demands.written);
    this.unlock();
    for (let i = 0; i < earlyDefs.length; i++) this.lock(operands[earlyDefs[i].constraint.index] as Register);
    for (let i = 0; i < lateDefs.length; i++) this.assignLate(lateDefs[i], demands.leansOn, operands);
    for (let i = 0; i < defs.length; i++) if (defs[i].fixed !== NO_REGISTER) operands[defs[i].index] = defs[i].fixed;

    if (this.folded !== NO_VALUE) {
      operands.splice(form.folded!.operand, 1, NO_REGISTER, NO_REGISTER, places.addressOf(places.slots[this.folded]));
      form = form.folded!.form;
      if (this.dies(this.folded)) places.release(this.folded);
    }
    const isIdle = form.isCopy && operands[0] === operands[1];
    const index = isIdle ? ~places.output.length : places.output.push({ form, operands, position }) - 1;
    for (let i = 0; i < defs.length; i++) {
      const value = valueOf(given[defs[i].index]);
      if (value >= 0) this.define(value, operands[defs[i].index] as Register, defs[i].fixed !== NO_REGISTER);
    }
    return index;
  }

  /** A value has just been written to a register. */
  define(value: number, register: Register, isFixed: boolean): void {
    const { places } = this;
    const lastUse = this.lastUses[value];
    if (lastUse < 0) return;
    places.bind(value, register);
    if (lastUse >= this.runEnd) places.store(value, true);
    if (!isFixed || (maskOf(places.virtuals[value].class) & ~places.withheld[register >> 5] & 1 << register) !== 0) {
      return;
    }
    places.store(value, false);
    places.unbind(value);
  }

  private isMadeAtUses({ index, fixed }: Constraint, operands: readonly Operand[]): boolean {
    const value = valueOf(operands[index]);
    return value >= 0 && fixed === NO_REGISTER && this.places.virtuals[value].remat !== undefined;
  }

  /** It is cheapest to overwrite a value that is in a register and ends here. */
  private commuted({ form, operands }: Instruction, tie: number): readonly Operand[] {
    const other = form.commutes![0] + form.commutes![1] - tie;
    const a = valueOf(operands[tie]);
    const b = valueOf(operands[other]);
    if (a < 0 || b < 0 || this.isSpent(a) || !this.isSpent(b)) return operands;
    return operands.with(tie, operands[other]).with(other, operands[tie]);
  }

  private assignFixed({ index, fixed }: Constraint, pinned: RegisterSet, form: Form, operands: Operand[]): void {
    const { places } = this;
    const value = valueOf(operands[index]);
    const bank = fixed >> 5;
    if (value < 0 && operands[index] !== NO_REGISTER && operands[index] !== fixed) {
      throw new Error(`A physical register is a fixed operand of ${form.template.quoted}`);
    }
    if (places.isDefined(value) && places.registers[value] !== fixed) {
      places.vacate(fixed, pinned[bank]);
      if (this.dies(value)) places.move(value, fixed);
      else places.fetch(value, fixed);
    }
    this.lock(operands[index] = fixed);
  }

  private assignUse({ constraint, mask }: Demand, form: Form, given: readonly Operand[], operands: Operand[]): void {
    const { places } = this;
    const { index, class: registers, sharesWith } = constraint;
    const value = valueOf(given[index]);
    if (value < 0 && (given[index] !== NO_REGISTER || constraint.inAddress)) return;
    if (value >= 0 && sharesWith >= 0 && given[sharesWith] === given[index]) return;
    if (!places.isDefined(value)) return void (operands[index] = registers.registers[0]);
    let register = places.registers[value];
    if (register === NO_REGISTER || (mask & ~places.withheld[registers.bank] & 1 << register) === 0) {
      const canFold = form.folded?.operand === index && places.slots[value] !== NO_SLOT &&
        registers.bytes <= places.virtuals[value].class.bytes;
      if (canFold) return void (this.folded = value);
      places.move(value, register = places.take(registers, this.openTo(value, constraint, mask), NO_REGISTER));
    }
    this.lock(operands[index] = register);
  }

  private assignEarly({ constraint, mask }: Demand, given: readonly Operand[], operands: Operand[]): void {
    const { places } = this;
    const { index, tie, class: registers } = constraint;
    const value = valueOf(given[index]);
    const source = tie < 0 ? NO_VALUE : valueOf(given[tie]);
    let register = given[index] as Register;
    if (value >= 0) {
      const open = this.openTo(value, constraint, mask) & ~places.withheld[registers.bank];
      const isHandedOver = source >= 0 && this.isSpent(source) && (open >>> places.registers[source] & 1) === 1;
      register = isHandedOver ? places.registers[source] : places.take(registers, open, this.hints[value]);
    }
    this.lock(operands[index] = register);
    if (tie < 0) return;
    if (source < 0 && given[tie] !== NO_REGISTER && given[tie] !== register) {
      throw new Error("A physical register is a tied operand");
    }
    if (source >= 0 && places.registers[source] !== register) places.fetch(source, register);
    operands[tie] = register;
  }

  private assignLate({ constraint, mask }: Demand, leansOn: number, operands: Operand[]): void {
    const { places } = this;
    const { index, class: registers } = constraint;
    const value = valueOf(operands[index]);
    if (value < 0) return;
    let hint = this.hints[value];
    if (hint === NO_REGISTER && leansOn >= 0) hint = operands[leansOn] as Register;
    this.lock(operands[index] = places.take(registers, this.openTo(value, constraint, mask), hint));
  }

  private clear(written: RegisterSet): void {
    const { places } = this;
    for (let bank = 0; bank < BANK_COUNT; bank++) {
      for (let rest = written[bank] & places.busy[bank]; rest !== 0; rest &= rest - 1) {
        places.vacate(lowestIn(bank, rest), written[bank] | this.locked[bank]);
      }
    }
  }

  /** The part of an operand's mask that is not locked, and where its value may stay afterwards. */
  private openTo(value: number, { class: registers }: Constraint, mask: number): number {
    const own = this.places.virtuals[value].class;
    return (own === registers ? mask : mask & maskOf(own)) & ~this.locked[registers.bank];
  }

  private dies(value: number): boolean {
    return this.lastUses[value] <= this.step;
  }

  private isSpent(value: number): boolean {
    return this.dies(value) && this.places.registers[value] !== NO_REGISTER;
  }

  private lock(register: Register): void {
    if (register !== NO_REGISTER) this.locked[register >> 5] |= 1 << register;
  }

  private unlock(): void {
    for (let bank = 0; bank < BANK_COUNT; bank++) this.locked[bank] = 0;
  }
}

/** Negative unless the operand, which must be a register, is a virtual one. */
export function valueOf(operand: Operand): number {
  return (operand as Register) - FIRST_VIRTUAL;
}
