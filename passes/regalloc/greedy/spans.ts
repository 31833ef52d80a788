/**
 * A live range seen block by block, for region splitting: where registers are free, and what being in one would save.
 *
 * A _span_ is the part of the range in one block. Its _head_ runs from the block's entry to its first use position, and
 * its _tail_ from its last use position to the block's exit. A register may be free for those though not for all of it.
 *
 * @module
 */

import type { RegisterMask } from "../../../core/machine/register.ts";
import { listOf } from "../../../core/support/tables.ts";
import { CRITICAL_COST, FOLDED_LOAD_COST, SIZE_COST } from "./costs.ts";
import { FOLDABLE_USE, isDef, type LiveRange, MOVED_USE, segmentAt, type UsePosition } from "./live_ranges.ts";
import { type Edge, NO_POINT, type Point, type ProgramPoints } from "./program_points.ts";
import { canEndAt, freeBetween } from "./split_local.ts";

/** An edge along which the range's bundle is live. At an end that is outside the range, it has a span that is never in. */
export interface Link {
  source: Span;
  target: Span;
  /** What a move on it would cost. */
  cost: number;
  /** The next link out of the source. */
  nextExit: Link | undefined;
  /** The next link into the target. */
  nextEntry: Link | undefined;
}

export enum NodeState {
  out,
  in,
  /** In, and part of a region already. */
  claimed,
}

/** A span's head or its tail, as `span_graph.ts` sees it for one register. A span that is one node counts as a head. */
export interface SpanNode {
  readonly span: Span;
  state: NodeState;
  /** What it saves by being in the register, given its neighbours' states. */
  balance: number;
}

export class Span {
  /** Its place among the range's spans, or -1 if the range is not in the block. */
  index = -1;
  from: Point = NO_POINT;
  to: Point = NO_POINT;
  /** The index of its first use position among the range's. */
  firstPosition = 0;
  /** The index after its last use position. */
  endPosition = 0;
  /** The index of the use position with which its head ends. */
  headPosition = 0;
  /** The index of the use position with which its tail starts. */
  tailPosition = 0;
  /** The registers that are free for all of it. */
  free: RegisterMask = 0;
  /** The registers that are free for its head. */
  headFree: RegisterMask = 0;
  /** The registers that are free for its tail. */
  tailFree: RegisterMask = 0;
  /** What entering the block in a register saves. */
  loadsSaved = 0;
  /** What leaving the block in a register saves. */
  storesSaved = 0;
  /** What it costs to keep the def of a value that could be rematerialized at its uses instead. */
  defCost = 0;
  exits: Link | undefined = undefined;
  entries: Link | undefined = undefined;
  readonly head: SpanNode = { span: this, state: NodeState.out, balance: 0 };
  readonly tail: SpanNode = { span: this, state: NodeState.out, balance: 0 };
  /** The node that its exits leave from. */
  exit: SpanNode = this.tail;

  constructor(readonly block: number, readonly frequency: number) {}

  /** Makes it a range's next span, and forgets what it knew of an earlier range. */
  open(index: number, from: Point, free: RegisterMask): void {
    this.index = index;
    this.from = from;
    this.free = free;
    this.headFree = 0;
    this.tailFree = 0;
    this.loadsSaved = 0;
    this.storesSaved = 0;
    this.defCost = 0;
    this.exits = undefined;
    this.entries = undefined;
  }
}

/** Has one span for each block and one link for each edge, and fills them afresh for each range. */
export class SpanFinder {
  private readonly spanOfBlock: (Span | undefined)[];
  private readonly linkOfEdge: (Link | undefined)[];
  private readonly outside = new Span(-1, 0);
  private spans: Span[] = listOf(0);

  constructor(private readonly points: ProgramPoints) {
    this.spanOfBlock = listOf(points.blocks.length);
    this.linkOfEdge = listOf(points.edgeCount);
  }

  /** They serve until the next call. */
  spansOf(range: LiveRange): readonly Span[] {
    const { positions } = range;
    const { starts } = this.points;
    for (let s = 0; s < this.spans.length; s++) this.spans[s].index = -1;
    this.spans = listOf(0);
    this.cut(range);
    let next = 0;
    for (let s = 0; s < this.spans.length; s++) {
      const span = this.spans[s];
      span.firstPosition = next;
      while (next < positions.length && positions[next].from < span.to) next++;
      span.endPosition = next;
      if (span.firstPosition < span.endPosition) {
        if (span.from === starts[span.block]) weighHead(range, span);
        if (span.to === starts[span.block + 1]) weighTail(range, span, starts[span.block]);
      }
      this.linkExits(range, span);
      // Only a part of a bundle has edges from other parts.
      if (range.depth > 0 && span.from === starts[span.block]) this.linkEntries(span);
    }
    return this.spans;
  }

