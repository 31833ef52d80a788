/**
 * Decides what lives in which register.
 *
 * Bundles that a fixed operand draws to a register get it first. The rest take a free register, or
 * evict pieces that are clearly less dense in uses. One that can do neither waits until all others have
 * had their turn, and is then split around them: first into regions, then into runs within blocks.
 * Pieces of those can be evicted in turn, down to single sites, so every site ends up served.
 *
 * @module
 */

import { NO_REGISTER } from "../../../core/machine/register.ts";
import { listOf } from "../../../core/support/tables.ts";
import type { Banks } from "./banks.ts";
import { SAVE_COST, SIZE_COST } from "./costs.ts";
import { Placer } from "./placer.ts";
import { type Bundle, hasRemat, isDef, newPiece, type Piece } from "./ranges.ts";
import { RegionSplitter } from "./split_regions.ts";
import { splitIntoRuns } from "./split_runs.ts";
import type { Timeline } from "./timeline.ts";

/** An evictor must be this much denser than its victims, which keeps chains of evictions short. */
const EVICTION_MARGIN = 1.1;
const DEEPEST_REGION = 2;

/** Sets each bundle's register, or marks it as split. Gives the pieces of split bundles that are in registers. */
export function assignRegisters(bundles: readonly Bundle[], timeline: Timeline, banks: Banks): Piece[] {
  const placer = new Placer(timeline, banks);
  const regions = new RegionSplitter(placer);
  const wholes = listOf<Piece>(bundles.length);
  const drawn: Piece[] = [];
  for (let i = 0; i < bundles.length; i++) {
    const piece = wholes[i] = newPiece(bundles[i], bundles[i].segments, bundles[i].sites, 0);
    if (hasFixedSite(piece)) drawn.push(piece);
  }
  if (drawn.length > 1) drawn.sort(heaviestFirst);
  for (let i = 0; i < drawn.length; i++) {
    const piece = drawn[i];
    const { bank } = piece.bundle;
    const free = (placer.freeFor(piece) | banks.occupancy(bank).takenOnlyBy(piece)) & ~banks.unsaved(bank);
    const register = free === 0 ? NO_REGISTER : placer.hinted(piece, free);
    if (register !== NO_REGISTER) placer.place(piece, register);
  }
  for (let i = 0; i < wholes.length; i++) if (wholes[i].register === NO_REGISTER) placer.enqueue(wholes[i]);

  for (let piece = placer.waiting.pop(); piece !== undefined; piece = placer.waiting.pop()) {
    let free = placer.freeFor(piece);
    const unsaved = banks.unsaved(piece.bundle.bank);
    if (free !== 0 && (free & ~unsaved) === 0 && spillCost(piece) < SAVE_COST) free = 0;
    if (free !== 0) placer.placeAmong(piece, free);
    else if (piece.priority > 0) evictOrPostpone(piece, placer);
    else {
      piece.bundle.isSplit = true;
      splitIntoRuns(piece, piece.depth < DEEPEST_REGION ? regions.split(piece) : piece.sites, placer);
    }
  }
  return placer.parts.filter((piece) => piece.register !== NO_REGISTER);
}

function heaviestFirst(a: Piece, b: Piece): number {
  return a.weight > b.weight ? -1 : a.weight < b.weight ? 1 : 0;
}

function hasFixedSite({ sites }: Piece): boolean {
  for (let i = 0; i < sites.length; i++) if (sites[i].fixed !== NO_REGISTER) return true;
  return false;
}

function evictOrPostpone(piece: Piece, placer: Placer): void {
  const register = placer.evictFor(piece, piece.weight / EVICTION_MARGIN, false);
  if (register !== NO_REGISTER) return placer.place(piece, register);
  piece.priority = -1 / (1 + piece.heat);
  placer.waiting.push(piece);
}

/** A load for each use, and stores that run no more often than either the defs or the uses. */
function spillCost({ bundle, sites }: Piece): number {
  let loads = 0;
  let stores = 0;
  for (let i = 0; i < sites.length; i++) {
    if (isDef(sites[i])) stores += sites[i].frequency;
    else loads += sites[i].frequency;
  }
  const cost = loads + Math.min(loads, stores) + SIZE_COST * sites.length;
  return hasRemat(bundle) ? cost / 2 : cost;
}
