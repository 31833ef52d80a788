/**
 * Deletes loops that only count. What the code after such a loop uses of it is worked out from the trip count.
 *
 * A loop must be known to end: by its trip count, or because it is one that must make progress.
 *
 * @module
 */

import { endsBlock, type Instruction, terminatorOf } from "../../../core/ir/instruction.ts";
import { integerType } from "../../../core/ir/type.ts";
import type { Local, Value } from "../../../core/ir/value.ts";
import type { Parsed } from "../../inspectors.ts";
import type { Context } from "../context.ts";
import { Editor, incomingFrom } from "../editor.ts";
import { isRemovable } from "../effects.ts";
import { type Affine, Evolution } from "./evolution.ts";
import { nestOf } from "./form.ts";
import { hintsOf } from "./hints.ts";
import { type Loop, MOST_HEIGHT, type Nest } from "./loop.ts";
import { constantOf, emitOffset, emitResized, emitSum, isZero, plus, type Site } from "./sum.ts";
import { backEdgesOf, backEdgesUntil, emitBackEdges } from "./trips.ts";

/** The value on the trip of that number. */
export function emitOnTrip(site: Site, { base, start, step }: Affine, trip: Value): Value {
  const { editor, list, at } = site;
  if (isZero(step)) return emitOffset(site, base, emitSum(site, start));
  const type = integerType(start.bits);
  const count = emitResized(site, { value: trip, isSigned: false }, start.bits);
  if (count.kind === "scalar") return emitOffset(site, base, emitSum(site, plus(start, step, count.value)));
  const gone = constantOf(step) === 1n ? count : editor.compute(list, "mul", type, [count, emitSum(site, step)], at);
  return emitOffset(
    site,
    base,
    isZero(start) ? gone : editor.compute(list, "add", type, [gone, emitSum(site, start)], at),
  );
}

function doesNothing(instruction: Instruction, context: Context): boolean {
  const { opcode } = instruction;
  return endsBlock(instruction) ? opcode === "br" || opcode === "switch" : isRemovable(instruction, context);
}

/** Whether all cycles in the loop pass through its header. */
function isReducible({ parsed: { body, flow: { rank } } }: Nest, { header, blocks, exits }: Loop): boolean {
  return blocks.every((block) =>
    terminatorOf(body.blocks[block]).targets.every((to) => rank[to] > rank[block] || to === header || to === exits[0])
  );
}

function mustEnd(evolution: Evolution): boolean {
  const { nest, loop } = evolution;
  return nest.context.lowering.function.signature.attributes.has("mustprogress") ||
    hintsOf(nest, loop).mustProgress === true ||
    isReducible(nest, loop) && loop.exiting.some((block) => backEdgesUntil(evolution, block) !== undefined);
}

/** Gives the work of leading the loop's preheader straight to its exit, if that can be done. */
function planDeletion(nest: Nest, loop: Loop): ((editor: Editor) => void) | undefined {
  const { preheader, header, exiting, exits: [exit, otherExit] } = loop;
  if (loop.height > 0 || exit === undefined || otherExit !== undefined) return undefined;
  if (!nest.every(loop, (each) => doesNothing(each, nest.context))) return undefined;
  const isAgreed = nest.phisOf(exit).every((phi) => new Set(exiting.map((from) => incomingFrom(phi, from))).size === 1);
  const evolution = new Evolution(nest, loop);
  const used = loop.blocks.flatMap((block) => nest.instructionsOf(block).map(({ result }) => result))
    .filter((result): result is Local => result !== undefined && nest.escapes(result));
  if (!isAgreed || !used.every((value) => evolution.of(value))) return undefined;
  const count = backEdgesOf(evolution);
  if (used.length > 0 && count === undefined || !mustEnd(evolution)) return undefined;

  return (editor) => {
    const site = { editor, list: [], at: editor.terminatorOf(preheader).position };
    const last = count && emitBackEdges(site, count);
    for (const value of used) editor.replace(value, emitOnTrip(site, evolution.of(value)!, last!));
    editor.append(preheader, site.list);
    editor.redirect(preheader, header, exit);
    editor.addIncoming(exit, preheader, (phi) => incomingFrom(phi, exiting[0]));
  };
}

export function deleteLoops(parsed: Parsed, context: Context): Parsed {
  for (let round = 0; round <= MOST_HEIGHT; round++) {
    const nest = nestOf(parsed, context);
    const deletions = nest.loops.flatMap((loop) => planDeletion(nest, loop) ?? []);
    if (deletions.length === 0) break;
    const editor = new Editor(nest.parsed, context);
    for (const deletion of deletions) deletion(editor);
    parsed = editor.finish();
  }
  return parsed;
}
