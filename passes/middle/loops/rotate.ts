/**
 * Loop rotation: `while (c) body` becomes `if (c) do body while (c)`.
 *
 * The header is copied in front of the loop as its guard, and itself becomes the bottom. The body is then sure to run
 * once the loop is entered, so loads can be hoisted from it, and a trip takes one branch in place of two.
 *
 * @module
 */

import { terminatorOf } from "../../../core/ir/instruction.ts";
import type { Local, Value } from "../../../core/ir/value.ts";
import { asksForSize } from "../../../core/target/target.ts";
import type { Parsed } from "../../inspectors.ts";
import type { Context } from "../context.ts";
import { Editor, incomingFrom, withIncoming } from "../editor.ts";
import { Repairs } from "../ssa/repair.ts";
import { dissolvePhis, foldBlock, sizeOf } from "./copies.ts";
import { nestOf } from "./form.ts";
import { moveHints } from "./hints.ts";
import type { Loop, Nest } from "./loop.ts";

const MOST_HEADER_SIZE = 16;

function shouldRotate(nest: Nest, { header, latch, exiting }: Loop): boolean {
  const { body, flow } = nest.parsed;
  const isBare = nest.instructionsOf(latch).length === 1 && flow.predecessors[latch].length === 1;
  if (exiting.includes(latch) || isBare && exiting.includes(flow.predecessors[latch][0])) return false;
  return terminatorOf(body.blocks[header]).opcode === "br" && exiting.includes(header) && nest.canCopy(header) &&
    sizeOf(nest, [header]) <= MOST_HEADER_SIZE;
}

/** Gives the guard. */
function rotate(editor: Editor, repairs: Repairs, { header, preheader, latch }: Loop): number {
  const values = new Map<Local, Value>();
  const copies = editor.copyBlocks([header], values);
  const guard = copies.get(header)!;
  repairs.addBlocks(copies, values);
  editor.redirect(preheader, header, guard);
  editor.mapPhis(guard, (phi) => withIncoming(phi, [incomingFrom(phi, preheader)], [preheader]));
  editor.mapPhis(header, (phi) => withIncoming(phi, [incomingFrom(phi, latch)], [latch]));
  for (const target of editor.terminatorOf(header).targets) {
    editor.addIncoming(target, guard, (phi) => incomingFrom(phi, header));
  }
  moveHints(editor, latch, header);
  return guard;
}

export function rotateLoops(parsed: Parsed, context: Context): Parsed {
  if (asksForSize(context.lowering.function)) return parsed;
  const nest = nestOf(parsed, context);
  const loops = nest.loops.filter((loop) => shouldRotate(nest, loop)).reverse();
  if (loops.length === 0) return parsed;
  const editor = new Editor(nest.parsed, context);
  const repairs = new Repairs(editor);
  const guards = loops.map((loop) => rotate(editor, repairs, loop));
  repairs.apply();
  loops.forEach(({ header, preheader, latch }, i) => {
    dissolvePhis(editor, guards[i], preheader);
    dissolvePhis(editor, header, latch);
    foldBlock(editor, guards[i]);
  });
  return editor.finish();
}
