/**
 * Carves out of a split piece the regions of blocks through which it can stay in one register. Each round tries
 * the most promising registers on what earlier rounds have left, and takes the regions of the best.
 *
 * @module
 */

import { floatTable, intTable } from "../../../core/support/tables.ts";
import { NEGLIGIBLE, SAVE_COST, SINGLE_DEF_STORE_COST } from "./costs.ts";
import type { Placer } from "./placer.ts";
import { clip, hasRemat, MOVED_USE, newPiece, type Piece, type Segment, type Site } from "./ranges.ts";
import { type Region, SpanGraph } from "./span_graph.ts";
import { findSpans, type Span } from "./spans.ts";
import { canEndAt, freeBetween } from "./split_runs.ts";

/** How many spans, for each step of the function, all splits together may look at. */
const SPANS_PER_STEP = 12;
/** A block counts as one more span for each so many of its edges. */
const EDGES_PER_SPAN = 8;

const ROUNDS = 3;
const CANDIDATES = 3;
/** Gains that differ by less than this factor are equal, and the likelier candidate wins. */
const ROUNDING = 1 + NEGLIGIBLE;

export class RegionSplitter {
  private budget: number;
  /** By block: the number of its span, or -1. */
  private spanOf: Int32Array | undefined;

  constructor(private readonly placer: Placer) {
    this.budget = SPANS_PER_STEP * placer.timeline.blockAt.length + 1000;
  }

  /** Places the regions that are worth it, and gives the sites that they leave. */
  split(piece: Piece): readonly Site[] {
    const { placer } = this;
    const { segments, bundle } = piece;
    const { blockAt, blocks, starts, incoming, outgoing } = placer.timeline;
    const block = blockAt[segments[0].from >> 2];
    const end = segments[segments.length - 1].to;
    const isLocal = end <= starts[block + 1] && end - segments[0].from < starts[block + 1] - starts[block];
    if (this.budget <= 0 || piece.mask === 0 || isLocal) return piece.sites;
    this.spanOf ??= intTable(blocks.length, -1);
    const spans = findSpans(piece, placer, this.spanOf);
    for (let s = 0; s < spans.length; s++) {
      this.budget -= 1 +
        Math.floor((incoming[spans[s].block].length + outgoing[spans[s].block].length) / EDGES_PER_SPAN);
    }
    const storeCost = hasRemat(bundle) ? 0 : bundle.values.length === 1 ? SINGLE_DEF_STORE_COST : 1;
    const graph = new SpanGraph(spans, storeCost);
    const served = intTable(piece.sites.length);

    for (let round = 0, untried = piece.mask; round < ROUNDS; round++) {
      let best: Region[] = [];
      let bestGain = NEGLIGIBLE;
      let bestIndex = -1;
      const unsaved = placer.banks.unsaved(bundle.bank);
      const candidates = promising(spans, untried, unsaved);
      for (let c = 0; c < candidates.length; c++) {
        const index = candidates[c];
        let gain = (unsaved >>> index & 1) * -SAVE_COST;
        const regions = graph.regionsIn(1 << index, bestGain - gain);
        for (let i = 0; i < regions.length; i++) gain += regions[i].gain;
        if (gain <= bestGain * ROUNDING) continue;
        best = regions;
        bestGain = gain;
        bestIndex = index;
      }
      if (bestIndex < 0) break;
      untried &= ~(1 << bestIndex);
      for (let i = 0; i < best.length; i++) this.carve(piece, spans, best[i], bestIndex, served);
      for (let i = 0; i < best.length; i++) withdraw(spans, best[i]);
    }
    return piece.sites.filter((_, index) => served[index] === 0);
  }

  private carve(piece: Piece, spans: readonly Span[], { nodes }: Region, index: number, served: Int32Array): void {
    const { placer } = this;
    const { sites } = piece;
    const mask = 1 << index;
    const segments: Segment[] = [];
    const covered: Site[] = [];
    const ordered = intTable(nodes.length);
    ordered.set(nodes);
    ordered.sort();
    for (let n = 0; n < ordered.length; n++) {
      const node = ordered[n];
      const span = spans[node >> 1];
      let { from, to, firstSite: first, endSite: end } = span;
      if ((span.free & mask) === 0 && (node & 1) === 0) {
        end = span.headSite + 1;
        for (let i = end; i < span.endSite && freeBetween(piece, sites[i - 1].to, sites[i].to, mask, placer); i++) {
          if (canEndAt(sites, i)) end = i + 1;
        }
        to = sites[end - 1].to;
      } else if ((span.free & mask) === 0) {
        first = span.tailSite;
        for (let i = first - 1; i >= span.firstSite; i--) {
          if (freeBetween(piece, sites[i].from, sites[i + 1].from, mask, placer) === 0) break;
          if (sites[i].kind !== MOVED_USE) first = i;
        }
        from = sites[first].from;
      }
      clip(piece.segments, from, to, segments);
      for (let i = first; i < end; i++) {
        served[i] = 1;
        covered.push(sites[i]);
      }
    }
    const region = newPiece(piece.bundle, segments, covered, piece.depth + 1);
    placer.placeAmong(region, placer.freeFor(region));
  }
}

function withdraw(spans: readonly Span[], { nodes }: Region): void {
  for (let i = 0; i < nodes.length; i++) {
    const span = spans[nodes[i] >> 1];
    span.free = span.headFree = span.tailFree = 0;
  }
}

/** The indices of the few registers that are free at the hottest sites, and taken in the coldest blocks. */
function promising(spans: readonly Span[], untried: number, unsaved: number): number[] {
  let useful = 0;
  for (let s = 0; s < spans.length; s++) useful |= untried & freeAtSites(spans[s]);
  const scores = floatTable(32);
  for (let s = 0; s < spans.length && useful !== 0; s++) {
    const { free, frequency } = spans[s];
    const atSites = freeAtSites(spans[s]);
    for (let rest = useful & (atSites | free); rest !== 0; rest &= rest - 1) {
      const index = 31 - Math.clz32(rest & -rest);
      scores[index] += frequency * ((atSites >>> index & 1) * 2 + (free >>> index & 1));
    }
  }
  const chosen: number[] = [];
  for (let rest = useful; rest !== 0 && chosen.length < CANDIDATES;) {
    let best = -1;
    let bestScore = -Infinity;
    for (let index = 31 - Math.clz32(rest); index >= 0; index--) {
      const score = scores[index] - (unsaved >>> index & 1) * SAVE_COST;
      if ((rest >>> index & 1) === 0 || score <= bestScore) continue;
      best = index;
      bestScore = score;
    }
    chosen.push(best);
    // Registers that score alike are almost surely free in the same places.
    for (let index = 0; index < 32; index++) if (scores[index] === scores[best]) rest &= ~(1 << index);
  }
  return chosen;
}

function freeAtSites({ firstSite, endSite, free, headFree, tailFree }: Span): number {
  return firstSite < endSite ? free | headFree | tailFree : 0;
}
