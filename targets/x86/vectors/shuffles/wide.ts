/**
 * Plans the shuffles that take or give wide vectors.
 *
 * Few instructions move lanes between the halves of a register. So a plan mostly brings the lanes into the right half,
 * by whole halves or by quarters, and does the rest within the halves. The last resort makes each half of the result
 * apart, from the halves of the sources.
 *
 * @module
 */

import { Op } from "../../../../core/dag/op.ts";
import { f32, f64, integer, type ValueType, vector } from "../../../../core/dag/value_type.ts";
import { listOf } from "../../../kit/pieces.ts";
import * as sse from "../ops.ts";
import { blending, cleared, extensionOf, Level, zeros } from "./instructions.ts";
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
  selector,
  widest,
  ZERO,
} from "./masks.ts";
import { planNarrow, remembered } from "./narrow.ts";
import {
  after,
  cheapest,
  constant,
  COST,
  FIRST,
  goodEnough,
  logic,
  type Plan,
  SECOND,
  SOURCES,
  step,
} from "./plans.ts";

const MIDDLE_EXCHANGED = [0, 2, 1, 3];

function typeFor(count: number): ValueType {
  return vector(count, integer(256 / count));
}

export function halfOf(source: Plan, which: number): Plan {
  return step(sse.HALF, typeFor(8), [source], which, 0);
}

/** Gives a wide vector from two. */
export function planWide(level: Level, given: Mask): Plan {
  const mask = widest(given);
  if (matches(mask, (lane) => lane)) return FIRST;
  if (!reads(mask, 0)) {
    return reads(mask, 1) ? after(planWide(level, commuted(mask)), SECOND) : zeros({ level, isWide: true });
  }
  return remembered(`${level} wide ${mask}`, () => {
    if (mask.length === 2) return ofHalves(mask);
    const direct = cheapest([withinHalves(level, mask), level === Level.avx2 ? acrossHalves(mask) : undefined]);
    return goodEnough(COST.crossing + COST.shuffle, [
      () => direct,
      () => level === Level.avx2 ? cheapest(byQuarters(mask)) : undefined,
      () => fromEachSource(level, mask),
      () => afterMovingHalves(level, mask),
      () => byHalves(level, mask, mask.length / 2, [COST.crossing, COST.crossing]),
    ])!;
  });
}

/** For a mask of two lanes. */
function ofHalves(mask: Mask): Plan {
  const [low, high] = mask;
  const type = typeFor(8);
  const part = (index: number): Plan => halfOf(SOURCES[index >> 1], index & 1);
  if (high === ANY) return step(sse.JOIN, type, [part(low)], 0, low & 1 ? COST.crossing : COST.logic);
  if (high === ZERO && low % 2 === 0) {
    return step(sse.JOIN, type, [part(low), constant(vector(4, integer(32)), [0])], 0, COST.zero);
  }
  if (low >= 0 && low % 2 === 0 && high % 2 === 1) return blending(type, narrowed(mask, 8), 8);
  if (low !== ZERO && (low === ANY || low % 2 === 0) && high >= 0 && high % 2 === 0) {
    return step(sse.JOIN, type, [part(low === ANY ? high : low), part(high)], 0, COST.crossing);
  }
  const control = (index: number): number => index < 0 ? 8 : index;
  const inputs = [FIRST, reads(mask, 1) ? SECOND : FIRST];
  return step(sse.PERMUTE_HALVES, type, inputs, control(low) | control(high) << 4, COST.crossing);
}

