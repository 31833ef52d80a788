/**
 * Between lanes and scalars: splats, single lanes, vectors from their lanes, casts and reductions. Only the first lane
 * can be read or written alone, so any other slides there and back.
 *
 * @module
 */

import {
  type ByOperation,
  Condition,
  constantOf,
  groupBy,
  i1,
  i32,
  i64,
  integer,
  type Node,
  Op,
  totalBits,
  type ValueType,
  vector,
} from "../../kit/mod.ts";
import { type Active, carrierOf, type Options, type VectorBuilder } from "./builder.ts";
import { compare, reduceMask, splatMask } from "./masks.ts";
import type { Lowerings, VectorOperation } from "./operation.ts";
import { isFloat, isMask, isScalable, isVector } from "./shapes.ts";

const REDUCTIONS: ByOperation = {
  add: "vredsum",
  and: "vredand",
  or: "vredor",
  xor: "vredxor",
  smin: "vredmin",
  smax: "vredmax",
  umin: "vredminu",
  umax: "vredmaxu",
  fadd: "vfredusum",
  minnum: "vfredmin",
  maxnum: "vfredmax",
};

/** Moves lanes `up` onto those of `options.onto`, or `down`. */
export function slide(
  v: VectorBuilder,
  way: "up" | "down",
  value: Node,
  distance: Node | number,
  options: Options = {},
): Node {
  const known = typeof distance === "number" ? BigInt(distance) : constantOf(distance);
  const isShort = known !== undefined && known >= 0n && known < 32n;
  const source = isShort ? Number(known) : typeof distance === "number" ? v.b.constant(i64, distance) : distance;
  const crosses = way === "down" ? "any" : undefined;
  return v.run(`vslide${way}.v${isShort ? "i" : "x"}`, value.type, [value, source], {
    ...options,
    crosses,
    isEarly: way === "up",
  });
}

/** The value's first bits, read as the first lane of a `shape`. An integer is sign-extended. */
function firstLane(v: VectorBuilder, value: Node, shape: ValueType = value.type): Node {
  return v.run(isFloat(shape) ? "vfmv.f.s" : "vmv.x.s", carrierOf(shape), [value], { shape, setting: "width" });
}

/** A vector whose first bits are a lane of a `shape`. The others are those of `onto`, or anything. */
function withFirstLane(v: VectorBuilder, type: ValueType, scalar: Node, shape = type, onto?: Node): Node {
  const isZero = constantOf(scalar) === 0n;
  const options = { shape, setting: "first", onto, keepsTail: onto && true } as const;
  const name = isFloat(shape) && !isZero ? "vfmv.s.f" : "vmv.s.x";
  return v.run(name, type, [isZero ? "zero" : v.carried(scalar, shape)], options);
}

function extract(v: VectorBuilder, { type, operands: [value, index] }: VectorOperation): Node {
  const { b } = v;
  const { bits } = value.type.element;
  const lane = firstLane(v, constantOf(index) === 0n ? value : slide(v, "down", value, index));
  if (isFloat(type) || type.bits <= bits || lane.type.bits === bits) return b.resize(lane, type);
  return b.resize(b.binary(Op.and, b.node(Op.assertSext, lane.type, [lane], bits), 2 ** bits - 1), type);
}

function insert(v: VectorBuilder, value: Node, scalar: Node, index: Node): Node {
  const { type } = value;
  const onto = value.op === Op.undef ? undefined : value;
  const known = constantOf(index);
  if (known === 0n) return withFirstLane(v, type, scalar, type, onto);
  const isLast = known === BigInt(type.lanes - 1) && type.lanes > 0;
  const length = isLast ? undefined : v.b.binary(Op.add, index, 1);
  return slide(v, "up", withFirstLane(v, type, scalar), index, { onto, length, keepsTail: isLast ? undefined : true });
}

/** Each scalar enters at the top, and the rest slide down. */
function slideIn(v: VectorBuilder, type: ValueType, lanes: readonly Node[]): Node {
  const first = lanes.findIndex(({ op }) => op !== Op.undef);
  const name = isFloat(type) ? "vfslide1down.vf" : "vslide1down.vx";
  let built = v.splat(type, lanes[first]);
  let skipped = 0;
  const caughtUp = (): Node => skipped > 0 ? slide(v, "down", built, skipped) : built;
  for (const lane of lanes.slice(first + 1)) {
    if (lane.op === Op.undef) skipped++;
    else {
      built = v.run(name, type, [caughtUp(), v.carried(lane, type)], { crosses: "length" });
      skipped = 0;
    }
  }
  return caughtUp();
}

