/**
 * Groups a switch's cases into clusters that one test each can decide.
 *
 * Neighbouring values with one destination make a range. Then, from the lowest range up, the longest
 * run that suits a bit test or a jump table becomes one. A run from `i` to `j` is dense enough for a
 * table when `SPARSEST * cases(i..j) >= high(j) - low(i) + 1`. That separates into a term in `j` and a
 * term in `i`, so a binary search over suffix maxima finds the furthest `j`, in n log n overall.
 *
 * @module
 */

/** Values are signed. */
export interface CaseRange {
  readonly low: bigint;
  readonly high: bigint;
  readonly target: number;
  readonly weight: number;
}

export interface Cluster {
  readonly kind: "range" | "table" | "bits";
  /** No other cluster's case lies between these. */
  readonly low: bigint;
  readonly high: bigint;
  readonly ranges: readonly CaseRange[];
  readonly weight: number;
}

/** A table has at most this many entries for each case. */
const SPARSEST = 10n;
/** By number of destinations, how many comparisons bit tests have to replace. */
const FEWEST_FOR_BITS = [Infinity, 3, 5, 6];
/** A table may have this many more entries, to start at zero and spare a subtraction. */
const MOST_PADDING = 4n;

export function totalWeight(parts: readonly { readonly weight: number }[]): number {
  return parts.reduce((sum, part) => sum + part.weight, 0);
}

/** `cases` are single values in any order. The clusters ascend. A table needs `fewestForTable` ranges. */
export function clusterCases(cases: readonly CaseRange[], wordBits: number, fewestForTable: number): Cluster[] {
  const ranges = mergeNeighbours(cases);
  const denseRunEnd = denseRuns(ranges);
  const clusters: Cluster[] = [];
  for (let start = 0; start < ranges.length;) {
    const tableEnd = ranges.length >= fewestForTable ? denseRunEnd(start) : start;
    const bitsEnd = bitRunEnd(ranges, start, wordBits);
    const isTable = tableEnd - start >= fewestForTable && tableEnd > bitsEnd;
    const kind = isTable ? "table" : bitsEnd > start ? "bits" : "range";
    const run = ranges.slice(start, isTable ? tableEnd : Math.max(bitsEnd, start + 1));
    const { low } = run[0];
    const { high } = run[run.length - 1];
    const startsAtZero = low > 0n && (start === 0 || ranges[start - 1].high < 0n) &&
      (isTable ? low <= MOST_PADDING : kind === "bits" && high < wordBits);
    clusters.push({ kind, low: startsAtZero ? 0n : low, high, ranges: run, weight: totalWeight(run) });
    start += run.length;
  }
  return clusters;
}

function mergeNeighbours(cases: readonly CaseRange[]): CaseRange[] {
  const ranges: CaseRange[] = [];
  for (const next of cases.toSorted((left, right) => left.low < right.low ? -1 : 1)) {
    const last = ranges.at(-1);
    if (last?.target !== next.target || last.high + 1n !== next.low) ranges.push(next);
    else ranges[ranges.length - 1] = { ...last, high: next.high, weight: last.weight + next.weight };
  }
  return ranges;
}

/** Gives, for a start, the end of the longest dense run. */
function denseRuns(ranges: readonly CaseRange[]): (start: number) => number {
  let credit = 0n;
  const needed: bigint[] = [];
  const reach: bigint[] = [];
  for (const { low, high } of ranges) {
    needed.push(credit - low + 1n);
    credit += SPARSEST * (high - low + 1n);
    reach.push(credit - high);
  }
  for (let i = reach.length - 2; i >= 0; i--) if (reach[i + 1] > reach[i]) reach[i] = reach[i + 1];
  return (start) => {
    let low = start + 1;
    let high = ranges.length;
    while (low < high) {
      const middle = low + high >> 1;
      if (reach[middle] >= needed[start]) low = middle + 1;
      else high = middle;
    }
    return low;
  };
}

/** The end of the longest run that is worth testing by bits, or `start`. */
function bitRunEnd(ranges: readonly CaseRange[], start: number, wordBits: number): number {
  const targets = new Set<number>();
  let end = start;
  let comparisons = 0;
  for (let i = start; i < ranges.length && ranges[i].high - ranges[start].low < wordBits; i++) {
    if (targets.add(ranges[i].target).size >= FEWEST_FOR_BITS.length) break;
    comparisons += ranges[i].low === ranges[i].high ? 1 : 2;
    if (comparisons >= FEWEST_FOR_BITS[targets.size]) end = i + 1;
  }
  return end;
}
