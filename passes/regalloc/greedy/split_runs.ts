/**
 * Serves the sites of a split piece block by block. A run starts at a site and takes in the next ones for
 * as long as some register stays free. Where a site needs a register and none is free, it evicts.
 *
 * @module
 */

import { NO_REGISTER } from "../../../core/machine/register.ts";
import { NO_POSITION, refuse } from "../../../core/support/refusal.ts";
import type { Placer } from "./placer.ts";
import { clip, DEF, firstEndingAfter, MOVED_DEF, MOVED_USE, newPiece, type Piece, type Site, USE } from "./ranges.ts";
import type { Point } from "./timeline.ts";

/** Runs could evict each other for ever, so past this depth each holds one site, and stays. */
const DEEPEST_RUN = 4;
const SINGLE_SITE_WEIGHT = 1e200;

/** `sites` are those of the piece's that are not served yet. A run never passes over a served one. */
export function splitIntoRuns(piece: Piece, sites: readonly Site[], placer: Placer): void {
  const { bundle, segments } = piece;
  const { blockAt } = placer.timeline;
  const isSingle = piece.depth >= DEEPEST_RUN;
  const unsaved = placer.banks.unsaved(bundle.bank);
  for (let first = 0, last = 0; first < sites.length; first = last + 1) {
    const start = sites[last = first];
    if (start.kind === MOVED_USE) continue;
    let mask = bundle.mask & start.mask;
    let isNeeded = start.kind === USE || start.kind === DEF;
    for (; last + 1 < sites.length && sites[last + 1].from === start.from; last++) {
      mask &= sites[last + 1].mask;
      isNeeded ||= sites[last + 1].kind === USE;
    }
    const end = Math.max(start.to, sites[last].to);
    const opening = last;
    let free = freeBetween(piece, start.from, end, mask, placer);
    if (isNeeded && (free === 0 || isSingle)) {
      const single = singleSite(piece, sites.slice(first, last + 1), end, placer);
      if (free === 0) free = 1 << makeRoom(single, placer);
      if (isSingle) placer.placeAmong(single, free);
    } else if (!isNeeded || (free & ~unsaved) !== 0) free &= ~unsaved;
    if (free === 0 || isSingle) continue;

    let to = end;
    let reached = end;
    let still = free;
    for (let next = last + 1; next < sites.length; next++) {
      const site = sites[next];
      if (blockAt[site.from >> 2] !== blockAt[start.from >> 2]) break;
      still = freeBetween(piece, reached, site.to, still & site.mask, placer);
      if (still === 0) break;
      reached = Math.max(reached, site.to);
      if (!canEndAt(sites, next)) continue;
      last = next;
      to = reached;
      free = still;
    }
    if (!isNeeded && (last === opening || !canEndAt(sites, last))) continue;
    const run = newPiece(bundle, clip(segments, start.from, to, []), sites.slice(first, last + 1), piece.depth + 1);
    placer.placeAmong(run, free);
  }
}

/** A piece ends after all the sites at one point, and not on a move into it, after which nothing could store. */
export function canEndAt(sites: readonly Site[], index: number): boolean {
  return sites[index].kind !== MOVED_DEF && (index + 1 === sites.length || sites[index + 1].from >= sites[index].to);
}

/** The part of `mask` that is free wherever the piece lives between two points. */
export function freeBetween({ bundle, segments }: Piece, from: Point, to: Point, mask: number, placer: Placer): number {
  const { busy } = placer.banks.occupancy(bundle.bank);
  for (let i = firstEndingAfter(segments, from); i < segments.length && segments[i].from < to && mask !== 0; i++) {
    mask = busy.clearIn(Math.max(segments[i].from, from), Math.min(segments[i].to, to), mask);
  }
  return mask;
}

/** Among such pieces, one with fewer registers to choose from outweighs the others, and then a longer one. */
function singleSite(piece: Piece, sites: readonly Site[], end: Point, placer: Placer): Piece {
  const { bundle } = piece;
  const segments = clip(piece.segments, sites[0].from, end, []);
  const single = newPiece(bundle, segments, sites, piece.depth + 1);
  let rank = 64 + single.length;
  const choices = placer.banks.occupancy(bundle.bank).fixed.clearOver(segments, single.mask);
  for (let rest = choices; rest !== 0; rest &= rest - 1) rank -= 2;
  single.weight = SINGLE_SITE_WEIGHT * rank;
  return single;
}

function makeRoom(single: Piece, placer: Placer): number {
  const register = placer.evictFor(single, single.weight, true);
  if (register !== NO_REGISTER) return register;
  const position = placer.timeline.instructions[single.sites[0].from >> 2]?.position ?? NO_POSITION;
  const { name } = single.sites[0].value.class;
  return refuse(`Cannot allocate registers: one instruction needs more of class "${name}" than there are`, position);
}
