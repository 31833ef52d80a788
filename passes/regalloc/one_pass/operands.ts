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
import {
  addRegister,
  BANK_COUNT,
  bankOf,
  clearSet,
  emptySet,
  familyOf,
  FIRST_VIRTUAL,
  maskHas,
  NO_REGISTER,
  type Register,
  type RegisterMask,
  type RegisterSet,
  touching,
  unitsOf,
} from "../../../core/machine/register.ts";
import { droppedAt, type Fate, keptAt } from "../allocation.ts";
import { maskOfClass } from "../class_masks.ts";
import { canFold, commuted, commutingWith, type Constraint } from "../constraints.ts";
import { type Demand, type Demands, demandsOf } from "./demands.ts";
import type { Places } from "./places.ts";
import type { Survey } from "./survey.ts";

const NO_VALUE = -1;

export class OperandAssigner {
  /** The current instruction's step, as the survey counts them. */
  step = 0;
  /** The first step past this run of blocks. */
  runEnd = 0;
  /** The registers that the current instruction's operands have taken so far. */
  private readonly locked = emptySet();
  private readonly lastUses: Survey["lastUses"];
  private readonly hints: Survey["hints"];
  /** The value that the instruction reads straight from its slot. */
  private folded = NO_VALUE;

  constructor(private readonly places: Places, { lastUses, hints }: Survey) {
    this.lastUses = lastUses;
    this.hints = hints;
  }

  /** Adds the instruction to the output, after the moves that it needs. */
  write(instruction: Instruction): Fate {
    const { places } = this;
    const { position } = instruction;
    let { form } = instruction;
    if (form.registers.length === 0 && form.clobbers === undefined) return this.keep(instruction);
    const demands = demandsOf(form);
    const { fixedUses, plainUses, earlyDefs, lateDefs, uses, defs } = demands;
    const given = demands.swaps ? this.cheaperOrder(instruction, defs[0].tie) : instruction.operands;
    if (defs.length === 1 && this.isRematerializedAtUses(defs[0], given)) return droppedAt(places.output.length);

    const operands = given.slice();
    places.builder.position = position;
    this.folded = NO_VALUE;

    // The registers that are taken while the instruction reads.
    clearSet(this.locked);
    for (let i = 0; i < fixedUses.length; i++) this.assignFixed(fixedUses[i], demands.pinned, form, operands);
    for (let i = 0; i < plainUses.length; i++) {
      const { index, inAddress } = plainUses[i].constraint;
      // An address may lack its base or its index.
      if (!inAddress || given[index] !== NO_REGISTER) this.assignUse(plainUses[i], form, given, operands);
    }
    for (let i = 0; i < earlyDefs.length; i++) this.assignEarly(earlyDefs[i], given, operands);

    // Values that end here give up their registers, and survivors leave those that the instruction writes.
    for (let i = 0; i < uses.length; i++) {
      const { index, sharesWith } = uses[i];
      if ((given[index] as Register) < FIRST_VIRTUAL) continue;
      const value = valueOf(given[index]);
      if (sharesWith >= 0 && given[sharesWith] === given[index]) operands[index] = operands[sharesWith];
      if (this.dies(value) && value !== this.folded) places.release(value);
    }
    if (demands.written !== undefined) this.clear(demands.written);

    // The registers that are taken while it writes.
    if (lateDefs.length > 0) this.assignLateDefs(demands, operands);
    for (let i = 0; i < defs.length; i++) if (defs[i].fixed !== NO_REGISTER) operands[defs[i].index] = defs[i].fixed;

    if (this.folded !== NO_VALUE) {
      form = places.builder.foldLoad(form, operands, places.slots[this.folded]);
      if (this.dies(this.folded)) places.release(this.folded);
    }
    const isIdle = form.isCopy && operands[0] === operands[1];
    const fate = isIdle ? droppedAt(places.output.length) : this.keep({ form, operands, position });
    for (let i = 0; i < defs.length; i++) {
      const value = valueOf(given[defs[i].index]);
      if (value >= 0) this.define(value, operands[defs[i].index] as Register, defs[i].fixed !== NO_REGISTER);
    }
    return fate;
  }

  /** Notes that a value has just been written to a register. */
  define(value: number, register: Register, isFixed: boolean): void {
    const { places } = this;
    const lastUse = this.lastUses[value];
    if (lastUse < 0) return;
    places.bind(value, register);
    if (lastUse >= this.runEnd) places.store(value, true);
    // A fixed register may be one that the value cannot stay in.
    if (!isFixed || maskHas(places.usable(familyOf(register), maskOfClass(places.virtuals[value].class)), register)) {
      return;
    }
    places.store(value, false);
    places.unbind(value);
  }

  private keep(instruction: Instruction): Fate {
    const { output } = this.places;
    output.push(instruction);
    return keptAt(output.length - 1);
  }

  private isRematerializedAtUses({ index, fixed }: Constraint, operands: readonly Operand[]): boolean {
    const value = valueOf(operands[index]);
    return value >= 0 && fixed === NO_REGISTER && this.places.virtuals[value].remat !== undefined;
  }

