/**
 * The parallel-move resolver: turns simultaneous moves into a sequence of instructions.
 *
 * A move is made once nothing still reads its destination. What is left then forms cycles. Each is broken by setting
 * a source aside, in a free register or else in a spare slot. With r3 free:
 *
 *     all at once      in sequence
 *
 *     r0 <- r1         r2 = r0     nothing reads r2
 *     r1 <- r0         r3 = r0     r0 and r1 wait for each other, so r0 is set aside
 *     r2 <- r0         r0 = r1
 *                      r1 = r3
 *
 * Reads and writes are counted by _cell_: a register unit, or a slot. So a move into a pair waits for the readers of
 * both its halves, and may need two of them set aside.
 *
 * A move into a slot from anywhere but a register goes through a free register, or one that is borrowed and given back.
 *
 * Requires: two destinations are disjoint, or else they are the same and get the same value.
 *
 * @module
 */

import { InstructionStack } from "../../../core/machine/instruction_stack.ts";
import {
  bankOf,
  cheapestIn,
  familyOfClass,
  firstUnitOf,
  maskHas,
  NO_REGISTER,
  overlaps,
  type Register,
  type RegisterClass,
  UNIT_COUNT,
  type UnitMask,
  unitMaskAt,
  unitsOf,
  widthOf,
  widthOfClass,
} from "../../../core/machine/register.ts";
import { groupBy } from "../../../core/support/collections.ts";
import { invariant } from "../../../core/support/invariant.ts";
import { intTable, listOf } from "../../../core/support/tables.ts";
import type { MoveBuilder } from "../moves.ts";
import type { Banks } from "./banks.ts";
import { hold, holderOf, type Holdings, holds, nothingKnown } from "./holdings.ts";
import type { Value } from "./live_ranges.ts";
import { inSlot, isRegister, isSlot, type Location, type Move, REMAT, slotOf } from "./locations.ts";
import type { Point } from "./program_points.ts";

function firstCellOf(location: Location): number {
  return isSlot(location) ? UNIT_COUNT + slotOf(location) : firstUnitOf(location);
}

function cellCountOf(location: Location): number {
  return location === REMAT ? 0 : isSlot(location) ? 1 : widthOf(location);
}

/** Whether each move writes a register of its own that no other reads, which is by far the commonest case. */
function areIndependent(moves: readonly Move[]): boolean {
  if (moves.length === 1) return isRegister(moves[0].to);
  // Banks share the bits of these masks. That only sends some moves the long way.
  let written: UnitMask = 0;
  let read: UnitMask = 0;
  for (let i = 0; i < moves.length; i++) {
    const { to, from } = moves[i];
    if (!isRegister(to) || (written & unitsOf(to)) !== 0) return false;
    written |= unitsOf(to);
    if (isRegister(from)) read |= unitsOf(from);
  }
  return (written & read) === 0;
}

export class ParallelMoves {
  /** The instructions of the block that is being written. */
  readonly output = new InstructionStack();
  /** What the registers hold at the end of `output`. */
  holdings: Holdings = listOf(0);
  /** By cell: how many pending moves read it. */
  private readers: Int32Array;
  /** By cell: the pending move that writes it. */
  private readonly writers: (Move | undefined)[];
  private pendingCount = 0;
  /** Where the pending moves' destinations are live. */
  private point: Point = 0;
  private readonly bankCount: number;
  /** The slots in which sources are set aside. */
  private readonly asideSlots: Location[] = [];
  /** The slots that keep a borrowed register's contents: one of each size. */
  private readonly borrowSlots: Location[] = [];
  /** Those of the function's values. They are listed only if a register is borrowed. */
  private classes: ReadonlySet<RegisterClass> | undefined;

  constructor(readonly builder: MoveBuilder, private readonly banks: Banks, private readonly values: readonly Value[]) {
    this.readers = intTable(UNIT_COUNT + builder.slots.length);
    this.writers = listOf(this.readers.length);
    let lastBank = -1;
    for (let i = 0; i < values.length; i++) lastBank = Math.max(lastBank, values[i].class.bank);
    this.bankCount = lastBank + 1;
  }

