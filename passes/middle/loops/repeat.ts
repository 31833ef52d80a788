/**
 * The mechanics of unrolling: copies of a closed loop's body, each leading to the next.
 *
 * @module
 */

import type { Phi } from "../../../core/ir/instruction.ts";
import type { Local, Value } from "../../../core/ir/value.ts";
import { type Editor, incomingFrom, withIncoming } from "../editor.ts";
import { foldBlock, LoopCopy, settleBranch } from "./copies.ts";
import { setHints } from "./hints.ts";
import type { Loop, Nest } from "./loop.ts";

export class Repetition {
  /** The header's. */
  readonly phis: readonly Phi[];
  /** What they are on the trip after the last copy. */
  values: readonly Value[];
  /** The block that leads on to that trip. It leads to `#next` for now. */
  last: number;
  #next: number;

  /** The copies take the loop's place after `from`, which leads to its header. */
  constructor(
    readonly editor: Editor,
    readonly nest: Nest,
    readonly loop: Loop,
    from: number,
    values?: readonly Value[],
  ) {
    this.phis = nest.phisOf(loop.header);
    this.values = values ?? this.phis.map((phi) => incomingFrom(phi, loop.preheader));
    this.last = from;
    this.#next = loop.header;
  }

  /** Adds a trip, on which the branch of `exiting` is known to stay in the loop, or to leave it. */
  addTrip(exiting: number | undefined, stays = true): void {
    const { editor, nest, loop } = this;
    const copy = new LoopCopy(editor, nest, loop);
    const header = copy.blockFor(loop.header);
    this.phis.forEach((phi, i) => editor.replace(copy.values.get(phi.result!) as Local, this.values[i]));
    editor.blocks[header].instructions.splice(0, this.phis.length);
    this.leadTo(header);
    if (exiting !== undefined) {
      const side = editor.terminatorOf(exiting).targets.findIndex((target) => nest.contains(loop, target) === stays);
      settleBranch(editor, copy.blockFor(exiting), editor.terminatorOf(copy.blockFor(exiting)).targets[side]);
    }
    for (const block of loop.blocks) {
      if (nest.parsed.flow.loop[block] === loop.header) setHints(editor, copy.blockFor(block), undefined);
      foldBlock(editor, copy.blockFor(block));
    }
    copy.joinExits();
    this.values = this.phis.map((phi) => editor.resolve(copy.valueFor(incomingFrom(phi, loop.latch))));
    this.last = copy.blockFor(loop.latch);
    this.#next = header;
  }

  /** The phis of a block, which are like the header's, get the values after the last copy on the edge from `from`. */
  feed(block: number, from: number): void {
    let i = 0;
    this.editor.addIncoming(block, from, () => this.values[i++]);
  }

  /** The trip after the last copy starts at that block. */
  leadTo(block: number): void {
    this.editor.redirect(this.last, this.#next, block);
  }
}

/** A header for a new loop like this one, which is entered from `preheader` with the same first values. */
export function newHeader(
  editor: Editor,
  nest: Nest,
  loop: Loop,
  preheader: number,
): { block: number; values: Value[] } {
  const block = editor.newBlock();
  const phis = nest.phisOf(loop.header).map((phi) =>
    withIncoming(editor.copy(phi, new Map()), [incomingFrom(phi, loop.preheader)], [preheader])
  );
  editor.blocks[block].instructions = [...phis, editor.jump(loop.header, editor.terminatorOf(loop.preheader).position)];
  return { block, values: phis.map(({ result }) => result!) };
}
