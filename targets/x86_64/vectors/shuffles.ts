/**
 * Lowers any shuffle within 128 bits, or one that does the same to both halves of wide vectors.
 *
 * A mask is first restated over the widest lanes that can express it. Then come the single
 * instructions (unpacks, byte shifts), and last a general method for each lane width, which reduces
 * the mask to simpler ones: bytes to words, two sources to one. From SSSE3 on, a table lookup does for bytes.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import { constantOf, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { i32 } from "../../../core/dag/value_type.ts";
import * as sse from "./ops.ts";
import {
  inLanesOf,
  isWide,
  repeating,
  type Site,
  unviewed,
  v16i8,
  v4f32,
  v4i32,
  v8i16,
  wide,
  withLaneBits,
} from "./types.ts";

/** For each lane, its index in the two sources, or `ANY`. Its length gives the lanes' width. */
export type Mask = readonly number[];

export const ANY = -1;

/** The result may have any vector type. */
export function shuffle(site: Site, first: Node, second: Node, given: Mask): Node {
  const { b } = site;
  const count = given.length;
  const mask = given.map((index) =>
    index === ANY || (index < count ? first : second).op === Op.undef ? ANY : first === second ? index % count : index
  );
  const usesFirst = mask.some((index) => index !== ANY && index < count);
  const usesSecond = mask.some((i) => i >= count);
  if (usesSecond && (!usesFirst || constantOf(first) === 0n && constantOf(second) !== 0n)) {
    return shuffle(site, second, first, mask.map((index) => index === ANY ? ANY : index ^ count));
  }
  if (mask.every((index, lane) => index === ANY || index === lane)) return first;
  const composed = count <= 4 ? throughPairs(site, first, second, count === 2 ? narrowed(mask) : mask) : undefined;
  if (composed) return composed;
  const other = usesSecond ? second : first;
  const zeros = usesSecond && constantOf(second) === 0n;
  const wider = count > 2 ? widened(mask, zeros) : undefined;
  if (wider) return shuffle(site, first, other, wider);
  if (!usesSecond && count <= 4) return permute(b, first, mask);
  return oneInstruction(site, first, other, mask, zeros) ??
    (count <= 4
      ? fourLanes(b, first, other, count === 2 ? narrowed(mask) : mask)
      : narrowLanes(site, first, other, mask));
}

/** A `shufps` of one source only puts in place what `fourLanes` has gathered, and the next shuffle can do that too. */
function throughPairs(site: Site, first: Node, second: Node, mask: Mask): Node | undefined {
  const pairs = [first, second].map(unviewed).map((source) =>
    source.op === sse.PERMUTE_PAIR && source.operands[0] === source.operands[1] ? source : undefined
  );
  if (!pairs[0] && !pairs[1]) return undefined;
  const composed = mask.map((index) => {
    const pair = index === ANY ? undefined : pairs[index >> 2];
    return pair ? index & 4 | pair.attribute >> (index & 3) * 2 & 3 : index;
  });
  return shuffle(site, pairs[0]?.operands[0] ?? first, pairs[1]?.operands[0] ?? second, composed);
}

/** With `zeros`, all lanes of the second source are alike. */
export function widened(mask: Mask, zeros: boolean): Mask | undefined {
  const wider: number[] = [];
  for (let lane = 0; lane < mask.length; lane += 2) {
    const low = mask[lane];
    const high = mask[lane + 1];
    const index = Math.max(low, high) >> 1;
    const isZero = zeros && [low, high].every((each) => each === ANY || each >= mask.length);
    if (!isZero && (low !== ANY && low !== index * 2 || high !== ANY && high !== index * 2 + 1)) return undefined;
    wider.push(index);
  }
  return wider;
}

export function narrowed(mask: Mask): Mask {
  return mask.flatMap((index) => index === ANY ? [ANY, ANY] : [index * 2, index * 2 + 1]);
}

/** Four indices as an instruction's immediate. */
export function selector(indices: Mask): number {
  return indices.reduce((bits, index, lane) => bits | ((index === ANY ? lane : index) & 3) << lane * 2, 0);
}

function permute(b: DagBuilder, source: Node, mask: Mask): Node {
  const attribute = selector(mask.length === 2 ? narrowed(mask) : mask);
  return attribute === selector([0, 1, 2, 3])
    ? source
    : b.node(sse.PERMUTE, withLaneBits(source.type, 32), [source], attribute);
}

