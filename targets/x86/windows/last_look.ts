/**
 * What Windows asks of a function's final code. Its unwinder looks up a return address as it is, and reads the
 * instructions there.
 *
 * @module
 */

import { type Code, type Instruction, make, withBlocks, withInstructions } from "../../../core/machine/code.ts";
import { type Form, form } from "../../../core/machine/form.ts";
import { isUnwindOp } from "../../../core/machine/unwind.ts";
import { isNaked, type Lowering } from "../../../core/target/target.ts";
import { controlOf } from "../../../passes/machine/place/exits.ts";
import { CLEAR_UPPER_HALVES } from "../peephole/upper_halves.ts";
import { withoutGot } from "./symbols.ts";

const NOP = make(form("nop", []));
const TRAP = make(form("int3", [], { control: "trap" }));

function beginsEpilogue({ form }: Instruction): boolean {
  return form.unwind === "beginEpilogue";
}

/** Nothing may come between an epilogue and its return, so what was to go there goes first. */
function withWholeEpilogue(instructions: Instruction[]): Instruction[] {
  const last = instructions.at(-1);
  const start = last?.form.control === "return" ? instructions.findIndex(beginsEpilogue) : -1;
  if (start < 0) return instructions;
  const steps = last!.form.writtenAs?.map((step) => ({ ...last!, form: step as Form })) ?? [last!];
  const epilogue = instructions.slice(start, -1);
  const clears = epilogue.at(-1)!.form === CLEAR_UPPER_HALVES ? [epilogue.pop()!] : [];
  return [...instructions.slice(0, start), ...clears, ...steps.slice(0, -1), ...epilogue, steps.at(-1)!];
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
