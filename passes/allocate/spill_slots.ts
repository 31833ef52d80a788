/**
 * Gives a stack slot to each split bundle that has no recipe. A bundle takes over a slot of its size
 * from one whose last point comes before its own first.
 *
 * @module
 */

import type { FrameSlot } from "../../core/machine/code.ts";
import { type Bundle, hasRecipe } from "./ranges.ts";

export function addSpillSlot(slots: FrameSlot[], size: number): number {
  return slots.push({ kind: "spill", size, align: size, offset: 0 }) - 1;
}

export function assignSlots(bundles: readonly Bundle[], slots: FrameSlot[], mayShare: boolean): void {
  const spilled = bundles.filter((bundle) => bundle.isSplit && !hasRecipe(bundle));
  if (spilled.length === 0) return;
  const endOf = ({ segments }: Bundle): number => segments[segments.length - 1].to;
  const byEnd = spilled.toSorted((a, b) => endOf(a) - endOf(b)), vacant = new Map<number, number[]>();
  let ended = 0;
  for (const bundle of spilled.sort((a, b) => a.segments[0].from - b.segments[0].from)) {
    for (; mayShare && endOf(byEnd[ended]) <= bundle.segments[0].from; ended++) {
      const { slot } = byEnd[ended], { size } = slots[slot];
      if (!vacant.get(size)?.push(slot)) vacant.set(size, [slot]);
    }
    const size = bundle.values.reduce((bytes, value) => Math.max(bytes, value.class.bytes), 0);
    bundle.slot = vacant.get(size)?.pop() ?? addSpillSlot(slots, size);
  }
}