function oneInstruction(site: Site, first: Node, second: Node, mask: Mask, zeros: boolean): Node | undefined {
  const { b, has } = site;
  const count = mask.length;
  const bits = 128 / count;
  const bytes = withLaneBits(first.type, 8);
  const type = first.type.bits === bits ? first.type : withLaneBits(first.type, bits);
  const agrees = (index: number, offered: number): boolean =>
    index === ANY || index === offered ||
    (first === second ? index === offered % count : zeros && index >= count && offered >= count);
  const is = (offer: (lane: number) => number): boolean => mask.every((index, lane) => agrees(index, offer(lane)));

  for (const [op, start] of [[sse.UNPACK_LOW, 0], [sse.UNPACK_HIGH, count / 2]]) {
    if (is((lane) => start + (lane >> 1) + (lane & 1) * count)) return b.node(op, type, [first, second]);
    if (is((lane) => start + (lane >> 1) + (~lane & 1) * count)) return b.node(op, type, [second, first]);
  }
  const fixed = mask.findIndex((index) => index !== ANY && index < count);
  const distance = mask[fixed] - fixed;
  const slides = mask.every((index, lane) =>
    index === ANY ||
    (lane + distance >= 0 && lane + distance < count ? index === lane + distance : zeros && index >= count)
  );
  if (slides) {
    return b.node(distance > 0 ? sse.BYTES_DOWN : sse.BYTES_UP, bytes, [first], Math.abs(distance) * bits / 8);
  }
  if (has("sse4.1") && count <= 8 && first !== second && is((lane) => mask[lane] < count ? lane : count + lane)) {
    const lanes = count === 2 ? narrowed(mask) : mask;
    return blend(b, first, second, 128 / lanes.length, lanes.map((index) => index >= lanes.length));
  }
  if (zeros && is((lane) => mask[lane] < count ? lane : count)) {
    return b.binary(Op.and, inLanesOf(b, bits, first), laneMask(b, first, mask));
  }
  const turn = distance & count - 1;
  if (has("ssse3") && turn !== 0) {
    if (is((lane) => lane + turn)) return b.node(sse.ALIGN, bytes, [first, second], turn * bits / 8);
    if (is((lane) => lane + turn ^ count)) return b.node(sse.ALIGN, bytes, [second, first], turn * bits / 8);
  }
  if (count > 4) return undefined;
  if (is((lane) => lane === 0 ? count : lane)) return b.node(sse.MOVE_LOW, type, [first, second]);
  if (is((lane) => lane === 0 ? 0 : count + lane)) return b.node(sse.MOVE_LOW, type, [second, first]);
  return undefined;
}

/** All ones in the lanes that come from the first source. */
function laneMask(b: DagBuilder, { type }: Node, mask: Mask): Node {
  return repeating(b, withLaneBits(type, 128 / mask.length), mask.map((index) => index < mask.length ? -1 : 0));
}

/** Of 16 or 32-bit lanes. Four choices are repeated for the upper half. */
export function blend(b: DagBuilder, first: Node, second: Node, bits: number, takesSecond: readonly boolean[]): Node {
  const choices = takesSecond.reduce((all, takes, lane) => all | Number(takes) << lane, 0);
  const type = first.type.bits === bits ? first.type : withLaneBits(first.type, bits);
  return b.node(sse.BLEND, type, [first, second], takesSecond.length === 4 ? choices * 0x11 : choices);
}

/** Lanes from the second source come out as zero. */
function lookUp(b: DagBuilder, source: Node, mask: Mask): Node {
  const bytes = withLaneBits(source.type, 8);
  const indices = mask.length === 16 ? mask : narrowed(mask);
  return b.node(sse.LOOK_UP, bytes, [source, repeating(b, bytes, indices.map((index) => index < 16 ? index : ANY))]);
}

/** `shufps` takes each half from one source, so a half that mixes them is gathered beforehand. */
function fourLanes(b: DagBuilder, first: Node, second: Node, mask: Mask): Node {
  const type = isWide(first.type) ? wide(v4f32) : v4f32;
  const source = (index: number): Node => index < 4 ? first : second;
  const pair = (low: Node, high: Node, indices: Mask): Node =>
    b.node(sse.PERMUTE_PAIR, type, [low, high], selector(indices));
  const half = (one: number, two: number): [Node | undefined, number, number] => {
    if (one === ANY && two === ANY) return [undefined, ANY, ANY];
    if (one === ANY || two === ANY || source(one) === source(two)) return [source(Math.max(one, two)), one, two];
    if ((one ^ two) & 2) return [pair(source(one), source(two), [one, one, two, two]), 0, 2];
    // An unpack serves several such halves, as in a transposition.
    const place = (index: number): number => (index & 1) * 2 + (index >> 2);
    return [b.node(one & 2 ? sse.UNPACK_HIGH : sse.UNPACK_LOW, type, [first, second]), place(one), place(two)];
  };
  const [low, ...lowIndices] = half(mask[0], mask[1]);
  const [high, ...highIndices] = half(mask[2], mask[3]);
  return pair(low ?? high!, high ?? low!, [...lowIndices, ...highIndices]);
}

