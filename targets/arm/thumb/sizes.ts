/**
 * Upper bounds on the sizes of final instructions. The assembler has the last word, and can only make them less.
 *
 * @module
 */

import type { Code, Instruction } from "../../../core/machine/code.ts";
import { maskOf } from "../../../core/machine/register.ts";
import { POP, PUSH } from "../frame.ts";
import type { Literal } from "../instruction_set.ts";
import { POP_AND_RETURN } from "../peephole.ts";
import { LINK } from "../registers.ts";
import { traitsOf } from "./forms.ts";

/** r8 to r12. */
const HIGH_MASK = 0x1f00;

/** Of the forms that stand alone. The others have `THROUGH_GOT`. */
const LITERAL_BYTES: Partial<Record<Literal, number>> = { word: 8, absolute: 8, relative: 10, single: 12, double: 16 };
const THROUGH_GOT = 20;

export function bytesOf({ form, operands }: Instruction): number {
  const { bytes, literal } = traitsOf(form);
  if (bytes) return bytes(operands);
  if (literal) return LITERAL_BYTES[literal] ?? THROUGH_GOT;
  if (form.template.isEmpty) return 0;
  if (form === PUSH || form === POP_AND_RETURN) return Number(operands[0]) & HIGH_MASK ? 4 : 2;
  if (form === POP) return Number(operands[0]) & (HIGH_MASK | maskOf(LINK)) ? 4 : 2;
  if (form.control === "return" && !form.isTailCall) return 2;
  const most = form.size ?? 4 * form.template.mostStatements;
  // An assembler may be asked to put an `it` before each instruction.
  return form.isInlineAssembly ? 2 * Math.ceil(most * 3 / 4) : most;
}

/** The number of the table that the instruction jumps through, or -1. */
export function tableOf({ form, operands }: Instruction): number {
  const at = form.control === "indirect" ? form.operands.findIndex(({ kind }) => kind === "table") : -1;
  return at < 0 ? -1 : operands[at] as number;
}

/** Enough for the instruction, and for its table if that comes to follow it, with a jump for each target. */
export function mostBytesOf(instruction: Instruction, { tables, blocks }: Code): number {
  const table = tableOf(instruction);
  const entries = table < 0 ? 0 : 2 * tables[table].edges.length + 4 * blocks[tables[table].block].edges.length;
  return bytesOf(instruction) + entries;
}

/** By block, and one more: where it starts, if every instruction has its `mostBytesOf`. */
export function startsOf(code: Code): number[] {
  const starts = [0];
  for (const { instructions } of code.blocks) {
    starts.push(instructions.reduce((sum, each) => sum + mostBytesOf(each, code), starts.at(-1)!));
  }
  return starts;
}
