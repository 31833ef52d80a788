/**
 * Shifts. SSE2 shifts all lanes by one count, never bytes, and 64-bit lanes only logically. AVX2 gives each 32 or
 * 64-bit lane a count of its own.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import { Condition } from "../../../core/dag/condition.ts";
import { constantLanes, constantOf, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { f32, i32, type ValueType, withElement } from "../../../core/dag/value_type.ts";
import { listOf, picking } from "../../kit/pieces.ts";
import { FLOATS_TO_INTEGERS, SHIFT_LEFT, SHIFT_RIGHT, SHIFT_SIGNED } from "./ops.ts";
import { ANY, ZERO } from "./shuffles/masks.ts";
import { shuffle } from "./shuffles/shuffles.ts";
import { inLanesOf, type Site, viewAs } from "./types.ts";

/** The operation that shifts every lane by one count, if there is one. */
export function uniformShift(op: Op, { bits }: ValueType): Op | undefined {
  if (bits === 8 || bits === 64 && op === Op.ashr) return undefined;
  return op === Op.shl ? SHIFT_LEFT : op === Op.lshr ? SHIFT_RIGHT : SHIFT_SIGNED;
}

export function lowerShift(node: Node, site: Site): Node | "legal" {
  const { b, has } = site;
  const { op, type, operands: [value, counts] } = node;
  const { bits } = type;
  const lanes = constantLanes(counts)?.map((count) => Number(count & BigInt(bits - 1)));
  if (lanes?.every((count) => count === lanes[0])) return viewAs(b, type, byConstant(node, lanes[0], site));
  if (has("avx2") && (bits === 32 || bits === 64 && op !== Op.ashr)) return "legal";
  if (lanes) return viewAs(b, type, byConstants(node, lanes, site));
  if (op === Op.ashr && bits === 64) {
    return withSignsSpread(b, value, counts, b.binary(Op.lshr, b.constant(type, 1n << 63n), counts));
  }
  if (bits === 16 && has("avx2")) return viewAs(b, type, inLongLanes(node, site));
  if (op === Op.shl && (bits === 16 || bits === 32) && !site.mindsExceptions) {
    return b.binary(Op.mul, value, viewAs(b, type, powersOfTwo(counts, site)));
  }
  if (bits >= 32) return viewAs(b, type, laneByLane(node, site));
  if (op !== Op.ashr || bits === 16) return bitByBit(node, site);
  const signs = b.binary(Op.ashr, value, 7);
  return b.binary(Op.xor, b.binary(Op.lshr, b.binary(Op.xor, value, signs), counts), signs);
}

/** An arithmetic shift from a logical one. `signs` has the place where each lane's sign comes to lie. */
function withSignsSpread(b: DagBuilder, value: Node, counts: Node, signs: Node): Node {
  return b.binary(Op.sub, b.binary(Op.xor, b.binary(Op.lshr, value, counts), signs), signs);
}

function byConstant({ op, type, operands: [value] }: Node, count: number, site: Site): Node {
  const { b, has } = site;
  const { bits } = type;
  const native = uniformShift(op, type);
  if (count === 0) return value;
  if (op === Op.shl && count === 1) return b.binary(Op.add, value, value);
  if (native !== undefined) return b.node(native, type, [value, b.constant(i32, count)]);
  if (op !== Op.ashr) {
    const kept = op === Op.shl ? 0xff << count : 0xff >> count;
    return b.binary(Op.and, viewAs(b, type, b.binary(op, inLanesOf(b, 16, value), count)), kept);
  }
  if (count === bits - 1 && (bits === 8 || has("sse4.2"))) {
    return b.node(Op.setcc, type, [b.constant(type, 0), value], Condition.sgt);
  }
  if (bits === 8 || count < 63 && !has("sse4.1")) {
    return withSignsSpread(b, value, b.constant(type, count), b.constant(type, 1n << BigInt(bits - 1 - count)));
  }
  const longs = inLanesOf(b, 32, value);
  const high = b.binary(Op.ashr, longs, Math.min(count, 31));
  if (count === 63) return shuffle(site, high, high, [1, 1, 3, 3]);
  if (count <= 32) return shuffle(site, b.binary(Op.lshr, value, count), high, [0, 5, 2, 7]);
  return shuffle(site, b.binary(Op.ashr, longs, count - 32), high, [1, 5, 3, 7]);
}

