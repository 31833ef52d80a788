/**
 * Where each value is right now, and the moves that change that.
 *
 * A value has at most one register. It is _clean_ if it can be reloaded from its slot or rematerialized, and then
 * losing the register costs nothing. A value that is neither clean nor in a register is undefined.
 *
 * Values are numbered as their virtual registers are, less `FIRST_VIRTUAL`.
 *
 * @module
 */

import { type Code, type Instruction, NO_SLOT, type VirtualRegister } from "../../../core/machine/code.ts";
import type { RegisterFile } from "../../../core/machine/machine.ts";
import {
  BANK_COUNT,
  bankOf,
  cheapestIn,
  emptySet,
  type Family,
  familyOf,
  familyOfClass,
  firstUnitOf,
  lowestIn,
  lowestUnitIn,
  maskHas,
  NO_REGISTER,
  type Register,
  type RegisterClass,
  type RegisterMask,
  type RegisterSet,
  registerSet,
  removeRegister,
  touchedBy,
  touching,
  UNIT_COUNT,
  type UnitMask,
  unitsOf,
  widthOf,
  withoutLowest,
} from "../../../core/machine/register.ts";
import { invariant } from "../../../core/support/invariant.ts";
import { refuse } from "../../../core/support/refusal.ts";
import { intTable, NO_ITEMS, type ReadonlyTable } from "../../../core/support/tables.ts";
import { maskOfClass, setOf } from "../class_masks.ts";
import { MoveBuilder, VacantSlots } from "../moves.ts";

export class Places {
  /** Where instructions go. */
  output: Instruction[] = NO_ITEMS.slice();
  readonly builder: MoveBuilder;
  readonly virtuals: readonly VirtualRegister[];
  /** By value: its register, or `NO_REGISTER`. */
  readonly registers: Int32Array;
  /** By value: its slot, or `NO_SLOT`. */
  readonly slots: Int32Array;
  /** The registers that are not to be handed out. */
  withheld: RegisterSet;
  /** The registers that hold a value. */
  private readonly busy = emptySet();
  /** The registers that hold a value that is not clean. */
  private readonly dirty = emptySet();
  /** The callee-saved registers that nothing has used yet. The first use of one costs a save and a restore. */
  private readonly unusedCalleeSaved: UnitMask[];
  /** By busy unit: the value that it holds. */
  private readonly holders = new Array<number>(UNIT_COUNT);
  /** By spill slot, counting from the first: whether it may pass to another value. */
  private readonly isShared: boolean[] = [];
  private readonly vacant = new VacantSlots();

  constructor(
    code: Code,
    file: RegisterFile,
    reserved: readonly Register[],
    private readonly lastUses: ReadonlyTable,
    private readonly mayShare: boolean,
  ) {
    this.builder = new MoveBuilder(code, file);
    this.virtuals = code.virtuals;
    this.registers = intTable(code.virtuals.length, NO_REGISTER);
    this.slots = intTable(code.virtuals.length, NO_SLOT);
    this.withheld = registerSet(reserved);
    this.unusedCalleeSaved = setOf(file.savesForFree ? [] : file.calleeSaved).slice();
  }

  /** The registers of `mask` that are not withheld. */
  usable(family: Family, mask: RegisterMask): RegisterMask {
    return mask & ~touchedBy(family, this.withheld);
  }

  /** Empties one of the registers in `mask`, as cheaply as it can, and gives it. */
  take(registers: RegisterClass, mask: RegisterMask, hint: Register): Register {
    const family = familyOfClass(registers);
    const { bank } = registers;
    const usable = mask & ~touching(family, this.withheld[bank]);
    const free = usable & ~touching(family, this.busy[bank]);
    if (hint !== NO_REGISTER && familyOf(hint) === family && maskHas(free, hint)) return hint;
    if (usable === 0) refuse(`Too few registers of class "${registers.name}"`, this.builder.position);
    // Best is a free register that needs no saving, then one whose value needs no store, then any free one.
    const costless = free & ~touching(family, this.unusedCalleeSaved[bank]);
    if (costless !== 0) return cheapestIn(registers, costless);
    const cheap = usable & ~free & ~touching(family, this.dirty[bank]) || free;
    const register = cheap !== 0 ? cheapestIn(registers, cheap) : this.longestLived(family, usable);
    if (!maskHas(free, register)) this.evict(bank, unitsOf(register));
    removeRegister(this.unusedCalleeSaved, register);
    return register;
  }