/** It starts from the constants or from the commonest scalar, if few lanes are left to insert. */
function build(v: VectorBuilder, { type, operands }: VectorOperation): Node {
  const { b } = v;
  const defined = operands.filter(({ op }) => op !== Op.undef);
  if (defined.length === 0) return b.leaf(Op.undef, type);
  if (defined.length === 1 && defined[0] === operands[0]) return withFirstLane(v, type, operands[0]);
  const constants = defined.filter(({ op }) => op === Op.constant);
  const commonest = [...groupBy(defined, (lane) => lane).values()].reduce((a, c) => c.length > a.length ? c : a);
  const isFromConstants = constants.length >= commonest.length;
  const present = new Set(isFromConstants ? constants : commonest);
  const missing = operands.flatMap((lane, i) => lane.op === Op.undef || present.has(lane) ? [] : [i]);
  const INSTRUCTIONS_PER_INSERTION = 3;
  if (INSTRUCTIONS_PER_INSERTION * missing.length >= defined.length) return slideIn(v, type, operands);
  const start = isFromConstants
    ? b.vectorConstant(type, operands.map((lane) => constantOf(lane) ?? constantOf(constants[0])!))
    : v.splat(type, commonest[0]);
  return missing.reduce((built, i) => insert(v, built, operands[i], b.constant(i64, i)), start);
}

/** Lanes lie in a register as they do in memory, so a cast between vectors is free. */
function cast(v: VectorBuilder, { type, operands: [value] }: VectorOperation): Node | undefined {
  if (isVector(type) && isVector(value.type)) return v.view(value, type);
  const scalar = isVector(type) ? value.type : type;
  const shape = vector(1, scalar);
  if (v.isLegal(shape)) return isVector(type) ? withFirstLane(v, type, value, shape) : firstLane(v, value, shape);
  const bits = integer(totalBits(scalar));
  if (bits === scalar || !v.isLegal(vector(1, bits)) || bits.bits < 32) return undefined;
  return v.b.reinterpret(v.b.reinterpret(value, bits), type);
}

/** Casts between a vector and an integer that is too narrow for a register. */
export function castNarrow(v: VectorBuilder, value: Node, type: ValueType): Node | undefined {
  const shape = vector(1, integer(Math.max(8, totalBits(type))));
  if (!v.isLegal(shape)) return undefined;
  return isVector(type) ? withFirstLane(v, type, value, shape) : v.b.resize(firstLane(v, value, shape), type);
}

/** The active lanes and `start`, folded by the instruction `name`. With no lane, it writes nothing. */
export function foldInto(v: VectorBuilder, name: string, start: Node, value: Node, active?: Active): Node {
  const single = vector(1, value.type.element);
  const onto = withFirstLane(v, single, start);
  const folded = v.run(`${name}.vs`, single, [value, "{0}"], { ...active, shape: value.type, onto, crosses: "body" });
  return v.b.resize(firstLane(v, folded), start.type, Op.anyext);
}

export function reductionFor(op: Op): string | undefined {
  return REDUCTIONS[Op[op] as keyof typeof Op];
}

function reduce(v: VectorBuilder, operation: VectorOperation): Node | undefined {
  const { type, operands: [value], attribute: op } = operation;
  if (isMask(value.type)) return reduceMask(v, op, value, type);
  if (op === Op.minimum || op === Op.maximum) {
    const numbers = reduce(v, { ...operation, attribute: op === Op.minimum ? Op.minnum : Op.maxnum })!;
    const hasNaN = reduceMask(v, Op.or, compare(v, Condition.fune, value, value), isScalable(value.type) ? i1 : i32);
    return v.b.node(Op.select, type, [hasNaN, v.b.constant(type, -1), numbers]);
  }
  const name = reductionFor(op);
  if (name === undefined) return undefined;
  if (op === Op.add || op === Op.xor || op === Op.fadd) {
    const negativeZero = 1n << BigInt(type.bits - 1);
    return foldInto(v, name, v.b.constant(type, op === Op.fadd ? negativeZero : 0), value);
  }
  // These may meet the first lane twice.
  const folded = v.run(`${name}.vs`, vector(1, value.type.element), [value, value], {
    shape: value.type,
    crosses: "body",
  });
  return v.b.resize(firstLane(v, folded), type, Op.anyext);
}

export const LANES: Lowerings = {
  [Op.splat]: (v, { type, operands: [scalar] }) => isMask(type) ? splatMask(v, type, scalar) : v.splat(type, scalar),
  [Op.extractElement]: extract,
  [Op.insertElement]: (v, { operands: [value, scalar, index] }) => insert(v, value, scalar, index),
  [Op.buildVector]: build,
  [Op.bitcast]: cast,
  [Op.reduce]: reduce,
  orderedSum: (v, { operands: [start, value] }) => foldInto(v, "vfredosum", start, value),
};
