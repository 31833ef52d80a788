/**
 * Moves lanes in patterns that hold for any number of them: halves, reversals, splices and interleavings.
 *
 * @module
 */

import { compute, Condition, earlyDef, i16, i64, integer, type Node, Op, use, type ValueType } from "../../kit/mod.ts";
import { arithmetic } from "./arithmetic.ts";
import { declared, type VectorBuilder } from "./builder.ts";
import { slide } from "./lanes.ts";
import { compare, toMask } from "./masks.ts";
import type { Lowerings, VectorOperation } from "./operation.ts";
import { isMask, isScalable, like, sizeOf } from "./shapes.ts";

/** How many lanes an index of 8 bits can tell apart. */
const BYTE_INDICES = 256;

function asIntegers(v: VectorBuilder, value: Node): Node {
  return v.view(value, like(value.type, integer(value.type.element.bits)));
}

/** The type of the indices that reach all of a vector's lanes, if there is one. */
export function indexTypeFor(v: VectorBuilder, type: ValueType): ValueType | undefined {
  const isShort = type.element.bits === 8 && !isScalable(type) && type.lanes <= BYTE_INDICES;
  const indices = isShort ? type : like(type, i16);
  return v.isLegal(indices) ? indices : undefined;
}

function gatherFor(value: Node, indices: Node): string {
  return indices.type.element.bits === value.type.element.bits ? "vrgather.vv" : "vrgatherei16.vv";
}

/** The lanes that the indices name. Where a mask is off, they are those of `onto`. */
export function pick(v: VectorBuilder, value: Node, indices: Node, mask?: Node, onto?: Node): Node {
  return v.run(gatherFor(value, indices), value.type, [value, indices], { mask, onto, isEarly: true, crosses: "any" });
}

function halfType(type: ValueType): ValueType | undefined {
  return (type.lanes || type.leastLanes) > 1 ? like(type, type.element, 1 / 2) : undefined;
}

export function half(v: VectorBuilder, value: Node, index: number): Node {
  const type = halfType(value.type)!;
  const size = sizeOf(v.classOf(value.type));
  if (index === 0 || isScalable(type) && size > 1) return v.view(value, type, index * size / 2);
  return v.view(slide(v, "down", value, v.countOf(type)), type);
}

export function concatenate(v: VectorBuilder, low: Node, high: Node): Node {
  const type = like(low.type, low.type.element, 2);
  const size = sizeOf(v.classOf(type)) / 2;
  if (!isScalable(type) || size < 1) {
    return slide(v, "up", v.view(high, type), v.countOf(low.type), { onto: v.view(low, type) });
  }
  const specs = [earlyDef(v.classOf(type)), use(v.classOf(low.type)), use(v.classOf(low.type))];
  const joining = declared(`vmv${size}r.v {0}, {1}\nvmv${size}r.v {0:plus${size}}, {2}`, specs, { needs: {} });
  return compute(v.b, joining, type, low, high);
}

/** The first `length` lanes, or else all, last first. */
export function reverse(v: VectorBuilder, value: Node, length?: Node): Node | undefined {
  const type = indexTypeFor(v, value.type);
  if (type === undefined) return undefined;
  const last = v.b.binary(Op.sub, length ?? v.countOf(type), 1);
  const indices = arithmetic(v, Op.sub, v.splat(type, last), v.steps(type));
  return v.run(gatherFor(value, indices), value.type, [value, indices], { length, isEarly: true, crosses: "body" });
}

/** The first `length` lanes of `first` and then those of `second`, from `offset` on. A negative one counts back. */
export function splice(v: VectorBuilder, first: Node, second: Node, offset: number, length: Node): Node {
  const { b } = v;
  const rest = b.binary(Op.sub, length, Math.abs(offset));
  const [start, kept] = offset < 0 ? [rest, -offset] : [offset, rest];
  return slide(v, "up", second, kept, { onto: slide(v, "down", first, start) });
}

/** Whether pairs of its lanes can be taken for single ones. */
export function hasWiderLanes(v: VectorBuilder, { element }: ValueType): boolean {
  return element.bits < v.unit.widestLane;
}

