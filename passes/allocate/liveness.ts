/**
 * Finds each value's segments by walking back from its uses to its one def.
 *
 * @module
 */

import type { Segment, Value } from "./ranges.ts";
import type { Point, Timeline } from "./timeline.ts";

export function findSegments(values: readonly Value[], timeline: Timeline): void {
  const walk = new Walk(timeline), { blockAt } = timeline;
  for (let i = 0; i < values.length; i++) {
    const value = values[i], { from } = value;
    if (from < 0) {
      if (value.recipe !== undefined && value.lastUse !== undefined) throw new Error("A used recipe has no definition");
      continue;
    }
    const block = blockAt[from >> 2];
    let to = value.to, isLocal = true;
    for (let use = value.lastUse; use !== undefined && isLocal; use = use.previous) {
      isLocal = blockAt[use.from >> 2] === block;
      if (use.to > to) to = use.to;
    }
    if (!isLocal) value.segments = walk.segmentsOf(value);
    else if (to > from) value.segments = [{ from, to, value, piece: undefined }];
  }
}

class Walk {
  /** By block: where the current value stops living in it, or 0. */
  private readonly ends: Int32Array;
  private readonly reached: Int32Array;
  private count = 0;

  constructor(private readonly timeline: Timeline) {
    this.ends = new Int32Array(timeline.blocks.length);
    this.reached = new Int32Array(timeline.blocks.length);
  }

  segmentsOf(value: Value): Segment[] {
    const { blockAt, starts, incoming } = this.timeline, { ends, reached } = this;
    const home = blockAt[value.from >> 2];
    this.count = 0;
    for (let use = value.lastUse; use !== undefined; use = use.previous) this.reach(blockAt[use.from >> 2], use.to);
    for (let i = 0; i < this.count; i++) {
      if (reached[i] === home) continue;
      const edges = incoming[reached[i]];
      for (let j = 0; j < edges.length; j++) this.reach(edges[j].source, edges[j].point + 1);
    }
    this.sortReached();
    const segments: Segment[] = [];
    let last: Segment | undefined;
    for (let i = 0; i < this.count; i++) {
      const block = reached[i], from = block === home ? value.from : starts[block], to = ends[block];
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
    let low = reached[0], high = low;
    for (let i = 1; i < count; i++) {
      if (reached[i] < low) low = reached[i];
      if (reached[i] > high) high = reached[i];
    }
    if (high - low > 16 * count + 64) reached.subarray(0, count).sort();
    else for (let block = low, i = 0; block <= high; block++) if (ends[block] !== 0) reached[i++] = block;
  }
}