  /** Empties some units. Each value there goes to a free register that has no `avoided` unit, or else to its slot. */
  vacate(bank: number, units: UnitMask, avoided: UnitMask): void {
    while ((this.busy[bank] & units) !== 0) {
      const value = this.holders[lowestUnitIn(bank, this.busy[bank] & units)];
      const registers = this.virtuals[value].class;
      const closed = units | avoided | this.busy[bank] | this.withheld[bank] | this.unusedCalleeSaved[bank];
      const free = this.isClean(value) ? 0 : maskOfClass(registers) & ~touching(familyOfClass(registers), closed);
      if (free === 0) this.spill(value);
      else this.move(value, cheapestIn(registers, free));
    }
  }

  /** Makes an empty register the value's own. */
  move(value: number, to: Register): void {
    this.fetch(value, to);
    this.unbind(value);
    this.bind(value, to);
  }

  /** Puts a copy of the value in an empty register. */
  fetch(value: number, to: Register): void {
    const { builder, output } = this;
    const { class: registers, remat } = this.virtuals[value];
    if (remat !== undefined) output.push(builder.rematerialize(remat, to));
    else if (this.registers[value] !== NO_REGISTER) output.push(builder.copy(registers, to, this.registers[value]));
    else if (this.slots[value] !== NO_SLOT) output.push(builder.load(registers, to, this.slots[value]));
  }

  bind(value: number, register: Register): void {
    const bank = bankOf(register);
    const units = unitsOf(register);
    const first = firstUnitOf(register);
    invariant((this.busy[bank] & units) === 0, "a register holds one value at a time");
    this.registers[value] = register;
    for (let part = widthOf(register) - 1; part >= 0; part--) this.holders[first + part] = value;
    this.busy[bank] |= units;
    if (!this.isClean(value)) this.dirty[bank] |= units;
  }

  unbind(value: number): void {
    const register = this.registers[value];
    if (register === NO_REGISTER) return;
    this.registers[value] = NO_REGISTER;
    const bank = bankOf(register);
    const units = unitsOf(register);
    this.busy[bank] &= ~units;
    this.dirty[bank] &= ~units;
  }

  evictAll(): void {
    for (let bank = 0; bank < BANK_COUNT; bank++) if (this.busy[bank] !== 0) this.evict(bank, this.busy[bank]);
  }

  /** Frees a value's register and slot, after its last use. */
  release(value: number): void {
    const { builder } = this;
    const slot = this.slots[value];
    this.unbind(value);
    if (slot === NO_SLOT || !this.isShared[slot - builder.firstSpillSlot]) return;
    this.slots[value] = NO_SLOT;
    this.vacant.add(slot, builder.slots[slot].size);
  }

  /** Makes a value clean. If it `outlives` its run of blocks, nothing else may ever have its slot. */
  store(value: number, outlives: boolean): void {
    const register = this.registers[value];
    const registers = this.virtuals[value].class;
    if (register === NO_REGISTER || this.isClean(value)) return;
    const isShared = this.mayShare && !outlives;
    const reused = isShared ? this.vacant.take(registers.bytes) : undefined;
    this.slots[value] = reused ?? this.addSlot(registers, isShared);
    this.output.push(this.builder.store(registers, register, this.slots[value]));
    removeRegister(this.dirty, register);
  }

  addSlot({ bytes }: RegisterClass, isShared: boolean): number {
    this.isShared.push(isShared);
    return this.builder.addSpillSlot(bytes);
  }

  isClean(value: number): boolean {
    return this.slots[value] !== NO_SLOT || this.virtuals[value].remat !== undefined;
  }

  isDefined(value: number): boolean {
    return value >= 0 && (this.registers[value] !== NO_REGISTER || this.isClean(value));
  }

  /** Spills whatever is in these units. */
  private evict(bank: number, units: UnitMask): void {
    while ((this.busy[bank] & units) !== 0) this.spill(this.holders[lowestUnitIn(bank, this.busy[bank] & units)]);
  }

  private spill(value: number): void {
    this.store(value, false);
    this.unbind(value);
  }

  /** The one of these busy registers whose contents live the longest. */
  private longestLived(family: Family, mask: RegisterMask): Register {
    let best = lowestIn(family, mask);
    for (let rest = mask; rest !== 0; rest = withoutLowest(rest)) {
      const register = lowestIn(family, rest);
      if (this.firstToEnd(register) > this.firstToEnd(best)) best = register;
    }
    return best;
  }

  /** The earliest last use among the values in a register. */
  private firstToEnd(register: Register): number {
    const bank = bankOf(register);
    let first = Infinity;
    for (let rest: UnitMask = this.busy[bank] & unitsOf(register); rest !== 0; rest = withoutLowest(rest)) {
      first = Math.min(first, this.lastUses[this.holders[lowestUnitIn(bank, rest)]]);
    }
    return first;
  }
}
