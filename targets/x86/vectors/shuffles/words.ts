/**
 * Any permutation of 16-bit lanes, with SSE2.
 *
 * `pshuflw` and `pshufhw` permute the words within each half, and `pshufd` moves pairs of words. So the words are first
 * paired up such that each half of the result draws on at most two pairs; then the pairs go to their halves, and last
 * the words to their places. A half that needs three words from one side and one from the other has no such pairing,
 * and needs some pairs to change sides before that.
 *
 * @module
 */

import * as sse from "../ops.ts";
import { lanesOf, type Repertoire } from "./instructions.ts";
import { ANY, distinct, type Mask, matches, narrowed, remaining, selector } from "./masks.ts";
import { after, cheapest, FIRST, type Plan, step } from "./plans.ts";

const UNMOVED = [0, 1, 2, 3];
const PAIRS = [[0, 1], [2, 3], [0, 2], [1, 3], [0, 3], [1, 2]];
/** Each way to fill a half with two pairs, the first of which moves nothing. */
const PAIRINGS = PAIRS.flatMap((one, i) => PAIRS.slice(i + 1).map((other) => [...one, ...other]));
const FEW_PAIRS: readonly Mask[] = [[], ...UNMOVED.map((pair) => [pair]), ...PAIRS];
const EXCHANGES = [[0, 2, 1, 3], [0, 3, 2, 1]];

export function permuteWords(r: Repertoire, mask: Mask): Plan | undefined {
  return byPairing(r, mask) ?? cheapest(EXCHANGES.map((order) => {
    const rest = byPairing(r, remaining(mask, narrowed(order))!);
    return rest && after(rest, permuted(r, sse.PERMUTE, order, FIRST));
  }));
}

function permuted(r: Repertoire, op: number, order: Mask, input: Plan): Plan {
  const isIdle = matches(order.map((index) => index < 0 ? index : index & 3), (lane) => lane);
  return isIdle ? input : step(op, lanesOf(r, op === sse.PERMUTE ? 32 : 16), [input], selector(order));
}

function withinHalves(r: Repertoire, mask: Mask, input: Plan): Plan {
  return permuted(r, sse.PERMUTE_HIGH, mask.slice(4), permuted(r, sse.PERMUTE_LOW, mask.slice(0, 4), input));
}

function byPairing(r: Repertoire, mask: Mask): Plan | undefined {
  const needs = [distinct(mask.slice(0, 4)), distinct(mask.slice(4))];
  const [lows, highs] = [0, 4].map((start) => pairingsFor(needs, start));
  return cheapest([
    ...lows.flatMap((low) => highs.map((high) => fromPaired(r, mask, [...low, ...high]))),
    pairedAtOnce(r, mask),
  ]);
}

/** A bit for each of the words. */
function setOf(words: Mask): number {
  return words.reduce((set, word) => set | 1 << word, 0);
}

/** The few pairings of one side that are worth trying: none, and the first that keeps each half's words most together. */
function pairingsFor(needs: readonly Mask[], start: number): Mask[] {
  const sets = needs.map((words) => setOf(words) >> start & 15);
  const splits = PAIRINGS.map(([a, b, c, d]) => {
    const [one, other] = [1 << a | 1 << b, 1 << c | 1 << d];
    return (sets[0] | sets[1]) & ~(one | other) ? Infinity : sets.filter((set) => set & ~one && set & ~other).length;
  });
  return [...new Set([0, splits.indexOf(Math.min(...splits))])].map((i) => PAIRINGS[i].map((word) => word + start));
}

/** The fewest of the four pairs that hold these words, unless that takes more than two. */
function pairsHolding(words: Mask, paired: Mask): Mask | undefined {
  const wanted = setOf(words);
  const held = UNMOVED.map((pair) => 1 << paired[pair * 2] | 1 << paired[pair * 2 + 1]);
  return FEW_PAIRS.find((chosen) => (wanted & ~chosen.reduce((set, pair) => set | held[pair], 0)) === 0);
}

function fromPaired(r: Repertoire, mask: Mask, paired: Mask): Plan | undefined {
  const halves = [mask.slice(0, 4), mask.slice(4)];
  const homes = halves.map((half, which) => {
    const pairs = pairsHolding(distinct(half), paired);
    if (pairs === undefined) return undefined;
    if (pairs.every((pair) => pair >> 1 === which)) return [which * 2, which * 2 + 1];
    const [one, two = one] = pairs;
    const startsWell = half.slice(0, 2).every((word) =>
      word === ANY || paired.slice(one * 2, one * 2 + 2).includes(word)
    );
    return startsWell ? [one, two] : [two, one];
  });
  if (homes.includes(undefined)) return undefined;
  const order = homes.flatMap((home) => home!);
  const moved = narrowed(order).map((word) => paired[word]);
  const last = halves.flatMap((half, which) => remaining(half, moved.slice(which * 4, which * 4 + 4))!);
  return withinHalves(r, last, permuted(r, sse.PERMUTE, order, withinHalves(r, paired, FIRST)));
}

/** If the result has only two different pairs from each side, they can be made first, and need no last step. */
function pairedAtOnce(r: Repertoire, mask: Mask): Plan | undefined {
  const made: number[][] = UNMOVED.map(() => [ANY, ANY]);
  const order = UNMOVED.map((lane) => {
    const wanted = mask.slice(lane * 2, lane * 2 + 2);
    const [side, other] = distinct(wanted.map((word) => word >> 2));
    if (side === undefined) return ANY;
    const agrees = (pair: number): boolean =>
      wanted.every((word, i) => word === ANY || made[pair][i] === ANY || made[pair][i] === word);
    const pair = other === undefined ? [side * 2, side * 2 + 1].find(agrees) : undefined;
    if (pair !== undefined) made[pair] = made[pair].map((word, i) => Math.max(word, wanted[i]));
    return pair ?? NaN;
  });
  return order.includes(NaN) ? undefined : permuted(r, sse.PERMUTE, order, withinHalves(r, made.flat(), FIRST));
}
