/**
 * Runs of blocks that will lie one after another. Each starts as a single block.
 *
 * @module
 */

import { NO_BLOCK } from "../../../core/support/control_flow.ts";
import { intTable } from "../../../core/support/tables.ts";

export class Chains {
  /** By block: the one after it in its chain, or `NO_BLOCK`. */
  readonly next: Int32Array;
  readonly #previous: Int32Array;
  /** For a chain's first block its last, and the other way round. */
  readonly #otherEnd: Int32Array;

  constructor(count: number) {
    this.next = intTable(count, NO_BLOCK);
    this.#previous = intTable(count, NO_BLOCK);
    this.#otherEnd = intTable(count);
    for (let block = 0; block < count; block++) this.#otherEnd[block] = block;
  }

  isFirst(block: number): boolean {
    return this.#previous[block] === NO_BLOCK;
  }

  lastOf(first: number): number {
    return this.#otherEnd[first];
  }

  /** Puts `to` right after `from`, if they end and start different chains. */
  link(from: number, to: number): void {
    if (this.next[from] !== NO_BLOCK || !this.isFirst(to) || this.#otherEnd[from] === to) return;
    this.next[from] = to;
    this.#previous[to] = from;
    this.#setEnds(this.#otherEnd[from], this.#otherEnd[to]);
  }

  /** Turns the chain that starts at `first` like a ring, until it ends in `last`. Gives its new first block. */
  rotate(first: number, last: number): number {
    const top = this.next[last];
    if (top === NO_BLOCK) return first;
    // Close the ring, and then open it after `last`.
    const oldLast = this.lastOf(first);
    this.next[oldLast] = first;
    this.#previous[first] = oldLast;
    this.next[last] = NO_BLOCK;
    this.#previous[top] = NO_BLOCK;
    this.#setEnds(top, last);
    return top;
  }

  #setEnds(first: number, last: number): void {
    this.#otherEnd[first] = last;
    this.#otherEnd[last] = first;
  }
}