  private cut({ segments, bundle, mask }: LiveRange): void {
    const { points, spanOfBlock, spans } = this;
    const { starts, blocks } = points;
    for (let i = 0; i < segments.length; i++) {
      const { to, value } = segments[i];
      let { from } = segments[i];
      for (let block = points.blockAt(from); from < to; block++) {
        spanOfBlock[block] ??= new Span(block, blocks[block].frequency);
        const span = spanOfBlock[block]!;
        if (span.index < 0) {
          span.open(spans.length, from, mask);
          spans.push(span);
        }
        span.to = Math.min(to, starts[block + 1]);
        span.free = bundle.interference.freeIn(bundle.family, from, span.to, span.free);
        if (value.remat !== undefined && from === value.from) span.defCost = span.frequency;
        from = starts[block + 1];
      }
    }
  }

  private linkExits({ depth, bundle }: LiveRange, span: Span): void {
    const { starts, incoming, outgoing } = this.points;
    const exits = outgoing[span.block];
    for (let i = 0; i < exits.length; i++) {
      const { target, point } = exits[i];
      if (point < span.from || point >= span.to) continue;
      const isCritical = exits.length > 1 && incoming[target].length > 1;
      const other = this.spanOfBlock[target];
      if (other !== undefined && other.index >= 0 && other.from === starts[target]) {
        this.link(exits[i], span, other, isCritical);
      } else if (depth > 0 && segmentAt(bundle.segments, starts[target])) {
        this.link(exits[i], span, this.outside, isCritical);
      }
    }
  }

  /** Adds the links into a span from outside the range. */
  private linkEntries(span: Span): void {
    const entries = this.points.incoming[span.block];
    for (let i = 0; i < entries.length; i++) {
      const other = this.spanOfBlock[entries[i].source];
      const isOutside = other === undefined || other.index < 0 || entries[i].point >= other.to;
      if (isOutside) this.link(entries[i], this.outside, span, false);
    }
  }

  private link({ id, frequency }: Edge, source: Span, target: Span, isCritical: boolean): void {
    this.linkOfEdge[id] ??= { source, target, cost: SIZE_COST, nextExit: undefined, nextEntry: undefined };
    const link = this.linkOfEdge[id];
    link.source = source;
    link.target = target;
    link.cost = (frequency + SIZE_COST) * (isCritical ? CRITICAL_COST : 1);
    link.nextExit = source.exits;
    link.nextEntry = target.entries;
    if (source !== this.outside) source.exits = link;
    if (target !== this.outside) target.entries = link;
  }
}

function weighHead(range: LiveRange, span: Span): void {
  const { positions } = range;
  const { firstPosition, endPosition } = span;
  // A parameter that is not in a register is stored on each edge.
  for (let i = firstPosition; i < endPosition && positions[i].from === span.from; i++) {
    span.storesSaved += positions[i].site.frequency;
  }
  let head = firstPosition;
  while (head < endPosition && !canEndAt(positions, head)) head++;
  if (head === endPosition) return;
  const position = positions[head];
  span.headPosition = head;
  span.headFree = freeBetween(range, span.from, position.to, range.mask);
  if (isDef(position)) return;
  const isFolded = position.kind === FOLDABLE_USE && head + 1 === endPosition;
  span.loadsSaved = (position.site.frequency + SIZE_COST) * (isFolded ? FOLDED_LOAD_COST : 1);
}

function weighTail(range: LiveRange, span: Span, blockStart: Point): void {
  const { positions } = range;
  let tail = span.endPosition - 1;
  while (tail >= span.firstPosition && !canStartAt(positions, tail)) tail--;
  if (tail < span.firstPosition) return;
  span.tailPosition = tail;
  span.tailFree = freeBetween(range, positions[tail].from, span.to, range.mask);
  for (let i = span.firstPosition; i <= tail; i++) {
    if (isDef(positions[i]) && positions[i].from > blockStart) span.storesSaved = span.frequency;
  }
}

/** Whether a live range may start with this use position. It must take all at one point, and not start with a move. */
function canStartAt(positions: readonly UsePosition[], index: number): boolean {
  return positions[index].kind !== MOVED_USE && (index === 0 || positions[index - 1].from !== positions[index].from);
}
