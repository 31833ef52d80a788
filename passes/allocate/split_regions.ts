/**
 * Finds regions of blocks through which a split piece can stay in one register.
 *
 * The piece is cut into spans, one for each block. For a given register, a span that is free throughout
 * is one node of a graph; any other has up to two, its head from the block's entry to its first site and its
 * tail from its last site to the exit. A node in the register saves loads and stores at its sites, while an
 * edge between one that is in and one that is not costs a load or a store. Starting with all in, nodes
 * that do not pay for their edges drop out, which approximates the cheapest cut in linear time.
 * Each connected group that is left, and gains overall, becomes a piece.
 *
 * @module
 */

import { type Placer, SAVE_COST } from "./placer.ts";
import { clip, hasRecipe, MOVED_USE, newPiece, type Piece, type Segment, type Site } from "./ranges.ts";
import { findSpans, type Span } from "./spans.ts";
import { canEndAt, freeBetween } from "./split_runs.ts";

/** How many spans, for each step of the function, all splits together may look at. */
const SPANS_PER_STEP = 24;
const ROUNDS = 3;
const CANDIDATES = 2;
/** The stores of a value with one def can be replaced by a single one there, so each counts for less. */
const SINGLE_DEF_STORE_COST = 0.25;
const NEGLIGIBLE = 1e-9;

/** Node `2 * s` is span `s`'s head, or all of it, and the next is its tail. */
interface Region {
  readonly nodes: number[];
  gain: number;
}

export class RegionSplitter {
  private budget: number;
  /** By block: the number of its span, or -1. */
  private spanOf: Int32Array | undefined;

  constructor(private readonly placer: Placer) {
    this.budget = SPANS_PER_STEP * placer.timeline.blockAt.length + 1000;
  }

  /** Places the regions that are worth it, and gives the sites that they leave. */
  split(piece: Piece): readonly Site[] {
    const { placer } = this, { blockAt, blocks, starts } = placer.timeline, { segments, bundle } = piece;
    const block = blockAt[segments[0].from >> 2], end = segments[segments.length - 1].to;
    const isLocal = end <= starts[block + 1] && end - segments[0].from < starts[block + 1] - starts[block];
    if (this.budget <= 0 || piece.mask === 0 || isLocal) return piece.sites;
    this.spanOf ??= new Int32Array(blocks.length).fill(-1);
    const spans = findSpans(piece, placer, this.spanOf);
    this.budget -= spans.length;
    const storeCost = hasRecipe(bundle) ? 0 : bundle.values.length === 1 ? SINGLE_DEF_STORE_COST : 1;
    const graph = new SpanGraph(spans, storeCost), served = new Uint8Array(piece.sites.length);

    for (let round = 0, untried = piece.mask; round < ROUNDS; round++) {
      let best: Region[] = [], bestGain = NEGLIGIBLE, bestIndex = -1;
      const unsaved = placer.banks.unsaved(bundle.bank);
      for (const index of promising(spans, untried, unsaved)) {
        const regions = graph.regionsIn(1 << index);
        const gain = regions.reduce((sum, region) => sum + region.gain, (unsaved >>> index & 1) * -SAVE_COST);
        if (gain > bestGain) [best, bestGain, bestIndex] = [regions, gain, index];
      }
      if (bestIndex < 0) break;
      untried &= ~(1 << bestIndex);
      for (const region of best) this.carve(piece, spans, region, bestIndex, served);
      for (const { nodes } of best) {
        for (const node of nodes) spans[node >> 1].free = spans[node >> 1].headFree = spans[node >> 1].tailFree = 0;
      }
    }
    return piece.sites.filter((_, index) => served[index] === 0);
  }

