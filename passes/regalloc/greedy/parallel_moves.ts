/**
 * Turns simultaneous moves into instructions.
 *
 * A move is made once nothing still reads its destination. What is left forms cycles, each broken through
 * a free register or else a spare slot. A move into a slot from anywhere but a register goes through a
 * free register, or one that is borrowed and given back. A register that is known to hold a value already
 * does not fetch it again, and others copy it from there instead of loading it.
 *
 * Requires: moves to the same destination bring the same value.
 *
 * @module
 */

import { type Displacement, displacement, type FrameSlot } from "../../../core/machine/code.ts";
import { InstructionStack } from "../../../core/machine/instruction_stack.ts";
import type { RegisterFile } from "../../../core/machine/machine.ts";
import {
  BANK_COUNT,
  FIRST_VIRTUAL,
  NO_REGISTER,
  type Register,
  type RegisterClass,
  type RegisterSet,
} from "../../../core/machine/register.ts";
import { NO_POSITION } from "../../../core/support/refusal.ts";
import { intTable, listOf } from "../../../core/support/tables.ts";
import { type Banks, firstIn } from "./banks.ts";
import type { Value } from "./ranges.ts";
import { addSpillSlot } from "./spill_slots.ts";
import type { Point } from "./timeline.ts";

/** A physical register, `FIRST_SLOT` plus a slot's number, or `RECIPE`. */
export type Location = number;

export const FIRST_SLOT: Location = FIRST_VIRTUAL;
export const REMAT: Location = -2;

/** One for each size that a register can have, and one for each bank. */
const MOST_SPARE_SLOTS = 16 + BANK_COUNT;

export interface Move {
  readonly to: Location;
  from: Location;
  readonly value: Value;
  readonly class: RegisterClass;
}

/** By register: the value that it is known to hold. */
export type Holdings = (Value | undefined)[];

export class MoveWriter {
  /** Where instructions go, and the position that they get. */
  readonly output = new InstructionStack();
  position = NO_POSITION;
  holdings: Holdings = listOf(0);
  /** By location: how many pending moves read it, and the one that writes it. */
  private readonly readers: Int32Array;
  private readonly writers: (Move | undefined)[];
  private point: Point = 0;
  /** By bank: the class that saves all of a borrowed register. */
  private readonly widest: (RegisterClass | undefined)[] = [];
  private spareSlots: Map<number, Location> | undefined;
  private readonly addresses: (Displacement | undefined)[] = [];

  constructor(
    private readonly file: RegisterFile,
    private readonly banks: Banks,
    values: readonly Value[],
    private readonly slots: FrameSlot[],
  ) {
    this.readers = intTable(FIRST_SLOT + slots.length + MOST_SPARE_SLOTS);
    this.writers = listOf(this.readers.length);
    for (let i = 0; i < values.length; i++) {
      const registers = values[i].class;
      while (this.widest.length <= registers.bank) this.widest.push(undefined);
      if (registers.bytes > (this.widest[registers.bank]?.bytes ?? 0)) this.widest[registers.bank] = registers;
    }
  }

  nothingKnown(): Holdings {
    return listOf(32 * this.widest.length);
  }

  forget(clobbers: RegisterSet): void {
    for (let bank = 0; bank < this.widest.length; bank++) {
      for (let rest = clobbers[bank] ?? 0; rest !== 0; rest &= rest - 1) {
        this.holdings[32 * bank + 31 - Math.clz32(rest & -rest)] = undefined;
      }
    }
  }

  /** One object for each slot, so that equal moves have equal operands. */
  addressOf(slot: Location): Displacement {
    while (this.addresses.length <= slot - FIRST_SLOT) this.addresses.push(undefined);
    return this.addresses[slot - FIRST_SLOT] ??= displacement({ slot: slot - FIRST_SLOT });
  }

