/**
 * Says where a frame slot does not hold what the IR's memory does, and what holds that instead.
 *
 * @module
 */

import type { SlotWrite } from "../../../core/dag/lineage.ts";
import type { Body } from "../../../core/ir/instruction.ts";
import type { Position } from "../../../core/support/refusal.ts";
import type { Part } from "../places.ts";
import { type Descent, NO_PARTS } from "./descent.ts";

/** From here on, until the next change, some bytes of a slot have these contents. */
export interface SlotChange {
  /** It takes effect after the instruction at this position, or else at the start of this block of the IR. */
  readonly at: { readonly after: Position } | { readonly block: number };
  /** In bytes, as is `size`. */
  readonly offset: number;
  readonly size: number;
  /** Of the integer that a load of those bytes would give. `undefined` if they are in memory again. */
  readonly parts: readonly Part[] | undefined;
}

export interface SlotHistory {
  /** The slot is gone, and bytes that no change has reached are unknown. Otherwise those are in memory. */
  readonly isPromoted: boolean;
  /** Other locals have it outside this one's lifetime. */
  readonly isShared: boolean;
  /** Those at one place are in the order in which they happen. */
  readonly changes: readonly SlotChange[];
}

interface Draft {
  isPromoted: boolean;
  isShared: boolean;
  readonly changes: SlotChange[];
}

export function slotHistories(descent: Descent, body: Body): ReadonlyMap<number, SlotHistory> {
  const histories = new Map<number, Draft>();
  function historyOf(slot: number): Draft {
    if (!histories.has(slot)) histories.set(slot, { isPromoted: false, isShared: false, changes: [] });
    return histories.get(slot)!;
  }
  const taken = new Set<number>();
  for (const { attribute: slot } of descent.built.sharedSlots) {
    if (taken.has(slot)) historyOf(slot).isShared = true;
    taken.add(slot);
  }
  descent.changes.forEach((change, stage) => {
    if (change.kind === "promoted") { for (const slot of change.slots) historyOf(slot).isPromoted = true; }
    if (change.kind !== "promoted" && change.kind !== "delayed") return;
    for (const write of change.writes) {
      // The IR has no place for a block that one of its instructions became.
      if (write.kind === "join" && write.block >= body.blocks.length) continue;
      historyOf(write.slot).changes.push(changeFor(write, descent, stage));
    }
  });
  return histories;
}

function changeFor(write: SlotWrite, descent: Descent, stage: number): SlotChange {
  const { kind, offset, size, value, block, position } = write;
  const at = kind === "join" ? { block } : { after: position };
  if (kind === "catchUp") return { at, offset, size, parts: undefined };
  return { at, offset, size, parts: value ? descent.partsOf(value, stage) : NO_PARTS };
}
