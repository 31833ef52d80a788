/**
 * Makes `asm goto` the last instruction of its block.
 *
 * Until now it was an ordinary instruction, and its block went on to an empty jump. Whatever lies between the two, such as
 * the moves of its outputs or work that was hoisted there, must run on every way out, so each landing starts with a copy:
 *
 *     before                   after
 *
 *     r0 = asm "jz label"      r0 = asm "jz label"
 *     store r0, slot           onward: store r0, slot
 *     jump onward, label       label:  store r0, slot
 *
 * Requires: registers are allocated, and each landing has no other way in.
 * Ensures: the assembly falls through to its block's first edge, and takes the others by itself.
 *
 * @module
 */

import { type Code, type Instruction, withBlocks, withInstructions } from "../../../core/machine/code.ts";
import { type Form, form } from "../../../core/machine/form.ts";
import { invariant } from "../../../core/support/invariant.ts";

/** Ends a block whose last inline assembly may have jumped. */
export const ASSEMBLY_JUMP: Form = form("", [], { control: "indirect" });

export function sinkPastJumps(code: Code): Code {
  const jumping = code.blocks.flatMap(({ instructions }, i) => instructions.at(-1)?.form === ASSEMBLY_JUMP ? [i] : []);
  if (jumping.length === 0) return code;
  const blocks = code.blocks.slice();
  const arrivals = blocks.map(() => 0);
  for (const { edges } of blocks) for (const { target } of edges) arrivals[target]++;

  for (const index of jumping) {
    const { instructions, edges } = blocks[index];
    const at = instructions.findLastIndex(({ form }) => form.isInlineAssembly);
    invariant(at >= 0, "assembly that jumps is in the block that it leaves");
    const [assembly, ...epilogue] = partsOf(instructions[at]);
    const sunk = [...epilogue, ...instructions.slice(at + 1, -1)];
    blocks[index] = withInstructions(blocks[index], [...instructions.slice(0, at), assembly]);
    for (const { target } of edges) {
      invariant(arrivals[target] === 1, "a landing has one way in");
      blocks[target] = withInstructions(blocks[target], [...sunk, ...blocks[target].instructions]);
    }
  }
  return withBlocks(code, blocks);
}

/** The program's own text, and then any lines that turn flags into outputs. */
function partsOf(instruction: Instruction): Instruction[] {
  const parts = instruction.form.writtenAs as readonly Form[] | undefined;
  return parts?.map((form) => ({ ...instruction, form })) ?? [instruction];
}
