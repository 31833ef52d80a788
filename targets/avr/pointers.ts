/**
 * Makes the most of the two pointer registers that are not the frame's.
 *
 * @module
 */

import {
  type Code,
  type Displacement,
  foldSteps,
  groupBy,
  type Instruction,
  makeAt,
  type Operand,
  type Stepping,
  withBlocks,
  withInstructions,
} from "../kit/mod.ts";
import type { ThroughPointer } from "./patterns/memory.ts";
import { X, Z } from "./registers.ts";

/** An access's address follows its one value. */
const BASE = 1;
const DISPLACEMENT = 3;

/** In a block that follows several pointers, one that needs no displacement gets X, and no longer takes turns in Z. */
function shareOut(instructions: readonly Instruction[], isInLoop: boolean): readonly Instruction[] {
  const twinOf = ({ form }: Instruction): ThroughPointer["throughX"] | undefined =>
    (form.targetTraits as Partial<ThroughPointer> | undefined)?.throughX;
  const byPointer = groupBy(instructions.filter(twinOf), ({ operands }): Operand => operands[BASE]);
  const isPlain = ({ operands }: Instruction): boolean => (operands[DISPLACEMENT] as Displacement).offset === 0;
  const isByte = ({ form }: Instruction): boolean => form.memory!.bytes === 1;
  const chosen = byPointer.size < 2
    ? undefined
    : [...byPointer.values()].findLast((accesses) =>
      accesses.every((each) => isPlain(each) && (isInLoop || isByte(each)))
    );
  if (!chosen) return instructions;
  const moved = new Set(chosen);
  return instructions.map((each) => moved.has(each) ? makeAt(each.position, twinOf(each)!, ...each.operands) : each);
}

/** Runs before allocation. */
export function sharePointers(code: Code): Code {
  return withBlocks(
    code,
    code.blocks.map((block) => withInstructions(block, shareOut(block.instructions, block.loopDepth > 0))),
  );
}

const STEPPING: Stepping = {
  stepOf: ({ form, operands }) =>
    form.addsImmediate && (operands[0] === X || operands[0] === Z) ? Number(operands[2]) : undefined,
  allows: ({ form: { memory } }, step) => step === memory?.bytes,
};

/** Runs after allocation. */
export function stepPointers(instructions: Instruction[]): Instruction[] {
  return foldSteps(instructions, STEPPING);
}
