/**
 * What is done with the optimizer's hints and questions once they can tell it no more.
 *
 * @module
 */

import type { Instruction } from "../../../core/ir/instruction.ts";
import type { Parsed } from "../../inspectors.ts";
import { answerQueries } from "../../lower/queries/answer_queries.ts";
import type { Context } from "../context.ts";
import { Editor } from "../editor.ts";
import { intrinsicOf } from "./intrinsics.ts";

/** Answers `llvm.is.constant` and `llvm.objectsize`. Requires: the function will be inlined no further. */
export function settleQueries(parsed: Parsed, context: Context): Parsed {
  const answered = answerQueries(parsed, context.lowering);
  return answered === parsed ? parsed : new Editor(answered, context).finish();
}

function isAssumption(instruction: Instruction): boolean {
  return instruction.opcode === "call" && intrinsicOf(instruction)?.name === "assume";
}

/** Drops `llvm.assume`, and what only feeds it. */
export function dropAssumptions(parsed: Parsed, context: Context): Parsed {
  if (!parsed.body.blocks.some(({ instructions }) => instructions.some(isAssumption))) return parsed;
  const editor = new Editor(parsed, context);
  for (const block of editor.blocks) block.instructions = block.instructions.filter((each) => !isAssumption(each));
  return editor.finish();
}
