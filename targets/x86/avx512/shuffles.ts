/**
 * Lowers the shuffles that take or give 512 bits, and those shorter ones that AVX2 does slowly.
 *
 * First come the instructions that need no table: moves of whole parts, broadcasts, unpacks, rotations and blends.
 * Anything else is one permutation by a vector of indices, where the subtarget has that for the lanes' width. Bytes may
 * have to go by way of words, and without AVX-512's instructions on words, by halves.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import { constantOf, type Node } from "../../../core/dag/dag.ts";
import { isLeaf, Op } from "../../../core/dag/op.ts";
import { asInteger, f32, f64, totalBits, type ValueType } from "../../../core/dag/value_type.ts";
import { listOf, picking } from "../../kit/pieces.ts";
import * as sse from "../vectors/ops.ts";
import { ANY, type Mask, narrowed, selector, widened, ZERO } from "../vectors/shuffles/masks.ts";
import { inLanesOf, repeating, type Site, unviewed, viewAs, withLaneBits } from "../vectors/types.ts";
import { constantMask } from "./masks.ts";
import { PERMUTE_ONE } from "./movement_rows.ts";
import * as own from "./ops.ts";
import { inserted, joined, part, partAtHand, resized } from "./parts.ts";
import { mnemonicFor } from "./rows.ts";
import { type FullSite, hasLanes, isFull, isMaskable, type Outcome, sized } from "./types.ts";

/** Two vectors of one size, and a mask over lanes of any width. If it needs only one, both are that one. */
interface Shuffle {
  readonly first: Node;
  readonly second: Node;
  readonly mask: Mask;
}

/** `count` is how many of the mask's lanes a source has. A source of zeros comes second. */
function shuffleOf(first: Node, second: Node, given: Mask, count = given.length): Shuffle {
  const mask = given.map((index) =>
    index < 0 || (index < count ? first : second).op === Op.undef ? ANY : first === second ? index % count : index
  );
  const usesFirst = mask.some((index) => index !== ANY && index < count);
  if (!mask.some((index) => index >= count)) return { first, second: first, mask };
  if (usesFirst && (constantOf(first) !== 0n || constantOf(second) === 0n)) return { first, second, mask };
  return shuffleOf(second, first, mask.map((index) => index === ANY ? ANY : index ^ count), count);
}

/** The same lanes, of sources and a result that all have so many. */
function atLength(b: DagBuilder, { first, second, mask }: Shuffle, length: number): Shuffle {
  const { lanes } = first.type;
  const moved = listOf(length, (i) => (mask[i] ?? ANY) < lanes ? mask[i] ?? ANY : mask[i] - lanes + length);
  return shuffleOf(resized(b, first, length), resized(b, second, length), moved);
}

export function lowerShuffle(node: Node, site: FullSite): Outcome {
  const { b, has } = site;
  const { type, operands, data } = node;
  const from = operands[0].type;
  const given = shuffleOf(operands[0], operands[1], data as Mask, from.lanes);
  if (given.mask.every((index) => index === ANY)) return b.leaf(Op.undef, type);
  const length = Math.max(type.lanes, from.lanes);
  const fitted = (value: Node): Node => resized(b, viewAs(b, sized(type, length * type.bits), value), type.lanes);
  if (isFull(from) || isFull(type)) {
    return (isFull(type) ? inLowPart : fromParts)(site, given, type) ?? truncation(site, given, type) ??
      fitted(ofFull(site, atLength(b, given, length)));
  }
  const usual = site.usual(node);
  const cost = typeof usual === "string" || !has("avx512vl") ? 0 : costOf(usual, operands.map(unviewed));
  if (cost < 2) return usual;
  const truncated = truncation(site, given, type);
  if (truncated || cost === 2) return truncated ?? usual;
  const permuted = permutation(site, atLength(b, given, length));
  return permuted ? fitted(permuted) : usual;
}

