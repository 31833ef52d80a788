/**
 * Liveness by path exploration: finds each value's segments by walking back from its uses to its one def.
 *
 * Thousands of values that live across thousands of blocks would make that quadratic, so long walks share a
 * budget. Once it is spent, a far-reaching value gets one segment with no holes, which costs only registers.
 *
 * @module
 */

import { invariant } from "../../../core/support/invariant.ts";
import { intTable } from "../../../core/support/tables.ts";
import { newSegment, type Segment, type Value } from "./live_ranges.ts";
import { coverLoosely } from "./loose_liveness.ts";
import { NO_POINT, type Point, type ProgramPoints } from "./program_points.ts";

/** How many edges any walk may follow. */
const FREE_EDGES = 64;
/** How many more edges all walks together may follow, for each step of the function. */
const EDGES_PER_STEP = 24;

export function findSegments(values: readonly Value[], points: ProgramPoints): void {
  const farReaching: Value[] = [];
  let walk: Walk | undefined;
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    const { from } = value;
    if (from === NO_POINT) {
      invariant(value.remat === undefined || value.lastUse === undefined, "a constant that must be live has a def");
      continue;
    }
    const block = points.blockAt(from);
    const start = points.starts[block];
    const end = points.starts[block + 1];
    let to = value.to;
    let isLocal = true;
    for (let use = value.lastUse; use !== undefined && isLocal; use = use.previous) {
      isLocal = use.from >= start && use.from < end;
      if (use.to > to) to = use.to;
    }
    if (isLocal) {
      if (to > from) value.segments = [newSegment(from, to, value)];
      continue;
    }
    walk ??= new Walk(points);
    if (walk.visit(value)) value.segments = walk.segmentsOf(value);
    else farReaching.push(value);
  }
  if (farReaching.length > 0) coverLoosely(farReaching, points);
}

class Walk {
  /** By block: where the current value stops living in it, or 0. */
  private readonly ends: Int32Array;
  /** The first `count` entries are the blocks where the current value lives. */
  private readonly reached: Int32Array;
  private count = 0;
  private budget: number;

  constructor(private readonly points: ProgramPoints) {
    this.budget = EDGES_PER_STEP * points.stepCount;
    this.ends = intTable(points.blocks.length);
    this.reached = intTable(points.blocks.length);
  }

  /** Finds the blocks where the value lives, unless that takes too long. */
  visit(value: Value): boolean {
    const { points, ends, reached } = this;
    const defBlock = points.blockAt(value.from);
    let left = this.budget + FREE_EDGES;
    this.count = 0;
    for (let use = value.lastUse; use !== undefined; use = use.previous) this.reach(points.blockAt(use.from), use.to);
    for (let i = 0; i < this.count && left >= 0; i++) {
      if (reached[i] === defBlock) continue;
      const edges = points.incoming[reached[i]];
      left -= edges.length;
      for (let j = 0; j < edges.length && left >= 0; j++) this.reach(edges[j].source, edges[j].point + 1);
    }
    this.budget = Math.max(0, Math.min(this.budget, left));
    for (let i = 0; left < 0 && i < this.count; i++) ends[reached[i]] = 0;
    return left >= 0;
  }

  /** The segments of the value that was just visited. */
  segmentsOf(value: Value): Segment[] {
    const { points, ends, reached } = this;
    const defBlock = points.blockAt(value.from);
    this.sortReached();
    const segments: Segment[] = [];
    let last: Segment | undefined;
    for (let i = 0; i < this.count; i++) {
      const block = reached[i];
      const from = block === defBlock ? value.from : points.starts[block];
      const to = ends[block];
      ends[block] = 0;
      if (last !== undefined && last.to === from) last.to = to;
      else {
        last = newSegment(from, to, value);
        segments.push(last);
      }
    }
    return segments;
  }

  private reach(block: number, to: Point): void {
    if (this.ends[block] === 0) {
      this.reached[this.count] = block;
      this.count++;
    }
    if (this.ends[block] < to) this.ends[block] = to;
  }

  /** The blocks are usually close together, and then reading them off in order beats sorting. */
  private sortReached(): void {
    const { ends, reached, count } = this;
    let low = reached[0];
    let high = low;
    for (let i = 1; i < count; i++) {
      if (reached[i] < low) low = reached[i];
      if (reached[i] > high) high = reached[i];
    }
    if (high - low > 16 * count + 64) return void reached.subarray(0, count).sort();
    let next = 0;
    for (let block = low; block <= high; block++) {
      if (ends[block] === 0) continue;
      reached[next] = block;
      next++;
    }
  }
}