  nothingKnown(): Holdings {
    return nothingKnown(this.bankCount);
  }

  /** Adds the moves to `output`. `point` is where their destinations are live. */
  write(moves: readonly Move[], point: Point): void {
    this.point = point;
    if (areIndependent(moves)) {
      for (let i = 0; i < moves.length; i++) if (this.isNeeded(moves[i])) this.emitMove(moves[i].to, moves[i]);
      return;
    }
    for (let i = 0; i < moves.length; i++) this.addPending(moves[i]);
    // Stores go first, while the most registers are free.
    for (let i = 0; i < moves.length; i++) if (isSlot(moves[i].to)) this.writeChain(firstCellOf(moves[i].to));
    for (let i = 0; i < moves.length; i++) this.writeChain(firstCellOf(moves[i].to));
    if (this.pendingCount > 0) this.breakCycles(moves);
    invariant(this.pendingCount === 0, "every parallel move is made");
  }

  private isNeeded({ to, from, value }: Move): boolean {
    return to !== from && !(isRegister(to) && holds(this.holdings, to, value));
  }

  private addPending(move: Move): void {
    if (!this.isNeeded(move)) return;
    const { to, from } = move;
    const first = firstCellOf(to);
    const twin = this.writers[first];
    if (twin !== undefined && twin.to === to) return;
    const end = first + cellCountOf(to);
    for (let cell = first; cell < end; cell++) {
      invariant(this.writers[cell] === undefined, "parallel moves do not write overlapping registers");
      this.writers[cell] = move;
    }
    this.countReaders(from, 1);
    this.pendingCount++;
  }

  private removePending({ to, from }: Move): void {
    const first = firstCellOf(to);
    const end = first + cellCountOf(to);
    for (let cell = first; cell < end; cell++) this.writers[cell] = undefined;
    this.countReaders(from, -1);
    this.pendingCount--;
  }

  private countReaders(location: Location, change: number): void {
    const first = firstCellOf(location);
    const end = first + cellCountOf(location);
    for (let cell = first; cell < end; cell++) this.readers[cell] += change;
  }

  private isRead(location: Location): boolean {
    const first = firstCellOf(location);
    const end = first + cellCountOf(location);
    for (let cell = first; cell < end; cell++) if (this.readers[cell] > 0) return true;
    return false;
  }

  /** Makes the move that writes a cell, if it is ready; then the move that writes that one's source, and so on. */
  private writeChain(cell: number): void {
    let move = this.writers[cell];
    while (move !== undefined && !this.isRead(move.to)) {
      this.emitMove(move.to, move);
      this.removePending(move);
      if (move.from === REMAT) return;
      const source = firstCellOf(move.from);
      for (let part = 1; part < cellCountOf(move.from); part++) this.writeChain(source + part);
      move = this.writers[source];
    }
  }

  /** Makes each move that is still pending, having set aside whatever reads its destination. */
  private breakCycles(moves: readonly Move[]): void {
    const pending = moves.filter((move) => this.isPending(move));
    const bySource = groupBy(pending, ({ from }) => from);
    const fromRegisters = pending.filter(({ from }) => isRegister(from));
    for (const { to } of moves) {
      if (this.writers[firstCellOf(to)] === undefined) continue;
      for (const reader of isSlot(to) ? bySource.get(to) ?? [] : fromRegisters) {
        const blocks = isSlot(to) ? reader.from === to : overlaps(reader.from, to);
        if (blocks && this.isPending(reader)) this.setAside(reader);
      }
      this.writeChain(firstCellOf(to));
    }
  }

  private isPending(move: Move): boolean {
    return this.writers[firstCellOf(move.to)] === move;
  }

  /** Copies a move's source to where no pending move writes, and has the move read that. */
  private setAside(move: Move): void {
    const free = this.freeRegister(move.class, false);
    const aside = free !== NO_REGISTER ? free : this.unreadSlot(this.asideSlots, move.class.bytes);
    this.emitMove(aside, move);
    this.countReaders(move.from, -1);
    this.countReaders(aside, 1);
    move.from = aside;
  }