/** About how many instructions and constants lie between a value and its sources. It counts no further than three. */
function costOf(value: Node, sources: readonly Node[]): number {
  const pending = new Set([unviewed(value)]);
  const isGiven = (each: Node): boolean =>
    sources.some((source) =>
      source === each || source.op === sse.JOIN && source.operands.some((half) => unviewed(half) === each)
    );
  let cost = 0;
  for (const each of pending) {
    if (isGiven(each) || each.op === Op.undef) continue;
    if (each.op !== sse.HALF || each.attribute !== 0) cost++;
    if (cost > 2) break;
    if (!isLeaf(each.op)) each.operands.forEach((operand) => operand.type.lanes && pending.add(unviewed(operand)));
  }
  return cost;
}

/** For a 512-bit result that has only zeros, or nothing, beyond its first quarter or half. */
function inLowPart(site: Site, given: Shuffle, type: ValueType): Node | undefined {
  const { b } = site;
  const { first, second, mask } = given;
  const isZero = (index: number): boolean => index >= first.type.lanes && constantOf(second) === 0n;
  const bits = [128, 256].find((each) => mask.slice(each / type.bits).every((index) => index === ANY || isZero(index)));
  if (bits === undefined) return undefined;
  const short = sized(type, bits);
  const low = mask.slice(0, short.lanes);
  const isWhole = first.type === short && low.every((index, lane) => index === ANY || index === lane);
  const value = isFull(first.type)
    ? fromParts(site, {
      first,
      second,
      mask: low.map((index, lane) => isZero(index) ? first.type.lanes + lane : index),
    }, short)
    : isWhole
    ? first
    : picking(b, first, second, low);
  return value &&
    inserted(b, mask.slice(short.lanes).some(isZero) ? b.constant(type, 0) : b.leaf(Op.undef, type), value, 0);
}

/** For a shorter result whose lanes lie in one part of the sources, or in two that are at hand. */
function fromParts({ b }: Site, { first, second, mask }: Shuffle, type: ValueType): Node | undefined {
  const { lanes } = type;
  const perSource = first.type.lanes / lanes;
  const homes = [...new Set(mask.filter((index) => index !== ANY).map((index) => Math.floor(index / lanes)))];
  if (homes.length > 2 || homes.length === 0) return undefined;
  const get = homes.length === 1 ? part : partAtHand;
  const parts = homes.map((home) => get(b, home < perSource ? first : second, totalBits(type), home % perSource));
  if (parts.includes(undefined)) return undefined;
  const local = mask.map((index) =>
    index === ANY ? ANY : index % lanes + lanes * homes.indexOf(Math.floor(index / lanes))
  );
  const isWhole = local.every((index, lane) => index === ANY || index === lane);
  return isWhole ? parts[0] : picking(b, parts[0]!, parts.at(-1)!, local);
}

/** Every second, fourth or eighth lane of one source. */
function truncation({ b, has }: Site, { first, second, mask }: Shuffle, type: ValueType): Node | undefined {
  if (first !== second || type.lanes >= first.type.lanes) return undefined;
  for (let stride = 2; stride * type.bits <= 64; stride *= 2) {
    const source = withLaneBits(first.type, stride * type.bits);
    const fits = Math.max(128, source.lanes * type.bits) === totalBits(type) && isMaskable(source, has);
    if (fits && mask.every((index, lane) => index === ANY || index === lane * stride)) {
      return viewAs(b, type, b.node(own.TRUNCATE, asInteger(type), [viewAs(b, source, first)]));
    }
  }
  return undefined;
}

/** The mask over the widest lanes that can express it, down to `least` of them. */
function coarsest({ first, second, mask }: Shuffle, least: number): Mask {
  const zeros = first !== second && constantOf(second) === 0n;
  let coarse: Mask = mask.map((index) => zeros && index >= mask.length ? ZERO : index);
  for (let wider; coarse.length > least && (wider = widened(coarse));) coarse = wider;
  return coarse.map((index, lane) => index === ZERO ? coarse.length + lane : index);
}

