/**
 * Where a function's instructions are, who uses them, and how far down their blocks they may move.
 *
 * @module
 */

import type { Instruction, MemoryInstruction } from "../../../core/ir/instruction.ts";
import type { Value } from "../../../core/ir/value.ts";
import type { Editor } from "../editor.ts";
import { Touch } from "../effects.ts";
import { goesOn } from "../loops/loop.ts";
import { type Address, distance } from "../memory/address.ts";
import { Aliases } from "../memory/alias.ts";

export interface Place {
  readonly block: number;
  readonly index: number;
}

/** How many instructions an access may move past. */
const FARTHEST = 256;
/** How many times a loop is taken to go round. */
const TRIPS = 8;

/** It describes the body that the editor began with. */
export class Survey {
  readonly aliases: Aliases;
  /** By block. */
  readonly phiCounts: readonly number[];
  readonly #places = new Map<Instruction, Place>();
  /** By local. */
  readonly #users: (Instruction[] | undefined)[];

  constructor(readonly editor: Editor) {
    const { blocks, localCount } = editor.parsed.body;
    this.aliases = new Aliases(editor);
    this.phiCounts = blocks.map(({ instructions }) => instructions.findIndex(({ opcode }) => opcode !== "phi"));
    this.#users = new Array<Instruction[] | undefined>(localCount).fill(undefined);
    blocks.forEach(({ instructions }, block) =>
      instructions.forEach((instruction, index) => {
        this.#places.set(instruction, { block, index });
        for (const operand of instruction.operands) {
          if (operand.kind === "local") (this.#users[operand.index] ??= []).push(instruction);
        }
      })
    );
  }

  definitionOf(value: Value): Instruction | undefined {
    return this.aliases.definitionOf(value);
  }

  placeOf(instruction: Instruction): Place {
    return this.#places.get(instruction)!;
  }

  usersOf({ result }: Instruction): readonly Instruction[] {
    return result && this.#users[result.index] || [];
  }

  /** Requires: they are in one block. */
  lastOf<T extends Instruction>(instructions: readonly T[]): T {
    return instructions.reduce((a, b) => this.placeOf(a).index > this.placeOf(b).index ? a : b);
  }

  frequencyOf(block: number): number {
    return TRIPS ** Math.min(8, this.editor.parsed.flow.loopDepth[block]);
  }

  addressOf({ operands }: Instruction): Address {
    return this.aliases.addressOf(operands.at(-1)!);
  }

  /** How many bytes one access lies after another, if that is a constant. */
  distance(from: Instruction, to: Instruction): number | undefined {
    return distance(this.addressOf(from), this.addressOf(to));
  }

  /** Whether the accesses may all happen where the last does. Those in `ignored` move further down themselves. */
  canSink(accesses: readonly MemoryInstruction[], ignored: readonly Instruction[]): boolean {
    const { block, index: end } = this.placeOf(this.lastOf(accesses));
    const { instructions } = this.editor.parsed.body.blocks[block];
    return accesses.every((access) => {
      const { index } = this.placeOf(access);
      const location = this.aliases.locationOf(access);
      const isStore = access.opcode === "store";
      const isInTheWay = (other: Instruction): boolean =>
        isStore && !goesOn(other, this.editor.context) ||
        (this.aliases.touch(other, location) & (isStore ? Touch.both : Touch.write)) !== 0;
      return end - index <= FARTHEST &&
        instructions.slice(index + 1, end).every((other) => ignored.includes(other) || !isInTheWay(other));
    });
  }
}