function withinHalves(level: Level, given: Mask): Plan | undefined {
  const mask = narrowed(given, Math.max(given.length, 4));
  const count = mask.length;
  const span = count / 2;
  if (mask.some((index, lane) => index >= 0 && (index & span) !== (lane & span))) return undefined;
  const isAlone = !reads(mask, 1);
  const isInPlace = mask.every((index, lane) => index < 0 || index % count === lane);
  if (isInPlace && isAlone) return mask.includes(ZERO) ? cleared(typeFor(count), mask, FIRST) : FIRST;
  if (count > 8 && level < Level.avx2) return isInPlace && !mask.includes(ZERO) ? chosenByMask(mask) : undefined;
  const repeated = repeatedIn(mask);
  const plans = [repeated && planNarrow({ level, isWide: true }, repeated), count === 4 ? ofDoubles(mask) : undefined];
  const best = cheapest(plans);
  if (best && best.cost <= COST.shuffle && !isInPlace) return best;
  if (mask.includes(ZERO)) {
    const unzeroed = withinHalves(level, mask.map((index) => index === ZERO ? ANY : index))!;
    plans.push(cleared(typeFor(count), mask, unzeroed));
  } else if (isInPlace) plans.push(count <= 8 ? blending(typeFor(8), narrowed(mask, 8), 8) : chosenByMask(mask));
  else if (!isAlone) {
    const [first, second] = [0, 1].map((side) =>
      after(withinHalves(level, widest(partFrom(mask, side)))!, SOURCES[side])
    );
    plans.push(after(withinHalves(level, widest(inPlace(mask)))!, first, second));
  } else if (count === 8) plans.push(step(sse.PERMUTE_WITHIN, vector(8, f32), [FIRST, constant(typeFor(8), mask)]));
  if (level === Level.avx2 && count > 4) {
    const [first, second] = [0, 1].map((side) => lookUp(SOURCES[side], partFrom(mask, side, ZERO)));
    plans.push(isAlone ? first : logic(Op.or, typeFor(32), first, second));
  }
  return cheapest(plans);
}

/** The mask of one half, if the other's is the same. */
function repeatedIn(mask: Mask): Mask | undefined {
  const span = mask.length / 2;
  const own = mask.map((index) => index < 0 ? index : index % span + (index >= mask.length ? span : 0));
  const repeated = own.slice(0, span).map((index, lane) => index === ANY ? own[span + lane] : index);
  return matches(own, (lane) => repeated[lane % span]) ? repeated : undefined;
}

function chosenByMask(mask: Mask): Plan {
  const type = typeFor(mask.length);
  const takesFirst = constant(type, mask.map((index) => index < mask.length ? -1 : 0));
  return step(Op.select, type, [takesFirst, FIRST, SECOND], 0, COST.logic * 2);
}

function lookUp(source: Plan, mask: Mask): Plan {
  const indices = narrowed(mask, 32).map((index) => index < 0 ? -1 : index & 15);
  return step(sse.LOOK_UP, typeFor(32), [source, constant(typeFor(32), indices)]);
}

/** `shufpd` takes the even lanes from one source, and the odd ones from another. */
function ofDoubles(mask: Mask): Plan | undefined {
  const sides = [0, 1].map((parity) => distinct([mask[parity], mask[parity + 2]].map((index) => index >> 2)));
  if (mask.includes(ZERO) || sides.some((each) => each.length > 1)) return undefined;
  const choices = mask.reduce((all, index, lane) => all | (index & 1) << lane, 0);
  return step(sse.PERMUTE_DOUBLES, vector(4, f64), sides.map(([side = 0]) => SOURCES[side]), choices);
}

function quartersOf(order: Mask, source: Plan): Plan {
  return matches(order, (lane) => lane)
    ? source
    : step(sse.PERMUTE_QUADS, typeFor(4), [source], selector(order), COST.crossing);
}

function acrossHalves(mask: Mask): Plan | undefined {
  const count = mask.length;
  if (reads(mask, 1)) return undefined;
  if (matches(mask, () => 0)) return step(sse.BROADCAST, typeFor(count), [halfOf(FIRST, 0)]);
  const extended = extensionOf(mask, 256, halfOf(FIRST, 0));
  if (extended || mask.includes(ZERO) || count > 8) return extended;
  if (count === 4) return quartersOf(mask, FIRST);
  return step(sse.PERMUTE_BY, typeFor(8), [constant(typeFor(8), mask), FIRST], 0, COST.crossing);
}

/** Interleaving and its inverse stay within the halves once the two middle quarters have changed places. */
function byQuarters(mask: Mask): (Plan | undefined)[] {
  const count = mask.length;
  const exchanged = narrowed(MIDDLE_EXCHANGED, count);
  const before = withinHalves(Level.avx2, exchanged.map((lane) => mask[lane]));
  const gathered = [0, 1].map((side) => gatheredFor(partFrom(mask, side), 4));
  if (gathered.includes(undefined)) return [before && quartersOf(MIDDLE_EXCHANGED, before)];
  const moved = gathered.map((order, side) => reads(mask, side) ? quartersOf(order!, SOURCES[side]) : SOURCES[side]);
  const rests = gathered.map((order, side) => remainingInHalves(partFrom(mask, side), narrowed(order!, count)));
  const rest = mask.map((index, lane) => index < 0 ? index : rests[Number(index >= count)][lane] + (index & count));
  return [
    before && quartersOf(MIDDLE_EXCHANGED, before),
    after(withinHalves(Level.avx2, widest(rest))!, moved[0], moved[1]),
  ];
}