/** The type whose lanes the mask counts. A mask register can then still apply, if that is the source's own. */
function typeFor({ first, mask }: Shuffle): ValueType {
  return mask.length === first.type.lanes ? first.type : withLaneBits(first.type, totalBits(first.type) / mask.length);
}

/** Whether the mask is what `offer` gives, wherever it cares. */
function matches({ first, second, mask }: Shuffle, offer: (lane: number) => number): boolean {
  const count = mask.length;
  const zeros = constantOf(second) === 0n;
  return mask.every((index, lane) => {
    const offered = offer(lane);
    return index === ANY || index === offered ||
      (first === second ? index === offered % count : zeros && index >= count && offered >= count);
  });
}

/** The result may have any 512-bit type. */
function ofFull(site: Site, given: Shuffle): Node {
  const { b, has } = site;
  const { first } = given;
  if (matches(given, (lane) => lane) && given.first === given.second) return first;
  const coarse = { ...given, mask: coarsest(given, 8) };
  const quarters = coarsest(coarse, 4);
  const type = typeFor(coarse);
  if (coarse.mask.every((index) => index <= 0) && hasLanes(type, has)) {
    const isOwnWidth = given.mask.every((index) => index <= 0) && hasLanes(first.type, has);
    return b.node(sse.BROADCAST, isOwnWidth ? first.type : type, [part(b, first, 128, 0)]);
  }
  return (quarters.length === 4 ? ofQuarters(b, { ...given, mask: quarters }) : undefined) ??
    (first.type.bits >= 32 ? oneInstruction(site, given) : undefined) ??
    (hasLanes(type, has) ? oneInstruction(site, coarse) : undefined) ??
    permutation(site, given) ?? (has("avx512bw") ? bytesByWords(site, coarse) : byHalves(b, given));
}

function ofQuarters(b: DagBuilder, shuffle: Shuffle): Node | undefined {
  const { first, second, mask } = shuffle;
  const { type } = first;
  const sourceOf = (index: number): Node => index < 4 ? first : second;
  for (const span of [2, 1]) {
    const bits = span * 128;
    if (first === second && matches(shuffle, (lane) => lane % span)) {
      return b.node(own.REPEAT, type, [part(b, first, bits, 0)]);
    }
    for (const kept of first === second ? [0] : [4, 0]) {
      for (let place = 0; place < 4; place += span) {
        for (let from = 0; from < 8; from += span) {
          const isThat = matches(
            shuffle,
            (lane) => lane >= place && lane < place + span ? from + lane - place : kept + lane,
          );
          const value = isThat ? partAtHand(b, sourceOf(from), bits, from % 4 / span) : undefined;
          if (value) return inserted(b, sourceOf(kept), value, place / span);
        }
      }
    }
  }
  const [low, high] = [mask.slice(0, 2), mask.slice(2)].map((pair) => {
    const sources = new Set(pair.filter((index) => index !== ANY).map(sourceOf));
    return sources.size > 1 ? undefined : [...sources][0] ?? first;
  });
  return low && high && b.node(own.PICK_QUARTERS, type, [low, high], selector(mask));
}

/** The mask of each group of `step` lanes, if all have the same and no lane leaves its group. */
function repeatedIn({ mask }: Shuffle, step: number): Mask | undefined {
  const count = mask.length;
  const repeated = new Array<number>(step).fill(ANY);
  for (const [lane, index] of mask.entries()) {
    if (index === ANY) continue;
    const local = index % step + (index >= count ? step : 0);
    const staysHome = Math.floor(index % count / step) === Math.floor(lane / step);
    if (!staysHome || ![ANY, local].includes(repeated[lane % step])) return undefined;
    repeated[lane % step] = local;
  }
  return repeated;
}

