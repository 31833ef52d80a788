import type { LiveRange } from "./live_ranges.ts";

/** A binary heap of live ranges. It gives out the earliest stage first, and within a stage the lowest rank. */
export class RangeQueue {
  private readonly heap: LiveRange[] = [];

  push(range: LiveRange): void {
    const { heap } = this;
    let at = heap.length;
    heap.push(range);
    while (at > 0) {
      const parent = at - 1 >> 1;
      if (!precedes(range, heap[parent])) break;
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
      if (child + 1 < heap.length && precedes(heap[child + 1], heap[child])) child++;
      if (!precedes(heap[child], last)) break;
      heap[at] = heap[child];
      at = child;
    }
    heap[at] = last;
    return first;
  }
}

function precedes(a: LiveRange, b: LiveRange): boolean {
  return a.stage === b.stage ? a.rank < b.rank : a.stage < b.stage;
}