  /** The operands, commuted if the tie then overwrites a value that is in a register and ends here. */
  private cheaperOrder({ form, operands }: Instruction, tie: number): readonly Operand[] {
    const other = commutingWith(form, tie);
    const a = valueOf(operands[tie]);
    const b = valueOf(operands[other]);
    if (a < 0 || b < 0 || this.isSpent(a) || !this.isSpent(b)) return operands;
    return commuted(form, operands);
  }

  private assignFixed({ index, fixed }: Constraint, pinned: RegisterSet, form: Form, operands: Operand[]): void {
    const { places } = this;
    const value = valueOf(operands[index]);
    const bank = bankOf(fixed);
    if (value < 0 && operands[index] !== NO_REGISTER && operands[index] !== fixed) {
      throw new Error(`A physical register is a fixed operand of ${form.template.quoted}`);
    }
    if (places.isDefined(value) && places.registers[value] !== fixed) {
      places.vacate(bank, unitsOf(fixed), pinned[bank]);
      if (this.dies(value)) places.move(value, fixed);
      else places.fetch(value, fixed);
    }
    this.give(operands, index, fixed);
  }

  private assignUse(demand: Demand, form: Form, given: readonly Operand[], operands: Operand[]): void {
    const { constraint, family, mask } = demand;
    const { places } = this;
    const { index, class: registers, sharesWith } = constraint;
    const value = valueOf(given[index]);
    if (value < 0 && given[index] !== NO_REGISTER) return;
    if (value >= 0 && sharesWith >= 0 && given[sharesWith] === given[index]) return;
    let register = value < 0 ? NO_REGISTER : places.registers[value];
    if (register === NO_REGISTER && !places.isDefined(value)) {
      operands[index] = registers.registers[0];
      return;
    }
    if (register === NO_REGISTER || !maskHas(places.usable(family, mask), register)) {
      if (places.slots[value] !== NO_SLOT && canFold(form, constraint, places.virtuals[value].class)) {
        this.folded = value;
        return;
      }
      register = places.take(registers, this.openTo(value, demand), NO_REGISTER);
      places.move(value, register);
    }
    this.give(operands, index, register);
  }

  private assignEarly(demand: Demand, given: readonly Operand[], operands: Operand[]): void {
    const { places } = this;
    const { index, tie, class: registers } = demand.constraint;
    const value = valueOf(given[index]);
    const source = tie < 0 ? NO_VALUE : valueOf(given[tie]);
    let register = given[index] as Register;
    if (value >= 0) {
      const open = places.usable(demand.family, this.openTo(value, demand));
      const isHandedOver = source >= 0 && this.isSpent(source) && maskHas(open, places.registers[source]);
      register = isHandedOver ? places.registers[source] : places.take(registers, open, this.hints[value]);
    }
    this.give(operands, index, register);
    if (tie < 0) return;
    if (source < 0 && given[tie] !== NO_REGISTER && given[tie] !== register) {
      throw new Error("A physical register is a tied operand");
    }
    if (source >= 0 && places.registers[source] !== register) places.fetch(source, register);
    operands[tie] = register;
  }

  private assignLateDefs({ earlyDefs, lateDefs, prefersUse }: Demands, operands: Operand[]): void {
    clearSet(this.locked);
    for (let i = 0; i < earlyDefs.length; i++) {
      const register = operands[earlyDefs[i].constraint.index] as Register;
      if (register !== NO_REGISTER) addRegister(this.locked, register);
    }
    for (let i = 0; i < lateDefs.length; i++) this.assignLate(lateDefs[i], prefersUse, operands);
  }

  private assignLate(demand: Demand, prefersUse: number, operands: Operand[]): void {
    const { places } = this;
    const { index, class: registers } = demand.constraint;
    const value = valueOf(operands[index]);
    if (value < 0) return;
    let hint = this.hints[value];
    if (hint === NO_REGISTER && prefersUse >= 0) hint = operands[prefersUse] as Register;
    this.give(operands, index, places.take(registers, this.openTo(value, demand), hint));
  }

  private clear(written: RegisterSet): void {
    for (let bank = 0; bank < BANK_COUNT; bank++) {
      if (written[bank] !== 0) this.places.vacate(bank, written[bank], this.locked[bank]);
    }
  }

  /** The part of an operand's mask that is not locked, and where its value may stay afterwards. */
  private openTo(value: number, { constraint, family, mask }: Demand): RegisterMask {
    const registers = constraint.class;
    const own = this.places.virtuals[value].class;
    return (own === registers ? mask : mask & maskOfClass(own)) & ~touching(family, this.locked[registers.bank]);
  }

  private dies(value: number): boolean {
    return this.lastUses[value] <= this.step;
  }

  private isSpent(value: number): boolean {
    return this.dies(value) && this.places.registers[value] !== NO_REGISTER;
  }

  private give(operands: Operand[], index: number, register: Register): void {
    operands[index] = register;
    if (register !== NO_REGISTER) addRegister(this.locked, register);
  }
}

/** The number of the value that a register operand names. It is negative unless the register is virtual. */
export function valueOf(operand: Operand): number {
  return (operand as Register) - FIRST_VIRTUAL;
}
