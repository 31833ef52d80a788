/**
 * Gives a stack slot to each split bundle that has no rematerialization.
 *
 * The first 32 slots are handed out like registers, to the bundles with the most sites first, so the busy
 * ones are few and get short offsets. A bundle that fits none takes over a slot of its size from one whose
 * last point comes before its own first.
 *
 * @module
 */

import { type FrameSlot, NO_SLOT } from "../../../core/machine/code.ts";
import { PointMasks } from "./point_masks.ts";
import { type Bundle, hasRemat } from "./ranges.ts";

const PACKED_SLOTS = 32;

export function addSpillSlot(slots: FrameSlot[], size: number): number {
  return slots.push({ kind: "spill", size, align: size, offset: 0 }) - 1;
}

export function assignSlots(bundles: readonly Bundle[], slots: FrameSlot[], mayShare: boolean): void {
  const spilled = bundles.filter((bundle) => bundle.isSplit && !hasRemat(bundle));
  if (spilled.length === 0) return;
  if (mayShare && spilled.length > 1) pack(spilled, slots);
  const rest = spilled.filter(({ slot }) => slot === NO_SLOT);
  const byEnd = rest.toSorted((a, b) => endOf(a) - endOf(b));
  const vacant = new Map<number, number[]>();
  let ended = 0;
  for (const bundle of rest.sort((a, b) => a.segments[0].from - b.segments[0].from)) {
    for (; mayShare && endOf(byEnd[ended]) <= bundle.segments[0].from; ended++) {
      const { slot } = byEnd[ended];
      const { size } = slots[slot];
      if (!vacant.get(size)?.push(slot)) vacant.set(size, [slot]);
    }
    bundle.slot = vacant.get(sizeOf(bundle))?.pop() ?? addSpillSlot(slots, sizeOf(bundle));
  }
}

function pack(bundles: Bundle[], slots: FrameSlot[]): void {
  const busy = new PointMasks(bundles.reduce((end, bundle) => Math.max(end, endOf(bundle)), 0) + 1);
  const first = slots.length;
  const masksBySize = new Map<number, number>();
  for (const bundle of bundles.sort((a, b) => b.sites.length - a.sites.length)) {
    const size = sizeOf(bundle);
    const fitting = masksBySize.get(size) ?? 0;
    const free = busy.clearOver(bundle.segments, fitting);
    if (free === 0 && slots.length === first + PACKED_SLOTS) continue;
    bundle.slot = free === 0 ? addSpillSlot(slots, size) : first + 31 - Math.clz32(free & -free);
    const mask = 1 << bundle.slot - first;
    masksBySize.set(size, fitting | mask);
    for (let i = 0, { segments } = bundle; i < segments.length; i++) busy.add(segments[i].from, segments[i].to, mask);
  }
}

function endOf({ segments }: Bundle): number {
  return segments[segments.length - 1].to;
}

function sizeOf({ values }: Bundle): number {
  return values.reduce((bytes, value) => Math.max(bytes, value.class.bytes), 0);
}