/** The one source that all of these indices name, of sources with so many lanes. */
function soleSource({ first, second }: Shuffle, indices: Mask, count: number): Node | undefined {
  if (indices.every((index) => index < count)) return first;
  return indices.every((index) => index === ANY || index >= count) ? second : undefined;
}

function oneInstruction({ b, has }: Site, shuffle: Shuffle): Node | undefined {
  const { first, second, mask } = shuffle;
  const count = mask.length;
  const step = count / 4;
  const type = typeFor(shuffle);
  const isAlone = first === second;
  const is = (offer: (lane: number) => number): boolean => matches(shuffle, offer);
  const repeated = repeatedIn(shuffle, step);
  if (isAlone && repeated && step === 4) return b.node(sse.PERMUTE, type, [first], selector(repeated));
  for (const [op, start] of [[sse.UNPACK_LOW, 0], [sse.UNPACK_HIGH, step / 2]]) {
    const origin = (lane: number): number => lane - lane % step + start + (lane % step >> 1);
    if (is((lane) => origin(lane) + (lane & 1) * count)) return b.node(op, type, [first, second]);
    if (is((lane) => origin(lane) + (~lane & 1) * count)) return b.node(op, type, [second, first]);
  }
  if (repeated && step === 4) {
    const [low, high] = [repeated.slice(0, 2), repeated.slice(2)].map((pair) => soleSource(shuffle, pair, step));
    if (low && high) return b.node(sse.PERMUTE_PAIR, sized(f32, 512), [low, high], selector(repeated));
  }
  if (step === 2) {
    const [even, odd] = [0, 1].map((parity) =>
      soleSource(shuffle, mask.filter((_, lane) => lane % 2 === parity), count)
    );
    if (even && odd && mask.every((index, lane) => index === ANY || index % count >> 1 === lane >> 1)) {
      const choices = mask.reduce((bits, index, lane) => bits | (index & 1) << lane, 0);
      return b.node(own.PICK_DOUBLES, sized(f64, 512), [even, odd], choices);
    }
    const inHalves = isAlone ? repeatedIn(shuffle, 4) : undefined;
    if (inHalves) return b.node(sse.PERMUTE_QUADS, type, [first], selector(inHalves));
  }
  if (is((lane) => mask[lane] < count ? lane : count + lane)) {
    const takesFirst = mask.map((index) => index < count);
    const lanes = asInteger(type);
    return constantOf(second) === 0n
      ? b.binary(Op.and, viewAs(b, lanes, first), repeating(b, lanes, takesFirst.map((takes) => -Number(takes))))
      : b.node(Op.select, type, [constantMask(b, takesFirst), viewAs(b, type, first), viewAs(b, type, second)]);
  }
  const fixed = mask.findIndex((index) => index !== ANY && index < count);
  const turn = mask[fixed] - fixed & count - 1;
  if (type.bits >= 32 && turn !== 0) {
    if (is((lane) => lane + turn)) return b.node(own.ALIGN_LANES, type, [first, second], turn);
    if (is((lane) => lane + turn ^ count)) return b.node(own.ALIGN_LANES, type, [second, first], turn);
  }
  if (!has("avx512bw")) return undefined;
  const slide = turn % step;
  const slid = (lane: number): number =>
    lane - lane % step + (lane + slide) % step + (lane % step + slide >= step ? count : 0);
  const bytes = withLaneBits(type, 8);
  if (slide !== 0 && is(slid)) return b.node(sse.ALIGN, bytes, [first, second], slide * type.bits / 8);
  if (slide !== 0 && is((lane) => slid(lane) ^ count)) {
    return b.node(sse.ALIGN, bytes, [second, first], slide * type.bits / 8);
  }
  const isLookedUp = (isAlone || constantOf(second) === 0n) && type.bits <= 16 &&
    mask.every((index, lane) =>
      index === ANY || index >= count || Math.floor(index / step) === Math.floor(lane / step)
    );
  return isLookedUp
    ? lookUp(b, first, (count === 64 ? mask : narrowed(mask)).map((index) => index < 64 ? index : ANY))
    : undefined;
}

