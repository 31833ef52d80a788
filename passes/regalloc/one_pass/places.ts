/**
 * Where each value is right now, and the moves that change that.
 *
 * A value has at most one register. It is _clean_ if its slot or its rematerialization can give it again, and then
 * losing the register costs nothing. A value with no register, slot or rematerialization is undefined.
 *
 * @module
 */

import { type Code, type Displacement, displacement, type FrameSlot, NO_SLOT } from "../../../core/machine/code.ts";
import type { Instruction, VirtualRegister } from "../../../core/machine/code.ts";
import type { RegisterFile } from "../../../core/machine/machine.ts";
import { BANK_COUNT, FIRST_VIRTUAL, NO_REGISTER, type Register, registerSet } from "../../../core/machine/register.ts";
import type { RegisterClass } from "../../../core/machine/register.ts";
import { NO_POSITION, refuse } from "../../../core/support/refusal.ts";
import { firstIn } from "../greedy/banks.ts";
import { maskOf } from "./demands.ts";

export class Places {
  /** Where instructions go, and the position that they get. */
  output: Instruction[] = [];
  position = NO_POSITION;
  readonly frame: FrameSlot[];
  readonly virtuals: readonly VirtualRegister[];
  /** By value. */
  readonly registers: Register[];
  readonly slots: number[];
  /** By bank: the registers that hold a value, and those of them whose value is clean. */
  readonly busy: number[] = [0, 0, 0, 0];
  private readonly clean: number[] = [0, 0, 0, 0];
  /** By bank: the registers that are not to be handed out. */
  readonly withheld: number[];
  /** By bank: the registers whose first use would make the function save them. */
  private readonly unsaved: number[];
  /** By busy register. */
  private readonly holders = new Array<number>(FIRST_VIRTUAL);
  /** By slot, counting from the first spill slot. One object for each, so that equal moves have equal operands. */
  private readonly addresses: Displacement[] = [];
  private readonly isShared: boolean[] = [];
  private readonly vacant = new Map<number, number[]>();
  private readonly firstSlot: number;

  constructor(
    code: Code,
    private readonly file: RegisterFile,
    reserved: readonly Register[],
    private readonly lastUses: readonly number[],
    private readonly mayShare: boolean,
  ) {
    this.frame = code.slots.slice();
    this.firstSlot = code.slots.length;
    this.virtuals = code.virtuals;
    this.registers = new Array<Register>(code.virtuals.length).fill(NO_REGISTER);
    this.slots = new Array<number>(code.virtuals.length).fill(NO_SLOT);
    this.withheld = registerSet(reserved).slice();
    this.unsaved = registerSet(file.calleeSaved).slice();
  }

  /** Empties one of the registers in `mask`, as cheaply as it can. */
  take(registers: RegisterClass, mask: number, hint: Register): Register {
    const { bank } = registers;
    const usable = mask & ~this.withheld[bank];
    const free = usable & ~this.busy[bank];
    if (hint >> 5 === bank && (free >>> hint & 1) === 1) return hint;
    if (usable === 0) refuse(`Too few registers of class "${registers.name}"`, this.position);
    const cheap = free & ~this.unsaved[bank] || usable & this.clean[bank] || free;
    const register = cheap !== 0 ? firstIn(registers, cheap) : this.longestLived(bank, usable);
    if ((free >>> register & 1) === 0) this.evict(register);
    this.unsaved[bank] &= ~(1 << register);
    return register;
  }

  /** Empties a register. Its value goes to one that is free and not in `avoided`, or else to a slot. */
  vacate(register: Register, avoided: number): void {
    const bank = register >> 5;
    if ((this.busy[bank] >>> register & 1) === 0) return;
    const value = this.holders[register];
    if ((this.clean[bank] >>> register & 1) === 1) return this.unbind(value);
    const registers = this.virtuals[value].class;
    const free = maskOf(registers) & ~(avoided | this.busy[bank] | this.withheld[bank] | this.unsaved[bank]);
    if (free === 0) this.evict(register);
    else this.move(value, firstIn(registers, free));
  }

