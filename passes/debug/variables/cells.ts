/**
 * Cuts a variable or a slot into _cells_, so that each of the ranges that are written covers whole ones.
 *
 * @module
 */

/** Bits, counted in the order of memory. */
export interface Range {
  readonly from: number;
  readonly to: number;
}

/** Later ones are unavailable. */
const MOST_CELLS = 64;

export function overlap(a: Range, b: Range): boolean {
  return a.from < b.to && b.from < a.to;
}

export function covers(outer: Range, inner: Range): boolean {
  return outer.from <= inner.from && inner.to <= outer.to;
}

/** In order. Requires: there is a range. */
export function cellsOf(ranges: readonly Range[]): Range[] {
  const first = ranges[0];
  if (ranges.every(({ from, to }) => from === first.from && to === first.to)) return [first];
  const cuts = new Set<number>();
  for (const { from, to } of ranges) cuts.add(from).add(to);
  const sorted = [...cuts].sort((a, b) => a - b);
  return sorted.slice(1, MOST_CELLS + 1).map((to, i) => ({ from: sorted[i], to }));
}
