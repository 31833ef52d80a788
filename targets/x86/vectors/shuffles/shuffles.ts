/**
 * Lowers any shuffle of legal vectors, by the cheapest plan that is found for its mask.
 *
 * @module
 */

import { constantLanes, type Node } from "../../../../core/dag/dag.ts";
import { Op } from "../../../../core/dag/op.ts";
import { totalBits, type ValueType } from "../../../../core/dag/value_type.ts";
import { listOf } from "../../../kit/pieces.ts";
import type { Has } from "../../features.ts";
import { isJoined, join } from "../halves.ts";
import { FROM_SCALAR, SCALAR_AND_ZEROS } from "../ops.ts";
import { isWide, type Site, unviewed, viewAs, wide } from "../types.ts";
import { Level } from "./instructions.ts";
import { ANY, type Mask, widest, ZERO } from "./masks.ts";
import { planNarrow, remembered } from "./narrow.ts";
import { build, cheapest, COST, type Plan } from "./plans.ts";
import { byHalves, halfOf, planWide } from "./wide.ts";

function levelOf(has: Has): Level {
  if (has("avx")) return has("avx2") ? Level.avx2 : Level.avx;
  return has("sse4.1") ? Level.sse41 : has("ssse3") ? Level.ssse3 : Level.sse2;
}

/** Says which lanes are zero or may be anything, and reads a source that is given twice only as the first. */
function resolved(mask: Mask, lanes: number, bits: number, first: Node, second: Node): Mask {
  const constants = [first, second].map((source) => {
    const known = constantLanes(unviewed(source));
    return known?.length === lanes && unviewed(source).type.bits === bits
      ? known
      : known?.some(Boolean) === false
      ? listOf(lanes, () => 0n)
      : undefined;
  });
  return mask.map((index) => {
    if (index < 0) return index;
    const side = Number(index >= lanes);
    if ((side ? second : first).op === Op.undef) return ANY;
    return constants[side]?.[index % lanes] === 0n ? ZERO : first === second ? index % lanes : index;
  });
}

/** A shuffle within 128 bits, which wide sources get in both halves. The result may have any vector type. */
export function shuffle({ b, has }: Site, first: Node, second: Node, given: Mask): Node {
  const mask = widest(resolved(given, given.length, 128 / given.length, first, second));
  const [head, ...rest] = mask;
  const keepsFirstLane = (head === 0 || head === mask.length) && rest.includes(ZERO) &&
    rest.every((index) => index < 0);
  const lone = unviewed(head === 0 ? first : second);
  if (keepsFirstLane && lone.op === FROM_SCALAR && !isWide(lone.type)) {
    const { bits } = lone.operands[0].type;
    if (bits * mask.length === 128) return b.node(SCALAR_AND_ZEROS, lone.type, lone.operands);
  }
  return build(b, planNarrow({ level: levelOf(has), isWide: isWide(first.type) }, mask), first, second);
}

export function lowerShuffle({ type, operands: [first, second], data }: Node, site: Site): Node {
  const { b, has } = site;
  if (!isWide(type) && !isWide(first.type)) return viewAs(b, type, shuffle(site, first, second, data as Mask));
  const mask = resolved(data as Mask, first.type.lanes, type.bits, first, second);
  if (mask.every((index) => index < 0)) return b.constant(type, 0);
  if (isWide(first.type)) {
    return viewAs(b, type, build(b, planFor(has, first.type, mask, [first, second].map(isJoined)), first, second));
  }
  const both = join(
    b,
    wide(type),
    first,
    mask.some((index) => index >= first.type.lanes) ? second : b.leaf(Op.undef, first.type),
  );
  return viewAs(b, type, build(b, planFor(has, both.type, mask, [true, true]), both, both));
}

/** For wide sources. One that `isApart` has its halves at hand, and takes an instruction to be whole. */
function planFor(has: Has, type: ValueType, mask: Mask, isApart: readonly boolean[]): Plan {
  const level = levelOf(has);
  const { lanes } = type;
  return remembered(`${level} ${lanes} ${isApart} ${mask}`, () => {
    const read = [0, 1].filter((side) => mask.some((index) => Math.floor(index / lanes) === side));
    const joins = read.filter((side) => isApart[side]).length;
    const apart = joins > 0 || mask.length < lanes
      ? byHalves(level, mask, lanes / 2, isApart.map((each) => each ? 0 : COST.crossing))
      : undefined;
    if (apart && apart.cost <= COST.crossing) return apart;
    const whole = planWide(level, listOf(lanes, (lane) => mask[lane] ?? ANY));
    const cost = whole.cost + joins * (level === Level.avx2 ? COST.zero : COST.crossing);
    return cheapest([apart, { ...mask.length === lanes ? whole : halfOf(whole, 0), cost }])!;
  });
}

export function shuffleCost(has: Has, type: ValueType, given: Mask, isZero: boolean): number {
  // AVX-512 can do any shuffle of its own types in one step.
  if (type.bits < 8 || Math.max(totalBits(type), given.length * type.bits) > 256) return COST.shuffle;
  const mask = given.map((index) => isZero && index >= type.lanes ? ZERO : index);
  if (isWide(type)) return planFor(has, type, mask, [false, false]).cost;
  const level = levelOf(has);
  return (mask.length === type.lanes
    ? planNarrow({ level, isWide: false }, mask)
    : planFor(has, wide(type), mask, [true, true])).cost;
}
