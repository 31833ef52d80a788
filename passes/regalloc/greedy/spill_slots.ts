/**
 * Stack slot colouring: gives a spill slot to each split bundle that cannot be rematerialized.
 *
 * The first 32 slots are handed out like registers, to the bundles with the most use positions first, so the busy ones
 * are few and get short offsets. The bundles that fit none go through a linear scan: each takes over a slot of its size
 * from one whose last point comes before its own first.
 *
 * @module
 */

import { NO_SLOT } from "../../../core/machine/code.ts";
import { type MoveBuilder, VacantSlots } from "../moves.ts";
import { type Bundle, isRematerializable } from "./live_ranges.ts";
import { pointMasks } from "./point_masks.ts";
import type { Point } from "./program_points.ts";

/** As many as a mask has bits. */
const PACKED_SLOTS = 32;

export function assignSlots(bundles: readonly Bundle[], builder: MoveBuilder, mayShare: boolean): void {
  const spilled = bundles.filter((bundle) => bundle.isSplit && !isRematerializable(bundle));
  if (spilled.length === 0) return;
  if (mayShare && spilled.length > 1) pack(spilled, builder);
  scan(spilled.filter(({ slot }) => slot === NO_SLOT), builder, mayShare);
}

function pack(bundles: Bundle[], builder: MoveBuilder): void {
  // Each slot that is added here has a bit, in the order of their numbers.
  const first = builder.slots.length;
  const busy = pointMasks(bundles.reduce((end, bundle) => Math.max(end, endOf(bundle)), 0) + 1);
  const slotsBySize = new Map<number, number>();
  for (const bundle of bundles.sort((a, b) => b.positions.length - a.positions.length)) {
    const { segments } = bundle;
    const size = sizeOf(bundle);
    const fitting = slotsBySize.get(size) ?? 0;
    const free = busy.clearOver(segments, fitting);
    if (free === 0 && builder.slots.length === first + PACKED_SLOTS) continue;
    bundle.slot = free === 0 ? builder.addSpillSlot(size) : first + trailingZeros(free);
    const bit = 1 << bundle.slot - first;
    slotsBySize.set(size, fitting | bit);
    for (let i = 0; i < segments.length; i++) busy.add(segments[i].from, segments[i].to, bit);
  }
}

function scan(bundles: Bundle[], builder: MoveBuilder, mayShare: boolean): void {
  const byEnd = bundles.toSorted((a, b) => endOf(a) - endOf(b));
  const vacant = new VacantSlots();
  let ended = 0;
  for (const bundle of bundles.sort((a, b) => startOf(a) - startOf(b))) {
    while (mayShare && endOf(byEnd[ended]) <= startOf(bundle)) {
      vacant.add(byEnd[ended].slot, sizeOf(byEnd[ended]));
      ended++;
    }
    bundle.slot = vacant.take(sizeOf(bundle)) ?? builder.addSpillSlot(sizeOf(bundle));
  }
}

function trailingZeros(bits: number): number {
  return 31 - Math.clz32(bits & -bits);
}

function startOf({ segments }: Bundle): Point {
  return segments[0].from;
}

function endOf({ segments }: Bundle): Point {
  return segments[segments.length - 1].to;
}

function sizeOf({ values }: Bundle): number {
  return values.reduce((bytes, value) => Math.max(bytes, value.class.bytes), 0);
}