function narrowLanes(site: Site, first: Node, second: Node, mask: Mask): Node {
  const { b, has } = site;
  const count = mask.length;
  const used = mask.filter((index) => index !== ANY);
  const bytes = withLaneBits(first.type, 8);
  const isAlone = first === second || constantOf(second) === 0n;
  if (has("ssse3") && isAlone) return lookUp(b, first, mask);
  const permuted = count === 8 && first === second ? permuteWords(b, first, mask) : undefined;
  if (permuted) return permuted;
  const isBlend = mask.every((index, lane) => index === ANY || index % count === lane);
  if (has("ssse3") && !isBlend) {
    const exchanged = mask.map((index) => index === ANY ? ANY : index ^ count);
    return b.binary(Op.or, lookUp(b, first, mask), lookUp(b, second, exchanged));
  }
  if (!isBlend && used.some((index) => index > 1) && used.every((index) => (index & 1) === (used[0] & 1))) {
    const packed = everyOther(b, first, second, count, used[0] & 1);
    return shuffle(site, packed, packed, mask.map((index) => index >> 1));
  }
  if (first === second && count === 16) {
    const zero = b.constant(bytes, 0);
    const [low, high] = [sse.UNPACK_LOW, sse.UNPACK_HIGH].map((op) => b.node(op, bytes, [first, zero]));
    return b.node(sse.PACK_UNSIGNED, bytes, [
      shuffle(site, low, high, mask.slice(0, 8)),
      shuffle(site, low, high, mask.slice(8)),
    ]);
  }
  // Each of two parts is shuffled alone: the two sources, or the two halves of the only one.
  const boundary = first === second ? count / 2 : count;
  const part = (source: Node, isUpper: boolean): Node => {
    const own = mask.map((index) => index === ANY || index >= boundary !== isUpper ? ANY : index % count);
    return inLanesOf(b, 128 / count, constantOf(source) === 0n ? source : shuffle(site, source, source, own));
  };
  const lower = part(first, false);
  const upper = part(second, true);
  const chooser = laneMask(b, first, mask.map((index) => index < boundary ? 0 : count));
  return b.binary(Op.xor, upper, b.binary(Op.and, b.binary(Op.xor, lower, upper), chooser));
}

/** Works if each half of the result draws on at most two 32-bit lanes. */
function permuteWords(b: DagBuilder, source: Node, mask: Mask): Node | undefined {
  const halves = [mask.slice(0, 4), mask.slice(4)];
  const homes = halves.map((half, which) => {
    const needed = [...new Set(half.filter((index) => index !== ANY).map((index) => index >> 1))];
    return needed.every((lane) => lane >> 1 === which) ? [which * 2, which * 2 + 1] : needed;
  });
  if (homes.some((lanes) => lanes.length > 2)) return undefined;
  return halves.reduce((value, half, which) => {
    const attribute = selector(
      half.map((index) => index === ANY ? ANY : homes[which].indexOf(index >> 1) * 2 + (index & 1)),
    );
    const op = which === 0 ? sse.PERMUTE_LOW : sse.PERMUTE_HIGH;
    return attribute === selector([0, 1, 2, 3]) ? value : b.node(op, v8i16, [value], attribute);
  }, permute(b, source, homes.flatMap(([one, two = ANY]) => [one, two])));
}

/** The even or the odd lanes of both sources. Each is extended in place, so that packing does not saturate it. */
function everyOther(b: DagBuilder, first: Node, second: Node, count: number, parity: number): Node {
  const extended = (source: Node): Node => {
    if (count === 16 && parity === 0) return b.binary(Op.and, inLanesOf(b, 16, source), 0xff);
    if (count === 16) return b.node(sse.SHIFT_RIGHT, v8i16, [source, b.constant(i32, 8)]);
    const sixteen = b.constant(i32, 16);
    return b.node(sse.SHIFT_SIGNED, v4i32, [
      parity ? source : b.node(sse.SHIFT_LEFT, v4i32, [source, sixteen]),
      sixteen,
    ]);
  };
  const halves = [extended(first), extended(second)];
  return count === 16 ? b.node(sse.PACK_UNSIGNED, v16i8, halves) : b.node(sse.PACK_SIGNED, v8i16, halves);
}
