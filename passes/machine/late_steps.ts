/**
 * A loop that tests its counter's old value, as `while (n--)` does, would keep the old and the new in two
 * registers, and copy one on a block of its own each trip. A step that keeps the flags can instead go between
 * the comparison and the branch, where the old value is dead.
 *
 * @module
 */

import {
  type Code,
  type Instruction,
  type MachineBlock,
  makeAt,
  mentions,
  withBlocks,
  withInstructions,
} from "../../core/machine/code.ts";
import type { Register } from "../../core/machine/register.ts";
import { type Lowering, optimizes } from "../../core/target/target.ts";

export function delaySteps(code: Code, lowering: Lowering): Code {
  if (!optimizes(lowering)) return code;
  let blocks: MachineBlock[] | undefined;
  for (let index = 0; index < code.blocks.length; index++) {
    const block = code.blocks[index];
    const { instructions } = block;
    const at = block.loopDepth > 0 ? findStep(code, block) : -1;
    if (at < 0) continue;
    const step = makeAt(instructions.at(-1)!.position, instructions[at].form, ...instructions[at].operands);
    const moved = instructions.toSpliced(at, 1).toSpliced(-1, 0, step);
    blocks ??= code.blocks.slice();
    blocks[index] = withInstructions(block, moved);
  }
  return blocks ? withBlocks(code, blocks) : code;
}

/** The index of an instruction that makes a parameter's next value, which only an edge reads, from the compared one. */
function findStep({ blocks }: Code, { instructions, edges }: MachineBlock): number {
  const last = instructions.length - 1;
  if (last < 2 || instructions[last].form.control !== "branch" || !instructions[last].form.readsFlags) return -1;
  const compare = instructions[last - 1];
  if (compare.form.yields?.values.length !== 0) return -1;
  for (const { target, arguments: values } of edges) {
    for (let i = 0; i < values.length; i++) {
      const counter = blocks[target].parameters[i];
      if (mentions(compare, counter)) return indexOfStep(instructions, counter, values[i]);
    }
  }
  return -1;
}

function indexOfStep(instructions: readonly Instruction[], counter: Register, next: Register): number {
  const at = instructions.findLastIndex((each) => mentions(each, next));
  if (at < 0) return -1;
  const { form, operands } = instructions[at];
  const isStep = form.yields?.values.length === 1 && !form.writesFlags && operands[0] === next;
  return isStep && mentions(instructions[at], counter) ? at : -1;
}
