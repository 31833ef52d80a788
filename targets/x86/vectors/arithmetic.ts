/**
 * Fills the gaps in the multiplications, comparisons and bit counts.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import {
  Condition,
  holdsWhen,
  invertCondition,
  isSignedCondition,
  swapCondition,
} from "../../../core/dag/condition.ts";
import { constantLanes, constantOf, type Node } from "../../../core/dag/dag.ts";
import { knownZeros } from "../../../core/dag/known_bits.ts";
import { Op } from "../../../core/dag/op.ts";
import { listOf } from "../../kit/pieces.ts";
import {
  FLOATS_TO_INTEGERS,
  LOOK_UP,
  MULTIPLY_ADD_PAIRS,
  MULTIPLY_LOW_HALVES,
  MULTIPLY_SIGNED_HALVES,
  SUM_DISTANCES,
} from "./ops.ts";
import type { Mask } from "./shuffles/masks.ts";
import { shuffle } from "./shuffles/shuffles.ts";
import { inLanesOf, repeating, type Site, viewAs, withLaneBits } from "./types.ts";

/** In 32-bit lanes. */
function permuted(site: Site, value: Node, mask: Mask): Node {
  return inLanesOf(site.b, 32, shuffle(site, value, value, mask));
}

function product(b: DagBuilder, left: Node, right: Node, op: Op = MULTIPLY_LOW_HALVES): Node {
  return b.node(op, withLaneBits(left.type, 64), [left, right]);
}

/** `mul`, and the high halves of 8 and 32-bit lanes. */
export function lowerMultiply(node: Node, site: Site): Node {
  const { b } = site;
  const { op, type, operands: [x, y] } = node;
  const result = (op === Op.mul ? byShiftAndAdd(b, x, y) : undefined) ??
    (type.bits === 8 ? multiplyBytes(node, b) : type.bits === 32 ? multiplyLongs(node, site) : multiplyQuads(b, x, y));
  return viewAs(b, type, result);
}

/** For a factor that is one more or less than a power of two, times another. */
function byShiftAndAdd(b: DagBuilder, x: Node, y: Node): Node | undefined {
  const factor = constantOf(y) ?? 0n;
  const low = factor & -factor;
  const times = (power: bigint): Node => power === 1n ? x : b.binary(Op.shl, x, power.toString(2).length - 1);
  const isPower = (value: bigint): boolean => value > 0n && (value & value - 1n) === 0n;
  if (factor <= 0n) return undefined;
  if (isPower(factor - low)) return b.binary(Op.add, times(factor - low), times(low));
  const fits = factor + low < 1n << BigInt(x.type.bits);
  return fits && isPower(factor + low) ? b.binary(Op.sub, times(factor + low), times(low)) : undefined;
}

function multiplyBytes({ op, operands }: Node, b: DagBuilder): Node {
  const [x, y] = operands.map((each) => inLanesOf(b, 16, each));
  const down = op === Op.mulhs ? Op.ashr : Op.lshr;
  const odd = (value: Node): Node => b.binary(down, value, 8);
  if (op === Op.mul) {
    const even = b.binary(Op.and, b.binary(Op.mul, x, y), 0xff);
    return b.binary(Op.or, even, b.binary(Op.mul, odd(x), b.binary(Op.and, y, 0xff00)));
  }
  const even = (value: Node): Node => op === Op.mulhs ? odd(b.binary(Op.shl, value, 8)) : b.binary(Op.and, value, 0xff);
  const low = b.binary(Op.lshr, b.binary(Op.mul, even(x), even(y)), 8);
  return b.binary(Op.or, low, b.binary(Op.and, b.binary(Op.mul, odd(x), odd(y)), 0xff00));
}

function multiplyLongs({ op, operands: [x, y] }: Node, site: Site): Node {
  const { b, has } = site;
  if (op === Op.mulhs && !has("sse4.1")) {
    // Reading a negative factor as unsigned adds the other factor to the high half.
    const excess = (sign: Node, other: Node): Node => b.binary(Op.and, b.binary(Op.ashr, sign, 31), other);
    return b.binary(Op.sub, b.binary(Op.mulhu, x, y), b.binary(Op.add, excess(x, y), excess(y, x)));
  }
  const odd = (value: Node): Node => value.op === Op.constant ? value : permuted(site, value, [1, 1, 3, 3]);
  const native = op === Op.mulhs ? MULTIPLY_SIGNED_HALVES : MULTIPLY_LOW_HALVES;
  const products = [product(b, x, y, native), product(b, odd(x), odd(y), native)];
  if (has("sse4.1")) return shuffle(site, permuted(site, products[0], [1, 1, 3, 3]), products[1], [0, 5, 2, 7]);
  const [even, rest] = products.map((each) => permuted(site, each, op === Op.mul ? [0, 2, -1, -1] : [1, 3, -1, -1]));
  return shuffle(site, even, rest, [0, 4, 1, 5]);
}

