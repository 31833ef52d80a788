/**
 * The instructions that touch memory, block by block, so that a walk passes over no others.
 *
 * @module
 */

import { isPlain } from "../../../core/dag/access.ts";
import type { Instruction, MemoryInstruction } from "../../../core/ir/instruction.ts";
import type { Parsed } from "../../inspectors.ts";
import { goesOn } from "../loops/loop.ts";
import { Touch } from "../effects.ts";
import type { Aliases } from "./alias.ts";

export function isPlainLoad(instruction: Instruction): instruction is MemoryInstruction & { opcode: "load" } {
  return instruction.opcode === "load" && isPlain(instruction.access);
}

export function isPlainStore(instruction: Instruction): instruction is MemoryInstruction & { opcode: "store" } {
  return instruction.opcode === "store" && isPlain(instruction.access);
}

export function pointerOf({ opcode, operands }: MemoryInstruction): Instruction["operands"][number] {
  return operands[opcode === "store" ? 1 : 0];
}

/** Most functions are tiny, so a pass asks this before it prepares anything. */
export function hasAny({ body }: Parsed, test: (instruction: Instruction) => boolean): boolean {
  for (const { instructions } of body.blocks) if (instructions.some(test)) return true;
  return false;
}

/** By block. It lists the calls that may not return too, since what follows them is not sure to run. */
export function accessesOf(aliases: Aliases): Instruction[][] {
  const { blocks, context } = aliases.editor;
  const matters = (instruction: Instruction): boolean =>
    aliases.touchOfAny(instruction) !== Touch.none || !goesOn(instruction, context);
  return blocks.map(({ instructions }) => instructions.filter(matters));
}
