/**
 * A piece seen block by block: where registers are free, and what being in one would save.
 *
 * @module
 */

import { CRITICAL_COST, FOLDED_LOAD_COST, SIZE_COST } from "./costs.ts";
import type { Placer } from "./placer.ts";
import { FOLDABLE_USE, isDef, MOVED_USE, type Piece, segmentAt } from "./ranges.ts";
import { canEndAt, freeBetween } from "./split_runs.ts";
import type { Point } from "./timeline.ts";

/** An edge along which the piece's bundle is live. */
export interface Link {
  /** The spans at its ends, or -1 for an end outside the piece. */
  readonly source: number;
  readonly target: number;
  /** Of a move on it. */
  readonly cost: number;
  /** The next of the source's, and of the target's. */
  readonly nextExit: Link | undefined;
  readonly nextEntry: Link | undefined;
}

export interface Span {
  readonly block: number;
  readonly frequency: number;
  readonly from: Point;
  to: Point;
  /** Indices into the piece's sites: its own, the one where its head ends, and the one where its tail starts. */
  firstSite: number;
  endSite: number;
  headSite: number;
  tailSite: number;
  /** The registers that are free for all of it, for its head and for its tail. */
  free: number;
  headFree: number;
  tailFree: number;
  /** By entering the block in a register, and by leaving it in one. */
  loadsSaved: number;
  storesSaved: number;
  /** The price of keeping a rematerialization's def. */
  rematCost: number;
  exits: Link | undefined;
  entries: Link | undefined;
}

/** `spanOf` is a table by block that holds -1 before and after. */
export function findSpans(piece: Piece, placer: Placer, spanOf: Int32Array): Span[] {
  const { blockAt, starts, blocks, incoming, outgoing } = placer.timeline;
  const spans: Span[] = [];
  const { busy } = placer.banks.occupancy(piece.bundle.bank);
  for (let i = 0; i < piece.segments.length; i++) {
    const segment = piece.segments[i];
    for (let from = segment.from, block = blockAt[from >> 2]; from < segment.to; from = starts[++block]) {
      if (spanOf[block] < 0) spanOf[block] = spans.push(newSpan(block, blocks[block].frequency, from, piece.mask)) - 1;
      const span = spans[spanOf[block]];
      span.to = Math.min(segment.to, starts[block + 1]);
      span.free = busy.clearIn(from, span.to, span.free);
      if (segment.value.remat !== undefined && from === segment.value.from) span.rematCost = span.frequency;
    }
  }

  for (let s = 0, site = 0; s < spans.length; s++) {
    const span = spans[s];
    const { block } = span;
    span.firstSite = site;
    while (site < piece.sites.length && piece.sites[site].from < span.to) site++;
    span.endSite = site;
    if (span.firstSite < site) weighSites(piece, span, placer);
    for (let i = 0, edges = outgoing[block]; i < edges.length; i++) {
      const { target, point } = edges[i];
      if (point < span.from || point >= span.to) continue;
      const cost = (edges[i].frequency + SIZE_COST) *
        (edges.length > 1 && incoming[target].length > 1 ? CRITICAL_COST : 1);
      const other = spanOf[target] >= 0 && spans[spanOf[target]].from === starts[target] ? spanOf[target] : -1;
      if (other < 0 && (piece.depth === 0 || segmentAt(piece.bundle.segments, starts[target]) === undefined)) continue;
      link(spans, s, other, cost);
    }
    if (piece.depth === 0 || span.from !== starts[block]) continue;
    for (let i = 0, edges = incoming[block]; i < edges.length; i++) {
      const { source, point, frequency } = edges[i];
      if (spanOf[source] < 0 || point >= spans[spanOf[source]].to) link(spans, -1, s, frequency + SIZE_COST);
    }
  }
  for (let s = 0; s < spans.length; s++) spanOf[spans[s].block] = -1;
  return spans;
}

function link(spans: readonly Span[], source: number, target: number, cost: number): void {
  const nextExit = source < 0 ? undefined : spans[source].exits;
  const nextEntry = target < 0 ? undefined : spans[target].entries;
  const added = { source, target, cost, nextExit, nextEntry };
  if (source >= 0) spans[source].exits = added;
  if (target >= 0) spans[target].entries = added;
}

function newSpan(block: number, frequency: number, from: Point, free: number): Span {
  // deno-fmt-ignore
  return {
    block, frequency, from, to: from, firstSite: 0, endSite: 0, headSite: 0, tailSite: 0, free, headFree: 0, tailFree: 0,
    loadsSaved: 0, storesSaved: 0, rematCost: 0, exits: undefined, entries: undefined,
  };
}

function weighSites(piece: Piece, span: Span, placer: Placer): void {
  const { sites, mask } = piece;
  const { firstSite, endSite, block } = span;
  const { starts } = placer.timeline;
  if (span.from === starts[block]) {
    let head = firstSite;
    while (head < endSite && !canEndAt(sites, head)) head++;
    for (let i = firstSite; i < endSite && sites[i].from === span.from; i++) span.storesSaved += sites[i].frequency;
    if (head < endSite) {
      span.headSite = head;
      span.headFree = freeBetween(piece, span.from, sites[head].to, mask, placer);
      const isFolded = sites[head].kind === FOLDABLE_USE && head + 1 === endSite;
      if (!isDef(sites[head])) {
        span.loadsSaved = (sites[head].frequency + SIZE_COST) * (isFolded ? FOLDED_LOAD_COST : 1);
      }
    }
  }
  if (span.to !== starts[block + 1]) return;
  let tail = endSite - 1;
  while (
    tail >= firstSite && (sites[tail].kind === MOVED_USE || tail > 0 && sites[tail - 1].from === sites[tail].from)
  ) {
    tail--;
  }
  if (tail < firstSite) return;
  span.tailSite = tail;
  span.tailFree = freeBetween(piece, sites[tail].from, span.to, mask, placer);
  for (let i = firstSite; i <= tail; i++) {
    if (isDef(sites[i]) && sites[i].from > starts[block]) span.storesSaved = span.frequency;
  }
}
