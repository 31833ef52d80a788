/**
 * Plans any shuffle within 128 bits, or one that does the same to both halves of wide vectors.
 *
 * A mask is first restated over the widest lanes that can express it. If no one instruction does it, the cheapest of
 * several plans is taken. The _sure_ ones always lead to simpler masks: zeros to none, two sources to one, bytes to
 * words. The _guesses_ put an unpack, a blend or a pack before or after other shuffles, which may then only be sure ones.
 *
 * @module
 */

import { Op } from "../../../../core/dag/op.ts";
import { listOf } from "../../../kit/pieces.ts";
import * as sse from "../ops.ts";
import { cleared, lanesOf, Level, oneInstruction, type Repertoire, zeros } from "./instructions.ts";
import {
  ANY,
  commuted,
  distinct,
  inPlace,
  type Mask,
  matches,
  narrowed,
  partFrom,
  reads,
  remaining,
  widest,
  ZERO,
} from "./masks.ts";
import { after, cheapest, constant, COST, FIRST, logic, type Plan, SECOND, shift, SOURCES, step } from "./plans.ts";
import { permuteWords } from "./words.ts";

const MOST_KEPT = 1 << 14;
const known = new Map<string, Plan>();

/** Gives the plan that was made for this key before, if it is still there. */
export function remembered(key: string, make: () => Plan): Plan {
  let plan = known.get(key);
  if (plan === undefined) {
    plan = make();
    if (known.size === MOST_KEPT) known.clear();
    known.set(key, plan);
  }
  return plan;
}

export function planNarrow(r: Repertoire, given: Mask, mayGuess = true): Plan {
  const mask = widest(given);
  if (matches(mask, (lane) => lane)) return FIRST;
  if (!reads(mask, 0)) return reads(mask, 1) ? after(planNarrow(r, commuted(mask), mayGuess), SECOND) : zeros(r);
  return remembered(`${r.level} ${r.isWide} ${mayGuess} ${mask}`, () => {
    const direct = oneInstruction(r, mask);
    if (direct) return direct;
    const best = cheapest(surePlans(r, mask))!;
    return mayGuess && best.cost > COST.shuffle * 2 ? cheapest([best, ...guesses(r, mask)])! : best;
  });
}

function sure(r: Repertoire, mask: Mask): Plan {
  return planNarrow(r, mask, false);
}

function surePlans(r: Repertoire, mask: Mask): (Plan | undefined)[] {
  const count = mask.length;
  const type = lanesOf(r, 128 / count);
  const isAlone = !reads(mask, 1);
  const joined = (): Plan =>
    logic(Op.or, type, sure(r, partFrom(mask, 0, ZERO)), after(sure(r, partFrom(mask, 1, ZERO)), SECOND));
  if (mask.includes(ZERO)) {
    const unzeroed = mask.map((index) => index === ZERO ? ANY : index);
    return [cleared(type, mask, sure(r, unzeroed)), isAlone ? undefined : joined()];
  }
  if (isAlone) {
    return count === 8 ? [permuteWords(r, mask) ?? bySides(r, mask)] : [throughWords(r, mask), packed(r, mask)];
  }
  const isInPlace = matches(mask, (lane) => inPlace(mask)[lane]);
  return [
    count <= 4 ? twoPairs(r, mask) : packed(r, mask),
    isInPlace ? chosenByMask(r, mask) : blended(r, mask),
    joined(),
  ];
}

/** Each source is put in order alone. */
function blended(r: Repertoire, mask: Mask): Plan {
  return after(sure(r, inPlace(mask)), sure(r, partFrom(mask, 0)), after(sure(r, partFrom(mask, 1)), SECOND));
}

function chosenByMask(r: Repertoire, mask: Mask): Plan {
  const type = lanesOf(r, 128 / mask.length);
  const takesFirst = constant(type, mask.map((index) => index < mask.length ? -1 : 0));
  return step(
    Op.select,
    type,
    [takesFirst, FIRST, SECOND],
    0,
    r.level >= Level.sse41 ? COST.logic * 2 : COST.logic * 3,
  );
}

/** The two halves of the only source are put in order apart. */
function bySides(r: Repertoire, mask: Mask): Plan {
  const apart = mask.map((index) => index >= 4 ? index + 8 : index);
  return after(blended(r, apart), FIRST);
}

/** `shufps` takes each half from one source, so a half that mixes them is gathered beforehand. */
function twoPairs(r: Repertoire, given: Mask): Plan {
  const mask = narrowed(given, 4);
  const gathered = [mask.slice(0, 2), mask.slice(2)].map(([one, two]): [Plan, Mask] => {
    if (one === ANY || two === ANY || one >> 2 === two >> 2) {
      return [SOURCES[Number(Math.max(one, two) >= 4)], [one, two]];
    }
    if ((one ^ two) & 2) return [sure(r, [one, ANY, two, ANY]), [0, 2]];
    // An unpack serves several such halves, as in a transposition.
    const start = one & 2;
    return [
      sure(r, [start, start + 4, start + 1, start + 5]),
      [one, two].map((index) => (index & 1) * 2 + (index >> 2)),
    ];
  });
  const last = gathered.flatMap(([, pair], side) => pair.map((index) => index === ANY ? ANY : (index & 3) + side * 4));
  return after(sure(r, last), gathered[0][0], gathered[1][0]);
}

