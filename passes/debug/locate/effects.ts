/**
 * Boils final code down to what it does to the cells.
 *
 * Every write counts, whoever made the instruction. A value is born only where a mark says so, and moves only by copies,
 * spills and reloads. So a pass that rewrites instructions can lose a value, but cannot put it in a wrong place.
 *
 * @module
 */

import {
  type Code,
  type Displacement,
  type Instruction,
  type Operand,
  stepsBase,
  throwingCallOf,
} from "../../../core/machine/code.ts";
import type { Form, RegisterOperand } from "../../../core/machine/form.ts";
import type { Machine } from "../../../core/machine/machine.ts";
import { addRegister, emptySet, hasRegister, NO_REGISTER, type Register } from "../../../core/machine/register.ts";
import type { LinkSymbol } from "../../../core/object/symbol.ts";
import { intTable, listOf } from "../../../core/support/tables.ts";
import type { Home } from "../../regalloc/allocation.ts";
import { setOf } from "../../regalloc/class_masks.ts";
import { type Cell, type Cells, NO_CELL } from "./cells.ts";
import { steppedBaseOf } from "./fused.ts";
import { type Mark, markOf, type Marks, NO_MARK } from "./marks.ts";
import { NO_VALUE, type Values } from "./values.ts";

export enum Effect {
  /** Empties the cell. */
  kill,
  /** Empties the cells of the list that the argument numbers. */
  killList,
  /** The cell, if there is one, has the argument's value. What any cell had of that from an earlier round is gone. */
  define,
  /** The cell has the argument's value, which other cells may have too. */
  hold,
  /** The cell gets what the argument's cell has, as far as so many bytes hold all of that. */
  move,
  /** The block's unwind edge is taken here. */
  unwind,
  /** The code reads the argument's value from the cell. */
  expect,
}

/** An effect is five numbers: its kind, its time, a cell, an argument, and a count of bytes. */
export const STRIDE = 5;

/** Twice a `Point`, so that it can lie within an instruction. */
export type Time = number;

export interface Effects {
  readonly all: readonly number[];
  /** By block, and one more: where its effects start. */
  readonly starts: Int32Array;
  /** The same for the time. */
  readonly times: Int32Array;
  readonly lists: readonly (readonly Cell[])[];
  /** What does not survive on the way to a landing pad. */
  readonly lostInUnwinding: readonly Cell[];
}

/** Where a block's parameter is as the block starts. */
export interface Arrival extends Home {
  readonly parameter: Register;
}

/** What is known of a function's final instructions. */
export interface Knowledge {
  readonly marks: Marks;
  readonly values: Values;
  readonly cells: Cells;
  /** By the mark of a block's first instruction. */
  readonly arrivals: ReadonlyMap<Mark, readonly Arrival[]>;
  readonly machine: Machine;
  /** Adds the `expect` effects. */
  readonly isChecked: boolean;
}

export function effectsOf(code: Code, known: Knowledge): Effects {
  return new Reader(code.blocks, known).read();
}

/** Whether an instruction gives the results that its origin gave. Inline assembly may have been cut up. */
function standsFor(form: Form, origin: Form): boolean {
  return form === origin || form.defCount === origin.defCount && !origin.isInlineAssembly;
}

/** The first of the instructions that were put just before a return, as those that clear registers are; or -1. */
function clearingIn(instructions: readonly Instruction[]): number {
  let at = instructions.length - 1;
  if (at < 0 || instructions[at].form.control !== "return") return -1;
  const exit = markOf(instructions[at]);
  let first = -1;
  for (; at >= 0; at--) {
    const mark = markOf(instructions[at]);
    if (mark !== exit && mark !== NO_MARK) break;
    if (mark === NO_MARK && instructions[at].form.unwind === undefined) first = at;
  }
  return first;
}

class Reader {
  readonly #all: number[] = listOf(0);
  readonly #lists: (readonly Cell[])[] = listOf(0);
  /** By mark: the time of its last instruction in the current block. That one gives the results. */
  readonly #lastTimes: Int32Array;
  /** The registers that the unwinder sets. */
  readonly #thrown = emptySet();
  /** By label. */
  #runs: Map<LinkSymbol | undefined, readonly Instruction[]> | undefined;
  #everything: readonly Cell[] | undefined;
  #framed: readonly Cell[] | undefined;
  /** A pass has put an instruction that writes registers after the last marked one. */
  #isDisturbed = false;
  #time: Time = 0;

  constructor(private readonly blocks: Code["blocks"], private readonly known: Knowledge) {
    this.#lastTimes = intTable(known.marks.origins.length);
  }