  /** Brings a move's value to `to`, through a register if neither end is one. */
  private emitMove(to: Location, { from, class: registers, value }: Move): void {
    if (isRegister(to)) return this.fetch(to, from, registers, value);
    if (isRegister(from)) return this.output.push(this.builder.store(registers, from, slotOf(to)));
    const free = this.freeRegister(registers, true);
    if (free !== NO_REGISTER) return this.storeThrough(free, to, from, registers, value);

    const borrowed = cheapestIn(registers, this.banks.allocatable.of(registers));
    const { register: saved, class: widest } = this.widestAround(borrowed);
    const slot = slotOf(this.unreadSlot(this.borrowSlots, widest.bytes));
    this.output.push(this.builder.store(widest, saved, slot));
    this.storeThrough(borrowed, to, from, registers, value);
    this.output.push(this.builder.load(widest, saved, slot));
    hold(this.holdings, saved, undefined);
  }

  private storeThrough(scratch: Register, to: Location, from: Location, registers: RegisterClass, value: Value): void {
    if (!holds(this.holdings, scratch, value)) this.fetch(scratch, from, registers, value);
    this.output.push(this.builder.store(registers, scratch, slotOf(to)));
  }

  /** Brings a value into a register with one instruction. */
  private fetch(to: Register, from: Location, registers: RegisterClass, value: Value): void {
    const { builder, output } = this;
    if (from === REMAT) output.push(builder.rematerialize(value.remat!, to));
    else {
      // A copy beats a load.
      const source = isSlot(from) ? holderOf(this.holdings, value, to) : from;
      output.push(
        source === NO_REGISTER ? builder.load(registers, to, slotOf(from)) : builder.copy(registers, to, source),
      );
    }
    hold(this.holdings, to, value);
  }

  /**
   * A register that no pending move reads, and that is dead once all are made; or `NO_REGISTER`. If it is needed only
   * `briefly`, one that a pending move will overwrite is as good.
   */
  private freeRegister(registers: RegisterClass, briefly: boolean): Register {
    const interference = this.banks.interference(registers.bank);
    const usable = this.banks.allocatable.of(registers) & ~interference.unusedCalleeSaved(familyOfClass(registers));
    const busy = interference.busyAt(this.point);
    const isFree = (register: Register): boolean => {
      for (let part = 0; part < widthOf(register); part++) {
        const isWritten = this.writers[firstCellOf(register) + part] !== undefined;
        if (isWritten ? !briefly : (busy & unitMaskAt(register, part)) !== 0) return false;
      }
      return true;
    };
    return registers.registers.find((each) => maskHas(usable, each) && !this.isRead(each) && isFree(each)) ??
      NO_REGISTER;
  }

  /** The register and the class that save all that any of the function's values could have in this register. */
  private widestAround(register: Register): { readonly register: Register; readonly class: RegisterClass } {
    this.classes ??= new Set(this.values.map((value) => value.class));
    let widest: { register: Register; class: RegisterClass } | undefined;
    for (const each of this.classes) {
      if (each.bank !== bankOf(register) || widthOfClass(each) < widthOf(register)) continue;
      const isWider = widthOfClass(each) > widthOf(register);
      const around = isWider ? each.registers.find((other) => overlaps(other, register)) : register;
      if (around !== undefined && each.bytes > (widest?.class.bytes ?? 0)) widest = { register: around, class: each };
    }
    return widest!;
  }

  /** A slot of this size from the pool that no pending move reads. The pool grows if it has none. */
  private unreadSlot(pool: Location[], bytes: number): Location {
    const { builder } = this;
    const found = pool.find((slot) => builder.slots[slotOf(slot)].size === bytes && !this.isRead(slot));
    if (found !== undefined) return found;
    const slot = inSlot(builder.addSpillSlot(bytes));
    const readers = intTable(this.readers.length + 1);
    readers.set(this.readers);
    this.readers = readers;
    this.writers.push(undefined);
    pool.push(slot);
    return slot;
  }
}
