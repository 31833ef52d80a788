/**
 * Local splitting: serves the use positions of a split live range block by block.
 *
 * A _run_ starts at a use position, and takes in the next ones for as long as some register stays free. Each run
 * becomes a live range. Where a position needs a register and none is free, it evicts.
 *
 * @module
 */

import { countIn, maskOf, NO_REGISTER, type Register, type RegisterMask } from "../../../core/machine/register.ts";
import { UNITS_PER_BANK } from "../../../core/machine/register.ts";
import { NO_POSITION, refuse } from "../../../core/support/refusal.ts";
import {
  clip,
  DEF,
  firstEndingAfter,
  type LiveRange,
  MOVED_DEF,
  MOVED_USE,
  newLiveRange,
  Urgency,
  USE,
  type UsePosition,
} from "./live_ranges.ts";
import type { Placer } from "./placer.ts";
import type { Point } from "./program_points.ts";

/** Runs could evict each other for ever, so from this depth on each holds one use position, and is unspillable. */
const DEEPEST_RUN = 4;

/** `positions` are those of the range that no region serves. A run never passes over a served one. */
export function splitLocally(range: LiveRange, positions: readonly UsePosition[], placer: Placer): void {
  const costly = range.bundle.interference.unusedCalleeSaved(range.bundle.family);
  let next = 0;
  while (next < positions.length) {
    // A move can fetch the value from its home, so it starts no run.
    next = positions[next].kind === MOVED_USE ? next + 1 : serveRun(range, positions, next, costly, placer);
  }
}

/**
 * Places the run that starts at `first`, if it is needed or pays. It avoids the `costly` registers where it can.
 * Gives the index of the first position that it has not dealt with.
 */
function serveRun(
  range: LiveRange,
  positions: readonly UsePosition[],
  first: number,
  costly: RegisterMask,
  placer: Placer,
): number {
  const { bundle } = range;
  const { points } = placer;
  const start = positions[first];

  // The run opens with all the positions at its first point.
  let last = first;
  let mask = bundle.mask & start.mask;
  let isNeeded = start.kind === USE || start.kind === DEF;
  while (last + 1 < positions.length && positions[last + 1].from === start.from) {
    last++;
    mask &= positions[last].mask;
    isNeeded ||= positions[last].kind === USE;
  }
  const lastOfOpening = last;
  let to: Point = Math.max(start.to, positions[last].to);

  // Find the registers that are free for the opening, or make one so.
  const isDeepest = range.depth >= DEEPEST_RUN;
  let free = freeBetween(range, start.from, to, mask);
  if (isNeeded && (free === 0 || isDeepest)) {
    const opening = unspillableRange(range, positions.slice(first, last + 1), to);
    if (free === 0) free = maskOf(makeRoom(opening, placer));
    if (isDeepest) placer.placeAmong(opening, free);
  } else if (!isNeeded || (free & ~costly) !== 0) free &= ~costly;
  if (free === 0 || isDeepest) return last + 1;

  // Go on through the block while one of those stays free.
  let reached = to;
  let stillFree = free;
  for (let next = last + 1; next < positions.length; next++) {
    const position = positions[next];
    if (points.blockAt(position.from) !== points.blockAt(start.from)) break;
    stillFree = freeBetween(range, reached, position.to, stillFree & position.mask);
    if (stillFree === 0) break;
    reached = Math.max(reached, position.to);
    if (!canEndAt(positions, next)) continue;
    last = next;
    to = reached;
    free = stillFree;
  }

  // An opening that can do without a register gets one only if a later position gains by it.
  if (isNeeded || last !== lastOfOpening && canEndAt(positions, last)) {
    const segments = clip(range.segments, start.from, to, []);
    placer.placeAmong(newLiveRange(bundle, segments, positions.slice(first, last + 1), range.depth + 1), free);
  }
  return last + 1;
}

/**
 * Whether a live range may end with this use position. It must take all the positions at one point, and cannot end with
 * a move into it, since no point would be left for the store.
 */
export function canEndAt(positions: readonly UsePosition[], index: number): boolean {
  if (positions[index].kind === MOVED_DEF) return false;
  return index + 1 === positions.length || positions[index + 1].from >= positions[index].to;
}

/** The registers of `mask` that are free wherever the range lives between two points. */
export function freeBetween({ bundle, segments }: LiveRange, from: Point, to: Point, mask: RegisterMask): RegisterMask {
  const { interference, family } = bundle;
  for (let i = firstEndingAfter(segments, from); i < segments.length && segments[i].from < to && mask !== 0; i++) {
    mask = interference.freeIn(family, Math.max(segments[i].from, from), Math.min(segments[i].to, to), mask);
  }
  return mask;
}

/** The part of a range that serves only the use positions at one point. */
function unspillableRange(whole: LiveRange, positions: readonly UsePosition[], to: Point): LiveRange {
  const { bundle } = whole;
  const range = newLiveRange(bundle, clip(whole.segments, positions[0].from, to, []), positions, whole.depth + 1);
  const choices = countIn(bundle.interference.obtainableFor(range));
  range.urgency = Urgency.unspillable;
  // Among an instruction's operands, one with fewer registers to choose from evicts the others, and then a longer one.
  range.spillWeight = 2 * (UNITS_PER_BANK - choices) + range.length;
  return range;
}

function makeRoom(range: LiveRange, placer: Placer): Register {
  const register = placer.evictFor(range, range, true);
  if (register !== NO_REGISTER) return register;
  const { from, value } = range.positions[0];
  return refuse(
    `Cannot allocate registers: one instruction needs more of class "${value.class.name}" than there are`,
    placer.points.instructionAt(from)?.position ?? NO_POSITION,
  );
}