  read(): Effects {
    const { blocks } = this;
    const starts = intTable(blocks.length + 1);
    const times = intTable(blocks.length + 1);
    // Until a window opens, the arguments' registers have other names.
    if (!this.known.machine.frame.window) this.#receiveArguments(blocks[0].instructions);
    let hasUnwinding = false;
    for (let index = 0; index < blocks.length; index++) {
      const thrower = throwingCallOf(blocks[index]);
      hasUnwinding ||= thrower >= 0;
      this.#readBlock(blocks[index].instructions, thrower, index > 0);
      starts[index + 1] = this.#all.length;
      times[index + 1] = this.#time;
    }
    const { cells, machine } = this.known;
    const kept = setOf(machine.registers.calleeSaved);
    const isLost = (register: Register): boolean => !hasRegister(kept, register) || hasRegister(this.#thrown, register);
    return {
      all: this.#all,
      starts,
      times,
      lists: this.#lists,
      lostInUnwinding: hasUnwinding ? cells.where(isLost) : [],
    };
  }

  #add(kind: Effect, time: Time, cell: Cell, argument = 0, bytes = 0): void {
    this.#all.push(kind, time, cell, argument, bytes);
  }

  /** Arguments are in their registers from the entry on, though the instruction that names them follows the prologue. */
  #receiveArguments(entry: readonly Instruction[]): void {
    const receiver = entry.find(({ form }) => form.receives);
    const origin = receiver && this.known.marks.origins[markOf(receiver)];
    if (origin) this.#define(receiver, origin, 0, true);
  }

  #readBlock(instructions: readonly Instruction[], thrower: number, mayLand: boolean): void {
    const { marks, arrivals } = this.known;
    for (let i = 0; i < instructions.length; i++) {
      const mark = markOf(instructions[i]);
      if (mark !== NO_MARK) this.#lastTimes[mark] = this.#time + 2 * i;
    }
    this.#isDisturbed = false;
    const clearing = clearingIn(instructions);
    let previous = NO_MARK;
    // An instruction that has moved into a delay slot no longer starts its block.
    let vacated = NO_MARK;
    for (let i = 0; i < instructions.length; i++, this.#time += 2) {
      const instruction = instructions[i];
      const { form, operands } = instruction;
      const mark = markOf(instruction);
      const isTrusted = mark !== NO_MARK && !marks.isMerged(mark);
      const arriving = mark === NO_MARK || mark === vacated ? undefined : arrivals.get(mark);
      if (form.delaySlot === "vacated") vacated = mark;
      if (arriving) this.#arrive(arriving, isTrusted && !this.#isDisturbed && mark !== previous);
      if (mark !== NO_MARK) previous = mark;
      this.#isDisturbed = mark === NO_MARK && (this.#isDisturbed || form.defCount > 0 || i === clearing);
      if (form.unwind !== undefined) continue;

      const origin = mark === NO_MARK ? undefined : marks.origins[mark];
      if (this.known.isChecked && isTrusted && origin?.form === form) this.#expect(instruction, origin);
      if (i === clearing) this.#killAll(this.#time + 2);
      this.#write(instruction, origin);
      if (i === thrower) this.#add(Effect.unwind, this.#time + 2, NO_CELL);
      if (origin === undefined) continue;
      const givesResults = isTrusted && this.#lastTimes[mark] === this.#time && standsFor(form, origin.form);
      this.#define(instruction, origin, this.#time + 2, givesResults);
      if (!form.receives || !mayLand) continue;
      for (let k = 0; k < form.defCount; k++) addRegister(this.#thrown, operands[form.registers[k]] as Register);
    }
  }

  #arrive(arrivals: readonly Arrival[], isTrusted: boolean): void {
    const { cells, values } = this.known;
    for (let i = 0; i < arrivals.length; i++) {
      const { parameter, register, slot } = arrivals[i];
      const value = values.bornIn(parameter);
      if (value === NO_VALUE) continue;
      const home = cells.ofSlot(slot);
      this.#add(Effect.define, this.#time, isTrusted ? cells.ofRegister(register) : NO_CELL, value);
      if (isTrusted && home !== NO_CELL) this.#add(Effect.hold, this.#time, home, value);
    }
  }

  #define({ form, operands }: Instruction, origin: Instruction, time: Time, givesResults: boolean): void {
    for (let k = 0; k < origin.form.defCount; k++) {
      const register = givesResults ? operands[form.registers[k]] : NO_REGISTER;
      this.#giveBirth(origin.operands[origin.form.registers[k]], register, time);
    }
    const base = steppedBaseOf(origin);
    if (base >= 0) {
      this.#giveBirth(origin.operands[base], givesResults && form === origin.form ? operands[base] : NO_REGISTER, time);
    }
  }

  #giveBirth(virtual: Operand, physical: Operand, time: Time): void {
    const value = this.known.values.bornIn(virtual as Register);
    if (value !== NO_VALUE) this.#add(Effect.define, time, this.known.cells.ofRegister(physical as Register), value);
  }

  /** The allocator or a peephole may have exchanged operands that commute, and rematerialized values have no names. */
  #expect({ form, operands }: Instruction, origin: Instruction): void {
    if (form.commutes !== undefined || form.isInlineAssembly || steppedBaseOf(origin) >= 0) return;
    for (const index of form.registers.slice(form.defCount)) {
      const value = this.known.values.of(origin.operands[index] as Register);
      const cell = this.known.cells.ofRegister(operands[index] as Register);
      if (value !== NO_VALUE && cell !== NO_CELL) this.#add(Effect.expect, this.#time, cell, value);
    }
  }

  /** Adds all that the instruction overwrites. */
  #write(instruction: Instruction, origin: Instruction | undefined): void {
    const { form, operands } = instruction;
    const { cells, machine: { outlining } } = this.known;
    // A debugger may stop between the lines of a template. It finds a caller's frame by the last byte of the call.
    const time = this.#time + (form.template.mostStatements > 1 ? 0 : form.control === "call" ? 1 : 2);
    if (origin?.form.control === "return") this.#killList(time, this.#framed ??= this.#lostWithFrame());
    if (form === outlining?.call || form === outlining?.callOfCall) {
      return this.#callOutlined(instruction, origin, time);
    }
    if (form.isCopy) {
      const { bytes } = (form.operands[0] as RegisterOperand).class;
      return this.#move(operands[0] as Register, cells.ofRegister(operands[1] as Register), bytes, time);
    }
    if (form.clobbers !== undefined) this.#killList(time, cells.within(form.clobbers));
    if (form.firstDisplacement >= 0 && this.#access(instruction, origin, time)) return;
    // The frame's code may name the registers that it writes as uses. A prologue writes none that holds a value.
    const isDoubtful = origin
      ? origin.form.control === "return"
      : markOf(instruction) !== NO_MARK && form.defCount === 0 && form.firstDisplacement < 0;
    const count = isDoubtful ? form.registers.length : form.defCount;
    for (let k = 0; k < count; k++) this.#kill(operands[form.registers[k]] as Register, time);
  }

  /** A run that was outlined only overwrites, since a debugger that stops in it sees this frame halfway. */
  #callOutlined({ form, operands }: Instruction, origin: Instruction | undefined, time: Time): void {
    const all = this.#all;
    const first = all.length;
    this.#runs ??= new Map(this.blocks.map(({ label, instructions }) => [label, instructions]));
    for (const each of this.#runs.get((operands[0] as Displacement).symbol)!) this.#write(each, undefined);
    for (let at = first; at < all.length; at += STRIDE) {
      if (all[at] === Effect.move) all[at] = Effect.kill;
      all[at + 1] = time;
    }
    // A call that ends the run has become a jump.
    if (form !== this.known.machine.outlining!.callOfCall) return;
    if (origin?.form.clobbers) this.#killList(time, this.known.cells.within(origin.form.clobbers));
    else this.#killAll(time);
  }

  /** Adds what the instruction does through its address. Tells whether that covers its defs. */
  #access(
    { form, operands }: Instruction,
    origin: Instruction | undefined,
    time: Time,
  ): boolean {
    const { cells } = this.known;
    const at = form.firstDisplacement;
    if (at < 2) return false;
    const base = operands[at - 2] as Register;
    const { offset, mode } = operands[at] as Displacement;
    if (stepsBase(operands[at] as Displacement)) this.#kill(base, time);
    if (cells.slotCount === 0 || base === NO_REGISTER || operands[at - 1] !== NO_REGISTER) return false;
    const transfer = cells.transfers.get(form);
    if (transfer === undefined) {
      if (form.memory?.kind === "load" || form === origin?.form.folded?.form) return false;
      this.#killCell(cells.at(base, offset), time);
      if (form.memory?.isPair) this.#killCell(cells.at(base, offset + form.memory.bytes / 2), time);
      return false;
    }
    for (let k = 0; k < transfer.count; k++) {
      const register = operands[k] as Register;
      const slot = mode === "" ? cells.at(base, offset + k * transfer.bytes) : NO_CELL;
      if (transfer.kind === "load") this.#move(register, slot, transfer.bytes, time);
      else if (slot !== NO_CELL) this.#add(Effect.move, time, slot, cells.ofRegister(register), transfer.bytes);
    }
    return true;
  }

  #move(to: Register, from: Cell, bytes: number, time: Time): void {
    const { cells } = this.known;
    const cell = cells.ofRegister(to);
    if (cell !== NO_CELL) this.#add(Effect.move, time, cell, from, bytes);
    this.#killList(time, cells.overlapping(to));
  }

  #kill(register: Register, time: Time): void {
    if (register === NO_REGISTER) return;
    const { cells } = this.known;
    this.#killCell(cells.ofRegister(register), time);
    this.#killList(time, cells.overlapping(register));
  }

  #killCell(cell: Cell, time: Time): void {
    if (cell !== NO_CELL) this.#add(Effect.kill, time, cell);
  }

  #killList(time: Time, list: readonly Cell[] | undefined): void {
    if (list !== undefined && list.length > 0) this.#add(Effect.killList, time, NO_CELL, this.#lists.push(list) - 1);
  }

  #killAll(time: Time): void {
    this.#killList(time, this.#everything ??= Array.from({ length: this.known.cells.count }, (_, cell) => cell));
  }

  /** An epilogue releases the slots, and may restore registers that it has only as a mask or a range. */
  #lostWithFrame(): readonly Cell[] {
    const { cells, machine } = this.known;
    const slots = Array.from({ length: cells.slotCount }, (_, cell) => cell);
    return slots.concat(cells.within(setOf(machine.registers.calleeSaved)));
  }
}
