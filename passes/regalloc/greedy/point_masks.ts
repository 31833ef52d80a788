import { intTable } from "../../../core/support/tables.ts";
import type { Interval } from "./live_ranges.ts";
import type { Point } from "./program_points.ts";

const BITS = 3;
/** How many masks of one level a mask of the next sums up. */
const FAN = 1 << BITS;

/**
 * A 32-bit mask for each program point, under a segment tree of unions. Each level has one mask for 8 of the level
 * below, so a query's time hardly depends on its length. The bits stand for register units, or for spill slots.
 */
export class PointMasks {
  /** The levels, one after another, starting with the points. */
  protected readonly masks: Int32Array;
  /** By level: where it starts in `masks`. */
  private readonly offsets: number[] = [];

  constructor(protected readonly count: number) {
    let size = 0;
    for (let last = count;; last >>= BITS) {
      this.offsets.push(size);
      size += (last | FAN - 1) + 1;
      if (last < 2 * FAN) break;
    }
    this.masks = intTable(size);
  }

  copy(): PointMasks {
    const copy = new PointMasks(this.count);
    copy.masks.set(this.masks);
    return copy;
  }

  at(point: Point): number {
    return this.masks[point];
  }

  add(from: Point, to: Point, mask: number): void {
    const { masks, offsets } = this;
    for (let level = 0, last = to - 1; level < offsets.length; level++, from >>= BITS, last >>= BITS) {
      const start = offsets[level] + from;
      const end = offsets[level] + last;
      // If one mask has the bits already, so have all those above it.
      if (start === end && (masks[start] & mask) === mask) return;
      for (let i = start; i <= end; i++) masks[i] |= mask;
    }
  }

  remove(from: Point, to: Point, mask: number): void {
    const { masks, offsets } = this;
    for (let level = 0, last = to - 1; level < offsets.length; level++, from >>= BITS, last >>= BITS) {
      const offset = offsets[level];
      for (let i = from; i <= last; i++) masks[offset + i] &= ~mask;
      if (level === 0) continue;
      // The masks at the two ends also cover points outside the interval, so they are summed up again.
      for (let i = 0, below = offsets[level - 1]; i < FAN; i++) {
        masks[offset + from] |= masks[below + from * FAN + i];
        masks[offset + last] |= masks[below + last * FAN + i];
      }
    }
  }

  /** The part of `mask` that is clear at all these points. */
  clearIn(from: Point, to: Point, mask: number): number {
    const { masks, offsets } = this;
    for (let level = 0; mask !== 0; level++, from >>= BITS, to >>= BITS) {
      const offset = offsets[level];
      if (to - from < 2 * FAN) {
        for (; from < to; from++) mask &= ~masks[offset + from];
        break;
      }
      // Take the ragged ends here, and leave the whole groups between them to the next level.
      for (; (from & FAN - 1) !== 0; from++) mask &= ~masks[offset + from];
      for (; (to & FAN - 1) !== 0; to--) mask &= ~masks[offset + to - 1];
    }
    return mask;
  }

  clearOver(intervals: readonly Interval[], mask: number): number {
    for (let i = 0; i < intervals.length && mask !== 0; i++) {
      mask = this.clearIn(intervals[i].from, intervals[i].to, mask);
    }
    return mask;
  }

  /** The first of these points that has some of `mask`, or at least `to`. */
  firstSet(from: Point, to: Point, mask: number): Point {
    const { masks, offsets } = this;
    while (from < to && (masks[from] & mask) === 0) {
      // Skip the largest group around this point that has none of the bits.
      let shift = 0;
      for (let level = 1; level < offsets.length; level++) {
        if ((masks[offsets[level] + (from >> shift + BITS)] & mask) !== 0) break;
        shift += BITS;
      }
      from = (from >> shift) + 1 << shift;
    }
    return from;
  }
}

const CHUNK_BITS = 9;
const CHUNK = 1 << CHUNK_BITS;
/** Up to here, writing to every point of an interval is quicker than any cleverness. */
const MOST_PLAIN_POINTS = 1 << 16;

export function pointMasks(count: number): PointMasks {
  return count > MOST_PLAIN_POINTS ? new ChunkedMasks(count) : new PointMasks(count);
}

/**
 * Masks for a huge function, where long intervals would take quadratic time. This is lazy propagation: bits that cover
 * a whole chunk of points are kept once, for the chunk, and are pushed down only when a part of it is cleared.
 */
class ChunkedMasks extends PointMasks {
  private chunks = pointMasks((this.count >> CHUNK_BITS) + 1);

  override copy(): PointMasks {
    const copy = new ChunkedMasks(this.count);
    copy.masks.set(this.masks);
    copy.chunks = this.chunks.copy();
    return copy;
  }

  override at(point: Point): number {
    return super.at(point) | this.chunks.at(point >> CHUNK_BITS);
  }

  override add(from: Point, to: Point, mask: number): void {
    const first = from + CHUNK - 1 >> CHUNK_BITS;
    const end = to >> CHUNK_BITS;
    if (first >= end) return super.add(from, to, mask);
    this.chunks.add(first, end, mask);
    if (from < first * CHUNK) super.add(from, first * CHUNK, mask);
    if (end * CHUNK < to) super.add(end * CHUNK, to, mask);
  }

  override remove(from: Point, to: Point, mask: number): void {
    if (from >= to) return;
    const first = from >> CHUNK_BITS;
    const last = to - 1 >> CHUNK_BITS;
    for (const chunk of [first, last]) {
      const whole = this.chunks.at(chunk) & mask;
      if (whole !== 0) super.add(chunk * CHUNK, (chunk + 1) * CHUNK, whole);
    }
    this.chunks.remove(first, last + 1, mask);
    let start = super.firstSet(from, to, mask);
    while (start < to) {
      const end = Math.min(to, (start | CHUNK - 1) + 1);
      super.remove(start, end, mask);
      start = super.firstSet(end, to, mask);
    }
  }

  override clearIn(from: Point, to: Point, mask: number): number {
    if (from >= to) return mask;
    return super.clearIn(from, to, this.chunks.clearIn(from >> CHUNK_BITS, (to - 1 >> CHUNK_BITS) + 1, mask));
  }

  override firstSet(from: Point, to: Point, mask: number): Point {
    if (from >= to) return from;
    const chunk = this.chunks.firstSet(from >> CHUNK_BITS, (to - 1 >> CHUNK_BITS) + 1, mask);
    const covered = Math.max(from, chunk * CHUNK);
    return Math.min(covered, super.firstSet(from, Math.min(to, covered), mask));
  }
}
