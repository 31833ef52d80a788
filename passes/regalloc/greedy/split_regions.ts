/**
 * Region splitting: carves out of a live range the regions of blocks through which it can stay in one register.
 *
 * Each round tries the most promising registers on what earlier rounds have left, and takes the regions of the best.
 * `span_graph.ts` finds the regions for one register.
 *
 * @module
 */

import {
  addToEach,
  type Family,
  lowestIn,
  maskHas,
  maskOf,
  NO_REGISTER,
  placeInBank,
  type Register,
  type RegisterMask,
  UNITS_PER_BANK,
  withoutLowest,
} from "../../../core/machine/register.ts";
import { floatTable, intTable } from "../../../core/support/tables.ts";
import { NEGLIGIBLE, SAVE_COST, SINGLE_DEF_STORE_COST } from "./costs.ts";
import {
  clip,
  isRematerializable,
  type LiveRange,
  MOVED_USE,
  newLiveRange,
  type Segment,
  type UsePosition,
} from "./live_ranges.ts";
import type { Placer } from "./placer.ts";
import { type Region, SpanGraph } from "./span_graph.ts";
import { type Span, SpanFinder, type SpanNode } from "./spans.ts";
import { canEndAt, freeBetween } from "./split_local.ts";

/** How many spans, for each step of the function, all splits together may look at. It keeps the time linear. */
const SPANS_PER_STEP = 12;
/** How many more spans any function may look at. */
const FREE_SPANS = 1000;
/** A block counts as one more span for each so many of its edges. */
const EDGES_PER_SPAN = 8;

const ROUNDS = 3;
/** How many registers a round tries. */
const CANDIDATES = 3;
/** Gains that differ by less than this factor are equal, and the more promising candidate wins. */
const ROUNDING = 1 + NEGLIGIBLE;

/** A register, and the regions where a live range should be in it. */
interface Choice {
  readonly register: Register;
  readonly regions: readonly Region[];
}

export class RegionSplitter {
  private budget: number;
  private finder: SpanFinder | undefined;

  constructor(private readonly placer: Placer) {
    this.budget = SPANS_PER_STEP * placer.points.stepCount + FREE_SPANS;
  }

  /** Places the regions that are worth it, and gives the use positions that they leave unserved. */
  split(range: LiveRange): readonly UsePosition[] {
    const { points } = this.placer;
    const { bundle } = range;
    if (this.budget <= 0 || range.mask === 0 || this.isLocal(range)) return range.positions;
    this.finder ??= new SpanFinder(points);
    const spans = this.finder.spansOf(range);
    for (let s = 0; s < spans.length; s++) {
      const edges = points.incoming[spans[s].block].length + points.outgoing[spans[s].block].length;
      this.budget -= 1 + Math.floor(edges / EDGES_PER_SPAN);
    }

    const storeCost = isRematerializable(bundle) ? 0 : bundle.values.length === 1 ? SINGLE_DEF_STORE_COST : 1;
    const graph = new SpanGraph(spans, storeCost);
    const isServed = intTable(range.positions.length);
    let untried = range.mask;
    for (let round = 0; round < ROUNDS; round++) {
      const choice = bestChoice(range, spans, graph, untried);
      if (choice === undefined) break;
      const { register, regions } = choice;
      untried &= ~maskOf(register);
      for (let i = 0; i < regions.length; i++) this.carve(range, spans, regions[i], register, isServed);
      for (let i = 0; i < regions.length; i++) withdraw(regions[i]);
    }
    return range.positions.filter((_, index) => isServed[index] === 0);
  }

  /** Whether the range is less than one block. One that fills its block may be a loop. */
  private isLocal({ segments }: LiveRange): boolean {
    const { points } = this.placer;
    const { from } = segments[0];
    const { to } = segments[segments.length - 1];
    const block = points.blockAt(from);
    return to <= points.starts[block + 1] && to - from < points.starts[block + 1] - points.starts[block];
  }

  /** Makes a live range of the region, places it, and marks the use positions that it serves. */
  private carve(
    range: LiveRange,
    spans: readonly Span[],
    region: Region,
    register: Register,
    isServed: Int32Array,
  ): void {
    const { positions } = range;
    const segments: Segment[] = [];
    const covered: UsePosition[] = [];
    const nodes = inCodeOrder(region.nodes, spans);
    for (let n = 0; n < nodes.length; n++) {
      const { span } = nodes[n];
      const isWhole = maskHas(span.free, register);
      let { from, to, firstPosition: first, endPosition: end } = span;
      if (!isWhole && nodes[n] === span.head) {
        end = endOfHead(range, span, register);
        to = positions[end - 1].to;
      } else if (!isWhole) {
        first = startOfTail(range, span, register);
        from = positions[first].from;
      }
      clip(range.segments, from, to, segments);
      for (let i = first; i < end; i++) {
        isServed[i] = 1;
        covered.push(positions[i]);
      }
    }
    const part = newLiveRange(range.bundle, segments, covered, range.depth + 1);
    // Other registers may be free here too, and a hint may prefer one of them.
    this.placer.placeAmong(part, range.bundle.interference.freeFor(part));
  }
}