  private carve(piece: Piece, spans: readonly Span[], { nodes }: Region, index: number, served: Uint8Array): void {
    const { placer } = this, { sites } = piece, mask = 1 << index, segments: Segment[] = [], covered: Site[] = [];
    for (const node of nodes.sort((a, b) => a - b)) {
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

/** The indices of the few registers that are free at the hottest sites, and taken in the coldest blocks. */
function promising(spans: readonly Span[], untried: number, unsaved: number): number[] {
  const scores = new Array<number>(32).fill(0.5);
  let useful = 0;
  for (const span of spans) {
    const atSites = span.firstSite < span.endSite ? span.free | span.headFree | span.tailFree : 0;
    useful |= atSites;
    for (let rest = untried & (atSites | span.free); rest !== 0; rest &= rest - 1) {
      const index = 31 - Math.clz32(rest & -rest);
      scores[index] += span.frequency * ((atSites >>> index & 1) * 2 + (span.free >>> index & 1));
    }
  }
  const chosen: number[] = [];
  for (let rest = untried & useful; rest !== 0 && chosen.length < CANDIDATES;) {
    let best = -1, bestScore = -Infinity;
    for (let index = 31; index >= 0; index--) {
      const score = scores[index] - (unsaved >>> index & 1) * SAVE_COST;
      if ((rest >>> index & 1) === 1 && score > bestScore) [best, bestScore] = [index, score];
    }
    chosen.push(best);
    // Registers that score alike are almost surely free in the same places.
    for (let index = 0; index < 32; index++) if (scores[index] === scores[best]) rest &= ~(1 << index);
  }
  return chosen;
}

class SpanGraph {
  private readonly isIn: Uint8Array;
  /** What a node saves by being in, given its neighbours. */
  private readonly balance: Float64Array;
  private mask = 0;

  constructor(private readonly spans: readonly Span[], private readonly storeCost: number) {
    this.isIn = new Uint8Array(2 * spans.length);
    this.balance = new Float64Array(2 * spans.length);
  }

  regionsIn(mask: number): Region[] {
    const { spans, isIn, balance } = this, dropped: number[] = [];
    this.mask = mask;
    for (let s = 0; s < spans.length; s++) {
      const { free, headFree, tailFree } = spans[s];
      isIn[2 * s] = (free | headFree) & mask ? 1 : 0;
      isIn[2 * s + 1] = ~free & tailFree & mask ? 1 : 0;
    }
    for (let node = 0; node < isIn.length; node++) {
      if (isIn[node] === 1 && (balance[node] = this.weigh(node, 1, undefined)) <= NEGLIGIBLE) dropped.push(node);
    }
    for (const node of dropped) isIn[node] = 0;
    while (dropped.length > 0) this.drop(dropped.pop()!, dropped);

    const regions: Region[] = [];
    for (let seed = 0; seed < isIn.length; seed++) {
      if (isIn[seed] !== 1) continue;
      const region = { nodes: [seed], gain: 0 };
      isIn[seed] = 2;
      for (let i = 0; i < region.nodes.length; i++) region.gain += this.weigh(region.nodes[i], 0, region.nodes);
      if (region.gain > NEGLIGIBLE) regions.push(region);
    }
    return regions;
  }

  private exitNode(span: number): number {
    return this.spans[span].free & this.mask ? 2 * span : 2 * span + 1;
  }

  /**
   * A node's own gain, less its edges to nodes that are out, plus `kept` times what leaving would cost on its
   * other edges. Adds the neighbours that no region has yet to `region`.
   */
  private weigh(node: number, kept: number, region: number[] | undefined): number {
    const { isIn, storeCost } = this, span = this.spans[node >> 1];
    const hasEntry = (node & 1) === 0, hasExit = node === this.exitNode(node >> 1);
    let gain = hasExit ? span.storesSaved * storeCost - span.recipeCost : -span.frequency * storeCost;
    if (hasEntry) gain += span.loadsSaved;
    for (let i = 0; i < span.links.length; i++) {
      const { other, frequency, isExit } = span.links[i];
      if (isExit ? !hasExit : !hasEntry) continue;
      const neighbour = other < 0 ? -1 : isExit ? 2 * other : this.exitNode(other);
      if (neighbour === node) continue;
      if (neighbour < 0 || isIn[neighbour] === 0) gain -= isExit ? frequency * storeCost : frequency;
      else {
        gain += kept * (isExit ? frequency : frequency * storeCost);
        if (region !== undefined && isIn[neighbour] === 1) isIn[region[region.push(neighbour) - 1]] = 2;
      }
    }
    return gain;
  }

  private drop(node: number, dropped: number[]): void {
    const { isIn, balance } = this, { links } = this.spans[node >> 1];
    const hasEntry = (node & 1) === 0, hasExit = node === this.exitNode(node >> 1);
    for (let i = 0; i < links.length; i++) {
      const { other, frequency, isExit } = links[i];
      if (other < 0 || (isExit ? !hasExit : !hasEntry)) continue;
      const neighbour = isExit ? 2 * other : this.exitNode(other);
      if (isIn[neighbour] === 0 || (balance[neighbour] -= frequency * (1 + this.storeCost)) > NEGLIGIBLE) continue;
      isIn[neighbour] = 0;
      dropped.push(neighbour);
    }
  }
}