function multiplyQuads(b: DagBuilder, x: Node, y: Node): Node {
  const upper = (value: Node): Node => b.binary(Op.lshr, value, 32);
  const cross = [[x, y], [y, x]].filter(([wide]) => knownZeros(wide) >> 32n !== 0xffffffffn)
    .map(([wide, other]) => product(b, upper(wide), other));
  if (cross.length === 0) return product(b, x, y);
  const sum = cross.reduce((left, right) => b.binary(Op.add, left, right));
  return b.binary(Op.add, product(b, x, y), b.binary(Op.shl, sum, 32));
}

/** Only `eq` and `sgt` exist, and for 64-bit lanes only with SSE4. */
export function lowerIntegerCompare({ type, operands: [x, y], attribute }: Node, site: Site): Node | "legal" {
  const { b, has } = site;
  const { bits } = type;
  const compare = (condition: Condition, left: Node, right: Node): Node =>
    b.node(Op.setcc, left.type, [left, right], condition);
  const flipped = (value: Node, bit: number): Node => {
    const known = constantLanes(value);
    const sign = 1n << BigInt(bit);
    return known ? b.vectorConstant(type, known.map((each) => each ^ sign)) : b.binary(Op.xor, value, sign);
  };
  const bound = constantOf(y);
  if (attribute === Condition.eq && bound === 1n && x.op === Op.and && constantOf(x.operands[1]) === 1n) {
    const top = b.binary(Op.shl, inLanesOf(b, Math.max(bits, 16), x.operands[0]), bits - 1);
    return b.binary(Op.ashr, viewAs(b, type, top), bits - 1);
  }
  if (attribute === Condition.slt && bound === 0n && (bits === 16 || bits === 32)) {
    return b.binary(Op.ashr, x, bits - 1);
  }
  const bounds = constantLanes(y);
  // A strict comparison needs no inversion.
  if (attribute === Condition.sge && bounds?.every((each) => each > -1n << BigInt(bits - 1))) {
    return compare(Condition.sgt, x, b.vectorConstant(type, bounds.map((each) => each - 1n)));
  }
  if (attribute === Condition.sle && bounds?.every((each) => each + 1n < 1n << BigInt(bits - 1))) {
    return compare(Condition.slt, x, b.vectorConstant(type, bounds.map((each) => each + 1n)));
  }
  if (attribute === Condition.eq || attribute === Condition.sgt) {
    if (bits < 64 || has(attribute === Condition.eq ? "sse4.1" : "sse4.2")) return "legal";
    if (attribute === Condition.sgt && constantOf(x) === 0n) return b.binary(Op.ashr, y, 63);
    // The low halves count as unsigned.
    const [left, right] = [x, y].map((each) => inLanesOf(b, 32, attribute === Condition.eq ? each : flipped(each, 31)));
    const same = compare(Condition.eq, left, right);
    if (attribute === Condition.eq) return viewAs(b, type, b.binary(Op.and, same, permuted(site, same, [1, 0, 3, 2])));
    const greater = compare(Condition.sgt, left, right);
    const byLow = b.binary(Op.and, permuted(site, same, [1, 1, 3, 3]), permuted(site, greater, [0, 0, 2, 2]));
    return viewAs(b, type, b.binary(Op.or, permuted(site, greater, [1, 1, 3, 3]), byLow));
  }
  const hasMinimum = bits === 8 || bits < 64 && has("sse4.1");
  if (bound !== undefined && (hasMinimum || bits === 16)) {
    if (attribute === Condition.ult && bound !== 0n) return compare(Condition.ule, x, b.constant(type, bound - 1n));
    if (attribute === Condition.ugt && bound !== -1n) return compare(Condition.uge, x, b.constant(type, bound + 1n));
  }
  if (attribute !== Condition.ne && !isSignedCondition(attribute) && holdsWhen(attribute, "equal")) {
    const [small, large] = attribute === Condition.ule ? [x, y] : [y, x];
    if (hasMinimum) return compare(Condition.eq, b.binary(Op.umin, small, large), small);
    if (bits === 16) return compare(Condition.eq, b.binary(Op.usubSat, small, large), b.constant(type, 0));
  }
  if (attribute === Condition.ule && bounds?.includes(-1n) === false) {
    return compare(Condition.ult, x, b.vectorConstant(type, bounds.map((each) => each + 1n)));
  }
  const isByMinimum = hasMinimum && !isSignedCondition(attribute) && bounds === undefined &&
    constantLanes(x) === undefined;
  if (attribute === Condition.ne || holdsWhen(attribute, "equal") || isByMinimum) {
    return b.binary(Op.xor, compare(invertCondition(attribute), x, y), -1);
  }
  if (holdsWhen(attribute, "less")) return compare(swapCondition(attribute), y, x);
  return compare(Condition.sgt, flipped(x, bits - 1), flipped(y, bits - 1));
}

