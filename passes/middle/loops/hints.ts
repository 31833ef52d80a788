/**
 * Finds and sets a loop's hints. They are written on a back edge, which may since have been led through another block.
 * A branch elsewhere in the loop may also be left from an inner one, so only the latch can promise progress.
 *
 * @module
 */

import { redraft } from "../../../core/ir/drafts.ts";
import { type Call, type Terminator, terminatorOf } from "../../../core/ir/instruction.ts";
import type { LoopHints } from "../../../core/ir/metadata.ts";
import type { Editor } from "../editor.ts";
import type { Loop, Nest } from "./loop.ts";

const NO_HINTS: LoopHints = {};

function hintsOn(exit: Terminator | Call): LoopHints | undefined {
  return exit.opcode === "br" ? exit.tag : undefined;
}

export function hintsOf({ parsed: { body, flow } }: Nest, { header, latch, blocks }: Loop): LoopHints {
  const own = hintsOn(terminatorOf(body.blocks[latch]));
  if (own !== undefined) return own;
  for (const block of blocks) {
    const hints = flow.loop[block] === header ? hintsOn(terminatorOf(body.blocks[block])) : undefined;
    if (hints !== undefined) return { ...hints, mustProgress: false };
  }
  return NO_HINTS;
}

/** Requires: the block is a loop's latch. Only a `br` can hold hints. */
export function setHints(editor: Editor, block: number, hints: LoopHints | undefined): void {
  const exit = editor.terminatorOf(block);
  if (exit.opcode !== "br" || exit.tag === hints) return;
  const draft = redraft(exit, exit.operands);
  draft.tag = hints;
  editor.setTerminator(block, draft);
}

/** For a loop whose header becomes its latch. */
export function moveHints(editor: Editor, from: number, to: number): void {
  setHints(editor, to, hintsOn(editor.terminatorOf(from)));
  setHints(editor, from, undefined);
}
