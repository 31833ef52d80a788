/**
 * A body's instructions as one numbered list, and the work that may still be spent on its variables.
 *
 * @module
 */

import { type Body, type Instruction, terminatorOf } from "../../../core/ir/instruction.ts";
import { analyzeControlFlow, type ControlFlow } from "../../../core/support/control_flow.ts";
import type { Position } from "../../../core/support/refusal.ts";
import { intTable, listOf, NO_ITEMS, pushAt } from "../../../core/support/tables.ts";

/** Counts the instructions of the reachable blocks, in dominator preorder. */
export type Step = number;
export const NO_STEP: Step = -1;

/** Each step has two: one before its instruction, and one after. */
export type Moment = number;

export function before(step: Step): Moment {
  return 2 * step;
}

export function after(step: Step): Moment {
  return 2 * step + 1;
}

export function stepAt(moment: Moment): Step {
  return moment >> 1;
}

/** A unit of work is about one look-up. Real functions take a tenth of this or less. */
const WORK_FOR_ANY_FUNCTION = 2_000_000;
const WORK_PER_STEP = 200;

export class Steps {
  readonly flow: ControlFlow;
  /** By step. */
  readonly instructions: Instruction[] = [];
  /** By step. */
  readonly blockOf: number[] = [];
  /** By block. */
  readonly firstOf: Int32Array;
  /** By local: the instruction that gives it. */
  readonly definitions: (Instruction | undefined)[];
  readonly #byPosition = new Map<Position, Step>();
  #frontiers: (number[] | undefined)[] | undefined;
  #hasFrontiers = false;
  #workLeft: number;

  constructor({ blocks, localCount }: Body, recordCount: number) {
    this.flow = analyzeControlFlow(blocks.map((block) => terminatorOf(block).targets));
    this.firstOf = intTable(blocks.length);
    this.definitions = listOf(localCount);
    for (const block of this.flow.order) {
      const { instructions } = blocks[block];
      this.firstOf[block] = this.instructions.length;
      for (let i = 0; i < instructions.length; i++) {
        const { position, result } = instructions[i];
        if (!this.#byPosition.has(position)) this.#byPosition.set(position, this.instructions.length);
        if (result !== undefined) this.definitions[result.index] = instructions[i];
        this.instructions.push(instructions[i]);
        this.blockOf.push(block);
      }
    }
    this.#workLeft = WORK_FOR_ANY_FUNCTION + WORK_PER_STEP * (this.instructions.length + recordCount);
  }

  at(position: Position): Step {
    return this.#byPosition.get(position) ?? NO_STEP;
  }

  /** Whether there was that much work left. Once there is not, the remaining variables are unavailable. */
  spend(work: number): boolean {
    return (this.#workLeft -= work) >= 0;
  }

  /** The block's dominance frontier, unless finding it is too much work. */
  frontierOf(block: number): readonly number[] | undefined {
    this.#frontiers ??= this.#findFrontiers();
    return this.#hasFrontiers ? this.#frontiers[block] ?? NO_ITEMS : undefined;
  }

  /** As Cooper, Harvey and Kennedy do. */
  #findFrontiers(): (number[] | undefined)[] {
    const { order, predecessors, dominator } = this.flow;
    const frontiers = listOf<number[] | undefined>(predecessors.length);
    const lastAdded = intTable(predecessors.length, -1);
    for (const join of order) {
      for (let block of predecessors[join]) {
        for (; block !== dominator[join] && lastAdded[block] !== join; block = dominator[block]) {
          if (!this.spend(1)) return frontiers;
          lastAdded[block] = join;
          pushAt(frontiers, block, join);
        }
      }
    }
    this.#hasFrontiers = true;
    return frontiers;
  }
}
