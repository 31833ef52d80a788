/**
 * Finds what carries each value of the IR in scheduled code.
 *
 * Nothing is done until someone asks. A value's node is then taken down the lineage, from each phase's table of
 * replacements to the next, and at last to its register. A node that died on the way, or that a tile covered, may still
 * be made of the bits of others:
 *
 *   t = trunc x to i8    covered by the store that reads it, so its bits are the low 8 of x's register
 *
 * Requires: a phase replaces a node only by one with the same value, in all bits and on all paths.
 * Ensures: wherever a part's register is known to hold its value, those are the bits of the IR's value.
 *
 * @module
 */

import type { Node } from "../../../core/dag/dag.ts";
import { totalBits } from "../../../core/dag/value_type.ts";
import type { DataLayout } from "../../../core/ir/layout.ts";
import { holdsScalable, isAggregate } from "../../../core/ir/type.ts";
import type { Body } from "../../../core/ir/instruction.ts";
import type { Local } from "../../../core/ir/value.ts";
import type { Code } from "../../../core/machine/code.ts";
import { membersOf } from "../../lower/build/members.ts";
import type { Part } from "../places.ts";
import { Descent, NO_PARTS } from "./descent.ts";
import { slotHistories, type SlotHistory } from "./slots.ts";

export type { SlotChange, SlotHistory } from "./slots.ts";

export interface FollowedValues {
  /**
   * In order and apart. Bits that are lost have no part. A vector or an aggregate counts as the integer that a load of
   * all its bytes would give. An `alloca` has its slot's address even if the slot has left memory.
   */
  readonly partsOf: (local: Local) => readonly Part[];
  /** `undefined` for a slot that is one local's alone, and gets every store where the IR has it. */
  readonly historyOf: (slot: number) => SlotHistory | undefined;
  /** The slot that has a parameter from the prologue's end on, if one does. */
  readonly homeOf: (local: Local) => number | undefined;
}

/** `code` is what the allocator receives. */
export function followValues({ origin }: Code, body: Body, layout: DataLayout): FollowedValues {
  if (origin === undefined) return { partsOf: () => NO_PARTS, historyOf: () => undefined, homeOf: () => undefined };
  const descent = new Descent(origin, layout.littleEndian);
  const known = new Array<readonly Part[] | undefined>(body.localCount);
  let histories: ReadonlyMap<number, SlotHistory> | undefined;
  return {
    partsOf: (local) => known[local.index] ??= partsOfLocal(local, descent, layout),
    historyOf: (slot) => (histories ??= slotHistories(descent, body)).get(slot),
    homeOf: ({ index }) => descent.built.homes?.get(index),
  };
}

function partsOfLocal({ index, type }: Local, descent: Descent, layout: DataLayout): readonly Part[] {
  const built = descent.built.locals[index];
  if (built === undefined || holdsScalable(type)) return NO_PARTS;
  if (!isAggregate(type)) return descent.partsOf(built as Node, 0);
  const { offsets } = membersOf(type, layout);
  const size = layout.sizeOf(type);
  const parts = (built as readonly Node[]).flatMap((member, i) => {
    const bytes = totalBits(member.type) + 7 >> 3;
    return descent.partsOf(member, 0, 8 * (layout.littleEndian ? offsets[i] : size - offsets[i] - bytes));
  });
  return parts.sort((x, y) => x.offset - y.offset);
}
