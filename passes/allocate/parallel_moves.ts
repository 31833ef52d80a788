/**
 * Turns simultaneous moves into instructions.
 *
 * A move is made once nothing still reads its destination. What is left forms cycles, each broken through
 * a free register or else a spare slot. A move into a slot from anywhere but a register goes through a
 * free register, or one that is borrowed and given back. Within a block it remembers which value each
 * register was last given, and does not fetch that again.
 *
 * Requires: no destination appears twice.
 *
 * @module
 */

import { displacement, type FrameSlot, type Instruction, type Operand } from "../../core/machine/code.ts";
import type { RegisterFile } from "../../core/machine/machine.ts";
import { FIRST_VIRTUAL, NO_REGISTER, type Register, type RegisterClass } from "../../core/machine/register.ts";
import { NO_POSITION } from "../../core/refusal.ts";
import { type Banks, firstIn } from "./banks.ts";
import type { Value } from "./ranges.ts";
import { addSpillSlot } from "./spill_slots.ts";
import type { Point } from "./timeline.ts";

/** A physical register, `FIRST_SLOT` plus a slot's number, or `RECIPE`. */
export type Location = number;

export const FIRST_SLOT: Location = FIRST_VIRTUAL;
export const RECIPE: Location = -2;

export interface Move {
  readonly to: Location;
  from: Location;
  readonly value: Value;
  readonly class: RegisterClass;
}

export function slotAddress(slot: number): Operand[] {
  return [NO_REGISTER, NO_REGISTER, displacement({ slot })];
}

export class MoveWriter {
  /** Where instructions go, and the position that they get. */
  output: Instruction[] = [];
  position = NO_POSITION;
  /** By register: the value that it is known to hold. */
  readonly holds = new Array<Value | undefined>(FIRST_VIRTUAL).fill(undefined);
  /** By bank: the registers that must be left alone. */
  private readonly taken = [0, 0, 0, 0];
  private readonly widest: (RegisterClass | undefined)[] = [];
  private readonly spareSlots = new Map<number, Location>();

  constructor(
    private readonly file: RegisterFile,
    private readonly banks: Banks,
    private readonly values: readonly Value[],
    private readonly slots: FrameSlot[],
  ) {}

  /** `point` is where the destinations are live. */
  write(moves: readonly Move[], point: Point): void {
    const only = moves[0];
    if (moves.length === 1 && (only.to < FIRST_SLOT || isRegister(only.from))) {
      if (!this.isDone(only)) this.transfer(only.to, only.from, only.class, only.value);
      return;
    }
    const pending = moves.filter((move) => !this.isDone(move));
    if (pending.length === 0) return;
    const readers = new Map<Location, Move[]>(),
      unread = new Map<Location, number>(),
      writers = new Map<Location, Move>();
    for (const { class: { bank } } of pending) this.taken[bank] = this.banks.occupancy(bank).busy.at(point);
    for (const move of pending) {
      writers.set(move.to, move);
      unread.set(move.from, (unread.get(move.from) ?? 0) + 1);
      if (!readers.get(move.from)?.push(move)) readers.set(move.from, [move]);
      if (move.to < FIRST_SLOT) this.taken[move.to >> 5] &= ~(1 << move.to);
    }
    // Stores go first, while the most registers are free.
    const ready = pending.filter(({ to }) => !unread.has(to));
    ready.sort((a, b) => Number(b.to >= FIRST_SLOT) - Number(a.to >= FIRST_SLOT));
    for (let next = 0, stuck = 0; writers.size > 0; next++) {
      if (next === ready.length) {
        while (!writers.has(pending[stuck].to)) stuck++;
        const { to } = pending[stuck];
        this.setAside(readers.get(to)!.find((reader) => writers.has(reader.to))!, unread);
        ready.push(pending[stuck]);
      }
      const move = ready[next], { to, from } = move;
      if (to >= FIRST_SLOT && !isRegister(from)) this.relay(to, move, unread);
      else this.transfer(to, from, move.class, move.value);
      writers.delete(to);
      if (to < FIRST_SLOT) this.taken[to >> 5] |= 1 << to;
      unread.set(from, unread.get(from)! - 1);
      if (unread.get(from) === 0 && writers.has(from)) ready.push(writers.get(from)!);
    }
  }

  private isDone({ to, from, value }: Move): boolean {
    return to === from || to < FIRST_SLOT && this.holds[to] === value;
  }

  /** Breaks a cycle by moving a source out of the way. */
  private setAside(move: Move, unread: Map<Location, number>): void {
    const free = this.freeRegister(move.class, unread);
    const aside = free !== NO_REGISTER ? free : this.spareSlot(move.class.bytes);
    if (aside >= FIRST_SLOT && move.from >= FIRST_SLOT) this.relay(aside, move, unread);
    else this.transfer(aside, move.from, move.class, move.value);
    unread.set(move.from, 0);
    unread.set(move.from = aside, 1);
  }

  private relay(to: Location, { from, class: registers, value }: Move, unread: ReadonlyMap<Location, number>): void {
    const free = this.freeRegister(registers, unread);
    const via = free !== NO_REGISTER ? free : firstIn(registers, this.banks.maskOf(registers)), held = this.holds[via];
    const widest = free !== NO_REGISTER ? registers : this.widestClass(registers.bank);
    if (free === NO_REGISTER) this.transfer(this.spareSlot(-widest.bytes), via, widest, undefined);
    if (held !== value) this.transfer(via, from, registers, value);
    this.transfer(to, via, registers, value);
    if (free === NO_REGISTER) this.transfer(via, this.spareSlot(-widest.bytes), widest, undefined);
  }

  private freeRegister(registers: RegisterClass, unread: ReadonlyMap<Location, number>): Register {
    const { bank } = registers, free = this.banks.maskOf(registers) & ~this.taken[bank] & ~this.banks.unsaved(bank);
    return registers.registers.find((register) => (free >>> register & 1) === 1 && !unread.get(register)) ??
      NO_REGISTER;
  }

  private widestClass(bank: number): RegisterClass {
    return this.widest[bank] ??= this.values.map((value) => value.class).filter((registers) => registers.bank === bank)
      .reduce((a, b) => b.bytes > a.bytes ? b : a);
  }

  /** Cycles and borrowed registers each need their own, so the latter ask with the size negated. */
  private spareSlot(key: number): Location {
    let slot = this.spareSlots.get(key);
    if (slot === undefined) {
      this.spareSlots.set(key, slot = FIRST_SLOT + addSpillSlot(this.slots, Math.abs(key)));
    }
    return slot;
  }

  /** One instruction: `to` or `from` is a register. */
  private transfer(to: Location, from: Location, registers: RegisterClass, value: Value | undefined): void {
    const { output, position } = this, { copy, load, store } = this.file.movesFor(registers);
    if (to >= FIRST_SLOT) {
      output.push({ form: store, operands: [from, ...slotAddress(to - FIRST_SLOT)], position });
      return;
    }
    this.holds[to] = value;
    if (from === RECIPE) {
      const { form, operands } = value!.recipe!;
      output.push({ form, operands: operands.with(0, to), position });
    } else if (from >= FIRST_SLOT) {
      output.push({ form: load, operands: [to, ...slotAddress(from - FIRST_SLOT)], position });
    } else output.push({ form: copy, operands: [to, from], position });
  }
}

function isRegister(location: Location): boolean {
  return location >= 0 && location < FIRST_SLOT;
}