/** The lanes of both in turn. Each pair is `even + odd + odd * (2ⁿ - 1)`. Requires: `hasWiderLanes`. */
export function interleave(v: VectorBuilder, even: Node, odd: Node): Node {
  const { element } = even.type;
  const [x, y] = [even, odd].map((each) => asIntegers(v, each));
  const wide = like(x.type, integer(2 * element.bits));
  const sum = v.binary("vwaddu", "x", x, y, wide);
  const pairs = v.run("vwmaccu.vx", wide, [v.b.constant(i64, -1), y], { shape: x.type, onto: sum });
  return v.view(pairs, like(even.type, element, 2));
}

/** The even or the odd lanes. Requires: `hasWiderLanes`. */
export function deinterleave(v: VectorBuilder, value: Node, parity: number): Node {
  const type = halfType(value.type)!;
  const { bits } = type.element;
  const narrow = like(type, integer(bits));
  const [letter, count] = v.operand(v.constant(narrow, parity * bits), "xu");
  return v.view(v.run(`vnsrl.w${letter}`, narrow, [v.view(value, like(type, integer(2 * bits))), count]), type);
}

function goesByPairs(v: VectorBuilder, type: ValueType): boolean {
  const part = halfType(type);
  return part !== undefined && v.isLegal(part) && hasWiderLanes(v, type);
}

function zip(v: VectorBuilder, { type, operands: [even, odd], attribute }: VectorOperation): Node {
  if (goesByPairs(v, type)) return interleave(v, half(v, even, attribute), half(v, odd, attribute));
  const steps = v.steps(indexTypeFor(v, type)!);
  const places = attribute ? arithmetic(v, Op.add, steps, v.splat(steps.type, v.countOf(type))) : steps;
  const indices = arithmetic(v, Op.lshr, places, 1);
  return pick(v, odd, indices, toMask(v, places), pick(v, even, indices));
}

function unzip(v: VectorBuilder, { type, operands: [first, second], attribute }: VectorOperation): Node {
  if (goesByPairs(v, type)) {
    return concatenate(v, deinterleave(v, first, attribute), deinterleave(v, second, attribute));
  }
  const steps = v.steps(indexTypeFor(v, type)!);
  const indices = arithmetic(v, Op.add, arithmetic(v, Op.shl, steps, 1), attribute);
  const count = v.splat(steps.type, v.countOf(type));
  const isInSecond = compare(v, Condition.uge, indices, count);
  return pick(v, second, arithmetic(v, Op.sub, indices, count), isInSecond, pick(v, first, indices));
}

/** No lane's number needs more than 16 bits. */
function laneMask(v: VectorBuilder, { type, operands: [first, end] }: VectorOperation): Node {
  const { b } = v;
  const left = b.resize(b.binary(Op.usubSat, end, first), integer(Math.max(64, end.type.bits)));
  const length = b.resize(b.binary(Op.umin, left, b.resize(v.countOf(type), left.type)), i64);
  return firstLanes(v, type, length);
}

/** The mask of the first `length` lanes, which are at most all. */
export function firstLanes(v: VectorBuilder, type: ValueType, length: Node): Node {
  const counts = like(type, i16);
  if (v.isLegal(counts)) return compare(v, Condition.ult, v.steps(counts), v.splat(counts, length));
  const bytes = like(type, integer(8));
  return toMask(v, v.run("vmv.v.i", bytes, [1], { onto: v.constant(bytes, 0), length, keepsTail: true }));
}

export const PERMUTATIONS: Lowerings = {
  vscale: (v, { type, attribute }) => v.b.resize(v.scaled(attribute), type),
  step: (v, { type }) => isMask(type) ? toMask(v, v.steps(like(type, integer(8)))) : v.steps(type),
  laneMask,
  half: (v, { operands: [value], attribute }) => half(v, value, attribute),
  concat: (v, { operands: [low, high] }) => concatenate(v, low, high),
  reverse: (v, { operands: [value] }) =>
    reverse(v, value) ??
      concatenate(v, reverse(v, half(v, value, 1))!, reverse(v, half(v, value, 0))!),
  splice: (v, { type, operands: [first, second], attribute }) => splice(v, first, second, attribute, v.countOf(type)),
  zip,
  unzip,
  compress: (v, { type, operands }) => v.run("vcompress.vm", type, operands, { isEarly: true, crosses: "body" }),
  fromFixed: (v, { type, operands: [value] }) => v.isLegal(value.type) ? v.view(value, type) : undefined,
  toFixed: (v, { type, operands: [value] }) => v.isLegal(type) ? v.view(value, type) : undefined,
};