/** For each half of the result, the two parts that it draws on, of a source cut into `parts`; unless it needs more. */
function gatheredFor(mask: Mask, parts: number): Mask | undefined {
  const size = mask.length / parts;
  const needs = [mask.slice(0, mask.length / 2), mask.slice(mask.length / 2)].map((half) =>
    distinct(half.map((index) => index < 0 ? ANY : Math.floor(index / size))).sort((x, y) => x - y)
  );
  return needs.some((each) => each.length > 2) ? undefined : needs.flatMap(([one = ANY, two = ANY]) => [one, two]);
}

function remainingInHalves(mask: Mask, done: Mask): Mask {
  const span = mask.length / 2;
  return [0, span].flatMap((start) =>
    remaining(mask.slice(start, start + span), done.slice(start, start + span))!.map((index) =>
      index < 0 ? index : start + index
    )
  );
}

/** Works if each half of the result draws on at most two of the sources' four halves. */
function afterMovingHalves(level: Level, mask: Mask): Plan | undefined {
  const count = mask.length;
  const span = count / 2;
  const needs = gatheredFor(mask, 2);
  if (needs === undefined) return undefined;
  return cheapest([[0, 2, 1, 3], [0, 3, 1, 2]].map((order) => {
    const [first, second] = [order.slice(0, 2), order.slice(2)].map((places) => places.map((place) => needs[place]));
    const rest = mask.map((index, lane) => {
      const isInFirst = first[Number(lane >= span)] === Math.floor(index / span);
      return index < 0 ? index : index % span + (lane & span) + (isInFirst ? 0 : count);
    });
    const last = withinHalves(level, widest(rest));
    return last && after(last, planWide(level, first), planWide(level, second));
  }));
}

/** Each source is put in order alone; or the only one is, and is then cleared where it must be. */
function fromEachSource(level: Level, mask: Mask): Plan | undefined {
  if (mask.includes(ZERO)) {
    return cleared(typeFor(mask.length), mask, planWide(level, mask.map((index) => index === ZERO ? ANY : index)));
  }
  if (!reads(mask, 1)) return undefined;
  const [first, second] = [0, 1].map((side) => after(planWide(level, partFrom(mask, side)), SOURCES[side]));
  return after(withinHalves(level, widest(inPlace(mask)))!, first, second);
}

/**
 * Makes each half of the result, which may have only one, from the sources' halves of `span` lanes. `extractions` says
 * what the upper half of each source costs to get at.
 */
export function byHalves(level: Level, mask: Mask, span: number, extractions: readonly number[]): Plan {
  const r = { level, isWide: false };
  const gather = (indices: Mask): Plan => {
    const homes = indices.map((index) => index < 0 ? index : Math.floor(index / span));
    const numbers = distinct(homes);
    const isEarly = homes.map((home) => numbers.indexOf(home) < (numbers.length > 2 ? 2 : 1));
    if (numbers.length <= 2) {
      const [first, second] = numbers.map((number) => halfOf(SOURCES[number >> 1], number & 1));
      const own = planNarrow(
        r,
        indices.map((index, lane) => index < 0 ? index : index % span + (isEarly[lane] ? 0 : span)),
      );
      return first ? after(own, first, second) : own;
    }
    const [early, late] = [true, false].map((side) =>
      gather(indices.map((index, i) => index >= 0 && isEarly[i] === side ? index : ANY))
    );
    return after(planNarrow(r, indices.map((index, i) => index < 0 ? index : isEarly[i] ? i : span + i)), early, late);
  };
  const [low, high] = listOf(2, (i) => mask.slice(i * span, (i + 1) * span)).map((half) =>
    half.some((index) => index !== ANY) ? half : undefined
  );
  const isRepeated = low && high && String(low) === String(high);
  const first = gather(low ?? high ?? mask.slice(0, span));
  const inputs = !high ? [first] : [first, isRepeated || !low ? first : gather(high)];
  const whole = mask.length === span ? first : step(sse.JOIN, typeFor(8), inputs, 0, high ? COST.crossing : COST.logic);
  const uppers = extractions.filter((_, side) => mask.some((index) => Math.floor(index / span) === side * 2 + 1));
  return { ...whole, cost: uppers.reduce((sum, cost) => sum + cost, whole.cost) };
}
