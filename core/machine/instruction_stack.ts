import { listFrom, listOf } from "../support/tables.ts";
import type { Instruction } from "./code.ts";

/** Gathers instructions in room that it keeps, as an emptied array would not, and gives them out in exact lists. */
export class InstructionStack {
  readonly #room: Instruction[] = listOf(0);
  length = 0;

  push(instruction: Instruction): void {
    this.#room[this.length++] = instruction;
  }

  top(): Instruction {
    return this.#room[this.length - 1];
  }

  takeFrom(start: number): Instruction[] {
    const taken = listFrom(this.#room, start, this.length);
    this.length = start;
    return taken;
  }

  moveTo(other: InstructionStack, start: number): void {
    for (let i = start; i < this.length; i++) other.#room[other.length++] = this.#room[i];
    this.length = start;
  }
}