function byConstants(node: Node, counts: readonly number[], site: Site): Node {
  const { b, has } = site;
  const { op, type, operands: [value, given] } = node;
  const { bits, lanes } = type;
  const each = (make: (count: number) => number | bigint): Node => b.vectorConstant(type, counts.map(make).map(BigInt));
  const [first, second, third] = new Set(counts);
  const blendsWell = bits >= 32 || bits === 16 && has("sse4.1");
  const isOneProduct = op === Op.shl && (bits === 16 || bits === 32 && has("sse4.1"));
  if (third === undefined && blendsWell && uniformShift(op, type) !== undefined && !isOneProduct) {
    const mask = counts.map((count, lane) => count === first ? lane : lanes + lane);
    return picking(b, b.binary(op, value, first), b.binary(op, value, second), mask);
  }
  if (op === Op.shl) return b.binary(Op.mul, value, each((count) => 2 ** count));
  if (bits === 32) return laneByLane(node, site);
  if (op === Op.ashr) return withSignsSpread(b, value, given, each((count) => 1n << BigInt(bits - 1 - count)));
  const shifted = b.binary(Op.mulhu, value, each((count) => 2 ** (bits - count)));
  return counts.includes(0)
    ? b.binary(Op.or, shifted, b.binary(Op.and, value, each((count) => count ? 0 : -1)))
    : shifted;
}

/** Each count becomes a float's exponent. Converting 2 ** 31 gives the right bits, but raises an exception. */
function powersOfTwo(counts: Node, site: Site): Node {
  const { b } = site;
  const powers = (longs: Node): Node => {
    const floats = b.binary(Op.add, b.binary(Op.shl, inLanesOf(b, 32, longs), 23), 0x3f800000);
    return b.node(FLOATS_TO_INTEGERS, floats.type, [viewAs(b, withElement(floats.type, f32), floats)]);
  };
  if (counts.type.bits === 32) return powers(counts);
  // Moving an even lane to the exponent shifts out its odd neighbour.
  const even = powers(counts);
  const odd = powers(b.binary(Op.lshr, inLanesOf(b, 32, counts), 16));
  return b.binary(Op.or, b.binary(Op.and, even, 0xffff), b.binary(Op.shl, odd, 16));
}

/** Shifts the even and the odd 16-bit lanes apart, each within 32 bits. */
function inLongLanes({ op, operands }: Node, site: Site): Node {
  const { b } = site;
  const [value, counts] = operands.map((each) => inLanesOf(b, 32, each));
  const evenCounts = b.binary(Op.and, counts, 15);
  const even = op === Op.shl
    ? b.binary(op, value, evenCounts)
    : b.binary(Op.lshr, b.binary(op, b.binary(Op.shl, value, 16), evenCounts), 16);
  const odd = b.binary(op, op === Op.shl ? b.binary(Op.and, value, 0xffff0000) : value, b.binary(Op.lshr, counts, 16));
  return shuffle(site, even, odd, [0, 9, 2, 11, 4, 13, 6, 15]);
}

/** Each bit of the count in turn becomes the sign, and chooses whether to shift by its weight. */
function bitByBit({ op, type, operands: [value, counts] }: Node, { b }: Site): Node {
  const steps = Math.log2(type.bits);
  let signs = viewAs(b, type, b.binary(Op.shl, inLanesOf(b, 16, counts), type.bits - steps));
  for (let weight = type.bits / 2; weight >= 1; weight /= 2) {
    value = b.node(Op.select, type, [b.binary(Op.ashr, signs, type.bits - 1), b.binary(op, value, weight), value]);
    signs = b.binary(Op.add, signs, signs);
  }
  return value;
}

/** Shifts the whole vector by each lane's count, and keeps that lane. */
function laneByLane({ op, type, operands: [value, counts] }: Node, site: Site): Node {
  const { b } = site;
  const known = constantLanes(counts);
  const isQuads = type.lanes === 2;
  const each = listOf(type.lanes, (lane) => {
    if (known) return b.binary(op, value, known[lane]);
    const count = shuffle(site, counts, counts, isQuads ? [lane, ANY] : [lane, ZERO, ANY, ANY]);
    return b.node(uniformShift(op, type)!, type, [value, count]);
  });
  if (isQuads) return shuffle(site, each[0], each[1], [0, 3]);
  const front = shuffle(site, each[0], each[1], [0, 2]);
  const back = shuffle(site, each[2], each[3], [1, 3]);
  return shuffle(site, front, back, [0, 3, 4, 7]);
}

/** A rotation by whole bytes is a shuffle. */
export function lowerRotate({ op, type, operands: [value, counts] }: Node, site: Site): Node | "expand" {
  const known = constantOf(counts);
  const count = Number((op === Op.rotl ? known ?? 0n : -(known ?? 0n)) & BigInt(type.bits - 1));
  const unit = count & -count;
  if (unit < (site.has("ssse3") ? 8 : 16)) return "expand";
  const parts = type.bits / unit;
  const mask = listOf(128 / unit, (lane) => lane - lane % parts + (lane - count / unit & parts - 1));
  return viewAs(site.b, type, shuffle(site, value, value, mask));
}