/** Bytes are extended to words, shuffled as those, and packed again. */
function throughWords(r: Repertoire, mask: Mask): Plan {
  const bytes = lanesOf(r, 8);
  const extended = [sse.UNPACK_LOW, sse.UNPACK_HIGH].map((op) => step(op, bytes, [FIRST, zeros(r)]));
  const [low, high] = [mask.slice(0, 8), mask.slice(8)].map((half) =>
    reads(half, 0) || reads(half, 1) ? planNarrow(r, half) : undefined
  );
  const placed = step(sse.PACK_UNSIGNED, bytes, [low ?? high!, high ?? low!]);
  const used = extended.filter((_, side) => mask.some((index) => index >> 3 === side));
  return after(placed, used[0], used.at(-1));
}

/** For the even or the odd lanes alone. Each is extended in place, so that packing does not saturate it. */
function packed(r: Repertoire, mask: Mask): Plan | undefined {
  const count = mask.length;
  const used = distinct(mask);
  const parity = used[0] & 1;
  if (used.every((index) => index <= 1) || used.some((index) => (index & 1) !== parity)) return undefined;
  const bits = 128 / count;
  const doubled = lanesOf(r, bits * 2);
  const isUnsigned = bits === 8 || r.level >= Level.sse41;
  const extended = (source: Plan): Plan => {
    if (!isUnsigned) {
      return shift(sse.SHIFT_SIGNED, doubled, parity ? source : shift(sse.SHIFT_LEFT, doubled, source, 16), 16);
    }
    return parity ? shift(sse.SHIFT_RIGHT, doubled, source, bits) : cleared(lanesOf(r, bits), [0, ZERO], source);
  };
  const first = extended(FIRST);
  const inputs = [first, reads(mask, 1) ? extended(SECOND) : first];
  const packing = step(isUnsigned ? sse.PACK_UNSIGNED : sse.PACK_SIGNED, lanesOf(r, bits), inputs);
  return after(sure(r, mask.map((index) => index >> 1)), packing);
}

function guesses(r: Repertoire, mask: Mask): (Plan | undefined)[] {
  const count = mask.length;
  const units = [1, 2, 4, 8].filter((unit) => unit < count);
  const unpacks = units.flatMap((unit) => [0, count / 2].map((start) => unpackMask(count, unit, start)));
  const gatherers = reads(mask, 1)
    ? [...unpacks, ...unpacks.map(commuted), keepingPlaces(mask), inPairs(mask), rotating(mask)]
    : unpacks.slice(0, 2).map((each) => each.map((index) => index % count));
  return [
    ...gatherers.map((first) => first && thenPermuted(r, mask, first)),
    ...unpacks.map((last) => afterPermuting(r, mask, last)),
    reads(mask, 1) ? undefined : byTwoDistances(r, mask),
    reads(mask, 1) || !mask.includes(ZERO) || count === 16 ? undefined : withZerosAsSource(r, mask),
  ];
}

/** Takes `unit` lanes from each source in turn. */
function unpackMask(count: number, unit: number, start: number): Mask {
  return listOf(count, (lane) => start + Math.floor(lane / unit / 2) * unit + lane % unit + (lane & unit ? count : 0));
}

/** The blend that has every lane needed, if no two of them share a place. */
function keepingPlaces(mask: Mask): Mask {
  return listOf(
    mask.length,
    (lane) => mask.includes(lane) ? lane : mask.includes(lane + mask.length) ? lane + mask.length : ANY,
  );
}

/** The `shufps` that has the first two 32-bit lanes that are needed of each source. */
function inPairs(mask: Mask): Mask | undefined {
  if (mask.length < 4) return undefined;
  const lanes = distinct(mask.map((index) => index < 0 ? ANY : Math.floor(index * 4 / mask.length)));
  const pairs = [0, 1].flatMap((side) => [...lanes.filter((lane) => lane >> 2 === side), ANY, ANY].slice(0, 2));
  return narrowed(pairs, mask.length);
}

/** The `palignr` that starts at the lowest lane needed of the source whose lanes lie higher. */
function rotating(mask: Mask): Mask {
  const count = mask.length;
  const [one, other] = [0, 1].map((side) => Math.min(...distinct(partFrom(mask, side))));
  return listOf(count, (lane) => one > other ? one + lane : (other + count + lane) % (count * 2));
}

/** A guess gains nothing if it leaves bytes to be shuffled by way of words. */
function isPromising(r: Repertoire, given: Mask): boolean {
  const mask = r.level < Level.ssse3 ? widest(given) : [];
  return mask.length < 16 || oneInstruction(r, reads(mask, 0) ? mask : commuted(mask)) !== undefined;
}

function thenPermuted(r: Repertoire, mask: Mask, first: Mask): Plan | undefined {
  const rest = remaining(mask, first);
  return rest && isPromising(r, rest) && isPromising(r, first) ? after(sure(r, rest), sure(r, first)) : undefined;
}

/** Works if each of the unpack's inputs draws on one source. */
function afterPermuting(r: Repertoire, mask: Mask, last: Mask): Plan | undefined {
  const count = mask.length;
  const inputs = [0, 1].map((side) => listOf(count, (lane) => mask[last.indexOf(side * count + lane)] ?? ANY));
  if (inputs.some((input) => reads(input, 0) && reads(input, 1) || !isPromising(r, input))) return undefined;
  return after(sure(r, last), sure(r, inputs[0]), sure(r, inputs[1]));
}

/** The lanes that move as far as the first does are taken for one source, and the others for another. */
function byTwoDistances(r: Repertoire, mask: Mask): Plan | undefined {
  const first = mask.findIndex((index) => index >= 0);
  const apart = mask.map((index, lane) =>
    index < 0 || index - lane === mask[first] - first ? index : index + mask.length
  );
  return reads(apart, 1) ? after(sure(r, apart), FIRST) : undefined;
}

function withZerosAsSource(r: Repertoire, mask: Mask): Plan {
  const count = mask.length;
  return after(planNarrow(r, mask.map((index) => index === ZERO ? count : index)), FIRST, zeros(r));
}
