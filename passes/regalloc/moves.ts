/**
 * The instructions that an allocator inserts (copies, reloads, spills and rematerializations), and its spill slots.
 *
 * @module
 */

import {
  type Code,
  type Displacement,
  displacement,
  type FrameSlot,
  type Instruction,
  type Operand,
} from "../../core/machine/code.ts";
import type { Form } from "../../core/machine/form.ts";
import type { RegisterFile } from "../../core/machine/machine.ts";
import { NO_REGISTER, type Register, type RegisterClass, widthOf } from "../../core/machine/register.ts";
import { invariant } from "../../core/support/invariant.ts";
import { NO_POSITION } from "../../core/support/refusal.ts";
import { listOf } from "../../core/support/tables.ts";

export class MoveBuilder {
  /** The source position that new instructions get. */
  position = NO_POSITION;
  /** The function's own slots, and then the spill slots. */
  readonly slots: FrameSlot[];
  readonly firstSpillSlot: number;
  readonly #file: RegisterFile;
  /** One object for each spill slot, so that equal moves have identical operands. */
  readonly #addresses: Displacement[] = [];

  constructor(code: Code, file: RegisterFile) {
    this.slots = code.slots.slice();
    this.firstSpillSlot = code.slots.length;
    this.#file = file;
  }

  /** Gives the new slot's number. */
  addSpillSlot(bytes: number): number {
    const slot = this.slots.length;
    this.slots.push({ kind: "spill", size: bytes, align: bytes, offset: 0 });
    this.#addresses.push(displacement({ slot }));
    return slot;
  }

  copy(registers: RegisterClass, to: Register, from: Register): Instruction {
    invariant(widthOf(to) === widthOf(from), "a value stays in registers of one width");
    const operands = listOf<Operand>(2);
    operands[0] = to;
    operands[1] = from;
    return { form: this.#file.movesFor(registers).copy, operands, position: this.position };
  }

  load(registers: RegisterClass, to: Register, slot: number): Instruction {
    return this.#access(this.#file.movesFor(registers).load, to, slot);
  }

  store(registers: RegisterClass, from: Register, slot: number): Instruction {
    return this.#access(this.#file.movesFor(registers).store, from, slot);
  }

  rematerialize(remat: Instruction, to: Register): Instruction {
    const operands = remat.operands.slice();
    operands[0] = to;
    return { form: remat.form, operands, position: this.position };
  }

  /** Folds a reload into its user: changes `operands` to read the slot in place, and gives the form that takes them. */
  foldLoad({ folded }: Form, operands: Operand[], slot: number): Form {
    operands.splice(folded!.operand, 1, NO_REGISTER, NO_REGISTER, this.#addressOf(slot));
    return folded!.form;
  }

  #access(form: Form, register: Register, slot: number): Instruction {
    const operands = listOf<Operand>(4);
    operands[0] = register;
    operands[1] = NO_REGISTER;
    operands[2] = NO_REGISTER;
    operands[3] = this.#addressOf(slot);
    return { form, operands, position: this.position };
  }

  #addressOf(slot: number): Displacement {
    invariant(slot >= this.firstSpillSlot, "a value that is not in a register has a spill slot");
    return this.#addresses[slot - this.firstSpillSlot];
  }
}

/** Spill slots that no live value has, by size. */
export class VacantSlots {
  readonly #bySize = new Map<number, number[]>();

  add(slot: number, bytes: number): void {
    const slots = this.#bySize.get(bytes);
    if (slots === undefined) this.#bySize.set(bytes, [slot]);
    else slots.push(slot);
  }

  /** The one that was vacated last. */
  take(bytes: number): number | undefined {
    return this.#bySize.get(bytes)?.pop();
  }
}
