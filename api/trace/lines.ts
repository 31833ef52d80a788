/**
 * The lines of the source, by number and by position.
 *
 * @module
 */

import type { Listing } from "../../core/ir/source.ts";
import { NO_POSITION, type Position } from "../../core/support/refusal.ts";

export class SourceLines {
  /** The offset of each line in the listing. */
  readonly #starts: readonly number[];

  constructor(private readonly listing: Listing) {
    this.#starts = [0, ...Array.from(listing.text.matchAll(/\r\n?|\n/g), (ending) => ending.index + ending[0].length)];
  }

  /** From 1. */
  numberAt(position: Position): number {
    const offset = this.listing.offsetOf(position);
    let low = 0;
    let high = this.#starts.length;
    while (low < high) {
      const middle = low + high >> 1;
      if (this.#starts[middle] <= offset) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  numbersAt(positions: readonly Position[]): number[] {
    return [...new Set(positions.filter((each) => each > NO_POSITION).map((each) => this.numberAt(each)))];
  }

  /** `undefined` past the end. */
  textOf(number: number): string | undefined {
    const [start, end] = this.#starts.slice(number - 1, number + 1);
    return start === undefined ? undefined : this.listing.text.slice(start, end).trimEnd();
  }
}
