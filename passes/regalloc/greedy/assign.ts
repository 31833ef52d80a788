/**
 * The main loop, which decides what lives in which register.
 *
 * 1. Bundles that a fixed operand draws to a register get it, if it is free.
 * 2. The other live ranges come from a priority queue. Each takes a free register, or else evicts ranges of a clearly
 *    lower spill weight, which go back in the queue.
 * 3. A range that can do neither moves to the `split` stage, so it waits until all others have had their turn. It is
 *    then split around them: first into regions of blocks, and then locally.
 *
 * The parts of a split can be evicted and split in turn. Each split adds to their depth, and past a certain depth a
 * part is one unspillable use position. So the queue drains, and every position that needs a register gets one.
 *
 * @module
 */

import { NO_REGISTER, type RegisterMask } from "../../../core/machine/register.ts";
import { listOf } from "../../../core/support/tables.ts";
import { SAVE_COST, SIZE_COST } from "./costs.ts";
import { type Bundle, isDef, isLighter, isRematerializable, type LiveRange, newLiveRange } from "./live_ranges.ts";
import { Stage } from "./live_ranges.ts";
import { Placer } from "./placer.ts";
import type { ProgramPoints } from "./program_points.ts";
import { splitLocally } from "./split_local.ts";
import { RegionSplitter } from "./split_regions.ts";

/** An evictor's spill weight must be this many times its victims', which keeps chains of evictions short. */
const EVICTION_MARGIN = 1.1;
/** A range that so many splits have made is only split locally. */
const DEEPEST_REGION = 2;

/** Sets each bundle's register, or marks it as split. Gives the live ranges of split bundles that are in registers. */
export function assignRegisters(bundles: readonly Bundle[], points: ProgramPoints): LiveRange[] {
  const placer = new Placer(points);
  const regions = new RegionSplitter(placer);
  const wholes = listOf<LiveRange>(bundles.length);
  for (let i = 0; i < bundles.length; i++) {
    wholes[i] = newLiveRange(bundles[i], bundles[i].segments, bundles[i].positions, 0);
  }
  followFixedHints(wholes, placer);
  for (let i = 0; i < wholes.length; i++) if (wholes[i].register === NO_REGISTER) placer.enqueue(wholes[i]);

  for (let range = placer.queue.pop(); range !== undefined; range = placer.queue.pop()) {
    const free = worthTaking(range);
    if (free !== 0) placer.placeAmong(range, areAllLengthening(range, free) && placer.displaceFor(range) || free);
    else if (range.stage !== Stage.split) evictOrPostpone(range, placer);
    else {
      range.bundle.isSplit = true;
      const unserved = range.depth < DEEPEST_REGION ? regions.split(range) : range.positions;
      splitLocally(range, unserved, placer);
    }
  }
  return placer.splitRanges.filter((range) => range.register !== NO_REGISTER);
}

function followFixedHints(ranges: readonly LiveRange[], placer: Placer): void {
  const hinted: LiveRange[] = [];
  for (let i = 0; i < ranges.length; i++) if (hasFixedPosition(ranges[i])) hinted.push(ranges[i]);
  if (hinted.length > 1) hinted.sort(heaviestFirst);
  for (let i = 0; i < hinted.length; i++) {
    const range = hinted[i];
    const { interference, family } = range.bundle;
    const free = interference.freeFor(range) | interference.takenOnlyBy(range);
    const choices = free & ~interference.unusedCalleeSaved(family);
    const register = choices === 0 ? NO_REGISTER : placer.bestHint(range, choices);
    if (register !== NO_REGISTER) placer.place(range, register);
  }
}

function heaviestFirst(a: LiveRange, b: LiveRange): number {
  return isLighter(b, a) ? -1 : isLighter(a, b) ? 1 : 0;
}

function hasFixedPosition({ positions }: LiveRange): boolean {
  for (let i = 0; i < positions.length; i++) if (positions[i].fixed !== NO_REGISTER) return true;
  return false;
}

/** The free registers, unless each would have to be saved by the prologue, and spilling the range costs less. */
function worthTaking(range: LiveRange): RegisterMask {
  const { interference, family } = range.bundle;
  const free = interference.freeFor(range);
  const needsSave = free !== 0 && (free & ~interference.unusedCalleeSaved(family)) === 0;
  return needsSave && spillCost(range) < SAVE_COST ? 0 : free;
}

function areAllLengthening({ bundle: { interference, family } }: LiveRange, registers: RegisterMask): boolean {
  return (registers & ~interference.lengthening(family)) === 0;
}

function evictOrPostpone(range: LiveRange, placer: Placer): void {
  const limit = { urgency: range.urgency, spillWeight: range.spillWeight / EVICTION_MARGIN };
  const register = placer.evictFor(range, limit, false);
  if (register === NO_REGISTER) placer.postpone(range);
  else placer.place(range, register);
}

/** A load for each use, and stores that run no more often than either the defs or the uses. */
function spillCost({ bundle, positions }: LiveRange): number {
  let loads = 0;
  let stores = 0;
  for (let i = 0; i < positions.length; i++) {
    if (isDef(positions[i])) stores += positions[i].site.frequency;
    else loads += positions[i].site.frequency;
  }
  const cost = loads + Math.min(loads, stores) + SIZE_COST * positions.length;
  return isRematerializable(bundle) ? cost / 2 : cost;
}
