/**
 * Dependence analysis: how many trips may run at once, and what must be checked at run time first.
 *
 * Vector code makes an earlier group's access for all lanes, and then a later group's. That is wrong if the later access
 * of some trip overlaps the earlier access of a trip that follows it by less than the width:
 *
 *     a[i + 3] = a[i]     the store meets the load of 3 trips on, so at most 3 lanes
 *     a[i] = a[i + 3]     it meets the load of 3 trips back, so any number
 *     a[i] = b[i]         any number, unless a is found to lie just past b
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import type { Value } from "../../../core/ir/value.ts";
import type { Evolution } from "../loops/evolution.ts";
import { emitSum, keyOfTerms, minus, offset, type Sum } from "../loops/sum.ts";
import { Alias, type Aliases, isConstantMemory } from "../memory/alias.ts";
import { type Access, type Group, isIndexed, isStore, type Stream } from "./accesses.ts";
import type { VectorCode } from "./code.ts";
import type { FlatBody } from "./flatten.ts";

/** Two accesses, in the vector code's order. */
interface Pair {
  readonly earlier: Access;
  readonly later: Access;
  /** The least number of trips between them that matters. It is zero if grouping has swapped them. */
  readonly nearest: number;
}

/** Pairs that may overlap, and that one test tells apart. */
interface Check {
  /** Two streams. If they have one stride, they stand for any two that are as far apart. */
  readonly first: Stream;
  readonly second: Stream;
  /** Those whose earlier access is in the first stream, and those whose later one is. */
  readonly forward: Pair[];
  readonly backward: Pair[];
}

export interface Dependences {
  readonly mostLanes: number;
  readonly checks: readonly Check[];
}

const MOST_LANES = 32;
const MOST_CHECKS = 10;
/** A load stalls if it straddles stores that the vector loop made so few trips before. */
const FORWARDING_TRIPS = 4;

/** How many lanes a pair within one stream allows. */
function lanesAllowedBy({ earlier, later, nearest }: Pair): number {
  const distance = later.offset - earlier.offset;
  const overlaps = (trips: number): boolean => {
    const gap = distance - trips * earlier.stream.stride;
    return -later.size < gap && gap < earlier.size;
  };
  for (let trips = nearest; trips < FORWARDING_TRIPS * MOST_LANES; trips++) {
    if (overlaps(trips)) return isStore(earlier) ? trips : Math.max(trips & -trips, trips / FORWARDING_TRIPS);
  }
  return Infinity;
}

function pairsOf(groups: readonly Group[], body: FlatBody): Pair[] {
  return groups.flatMap((first, index) =>
    groups.slice(index + 1).filter((second) => first.isStore || second.isStore).flatMap((second) =>
      first.members.flatMap((earlier) =>
        second.members.map((later) => {
          const isSwapped = later.order < earlier.order && body.leadsTo(later.block, earlier.block);
          return { earlier, later, nearest: isSwapped ? 0 : 1 };
        })
      )
    )
  );
}

function mayAlias({ earlier, later }: Pair, body: FlatBody, aliases: Aliases): boolean {
  const [a, b] = [earlier, later].map(({ instruction }) => aliases.locationOf(instruction));
  if (isConstantMemory(a.object) || isConstantMemory(b.object)) return false;
  return aliases.alias(a, b, (value) => body.isInvariant(value)) !== Alias.no;
}

function distanceBetween(first: Stream, second: Stream, evolution: Evolution): Sum {
  return minus(evolution.numberAtStart(second.origin), evolution.numberAtStart(first.origin));
}

/** There are none if the loop needs too many checks. */
export function dependencesOf(
  groups: readonly Group[],
  body: FlatBody,
  evolution: Evolution,
  aliases: () => Aliases,
): Dependences | undefined {
  const keyOf = (a: Stream, b: Stream): string =>
    a.stride === b.stride ? `${a.stride} ${keyOfTerms(distanceBetween(a, b, evolution))}` : `${a.key}, ${b.key}`;
  let mostLanes = MOST_LANES;
  const checks = new Map<string, Check>();
  for (const pair of pairsOf(groups, body)) {
    const { earlier: { stream: first }, later: { stream: second } } = pair;
    if (first === second) mostLanes = Math.min(mostLanes, lanesAllowedBy(pair));
    else if (mayAlias(pair, body, aliases())) {
      if (isIndexed(pair.earlier) || isIndexed(pair.later)) return undefined;
      const key = keyOf(first, second);
      const list = checks.get(key)?.forward ?? checks.get(keyOf(second, first))?.backward;
      if (list) list.push(pair);
      else checks.set(key, { first, second, forward: [pair], backward: [] });
    }
    if (mostLanes < 2 || checks.size > MOST_CHECKS) return undefined;
  }
  return { mostLanes, checks: [...checks.values()] };
}

/** For streams of one stride: whether the distance between them is one that the width does not allow. */
function areTooClose(code: VectorCode, check: Check, evolution: Evolution, lanes: number): Value {
  const { first, second, forward, backward } = check;
  const boundsOf = ({ earlier, later, nearest }: Pair): number[] =>
    [nearest, lanes - 1].flatMap((trips) => {
      const meeting = trips * first.stride + earlier.offset - later.offset;
      return [meeting - later.size + 1, meeting + earlier.size - 1];
    });
  const bounds = [...forward.flatMap(boundsOf), ...backward.flatMap(boundsOf).map((bound) => -bound)];
  const [least, most] = [Math.min(...bounds), Math.max(...bounds)];
  const distance = distanceBetween(first, second, evolution);
  return code.compare(Condition.ule, emitSum(code.site, offset(distance, BigInt(-least))), most - least);
}

/** Whether the bytes that two streams cover in the whole loop overlap. */
function doOverlap(code: VectorCode, check: Check, evolution: Evolution, backEdges: Value): Value {
  const all = [...check.forward, ...check.backward].flatMap(({ earlier, later }) => [earlier, later]);
  const [[aFirst, aLast], [bFirst, bLast]] = [check.first, check.second].map((stream) => {
    const accesses = all.filter((each) => each.stream === stream);
    const origin = emitSum(code.site, evolution.numberAtStart(stream.origin));
    const moved = code.binary("mul", code.resize(backEdges, code.bitsOf(origin.type)), stream.stride);
    const ends = [origin, code.binary("add", origin, moved)];
    const [low, high] = stream.stride < 0 ? ends.reverse() : ends;
    return [
      code.binary("add", low, Math.min(...accesses.map(({ offset }) => offset))),
      code.binary("add", high, Math.max(...accesses.map(({ offset, size }) => offset + size - 1))),
    ];
  });
  return code.binary("and", code.compare(Condition.ule, aFirst, bLast), code.compare(Condition.ule, bFirst, aLast));
}

/** Writes the checks, and gives for each whether it fails. */
export function writeChecks(
  code: VectorCode,
  { checks }: Dependences,
  evolution: Evolution,
  backEdges: Value,
  lanes: number,
): Value[] {
  return checks.map((check) =>
    check.first.stride === check.second.stride
      ? areTooClose(code, check, evolution, lanes)
      : doOverlap(code, check, evolution, backEdges)
  );
}
