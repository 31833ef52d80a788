import type { Piece } from "./ranges.ts";

/** A binary heap that gives the piece of highest priority first. */
export class PieceQueue {
  private readonly heap: Piece[] = [];

  push(piece: Piece): void {
    const { heap } = this;
    let at = heap.push(piece) - 1;
    for (; at > 0 && heap[at - 1 >> 1].priority < piece.priority; at = at - 1 >> 1) heap[at] = heap[at - 1 >> 1];
    heap[at] = piece;
  }

  pop(): Piece | undefined {
    const { heap } = this;
    const last = heap.pop();
    if (last === undefined || heap.length === 0) return last;
    const first = heap[0];
    let at = 0;
    for (let child = 1; child < heap.length; at = child, child = 2 * at + 1) {
      if (child + 1 < heap.length && heap[child + 1].priority > heap[child].priority) child++;
      if (heap[child].priority <= last.priority) break;
      heap[at] = heap[child];
    }
    heap[at] = last;
    return first;
  }
}