  /** Makes an empty register the value's own. */
  move(value: number, to: Register): void {
    this.fetch(value, to);
    this.unbind(value);
    this.bind(value, to);
  }

  /** Puts a copy of the value in an empty register. */
  fetch(value: number, to: Register): void {
    const { class: registers, remat } = this.virtuals[value];
    const from = this.registers[value];
    const { position } = this;
    if (remat !== undefined) {
      const operands = remat.operands.slice();
      operands[0] = to;
      this.output.push({ form: remat.form, operands, position });
    } else if (from !== NO_REGISTER) {
      this.output.push({ form: this.file.movesFor(registers).copy, operands: [to, from], position });
    } else if (this.slots[value] !== NO_SLOT) this.transfer("load", registers, to, this.slots[value]);
  }

  transfer(direction: "load" | "store", registers: RegisterClass, register: Register, slot: number): void {
    const { load, store } = this.file.movesFor(registers);
    const operands = [register, NO_REGISTER, NO_REGISTER, this.addressOf(slot)];
    this.output.push({ form: direction === "load" ? load : store, operands, position: this.position });
  }

  bind(value: number, register: Register): void {
    this.registers[value] = register;
    this.holders[register] = value;
    this.busy[register >> 5] |= 1 << register;
    if (this.isClean(value)) this.clean[register >> 5] |= 1 << register;
  }

  unbind(value: number): void {
    const register = this.registers[value];
    if (register === NO_REGISTER) return;
    this.registers[value] = NO_REGISTER;
    this.busy[register >> 5] &= ~(1 << register);
    this.clean[register >> 5] &= ~(1 << register);
  }

  evictAll(): void {
    for (let bank = 0; bank < BANK_COUNT; bank++) {
      while (this.busy[bank] !== 0) this.evict(lowestIn(bank, this.busy[bank]));
    }
  }

  /** After a value's last use. */
  release(value: number): void {
    this.unbind(value);
    const slot = this.slots[value];
    if (slot === NO_SLOT || !this.isShared[slot - this.firstSlot]) return;
    this.slots[value] = NO_SLOT;
    const { size } = this.frame[slot];
    if (!this.vacant.get(size)?.push(slot)) this.vacant.set(size, [slot]);
  }

  /** Makes a value clean. If it `outlives` its run of blocks, nothing else may ever have its slot. */
  store(value: number, outlives: boolean): void {
    const register = this.registers[value];
    const registers = this.virtuals[value].class;
    if (register === NO_REGISTER || this.isClean(value)) return;
    const isShared = this.mayShare && !outlives;
    const slot = (isShared ? this.vacant.get(registers.bytes)?.pop() : undefined) ?? this.addSlot(registers, isShared);
    this.transfer("store", registers, register, this.slots[value] = slot);
    this.clean[register >> 5] |= 1 << register;
  }

  addSlot({ bytes }: RegisterClass, isShared: boolean): number {
    const slot = this.frame.push({ kind: "spill", size: bytes, align: bytes, offset: 0 }) - 1;
    this.addresses.push(displacement({ slot }));
    this.isShared.push(isShared);
    return slot;
  }

  addressOf(slot: number): Displacement {
    return this.addresses[slot - this.firstSlot];
  }

  isClean(value: number): boolean {
    return this.slots[value] !== NO_SLOT || this.virtuals[value].remat !== undefined;
  }

  isDefined(value: number): boolean {
    return value >= 0 && (this.registers[value] !== NO_REGISTER || this.isClean(value));
  }

  private evict(register: Register): void {
    this.store(this.holders[register], false);
    this.unbind(this.holders[register]);
  }

  private longestLived(bank: number, mask: number): Register {
    const { lastUses, holders } = this;
    let best = lowestIn(bank, mask);
    for (let rest = mask; rest !== 0; rest &= rest - 1) {
      const register = lowestIn(bank, rest);
      if (lastUses[holders[register]] > lastUses[holders[best]]) best = register;
    }
    return best;
  }
}

export function lowestIn(bank: number, mask: number): Register {
  return 32 * bank + 31 - Math.clz32(mask & -mask);
}
