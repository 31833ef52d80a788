/**
 * A live range seen block by block, for region splitting: where registers are free, and what being in one would save.
 *
 * A _span_ is the part of the range in one block. Its _head_ runs from the block's entry to its first use position, and
 * its _tail_ from its last use position to the block's exit. A register may be free for those though not for all of it.
 *
 * @module
 */

import type { RegisterMask } from "../../../core/machine/register.ts";
import { CRITICAL_COST, FOLDED_LOAD_COST, SIZE_COST } from "./costs.ts";
import { FOLDABLE_USE, isDef, type LiveRange, MOVED_USE, segmentAt, type UsePosition } from "./live_ranges.ts";
import type { Point, ProgramPoints } from "./program_points.ts";
import { canEndAt, freeBetween } from "./split_local.ts";

/** Stands for a block that the live range is not in. */
export const NO_SPAN = -1;

/** An edge along which the range's bundle is live. */
export interface Link {
  /** The span that it leaves, or `NO_SPAN`. */
  readonly source: number;
  /** The span that it enters, or `NO_SPAN`. */
  readonly target: number;
  /** What a move on it would cost. */
  readonly cost: number;
  /** The next link out of the source. */
  readonly nextExit: Link | undefined;
  /** The next link into the target. */
  readonly nextEntry: Link | undefined;
}

export interface Span {
  readonly block: number;
  readonly frequency: number;
  readonly from: Point;
  to: Point;
  /** The index of its first use position among the range's. */
  firstPosition: number;
  /** The index after its last use position. */
  endPosition: number;
  /** The index of the use position with which its head ends. */
  headPosition: number;
  /** The index of the use position with which its tail starts. */
  tailPosition: number;
  /** The registers that are free for all of it. */
  free: RegisterMask;
  /** The registers that are free for its head. */
  headFree: RegisterMask;
  /** The registers that are free for its tail. */
  tailFree: RegisterMask;
  /** What entering the block in a register saves. */
  loadsSaved: number;
  /** What leaving the block in a register saves. */
  storesSaved: number;
  /** What it costs to keep the def of a value that could be rematerialized at its uses instead. */
  defCost: number;
  exits: Link | undefined;
  entries: Link | undefined;
}

/** `spanOfBlock` is scratch space, which holds `NO_SPAN` for every block before and after. */
export function findSpans(range: LiveRange, points: ProgramPoints, spanOfBlock: Int32Array): Span[] {
  const { positions } = range;
  const spans = cutIntoSpans(range, points, spanOfBlock);
  let next = 0;
  for (let s = 0; s < spans.length; s++) {
    const span = spans[s];
    span.firstPosition = next;
    while (next < positions.length && positions[next].from < span.to) next++;
    span.endPosition = next;
    if (span.firstPosition < span.endPosition) {
      if (span.from === points.starts[span.block]) weighHead(range, span);
      if (span.to === points.starts[span.block + 1]) weighTail(range, span, points.starts[span.block]);
    }
    linkSpan(range, spans, s, points, spanOfBlock);
  }
  for (let s = 0; s < spans.length; s++) spanOfBlock[spans[s].block] = NO_SPAN;
  return spans;
}

function cutIntoSpans({ segments, bundle, mask }: LiveRange, points: ProgramPoints, spanOfBlock: Int32Array): Span[] {
  const { starts, blocks } = points;
  const spans: Span[] = [];
  for (let i = 0; i < segments.length; i++) {
    const { to, value } = segments[i];
    let { from } = segments[i];
    for (let block = points.blockAt(from); from < to; block++) {
      if (spanOfBlock[block] === NO_SPAN) {
        spanOfBlock[block] = spans.length;
        spans.push(newSpan(block, blocks[block].frequency, from, mask));
      }
      const span = spans[spanOfBlock[block]];
      span.to = Math.min(to, starts[block + 1]);
      span.free = bundle.interference.freeIn(bundle.family, from, span.to, span.free);
      if (value.remat !== undefined && from === value.from) span.defCost = span.frequency;
      from = starts[block + 1];
    }
  }
  return spans;
}

/** Adds the links out of a span, and those into it from outside the range. */
function linkSpan(
  range: LiveRange,
  spans: Span[],
  index: number,
  points: ProgramPoints,
  spanOfBlock: Int32Array,
): void {
  const { starts, incoming, outgoing } = points;
  const { block, from, to } = spans[index];
  // Only a part of a bundle has edges to and from other parts.
  const isPart = range.depth > 0;
  const exits = outgoing[block];
  for (let i = 0; i < exits.length; i++) {
    const { target, point, frequency } = exits[i];
    if (point < from || point >= to) continue;
    const isCritical = exits.length > 1 && incoming[target].length > 1;
    const cost = (frequency + SIZE_COST) * (isCritical ? CRITICAL_COST : 1);
    const other = spanOfBlock[target];
    if (other !== NO_SPAN && spans[other].from === starts[target]) addLink(spans, index, other, cost);
    else if (isPart && segmentAt(range.bundle.segments, starts[target])) addLink(spans, index, NO_SPAN, cost);
  }
  if (!isPart || from !== starts[block]) return;
  const entries = incoming[block];
  for (let i = 0; i < entries.length; i++) {
    const { source, point, frequency } = entries[i];
    const other = spanOfBlock[source];
    if (other === NO_SPAN || point >= spans[other].to) addLink(spans, NO_SPAN, index, frequency + SIZE_COST);
  }
}

function addLink(spans: readonly Span[], source: number, target: number, cost: number): void {
  const nextExit = source === NO_SPAN ? undefined : spans[source].exits;
  const nextEntry = target === NO_SPAN ? undefined : spans[target].entries;
  const link = { source, target, cost, nextExit, nextEntry };
  if (source !== NO_SPAN) spans[source].exits = link;
  if (target !== NO_SPAN) spans[target].entries = link;
}

function newSpan(block: number, frequency: number, from: Point, free: RegisterMask): Span {
  return {
    block,
    frequency,
    from,
    to: from,
    firstPosition: 0,
    endPosition: 0,
    headPosition: 0,
    tailPosition: 0,
    free,
    headFree: 0,
    tailFree: 0,
    loadsSaved: 0,
    storesSaved: 0,
    defCost: 0,
    exits: undefined,
    entries: undefined,
  };
}

function weighHead(range: LiveRange, span: Span): void {
  const { positions } = range;
  const { firstPosition, endPosition } = span;
  // A parameter that is not in a register is stored on each edge.
  for (let i = firstPosition; i < endPosition && positions[i].from === span.from; i++) {
    span.storesSaved += positions[i].frequency;
  }
  let head = firstPosition;
  while (head < endPosition && !canEndAt(positions, head)) head++;
  if (head === endPosition) return;
  const position = positions[head];
  span.headPosition = head;
  span.headFree = freeBetween(range, span.from, position.to, range.mask);
  if (isDef(position)) return;
  const isFolded = position.kind === FOLDABLE_USE && head + 1 === endPosition;
  span.loadsSaved = (position.frequency + SIZE_COST) * (isFolded ? FOLDED_LOAD_COST : 1);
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
