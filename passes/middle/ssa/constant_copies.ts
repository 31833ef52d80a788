/**
 * Reads a constant global in place of a slot that only ever holds a copy of it, such as a local table that is not
 * declared `const`.
 *
 * @module
 */

import type { Instruction } from "../../../core/ir/instruction.ts";
import type { Value } from "../../../core/ir/value.ts";
import type { Lowering } from "../../../core/target/target.ts";
import type { Parsed } from "../../inspectors.ts";
import { isLifetimeMarker } from "../../lower/build/calls.ts";
import type { Context } from "../context.ts";
import { Editor } from "../editor.ts";
import { contentOf } from "../simplify/globals.ts";
import { bulkKindOf } from "./markers.ts";
import { lengthOf, placeOf, type Slot, type Survey } from "./survey.ts";

function originalOf(slot: Slot, { places }: Survey, lowering: Lowering): Value | undefined {
  const { alloca, writers: [copy] } = slot;
  if (slot.escapes || slot.isChosen || slot.writers.length !== 1 || bulkKindOf(copy) !== "copy") return undefined;
  const [, to, from] = copy.operands;
  if (placeOf(to, places)!.offset !== 0 || lengthOf(copy) !== slot.size) return undefined;
  if (from.kind !== "global" || from.type !== alloca.type || from.global.threadLocal !== undefined) return undefined;
  const content = contentOf(from, lowering);
  if (content === undefined || lowering.layout.sizeOf(content.type) < slot.size) return undefined;
  // The loads rely on the slot's alignment.
  return (from.global.align || lowering.layout.alignOf(content.type)) >= alloca.align ? from : undefined;
}

/** Requires: the survey is of this body. */
export function dropConstantCopies(parsed: Parsed, context: Context, survey: Survey): Parsed {
  let editor: Editor | undefined;
  const dropped = new Set<Slot | undefined>();
  for (const slot of survey.slots) {
    const original = originalOf(slot, survey, context.lowering);
    if (original === undefined) continue;
    (editor ??= new Editor(parsed, context)).replace(slot.alloca.result!, original);
    dropped.add(slot);
  }
  if (editor === undefined) return parsed;
  const isDropped = (each: Instruction): boolean => {
    const address = isLifetimeMarker(each) ? each.operands.at(-1) : bulkKindOf(each) && each.operands[1];
    return address !== undefined && dropped.has(placeOf(address, survey.places)?.slot);
  };
  for (const block of editor.blocks) block.instructions = block.instructions.filter((each) => !isDropped(each));
  return editor.finish();
}