/** Takes bytes from within their own quarters. Those that do not matter come out as zero. */
function lookUp(b: DagBuilder, source: Node, mask: Mask): Node {
  const bytes = withLaneBits(source.type, 8);
  return b.node(sse.LOOK_UP, bytes, [
    source,
    repeating(b, bytes, mask.map((index) => index === ANY ? ANY : index & 15)),
  ]);
}

/** Of sources of any size. */
function permutation({ b, has }: Site, given: Shuffle): Node | undefined {
  const { first, second } = given;
  const mask = first.type.bits >= 32 ? given.mask : coarsest(given, totalBits(first.type) / 32);
  const type = typeFor({ ...given, mask });
  if (!mnemonicFor(PERMUTE_ONE, type, has)) return undefined;
  // The first source is overwritten, and the second may be in memory.
  const isInMemory = (value: Node): boolean => unviewed(value).op === Op.load || isLeaf(value.op) && value.data !== 0n;
  const isExchanged = first !== second && !isInMemory(second) &&
    (isInMemory(first) || b.usesOf(first) > b.usesOf(second));
  const indices = repeating(
    b,
    asInteger(type),
    mask.map((index) => Math.max(index, 0) ^ (isExchanged ? mask.length : 0)),
  );
  const isAlone = first === second && (type.bits < 32 || totalBits(type) > 128);
  return isAlone
    ? b.node(own.PERMUTE_ONE, type, [indices, first])
    : b.node(own.PERMUTE_TWO, type, isExchanged ? [second, indices, first] : [first, indices, second]);
}

/** Brings the word of each even byte to its place, and apart from that the word of each odd byte. Then it picks from those. */
function bytesByWords(site: Site, { first, second, mask }: Shuffle): Node {
  const { b } = site;
  if (mask.every((index, lane) => index === ANY || index % 64 >> 4 === lane >> 4)) {
    const from = (source: Node, side: number): Node =>
      lookUp(b, source, mask.map((index) => index >> 6 === side ? index : ANY));
    return b.binary(Op.or, from(first, 0), from(second, 1));
  }
  const [even, odd] = [0, 1].map((parity) => {
    const wanted = listOf(32, (word) => mask[word * 2 + parity]);
    const words = picking(b, inLanesOf(b, 16, first), inLanesOf(b, 16, second), wanted.map((index) => index >> 1));
    return lookUp(
      b,
      words,
      mask.map((index, lane) => index === ANY || lane % 2 !== parity ? ANY : lane & ~1 | index & 1),
    );
  });
  return b.binary(Op.or, even, odd);
}

/** Makes each half of the result from the halves of the sources. */
function byHalves(b: DagBuilder, { first, second, mask }: Shuffle): Node {
  const step = mask.length / 2;
  const gather = (indices: Mask): Node => {
    const homes = indices.map((index) => Math.floor(index / step));
    const used = [...new Set(homes)].filter((home) => home >= 0);
    if (used.length === 0) return b.leaf(Op.undef, sized(first.type, 256));
    const isEarly = homes.map((home) => used.indexOf(home) < (used.length > 2 ? 2 : 1));
    const [early, late] = used.length > 2
      ? [true, false].map((side) => gather(indices.map((index, lane) => isEarly[lane] === side ? index : ANY)))
      : [used[0], used.at(-1)!].map((home) => part(b, home < 2 ? first : second, 256, home & 1));
    const place = (index: number, lane: number): number =>
      (used.length > 2 ? lane : index % step) + (isEarly[lane] ? 0 : step);
    return picking(b, early, late, indices.map((index, lane) => index === ANY ? ANY : place(index, lane)));
  };
  return joined(b, gather(mask.slice(0, step)), gather(mask.slice(step)));
}