  /** `point` is where the destinations are live. */
  write(moves: readonly Move[], point: Point): void {
    const { readers, writers } = this;
    let pending = 0;
    this.point = point;
    for (let i = 0; i < moves.length; i++) {
      const { to, from, value } = moves[i];
      if (to === from || writers[to] !== undefined || to < FIRST_SLOT && this.holdings[to] === value) continue;
      pending++;
      writers[to] = moves[i];
      if (from !== REMAT) readers[from]++;
    }
    // Stores go first, while the most registers are free.
    for (let i = 0; i < moves.length; i++) if (moves[i].to >= FIRST_SLOT) pending -= this.writeChain(moves[i].to);
    for (let i = 0; i < moves.length; i++) pending -= this.writeChain(moves[i].to);
    for (let i = 0; pending > 0; i++) {
      const { to } = moves[i];
      if (writers[to] === undefined) continue;
      let reader = writers[to];
      while (reader.from !== to) reader = writers[reader.from]!;
      this.setAside(reader);
      pending -= this.writeChain(to);
    }
  }

  /** Writes a location if it is ready, then that move's source if it has become so, and so on. Gives the count. */
  private writeChain(to: Location): number {
    const { readers, writers } = this;
    let count = 0;
    for (; to !== REMAT && writers[to] !== undefined && readers[to] === 0; count++) {
      const move = writers[to]!;
      this.move(to, move);
      writers[to] = undefined;
      to = move.from;
      if (to !== REMAT) readers[to]--;
    }
    return count;
  }

  private setAside(move: Move): void {
    const free = this.freeRegister(move.class);
    const aside = free !== NO_REGISTER ? free : this.spareSlot(move.class.bytes);
    this.move(aside, move);
    this.readers[move.from] = 0;
    this.readers[move.from = aside] = 1;
  }

  private move(to: Location, { from, class: registers, value }: Move): void {
    if (to < FIRST_SLOT || from < FIRST_SLOT && from !== REMAT) return this.transfer(to, from, registers, value);
    const free = this.freeRegister(registers);
    const widest = this.widest[registers.bank]!;
    const via = free !== NO_REGISTER ? free : firstIn(registers, this.banks.maskOf(registers));
    if (free === NO_REGISTER) this.transfer(this.spareSlot(-widest.bytes), via, widest, undefined);
    if (this.holdings[via] !== value) this.transfer(via, from, registers, value);
    this.transfer(to, via, registers, value);
    if (free === NO_REGISTER) this.transfer(via, this.spareSlot(-widest.bytes), widest, undefined);
  }

  /** One that no pending move reads, and that is dead afterwards or still to be written. */
  private freeRegister(registers: RegisterClass): Register {
    const { bank } = registers;
    const usable = this.banks.maskOf(registers) & ~this.banks.unsaved(bank);
    const busy = this.banks.occupancy(bank).busy.at(this.point);
    for (let i = 0; i < registers.registers.length; i++) {
      const register = registers.registers[i];
      if ((usable >>> register & 1) === 0 || this.readers[register] > 0) continue;
      if ((busy >>> register & 1) === 0 || this.writers[register] !== undefined) return register;
    }
    return NO_REGISTER;
  }

  /** Cycles and borrowed registers each need their own, so the latter ask with the size negated. */
  private spareSlot(key: number): Location {
    const spares = this.spareSlots ??= new Map();
    let slot = spares.get(key);
    if (slot === undefined) spares.set(key, slot = FIRST_SLOT + addSpillSlot(this.slots, Math.abs(key)));
    return slot;
  }

  /** One instruction: `to` or `from` is a register. */
  private transfer(to: Location, from: Location, registers: RegisterClass, value: Value | undefined): void {
    const { output, position } = this;
    const { copy, load, store } = this.file.movesFor(registers);
    if (to >= FIRST_SLOT) {
      output.push({ form: store, operands: [from, NO_REGISTER, NO_REGISTER, this.addressOf(to)], position });
      return;
    }
    const holder = from >= FIRST_SLOT && value !== undefined ? this.holdings.indexOf(value, to & ~31) : NO_REGISTER;
    if (holder >> 5 === to >> 5) from = holder;
    this.holdings[to] = value;
    if (from === REMAT) {
      const { form } = value!.remat!;
      const operands = value!.remat!.operands.slice();
      operands[0] = to;
      output.push({ form, operands, position });
    } else if (from >= FIRST_SLOT) {
      output.push({ form: load, operands: [to, NO_REGISTER, NO_REGISTER, this.addressOf(from)], position });
    } else output.push({ form: copy, operands: [to, from], position });
  }
}
