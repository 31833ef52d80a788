/**
 * Loop unswitching: a branch on a condition that the loop does not change is made once, before it, and chooses between
 * two versions of the loop. Each round takes one condition from each innermost loop, within a budget for the function.
 *
 * The test now runs even if the loop would never have reached it, so its condition is frozen.
 *
 * @module
 */

import { terminatorOf } from "../../../core/ir/instruction.ts";
import type { Value } from "../../../core/ir/value.ts";
import { asksForSize } from "../../../core/target/target.ts";
import type { Parsed } from "../../inspectors.ts";
import type { Context } from "../context.ts";
import { Editor } from "../editor.ts";
import { truthOf } from "../simplify/constants.ts";
import { closeLoops } from "./close.ts";
import { callsOut, emitBranch, foldBlock, LoopCopy, sizeOf } from "./copies.ts";
import { nestOf } from "./form.ts";
import type { Loop, Nest } from "./loop.ts";
import { redraft } from "../../../core/ir/drafts.ts";

/** By round: the largest loop that is copied. */
const MOST_SIZES = [60, 30];
/** A function may grow by so many instructions, and then by a quarter of its size. */
const FREE_GROWTH = 200;

function conditionIn(nest: Nest, loop: Loop): Value | undefined {
  for (const block of loop.blocks) {
    const { opcode, operands: [condition] } = terminatorOf(nest.parsed.body.blocks[block]);
    if (opcode === "br" && condition?.kind === "local" && nest.isInvariant(loop, condition)) return condition;
  }
  return undefined;
}

function assume(editor: Editor, blocks: Iterable<number>, condition: Value, holds: boolean): void {
  const truth = truthOf(condition.type, holds);
  for (const block of blocks) {
    editor.blocks[block].instructions = editor.blocks[block].instructions.map((each) =>
      each.operands.includes(condition)
        ? redraft(each, each.operands.map((operand) => operand === condition ? truth : operand))
        : each
    );
    foldBlock(editor, block);
  }
}

function unswitch(editor: Editor, nest: Nest, loop: Loop, condition: Value): void {
  const { preheader, header } = loop;
  const copy = new LoopCopy(editor, nest, loop);
  copy.joinExits();
  assume(editor, loop.blocks, condition, true);
  assume(editor, copy.blocks.values(), condition, false);
  const { instructions } = editor.blocks[preheader];
  const { position } = instructions.pop()!;
  const frozen = editor.compute(instructions, "freeze", condition.type, [condition], position);
  instructions.push(emitBranch(editor, frozen, header, copy.blockFor(header), position));
}

export function unswitchLoops(parsed: Parsed, context: Context): Parsed {
  if (asksForSize(context.lowering.function)) return parsed;
  let budget: number | undefined;
  for (const mostSize of MOST_SIZES) {
    const open = nestOf(parsed, context);
    const loops: Loop[] = [];
    for (const loop of open.loops) {
      if (loop.height > 0 || conditionIn(open, loop) === undefined) continue;
      budget ??= FREE_GROWTH + sizeOf(open, open.parsed.flow.order) / 4;
      const size = Math.max(sizeOf(open, loop.blocks), loop.blocks.length);
      if (size > Math.min(mostSize, budget) || !open.every(loop, (each) => !callsOut(each))) continue;
      if (!loop.blocks.every((block) => open.canCopy(block))) continue;
      budget -= size;
      loops.push(loop);
    }
    if (loops.length === 0) break;
    const nest = closeLoops(open, loops);
    const editor = new Editor(nest.parsed, context);
    for (const loop of loops) unswitch(editor, nest, loop, conditionIn(nest, loop)!);
    parsed = editor.finish();
  }
  return parsed;
}
