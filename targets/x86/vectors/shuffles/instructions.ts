/**
 * The shuffles within 128 bits that one instruction does.
 *
 * @module
 */

import { Op } from "../../../../core/dag/op.ts";
import { f32, integer, type ValueType, vector } from "../../../../core/dag/value_type.ts";
import * as sse from "../ops.ts";
import { ANY, distinct, type Mask, matches, narrowed, reads, selector, sideOf, ZERO } from "./masks.ts";
import { cheapest, constant, COST, FIRST, logic, type Plan, SECOND, shift, SOURCES, step } from "./plans.ts";

export enum Level {
  sse2,
  ssse3,
  sse41,
  avx,
  avx2,
}

/** The instructions at hand. Wide ones do the same to both halves, and before AVX2 only to floats. */
export interface Repertoire {
  readonly level: Level;
  readonly isWide: boolean;
}

export function lanesOf({ isWide }: Repertoire, bits: number): ValueType {
  return vector((isWide ? 256 : 128) / bits, integer(bits));
}

export function zeros(r: Repertoire): Plan {
  return constant(lanesOf(r, 32), [0]);
}

function hasIntegers({ level, isWide }: Repertoire): boolean {
  return !isWide || level === Level.avx2;
}

/** Requires: the mask is as wide as it can be, and reads the first source. */
export function oneInstruction(r: Repertoire, mask: Mask): Plan | undefined {
  const isAlone = !reads(mask, 1);
  return cheapest([
    isAlone ? permutation(r, mask) : blend(r, mask),
    unpacking(r, mask),
    ...isAlone ? [shifting(r, mask), extension(r, mask), clearing(r, mask)] : [],
    fromPairs(r, mask),
    rotation(r, mask),
    insertion(r, mask),
    isAlone ? lookUp(r, mask) : undefined,
  ]);
}

function permutation(r: Repertoire, mask: Mask): Plan | undefined {
  const count = mask.length;
  if (mask.includes(ZERO)) return undefined;
  if (count <= 4) return step(sse.PERMUTE, lanesOf(r, 32), [FIRST], selector(narrowed(mask, 4)));
  if (r.level === Level.avx2 && !r.isWide && matches(mask, () => 0)) {
    return step(sse.BROADCAST, lanesOf(r, 128 / count), [FIRST]);
  }
  if (count === 16 || !mask.every((index, lane) => index === ANY || index >> 2 === lane >> 2)) return undefined;
  const [low, high] = [mask.slice(0, 4), mask.slice(4)];
  if (matches(high, (lane) => lane + 4)) return step(sse.PERMUTE_LOW, lanesOf(r, 16), [FIRST], selector(low));
  return matches(low, (lane) => lane) ? step(sse.PERMUTE_HIGH, lanesOf(r, 16), [FIRST], selector(high)) : undefined;
}

/** The one input that all these indices are in: a source, or zeros. */
function inputOf(r: Repertoire, indices: Mask, count: number): Plan | undefined {
  const [side = 0, other] = new Set(indices.filter((index) => index !== ANY).map((index) => sideOf(index, count)));
  return other !== undefined ? undefined : side === ZERO ? zeros(r) : SOURCES[side];
}

function unpacking(r: Repertoire, mask: Mask): Plan | undefined {
  const count = mask.length;
  const start = [0, count / 2].find((first) =>
    mask.every((index, i) => index < 0 || index % count === first + (i >> 1))
  );
  const [even, odd] = [0, 1].map((parity) => inputOf(r, mask.filter((_, lane) => lane % 2 === parity), count));
  if (start === undefined || !even || !odd) return undefined;
  return step(start === 0 ? sse.UNPACK_LOW : sse.UNPACK_HIGH, lanesOf(r, 128 / count), [even, odd]);
}

/** Of the whole register, or of lanes that hold several of the mask's. */
function shifting(r: Repertoire, mask: Mask): Plan | undefined {
  const bits = 128 / mask.length;
  const known = mask.findIndex((index) => index >= 0);
  const distance = mask[known] - known;
  for (let span = 2; span <= mask.length && distance !== 0 && hasIntegers(r); span *= 2) {
    const stays = (lane: number): boolean => lane % span + distance >= 0 && lane % span + distance < span;
    if (!matches(mask, (lane) => stays(lane) ? lane + distance : ZERO)) continue;
    const count = Math.abs(distance) * bits;
    // Without AVX it may need a copy, which `pshufd` does not.
    if (mask.length <= 4 && r.level < Level.avx && !mask.includes(ZERO)) return undefined;
    return span === mask.length
      ? step(distance > 0 ? sse.BYTES_DOWN : sse.BYTES_UP, lanesOf(r, 8), [FIRST], count / 8)
      : shift(distance > 0 ? sse.SHIFT_RIGHT : sse.SHIFT_LEFT, lanesOf(r, span * bits), FIRST, count);
  }
  return undefined;
}

