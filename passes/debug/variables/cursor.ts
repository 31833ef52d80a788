/**
 * A walk along final code. Whatever is looked up at the cursor also says how long its answer holds, so that a variable
 * is described once for each stretch in which nothing that it depends on changes.
 *
 * @module
 */

import type { Point, Span } from "../places.ts";
import type { Points } from "./points.ts";

export class Cursor {
  point: Point = 0;
  /** Where the first of the answers since `moveTo` stops holding. */
  until: Point = 0;
  /** Where the walk ends. */
  end: Point = 0;

  constructor(readonly points: Points) {}

  moveTo(point: Point, end: Point): void {
    this.point = point;
    this.until = this.end = end;
  }

  holdsUntil(point: Point): void {
    if (point < this.until) this.until = point;
  }

  /** The span that the cursor is in. Requires: they are in order and apart. */
  find<Found extends Span>(spans: readonly Found[]): Found | undefined {
    let low = 0;
    let high = spans.length;
    while (low < high) {
      const middle = low + high >> 1;
      if (spans[middle].to <= this.point) low = middle + 1;
      else high = middle;
    }
    if (low === spans.length) return undefined;
    const span = spans[low];
    const isWithin = span.from <= this.point;
    this.holdsUntil(isWithin ? span.to : span.from);
    return isWithin ? span : undefined;
  }
}
