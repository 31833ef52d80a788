/**
 * Shuffles of fixed vectors. `vrgather` can do any, but needs its indices from memory and takes time that grows with the
 * square of the group, so splats, slides and interleavings are looked for first.
 *
 * @module
 */

import { i1, i64, type Node, Op, type ValueType, vector } from "../../kit/mod.ts";
import type { VectorBuilder } from "./builder.ts";
import { slide } from "./lanes.ts";
import { concatenate, deinterleave, half, hasWiderLanes, indexTypeFor, interleave, pick } from "./permutations.ts";

/** Where a lane of the result comes from. */
interface Origin {
  readonly source: Node;
  readonly lane: number;
}

/** By lane of the result. One that is missing may be anything. */
type Picks = readonly (Origin | undefined)[];

function holdsFor(picks: Picks, test: (origin: Origin, at: number) => boolean): boolean {
  return picks.every((origin, at) => origin === undefined || test(origin, at));
}

function maskWhere({ b }: VectorBuilder, picks: Picks, test: (origin: Origin, at: number) => boolean): Node {
  return b.vectorConstant(vector(picks.length, i1), picks.map((origin, at) => origin && test(origin, at) ? 1n : 0n));
}

function slid(v: VectorBuilder, source: Node, distance: number): Node {
  return distance === 0 ? source : slide(v, distance > 0 ? "down" : "up", source, Math.abs(distance));
}

/** Lanes that keep their distances from each other, in one run or two. */
function bySlides(v: VectorBuilder, picks: Picks): Node | undefined {
  const isWith = (model: number) => ({ source, lane }: Origin, at: number): boolean =>
    source === picks[model]!.source && lane - at === picks[model]!.lane - model;
  const first = picks.findIndex((origin) => origin !== undefined);
  const second = picks.findIndex((origin, at) => origin !== undefined && !isWith(first)(origin, at));
  const [base, other] = [first, second].map((at) => at < 0 ? undefined : { ...picks[at]!, by: picks[at]!.lane - at });
  if (other && !holdsFor(picks, (origin, at) => isWith(first)(origin, at) || isWith(second)(origin, at))) {
    return undefined;
  }
  if (!other) return slid(v, base!.source, base!.by);
  const end = picks.findLastIndex((origin, at) => origin !== undefined && isWith(second)(origin, at)) + 1;
  const start = -other.by;
  const isRun = start > 0 && holdsFor(picks, (origin, at) => isWith(second)(origin, at) === (at >= start && at < end));
  if (isRun) {
    const keepsTail = picks.slice(end).some((origin) => origin !== undefined) || undefined;
    const onto = slid(v, base!.source, base!.by);
    return slide(v, "up", other.source, start, { onto, keepsTail, length: keepsTail && end });
  }
  const [under, over, model] = other.by === 0 ? [other, base!, first] : [base!, other, second];
  const options = { mask: maskWhere(v, picks, isWith(model)), onto: slid(v, under.source, under.by) };
  if (over.by === 0) return v.merge(options.mask, over.source, options.onto);
  return slide(v, over.by > 0 ? "down" : "up", over.source, Math.abs(over.by), options);
}

function byInterleaving(v: VectorBuilder, type: ValueType, picks: Picks): Node | undefined {
  if (picks.length < 4 || !hasWiderLanes(v, type)) return undefined;
  const halves = [0, 1].map((parity) => picks.filter((_, at) => at % 2 === parity));
  const runs = halves.map((some) => {
    const at = some.findIndex((origin) => origin !== undefined);
    const [source, by] = at < 0 ? [] : [some[at]!.source, some[at]!.lane - at];
    return source && by! >= 0 && holdsFor(some, (origin, i) => origin.source === source && origin.lane - i === by)
      ? { source, by: by! }
      : undefined;
  });
  if (runs.includes(undefined)) return undefined;
  const [even, odd] = runs.map((run) => half(v, slid(v, run!.source, run!.by), 0));
  return interleave(v, even, odd);
}

/** Every other lane of one source, and then perhaps of a second. */
function byDeinterleaving(v: VectorBuilder, type: ValueType, picks: Picks): Node | undefined {
  const middle = picks.length / 2;
  if (picks.length < 4 || !hasWiderLanes(v, type)) return undefined;
  const halves = [picks.slice(0, middle), picks.slice(middle)];
  const [low, high] = halves.map((some) => some.find((origin) => origin !== undefined));
  const fits = (some: Picks, model?: Origin): boolean =>
    holdsFor(some, ({ source, lane }, at) => source === model!.source && lane === 2 * at + model!.lane % 2);
  if (!low || !fits(halves[0], low) || !fits(halves[1], high)) return undefined;
  const front = deinterleave(v, low.source, low.lane % 2);
  return high ? concatenate(v, front, deinterleave(v, high.source, high.lane % 2)) : v.view(front, type);
}

/** The lanes of one source. Where the mask is off, they are those of `onto`. */
function gathered(v: VectorBuilder, source: Node, picks: Picks, mask?: Node, onto?: Node): Node | undefined {
  const { type } = source;
  const own = picks.map((origin) => origin?.source === source ? origin : undefined);
  const { lane } = own.find((origin) => origin !== undefined)!;
  const isInPlace = v.scalarOf(source) !== undefined || holdsFor(own, (origin, at) => origin.lane === at);
  if (isInPlace) return mask ? v.merge(mask, source, onto!) : source;
  if (holdsFor(own, (origin) => origin.lane === lane)) {
    const [name, index] = lane < 32 ? ["vrgather.vi", lane] : ["vrgather.vx", v.b.constant(i64, lane)];
    return v.run(name, type, [source, index], { mask, onto, isEarly: true, crosses: "any" });
  }
  const indices = indexTypeFor(v, type);
  return indices &&
    pick(v, source, v.b.vectorConstant(indices, own.map((each) => BigInt(each?.lane ?? 0))), mask, onto);
}

function byGathering(v: VectorBuilder, picks: Picks): Node | undefined {
  const [first, second] = new Set(picks.flatMap((origin) => origin ? [origin.source] : []));
  const onto = gathered(v, first, picks);
  if (!onto || !second) return onto;
  return gathered(v, second, picks, maskWhere(v, picks, ({ source }) => source === second), onto);
}

/** It works in the longer of the two types. Requires: they are no masks. */
export function shuffle(
  v: VectorBuilder,
  type: ValueType,
  operands: readonly Node[],
  indices: readonly number[],
): Node | undefined {
  const { lanes } = operands[0].type;
  const wide = lanes > type.lanes ? operands[0].type : type;
  const sources = operands.map((operand) => v.view(operand, wide));
  const picks = Array.from({ length: wide.lanes }, (_, at): Origin | undefined => {
    const index = indices[at] ?? -1;
    const source = sources[index < lanes || operands[0] === operands[1] ? 0 : 1];
    return index < 0 || source.op === Op.undef ? undefined : { source, lane: index % lanes };
  });
  const model = picks.find((origin) => origin !== undefined);
  if (model === undefined) return v.b.leaf(Op.undef, type);
  const isSplat = picks.filter((origin) => origin).length > 1 &&
    holdsFor(picks, ({ source, lane }) => source === model.source && lane === model.lane);
  const shuffled = isSplat
    ? byGathering(v, picks)
    : bySlides(v, picks) ?? byDeinterleaving(v, wide, picks) ?? byInterleaving(v, wide, picks) ?? byGathering(v, picks);
  return shuffled && v.view(shuffled, type);
}
