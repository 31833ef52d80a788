/**
 * Finds each value's segments by walking back from its uses to its one def.
 *
 * Thousands of values that live across thousands of blocks would make that quadratic, so long walks share a
 * budget. Once it is spent, a far-reaching value gets one segment with no holes, which costs only registers.
 *
 * @module
 */

import { intTable } from "../../../core/support/tables.ts";
import { coverLoosely } from "./loose_liveness.ts";
import type { Segment, Value } from "./ranges.ts";
import type { Point, Timeline } from "./timeline.ts";

/** How many edges any walk may follow, and how many more all of them together may for each step of the function. */
const FREE_EDGES = 64, EDGES_PER_STEP = 24;

export function findSegments(values: readonly Value[], timeline: Timeline): void {
  const { blockAt } = timeline;
  const farReaching: Value[] = [];
  let walk: Walk | undefined;
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    const { from } = value;
    if (from < 0) {
      if (value.remat !== undefined && value.lastUse !== undefined) throw new Error("A used remat has no definition");
      continue;
    }
    const block = blockAt[from >> 2];
    let to = value.to;
    let isLocal = true;
    for (let use = value.lastUse; use !== undefined && isLocal; use = use.previous) {
      isLocal = blockAt[use.from >> 2] === block;
      if (use.to > to) to = use.to;
    }
    if (isLocal) {
      if (to > from) value.segments = [{ from, to, value, piece: undefined }];
    } else if ((walk ??= new Walk(timeline)).visit(value)) value.segments = walk.segmentsOf(value);
    else farReaching.push(value);
  }
  if (farReaching.length > 0) coverLoosely(farReaching, timeline);
}

class Walk {
  /** By block: where the current value stops living in it, or 0. */
  private readonly ends: Int32Array;
  private readonly reached: Int32Array;
  private count = 0;
  private budget: number;

  constructor(private readonly timeline: Timeline) {
    this.budget = EDGES_PER_STEP * timeline.blockAt.length;
    this.ends = intTable(timeline.blocks.length);
    this.reached = intTable(timeline.blocks.length);
  }

  /** Finds the blocks where the value lives, unless that takes too long. */
  visit(value: Value): boolean {
    const { blockAt, incoming } = this.timeline;
    const { ends, reached } = this;
    const home = blockAt[value.from >> 2];
    let left = this.budget + FREE_EDGES;
    this.count = 0;
    for (let use = value.lastUse; use !== undefined; use = use.previous) this.reach(blockAt[use.from >> 2], use.to);
    for (let i = 0; i < this.count && left >= 0; i++) {
      if (reached[i] === home) continue;
      const edges = incoming[reached[i]];
      left -= edges.length;
      for (let j = 0; j < edges.length && left >= 0; j++) this.reach(edges[j].source, edges[j].point + 1);
    }
    this.budget = Math.max(0, Math.min(this.budget, left));
    for (let i = 0; left < 0 && i < this.count; i++) ends[reached[i]] = 0;
    return left >= 0;
  }

  /** Of the value that was just visited. */
  segmentsOf(value: Value): Segment[] {
    const { blockAt, starts } = this.timeline;
    const { ends, reached } = this;
    const home = blockAt[value.from >> 2];
    this.sortReached();
    const segments: Segment[] = [];
    let last: Segment | undefined;
    for (let i = 0; i < this.count; i++) {
      const block = reached[i];
      const from = block === home ? value.from : starts[block];
      const to = ends[block];
      ends[block] = 0;
      if (last !== undefined && last.to === from) last.to = to;
      else segments.push(last = { from, to, value, piece: undefined });
    }
    return segments;
  }

  private reach(block: number, to: Point): void {
    if (this.ends[block] === 0) this.reached[this.count++] = block;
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
    if (high - low > 16 * count + 64) reached.subarray(0, count).sort();
    else for (let block = low, i = 0; block <= high; block++) if (ends[block] !== 0) reached[i++] = block;
  }
}
