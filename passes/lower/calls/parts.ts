/**
 * Cuts a value of any type into parts that fit the target's registers, and joins them again. Vectors keep their lanes'
 * width. `breakdown.ts` builds on this to cut values as other compilers do.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import type { Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { asInteger, f32, i1, i32, integer, type ValueType, vector } from "../../../core/dag/value_type.ts";
import type { Lowering } from "../../../core/target/target.ts";

/** Each part costs the whole value's size, so a value with more is halved first. */
const MOST_PARTS_AT_ONCE = 8;

/** `count` parts of one legal type. */
export interface Cut {
  readonly type: ValueType;
  readonly count: number;
  /** The parts are the words of these vectors, which a convention passes as integers. */
  readonly vectors?: Cut;
}

export function cutOf(type: ValueType, lowering: Lowering): Cut {
  const { classes } = lowering.target.legality;
  if (classes.has(type)) return { type, count: 1 };
  if (type.kind === "float" && !type.lanes && type.bits < 32 && classes.has(f32)) return { type: f32, count: 1 };
  let best: ValueType | undefined;
  for (const legal of classes.keys()) {
    const suits = type.lanes ? legal.lanes > 0 && legal.bits === type.bits : !legal.lanes && legal.kind === "integer";
    if (suits && (!best || isCloser(legal, best, type))) best = legal;
  }
  if (best) return { type: best, count: Math.ceil(type.lanes ? type.lanes / best.lanes : type.bits / best.bits) };
  const lane = cutOf(type.element, lowering);
  return { type: lane.type, count: lane.count * type.lanes };
}

/** Prefers the smallest type that holds `wanted`, else the largest, and then the one with its element. */
function isCloser(candidate: ValueType, best: ValueType, wanted: ValueType): boolean {
  const size = (type: ValueType): number => type.lanes || type.bits;
  if (size(candidate) === size(best)) return candidate.element === wanted.element;
  return size(best) < size(wanted)
    ? size(candidate) > size(best)
    : size(candidate) >= size(wanted) && size(candidate) < size(best);
}

/** `length` lanes of `source` from `start` on, with spare ones past its end. */
function window(b: DagBuilder, source: Node, start: number, length: number): Node {
  const mask = Array.from({ length }, (_, i) => start + i < source.type.lanes ? start + i : -1);
  return b.node(Op.shuffle, vector(length, source.type.element), [source, b.leaf(Op.undef, source.type)], 0, mask);
}

/** The parts in memory order. `extension` fills the bits that an integer leaves over. */
export function split(b: DagBuilder, value: Node, extension: Op, lowering: Lowering): Node[] {
  const whole = value.type;
  const { type, count } = cutOf(whole, lowering);
  if (type === whole) return [value];
  if (type.lanes) return splitVector(b, value, type, count);
  if (whole.lanes) {
    return Array.from({ length: whole.lanes }, (_, i) => {
      const lane = b.node(Op.extractElement, whole.element, [value, b.constant(lowering.pointer, i)]);
      return split(b, lane, Op.anyext, lowering);
    }).flat();
  }
  const fill = whole === i1 && extension === Op.anyext ? Op.zext : extension;
  const bits = b.resize(b.reinterpret(value, asInteger(whole)), integer(type.bits * count), fill);
  return count === 1 ? [b.reinterpret(bits, type)] : splitInteger(b, bits, type, lowering);
}

/** The narrower integers that make up one, in memory order. */
export function splitInteger(b: DagBuilder, bits: Node, type: ValueType, lowering: Lowering): Node[] {
  const parts = Array.from(
    { length: bits.type.bits / type.bits },
    (_, i) => b.resize(i ? b.binary(Op.lshr, bits, i * type.bits) : bits, type),
  );
  return lowering.layout.littleEndian ? parts : parts.reverse();
}

/** `count` vectors whose lanes are as wide as the value's. */
export function splitVector(b: DagBuilder, value: Node, type: ValueType, count: number): Node[] {
  if (count <= MOST_PARTS_AT_ONCE) {
    return Array.from({ length: count }, (_, i) => b.reinterpret(window(b, value, i * type.lanes, type.lanes), type));
  }
  const half = count + 1 >> 1;
  const lanes = half * type.lanes;
  return splitVector(b, window(b, value, 0, lanes), type, half)
    .concat(splitVector(b, window(b, value, lanes, lanes), type, count - half));
}

/** The inverse of `split`. It trusts no bits beyond the value's own, since compilers disagree on who extends them. */
export function join(b: DagBuilder, parts: readonly Node[], whole: ValueType, lowering: Lowering): Node {
  const { type } = parts[0];
  if (type === whole) return parts[0];
  if (type.lanes) return joinVector(b, parts, whole);
  if (whole.lanes) {
    const step = parts.length / whole.lanes;
    const lane = (_: unknown, i: number): Node =>
      join(b, parts.slice(i * step, (i + 1) * step), whole.element, lowering);
    return b.node(Op.buildVector, whole, Array.from({ length: whole.lanes }, lane));
  }
  const wide = integer(type.bits * parts.length);
  const bits = (lowering.layout.littleEndian ? parts : parts.toReversed())
    .map((part) => b.resize(type === f32 ? b.reinterpret(part, i32) : part, wide))
    .reduce((low, part, i) => b.binary(Op.or, low, b.binary(Op.shl, part, i * type.bits)));
  return b.reinterpret(b.resize(bits, asInteger(whole)), whole);
}

/** The inverse of `splitVector`. */
export function joinVector(b: DagBuilder, parts: readonly Node[], whole: ValueType): Node {
  const { type } = parts[0];
  if (type === whole) return parts[0];
  if (parts.length > MOST_PARTS_AT_ONCE) {
    const half = parts.length + 1 >> 1;
    const halfType = vector(half * type.lanes, whole.element);
    const halves = [parts.slice(0, half), parts.slice(half)].map((some) => joinVector(b, some, halfType));
    return b.node(Op.shuffle, whole, halves, 0, Array.from({ length: whole.lanes }, (_, lane) => lane));
  }
  const pieces = parts.map((part) => window(b, b.reinterpret(part, vector(type.lanes, whole.element)), 0, whole.lanes));
  return pieces.reduce((joined, piece, i) => {
    const start = i * type.lanes;
    const mask = Array.from({ length: whole.lanes }, (_, lane) => lane < start ? lane : whole.lanes + lane - start);
    return b.node(Op.shuffle, whole, [joined, piece], 0, mask);
  });
}

/** The floats that a wider one is made of, in memory order. */
export function floatHalves(b: DagBuilder, value: Node, half: ValueType, { layout }: Lowering): Node[] {
  const bits = b.reinterpret(value, asInteger(value.type));
  const halves = [bits, b.binary(Op.lshr, bits, half.bits)].map((each) => b.resize(each, asInteger(half)));
  return (layout.littleEndian ? halves : halves.reverse()).map((each) => b.reinterpret(each, half));
}

/** The inverse of `floatHalves`. */
export function fromFloatHalves(b: DagBuilder, halves: readonly Node[], whole: ValueType, lowering: Lowering): Node {
  return join(b, halves.map((half) => b.reinterpret(half, asInteger(half.type))), whole, lowering);
}