/** The two predicates that `cmpps` lacks. */
export function lowerFloatCompare({ type, operands, attribute }: Node, { b }: Site): Node {
  const compare = (condition: Condition): Node => b.node(Op.setcc, type, operands, condition);
  return attribute === Condition.fone
    ? b.binary(Op.and, compare(Condition.ford), compare(Condition.fune))
    : b.binary(Op.or, compare(Condition.funo), compare(Condition.foeq));
}

/** Looks up the low and the high nibble of each byte, in tables of their own. Requires SSSE3. */
function byNibbles(b: DagBuilder, bytes: Node, low: (nibble: number) => number, high = low): Node[] {
  return [b.binary(Op.and, bytes, 15), b.binary(Op.lshr, bytes, 4)].map((nibbles, i) =>
    b.node(LOOK_UP, bytes.type, [repeating(b, bytes.type, listOf(16, i ? high : low)), nibbles])
  );
}

function onesInBytes(bytes: Node, { b, has }: Site): Node {
  if (has("ssse3")) return b.node(Op.add, bytes.type, byNibbles(b, bytes, (n) => n - (n >> 1) - (n >> 2) - (n >> 3)));
  const down = (value: Node, count: number): Node =>
    viewAs(b, bytes.type, b.binary(Op.lshr, inLanesOf(b, 16, value), count));
  const pairs = b.binary(Op.sub, bytes, b.binary(Op.and, down(bytes, 1), 0x55));
  const nibbles = b.binary(Op.add, b.binary(Op.and, pairs, 0x33), b.binary(Op.and, down(pairs, 2), 0x33));
  return b.binary(Op.and, b.binary(Op.add, nibbles, down(nibbles, 4)), 15);
}

/** Counts in each byte, and adds up the bytes of a lane. */
export function lowerPopulation({ type, operands: [value] }: Node, site: Site): Node {
  const { b } = site;
  const counts = onesInBytes(inLanesOf(b, 8, value), site);
  if (type.bits === 8) return counts;
  if (type.bits === 64) return b.node(SUM_DISTANCES, type, [counts, b.constant(type, 0)]);
  const pairs = inLanesOf(b, 16, counts);
  const words = b.binary(Op.lshr, b.binary(Op.mul, pairs, 0x101), 8);
  return type.bits === 16 ? words : b.node(MULTIPLY_ADD_PAIRS, type, [words, b.constant(words.type, 1)]);
}

/**
 * Each byte gets the count that the lane would have if all bytes above it were zero, or the lane's width if it is zero
 * itself. The least of those is the answer. Requires SSSE3.
 */
export function lowerLeadingZeros({ type, operands: [value] }: Node, { b }: Site): Node {
  const bytes = inLanesOf(b, 8, value);
  const size = type.bits / 8;
  const zerosIn = (start: number) => (nibble: number): number => nibble ? start + Math.clz32(nibble) - 28 : type.bits;
  let counts = b.node(Op.umin, bytes.type, byNibbles(b, bytes, zerosIn(4), zerosIn(0)));
  if (size > 1) counts = b.binary(Op.add, counts, repeating(b, bytes.type, listOf(size, (i) => (size - 1 - i) * 8)));
  for (let bits = 8; bits < type.bits; bits *= 2) {
    // Zeros come in from above, and so clear all but the lowest byte.
    counts = b.binary(Op.umin, counts, inLanesOf(b, 8, b.binary(Op.lshr, inLanesOf(b, bits * 2, counts), bits)));
  }
  return viewAs(b, type, counts);
}

/** Requires SSSE3. */
export function lowerBitReverse({ type, operands: [value] }: Node, { b }: Site): Node {
  const bytes = inLanesOf(b, 8, type.bits > 8 ? b.node(Op.bswap, type, [value]) : value);
  const mirrored = (n: number): number => (n & 1) << 3 | (n & 2) << 1 | (n & 4) >> 1 | n >> 3;
  return viewAs(b, type, b.node(Op.or, bytes.type, byNibbles(b, bytes, (n) => mirrored(n) << 4, mirrored)));
}

/** A float of 2 ** 31 or more converts to just the top bit, and its excess gives the rest. */
export function lowerToUnsigned({ type, operands: [value] }: Node, { b }: Site): Node {
  const [small, excess] = [value, b.binary(Op.fsub, value, 0x4f000000)].map((each) =>
    b.node(FLOATS_TO_INTEGERS, type, [each])
  );
  return b.binary(Op.or, small, b.binary(Op.and, excess, b.binary(Op.ashr, small, 31)));
}

export function lowerByteSwap({ type, operands: [value] }: Node, site: Site): Node {
  const { b, has } = site;
  const last = type.bits / 8 - 1;
  if (has("ssse3")) return viewAs(b, type, shuffle(site, value, value, listOf(16, (i) => i ^ last)));
  const words = inLanesOf(b, 16, shuffle(site, value, value, listOf(8, (i) => i ^ last >> 1)));
  return viewAs(b, type, b.binary(Op.or, b.binary(Op.shl, words, 8), b.binary(Op.lshr, words, 8)));
}