/** For a mask over `total` bits, which the result has too. */
export function extensionOf(mask: Mask, total: number, source: Plan): Plan | undefined {
  const bits = total / mask.length;
  const ratio = [2, 4, 8].find((n) => bits * n <= 64 && matches(mask, (lane) => lane % n === 0 ? lane / n : ZERO));
  return ratio ? step(sse.EXTEND_ZERO, vector(mask.length / ratio, integer(bits * ratio)), [source], bits) : undefined;
}

function extension({ level, isWide }: Repertoire, mask: Mask): Plan | undefined {
  return level >= Level.sse41 && !isWide ? extensionOf(mask, 128, FIRST) : undefined;
}

/** Clears the lanes of `value` that the mask has as `ZERO`. */
export function cleared(type: ValueType, mask: Mask, value: Plan): Plan {
  return logic(Op.and, type, value, constant(type, mask.map((index) => index === ZERO ? 0 : -1)));
}

function clearing(r: Repertoire, mask: Mask): Plan | undefined {
  if (!mask.every((index, lane) => index < 0 || index === lane)) return undefined;
  const keepsLow = !r.isWide && mask.length === 2 && mask[0] === 0;
  return keepsLow
    ? step(sse.KEEP_LOW, lanesOf(r, 64), [FIRST], 0, COST.logic)
    : cleared(lanesOf(r, 128 / mask.length), mask, FIRST);
}

function blend(r: Repertoire, mask: Mask): Plan | undefined {
  const count = mask.length;
  if (count === 16 || !mask.every((index, lane) => index === ANY || index % count === lane)) return undefined;
  if (r.level >= Level.sse41) {
    const lanes = narrowed(mask, Math.max(count, 4));
    return blending(lanesOf(r, 128 / lanes.length), lanes.length === 4 ? [...lanes, ...lanes] : lanes, lanes.length);
  }
  const side = sideOf(mask[0], count);
  const isLowAlone = count <= 4 && side >= 0 && !mask.slice(1).some((index) => sideOf(index, count) === side);
  return isLowAlone ? step(sse.MOVE_LOW, lanesOf(r, 128 / count), [SOURCES[1 - side], SOURCES[side]]) : undefined;
}

/** Of eight lanes, which are in the second source if their index is `count` or more. */
export function blending(type: ValueType, indices: Mask, count: number): Plan {
  const choices = indices.reduce((all, index, lane) => all | Number(index >= count) << lane, 0);
  return step(sse.BLEND, type, [FIRST, SECOND], choices, COST.logic);
}

export function floatsOf(r: Repertoire): ValueType {
  return vector(r.isWide ? 8 : 4, f32);
}

function fromPairs(r: Repertoire, mask: Mask): Plan | undefined {
  if (mask.length > 4) return undefined;
  const lanes = narrowed(mask, 4);
  const [low, high] = [lanes.slice(0, 2), lanes.slice(2)].map((pair) => inputOf(r, pair, 4));
  return low && high && step(sse.PERMUTE_PAIR, floatsOf(r), [low, high], selector(lanes));
}

function rotation(r: Repertoire, mask: Mask): Plan | undefined {
  const count = mask.length;
  const known = mask.findIndex((index) => index >= 0);
  const turn = mask[known] - known & count - 1;
  if (r.level < Level.ssse3 || !hasIntegers(r) || turn === 0) return undefined;
  if (!mask.every((index, lane) => index < 0 || index % count === (lane + turn) % count)) return undefined;
  const [low, high] = [mask.slice(0, count - turn), mask.slice(count - turn)].map((part) => inputOf(r, part, count));
  return low && high && step(sse.ALIGN, lanesOf(r, 8), [low, high], turn * 16 / count);
}

/** `insertps` moves one lane, and clears any. */
function insertion(r: Repertoire, mask: Mask): Plan | undefined {
  if (r.level < Level.sse41 || r.isWide || mask.length !== 4) return undefined;
  for (const side of [0, 1]) {
    const moved = mask.flatMap((index, lane) => index >= 0 && index !== side * 4 + lane ? [lane] : []);
    if (moved.length !== 1) continue;
    const index = mask[moved[0]];
    const clears = mask.reduce((all, each, lane) => all | Number(each === ZERO) << lane, 0);
    const inputs = [SOURCES[distinct(mask).length === 1 ? index >> 2 : side], SOURCES[index >> 2]];
    return step(sse.INSERT_FLOAT, floatsOf(r), inputs, (index & 3) << 6 | moved[0] << 4 | clears, COST.shuffle + 1);
  }
  return undefined;
}

function lookUp(r: Repertoire, mask: Mask): Plan | undefined {
  if (r.level < Level.ssse3 || !hasIntegers(r)) return undefined;
  const bytes = lanesOf(r, 8);
  return step(sse.LOOK_UP, bytes, [FIRST, constant(bytes, narrowed(mask, 16).map((index) => Math.max(index, -1)))]);
}
