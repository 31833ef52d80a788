import { listOf } from "../../../core/support/tables.ts";
import type { LiveRange } from "./live_ranges.ts";

/** A binary heap of live ranges. It gives out the lowest rank first. */
export class RangeQueue {
  private readonly heap = listOf<LiveRange>(0);

  push(range: LiveRange): void {
    const { heap } = this;
    let at = heap.length;
    heap.push(range);
    while (at > 0) {
      const parent = at - 1 >> 1;
      if (range.rank >= heap[parent].rank) break;
      heap[at] = heap[parent];
      at = parent;
    }
    heap[at] = range;
  }

  pop(): LiveRange | undefined {
    const { heap } = this;
    const last = heap.pop();
    if (last === undefined || heap.length === 0) return last;
    const first = heap[0];
    let at = 0;
    for (let child = 1; child < heap.length; child = 2 * at + 1) {
      if (child + 1 < heap.length && heap[child + 1].rank < heap[child].rank) child++;
      if (heap[child].rank >= last.rank) break;
      heap[at] = heap[child];
      at = child;
    }
    heap[at] = last;
    return first;
  }
}