function inCodeOrder(nodes: readonly SpanNode[], spans: readonly Span[]): readonly SpanNode[] {
  if (nodes.length === 1) return nodes;
  // Numbers sort far faster than objects.
  const ranks = intTable(nodes.length);
  for (let i = 0; i < nodes.length; i++) ranks[i] = 2 * nodes[i].span.index + (nodes[i] === nodes[i].span.head ? 0 : 1);
  ranks.sort();
  const sorted = nodes.slice();
  for (let i = 0; i < nodes.length; i++) {
    sorted[i] = ranks[i] % 2 === 0 ? spans[ranks[i] >> 1].head : spans[ranks[i] >> 1].tail;
  }
  return sorted;
}

/** The promising register whose regions gain the most, if any gain at all. */
function bestChoice(
  { bundle: { interference, family } }: LiveRange,
  spans: readonly Span[],
  graph: SpanGraph,
  untried: RegisterMask,
): Choice | undefined {
  const costly = interference.unusedCalleeSaved(family);
  let best: Choice | undefined;
  let bestGain = NEGLIGIBLE;
  for (const register of promising(family, spans, untried, costly)) {
    let gain = maskHas(costly, register) ? -SAVE_COST : 0;
    const regions = graph.regionsIn(register, bestGain - gain);
    for (let i = 0; i < regions.length; i++) gain += regions[i].gain;
    if (gain <= bestGain * ROUNDING) continue;
    best = { register, regions };
    bestGain = gain;
  }
  return best;
}

/** Stretches a span's head for as long as the register is free. Gives the index after its last use position. */
function endOfHead(range: LiveRange, span: Span, register: Register): number {
  const { positions } = range;
  let end = span.headPosition + 1;
  for (let i = end; i < span.endPosition; i++) {
    if (freeBetween(range, positions[i - 1].to, positions[i].to, maskOf(register)) === 0) break;
    if (canEndAt(positions, i)) end = i + 1;
  }
  return end;
}

/** Stretches a span's tail back for as long as the register is free. Gives the index of its first use position. */
function startOfTail(range: LiveRange, span: Span, register: Register): number {
  const { positions } = range;
  let first = span.tailPosition;
  for (let i = first - 1; i >= span.firstPosition; i--) {
    if (freeBetween(range, positions[i].from, positions[i + 1].from, maskOf(register)) === 0) break;
    if (positions[i].kind !== MOVED_USE) first = i;
  }
  return first;
}

/** Keeps later rounds out of a region's blocks. */
function withdraw({ nodes }: Region): void {
  for (let i = 0; i < nodes.length; i++) {
    const { span } = nodes[i];
    span.free = 0;
    span.headFree = 0;
    span.tailFree = 0;
  }
}

/** The few registers that are free at the most frequent use positions, and taken only in the coldest blocks. */
function promising(family: Family, spans: readonly Span[], untried: RegisterMask, costly: RegisterMask): Register[] {
  let useful: RegisterMask = 0;
  for (let s = 0; s < spans.length; s++) useful |= untried & freeAtPositions(spans[s]);
  const scores = floatTable(UNITS_PER_BANK);
  for (let s = 0; s < spans.length && useful !== 0; s++) {
    const { free, frequency } = spans[s];
    const atPositions = freeAtPositions(spans[s]) & useful;
    const passing = free & useful & ~atPositions;
    if (passing !== 0) addToEach(scores, passing, frequency);
    if (atPositions === 0) continue;
    addToEach(scores, atPositions & ~free, 2 * frequency);
    addToEach(scores, atPositions & free, 3 * frequency);
  }

  const chosen: Register[] = [];
  while (useful !== 0 && chosen.length < CANDIDATES) {
    const best = highestScoring(family, useful, scores, costly);
    chosen.push(best);
    // Registers that score alike are almost surely free in the same places, so one stands for them all.
    for (let rest = useful; rest !== 0; rest = withoutLowest(rest)) {
      const register = lowestIn(family, rest);
      if (scores[placeInBank(register)] === scores[placeInBank(best)]) useful &= ~maskOf(register);
    }
  }
  return chosen;
}

/** Of registers that score the same, it gives the highest. */
function highestScoring(family: Family, mask: RegisterMask, scores: Float64Array, costly: RegisterMask): Register {
  let best = NO_REGISTER;
  let bestScore = -Infinity;
  for (let rest = mask; rest !== 0; rest = withoutLowest(rest)) {
    const register = lowestIn(family, rest);
    const score = scores[placeInBank(register)] - (maskHas(costly, register) ? SAVE_COST : 0);
    if (score < bestScore) continue;
    best = register;
    bestScore = score;
  }
  return best;
}

function freeAtPositions({ firstPosition, endPosition, free, headFree, tailFree }: Span): RegisterMask {
  return firstPosition < endPosition ? free | headFree | tailFree : 0;
}
