/**
 * What Windows asks of a function's final code. Its unwinder looks up a return address as it is, and reads the
 * instructions there.
 *
 * @module
 */

import { type Code, type Instruction, make, withBlocks, withInstructions } from "../../../core/machine/code.ts";
import { form } from "../../../core/machine/form.ts";
import { isUnwindOp } from "../../../core/machine/unwind.ts";
import { refuse } from "../../../core/support/refusal.ts";
import { isNaked, type Lowering } from "../../../core/target/target.ts";
import { controlOf } from "../../../passes/machine/place/exits.ts";
import { CLEAR_UPPER_HALVES } from "../peephole/upper_halves.ts";
import { withoutGot } from "./symbols.ts";

const NOP = make(form("nop", []));
const TRAP = make(form("int3", [], { control: "trap" }));

function beginsEpilogue({ form }: Instruction): boolean {
  return form.unwind === "beginEpilogue";
}

/** Nothing may come between an epilogue and its return. */
function withWholeEpilogue(instructions: Instruction[]): Instruction[] {
  const last = instructions.at(-1);
  if (last?.form.control !== "return") return instructions;
  if (last.form.writtenAs) refuse("Cannot return a value on the x87's stack on Windows", last.position);
  const start = instructions.findIndex(beginsEpilogue);
  if (start < 0 || instructions.at(-2)!.form !== CLEAR_UPPER_HALVES) return instructions;
  return instructions.toSpliced(-2, 1).toSpliced(start, 0, instructions.at(-2)!);
}

/** Requires: the blocks are in their final order. */
export function lastLook(code: Code, lowering: Lowering): Code {
  const { function: owner } = lowering;
  let followsCall = false;
  const blocks = code.blocks.map((block) => {
    const instructions: Instruction[] = [];
    for (const instruction of withWholeEpilogue(block.instructions.map(withoutGot))) {
      if (isUnwindOp(instruction) && isNaked(lowering)) continue;
      // No handler is called for a frame that is in its epilogue.
      if (followsCall && owner.personality && beginsEpilogue(instruction)) instructions.push(NOP);
      instructions.push(instruction);
      const { control, template } = instruction.form;
      if (!template.isEmpty && !isUnwindOp(instruction)) followsCall = control === "call";
    }
    return withInstructions(block, instructions);
  });

  // A return address or a label at the very end would count as the next function's.
  const last = blocks.at(-1)!;
  const isOpen = last.edges.length === 0 && controlOf(last) !== "return" && controlOf(last) !== "trap";
  return withBlocks(code, isOpen ? blocks.with(-1, withInstructions(last, [...last.instructions, TRAP])) : blocks);
}
