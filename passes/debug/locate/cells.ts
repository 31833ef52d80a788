/**
 * The registers and spill slots in which values are followed, numbered densely as _cells_. Those that keep a value
 * longest come first: slots, then the registers that calls keep.
 *
 * @module
 */

import { displacement, type FrameSlot, make } from "../../../core/machine/code.ts";
import type { Form } from "../../../core/machine/form.ts";
import {
  familyOf,
  familyOfClass,
  FIRST_VIRTUAL,
  hasRegister,
  maskHas,
  NO_REGISTER,
  overlaps,
  type Register,
  type RegisterClass,
  type RegisterSet,
  widthOf,
} from "../../../core/machine/register.ts";
import { intTable, listOf } from "../../../core/support/tables.ts";
import type { NativeLowering } from "../../../core/target/target.ts";
import type { FramePlan } from "../../machine/frame/plan.ts";
import { maskOfClass, setOf } from "../../regalloc/class_masks.ts";
import type { Place } from "../places.ts";
import { dwarfNumberOf, placeOfSlot } from "./frame_places.ts";

export type Cell = number;

export const NO_CELL: Cell = -1;

/** Each block has a table of all cells, so this keeps time and memory linear. Values in further slots are lost. */
const MOST_SLOTS = 256;
/** DWARF has no numbers for the wider vector registers, and calls need not keep their upper parts. */
const WIDEST_REGISTER = 16;

/** What a form that spills or reloads does. */
export interface Transfer {
  readonly kind: "load" | "store";
  /** How much it moves of each register. */
  readonly bytes: number;
  /** How many registers it loads or stores, side by side. */
  readonly count: number;
}

export class Cells {
  readonly transfers = new Map<Form, Transfer>();
  readonly slotCount: number;
  /** By cell: the slot's number, or the register. */
  readonly #owners: number[] = listOf(0);
  readonly #byRegister = intTable(FIRST_VIRTUAL, NO_CELL);
  readonly #byAddress = new Map<number, Cell>();
  readonly #bySlot = new Map<number, Cell>();
  readonly #bySet = new Map<RegisterSet, readonly Cell[]>();
  /** By a register's cell. */
  readonly #places: (Place | undefined)[];
  #hasWideRegisters = false;

  constructor(
    classes: ReadonlySet<RegisterClass>,
    private readonly slots: readonly FrameSlot[],
    private readonly plan: FramePlan,
    private readonly lowering: NativeLowering,
  ) {
    for (const each of classes) this.#addTransfers(each);
    let storable: readonly RegisterClass[] | undefined;
    for (let slot = 0; slot < slots.length && this.count < MOST_SLOTS; slot++) {
      if (slots[slot].kind !== "spill" || plan.addresses[slot] === undefined) continue;
      storable ??= [...new Set(lowering.target.legality.classes.values())];
      this.#addSlot(slot, storable);
    }
    this.slotCount = this.count;
    const kept = setOf(plan.frame.registers.calleeSaved);
    for (const { registers } of classes) for (const each of registers) if (hasRegister(kept, each)) this.#add(each);
    for (const { registers } of classes) for (const each of registers) this.#add(each);
    this.#places = listOf(this.count);
  }

  get count(): number {
    return this.#owners.length;
  }

  ofRegister(register: Register): Cell {
    return register === NO_REGISTER ? NO_CELL : this.#byRegister[register];
  }

  ofSlot(slot: number): Cell {
    return this.#bySlot.get(slot) ?? NO_CELL;
  }

  /** The slot that starts at this address. */
  at(base: Register, offset: number): Cell {
    return this.#byAddress.get(offset * FIRST_VIRTUAL + base) ?? NO_CELL;
  }

  /** The other registers that change with this one, if any can. */
  overlapping(register: Register): readonly Cell[] | undefined {
    if (!this.#hasWideRegisters && widthOf(register) === 1) return undefined;
    return this.where((each) => each !== register && overlaps(each, register));
  }

  /** The registers of which the set has any part. */
  within(set: RegisterSet): readonly Cell[] {
    if (!this.#bySet.has(set)) this.#bySet.set(set, this.where((register) => hasRegister(set, register)));
    return this.#bySet.get(set)!;
  }

  where(isChosen: (register: Register) => boolean): Cell[] {
    const cells: Cell[] = listOf(0);
    for (let cell = this.slotCount; cell < this.count; cell++) if (isChosen(this.#owners[cell])) cells.push(cell);
    return cells;
  }

  /** Outside its class a register may be a scratch one, or one of which calls keep too little. */
  suits(cell: Cell, registers: RegisterClass): boolean {
    if (cell < this.slotCount) return true;
    const register = this.#owners[cell];
    return familyOf(register) === familyOfClass(registers) && maskHas(maskOfClass(registers), register);
  }

  /** Where a debugger finds a value of this class that is in the cell. */
  placeOf(cell: Cell, { bytes, fillsFromTop }: RegisterClass): Place | undefined {
    const { layout, target: { machine } } = this.lowering;
    const owner = this.#owners[cell];
    if (cell < this.slotCount) {
      return placeOfSlot(owner, bytes, !layout.littleEndian && !fillsFromTop, this.plan, machine);
    }
    if (bytes > WIDEST_REGISTER || dwarfNumberOf(machine, owner) < 0) return undefined;
    return this.#places[cell] ??= { kind: "register", number: dwarfNumberOf(machine, owner) };
  }

  #add(register: Register): void {
    if (this.#byRegister[register] !== NO_CELL) return;
    this.#byRegister[register] = this.#owners.push(register) - 1;
    if (widthOf(register) > 1) this.#hasWideRegisters = true;
  }

  /** A slot that is out of a store's reach is written through a scratch register, where the write would not be seen. */
  #addSlot(slot: number, storable: readonly RegisterClass[]): void {
    const { frame, addresses } = this.plan;
    const { base, offset } = addresses[slot];
    const { finish } = this.lowering.target.machine.frame;
    for (const registers of storable) {
      if (registers.bytes > this.slots[slot].size) continue;
      const { store } = frame.registers.movesFor(registers);
      if (finish(make(store, registers.registers[0], base, NO_REGISTER, displacement({ offset })), frame)) return;
    }
    const cell = this.#owners.push(slot) - 1;
    this.#byAddress.set(offset * FIRST_VIRTUAL + base, cell);
    this.#bySlot.set(slot, cell);
  }

  #addTransfers(registers: RegisterClass): void {
    const moves = this.plan.frame.registers.movesFor(registers);
    const { bytes } = registers;
    for (const kind of ["load", "store"] as const) {
      const form = moves[kind];
      if (bytes > (this.transfers.get(form)?.bytes ?? 0)) this.transfers.set(form, { kind, bytes, count: 1 });
      if (form.memory?.pair) this.transfers.set(form.memory.pair, { kind, bytes: form.memory.bytes, count: 2 });
    }
  }
}
