/**
 * Liveness without a walk: one segment from a value's def to its last use, and on to the end of any cycle
 * around that use which does not pass the def.
 *
 * An edge that goes backward spans the points from its target to its source. Values are taken last first, so
 * the edges that land after a def are all known by then, and those that overlap have been joined.
 *
 * Requires: each block follows its dominator.
 * Ensures: the segment holds every point where the value is live.
 *
 * @module
 */

import { type Interval, newSegment, type Value } from "./live_ranges.ts";
import type { Point, ProgramPoints } from "./program_points.ts";

export function coverLoosely(values: readonly Value[], { starts, blocks, incoming }: ProgramPoints): void {
  // They are disjoint, and the latest comes first.
  const cycles: Interval[] = [];
  let block = blocks.length - 1;
  for (const value of values.toSorted((a, b) => b.from - a.from)) {
    for (; starts[block] > value.from; block--) {
      const from = starts[block];
      let to = from;
      for (const { point } of incoming[block]) to = Math.max(to, point + 1);
      while (cycles.length > 0 && cycles.at(-1)!.from < to) to = Math.max(to, cycles.pop()!.to);
      if (to > from) cycles.push({ from, to });
    }
    let to = value.to;
    for (let use = value.lastUse; use !== undefined; use = use.previous) to = Math.max(to, use.to);
    value.segments = [newSegment(value.from, endOfCycleAt(to, cycles), value)];
  }
}

function endOfCycleAt(end: Point, cycles: readonly Interval[]): Point {
  let low = 0;
  let high = cycles.length;
  while (low < high) {
    const middle = low + high >> 1;
    if (cycles[middle].from < end) high = middle;
    else low = middle + 1;
  }
  return low < cycles.length ? Math.max(end, cycles[low].to) : end;
}
