/**
 * Moves between scalars and lanes. A scalar enters and leaves a register by its upper doubleword, and shuffles do the
 * rest. A lane whose index is not known goes through memory.
 *
 * @module
 */

import {
  type ActionEntry,
  actions,
  constantOf,
  type DagBuilder,
  f32,
  f64,
  i64,
  type Node,
  Op,
  picking,
  type ValueType,
} from "../../kit/mod.ts";
import { operate, v2i64, VECTORS } from "./types.ts";

/** A vector with some wanted lanes side by side, from `start` on. */
interface Run {
  readonly vector: Node;
  readonly start: number;
}

function shuffled(b: DagBuilder, first: Node, second: Node, source: (lane: number) => number): Node {
  return picking(b, first, second, Array.from({ length: first.type.lanes }, (_, lane) => source(lane)));
}

function enter(b: DagBuilder, type: ValueType, scalar: Node): Run {
  if (type.element === f32) return { vector: operate(b, "xscvdpspn", type, scalar), start: 3 };
  const vector = type.element === f64 ? operate(b, "xxlor", type, scalar, scalar) : operate(b, "mtvsrd", type, scalar);
  return { vector, start: type.lanes / 2 };
}

function splat({ type, operands: [scalar] }: Node, b: DagBuilder): Node {
  if (type.element === f64) return operate(b, "xxpermdi", type, scalar, scalar, 0);
  const { vector, start } = enter(b, type, scalar);
  return shuffled(b, vector, vector, () => start);
}

/** A constant that is out of range stands for any lane. */
function laneAt(index: Node, { lanes }: ValueType): number {
  return Number(constantOf(index)! & BigInt(lanes - 1));
}

function insert({ type, operands: [whole, scalar, index] }: Node, b: DagBuilder): Node | "expand" {
  if (index.op !== Op.constant) return "expand";
  const { vector, start } = enter(b, type, scalar);
  const chosen = laneAt(index, type);
  return shuffled(b, whole, vector, (lane) => lane === chosen ? type.lanes + start : whole.op === Op.undef ? -1 : lane);
}

function extract({ type, operands: [whole, index] }: Node, b: DagBuilder): Node | "expand" {
  if (index.op !== Op.constant) return "expand";
  const { bits, lanes } = whole.type;
  const lane = laneAt(index, whole.type);
  if (type === f32) return operate(b, "xscvspdpn", f32, shuffled(b, whole, whole, (i) => i === 3 ? lane : -1));
  const isLow = lane < lanes / 2;
  if (type === f64) return operate(b, "xxpermdi", f64, whole, whole, isLow ? 2 : 0);
  const doublewords = b.reinterpret(whole, v2i64);
  const half = operate(b, "mfvsrd", i64, isLow ? picking(b, doublewords, doublewords, [-1, 0]) : doublewords);
  const shift = lane * bits % 64;
  const field = shift === 0 ? half : b.binary(Op.lshr, half, shift);
  return b.resize(bits < type.bits && shift + bits < 64 ? b.binary(Op.and, field, 2 ** bits - 1) : field, type);
}

/** Joins runs in pairs. Each step is one instruction, since both runs of a pair start at the same lane. */
function merge(b: DagBuilder, type: ValueType, scalars: readonly Node[]): Run | undefined {
  if (scalars.length === 1) return scalars[0].op === Op.undef ? undefined : enter(b, type, scalars[0]);
  const length = scalars.length / 2;
  const [low, high] = [scalars.slice(0, length), scalars.slice(length)].map((some) => merge(b, type, some));
  const either = low ?? high;
  if (!either) return undefined;
  const start = 2 * (either.start % (type.lanes / 2));
  const vector = shuffled(b, either.vector, (high ?? either).vector, (lane) => {
    const step = lane - start;
    if (step < 0 || step >= 2 * length) return -1;
    return either.start + step % length + (step < length ? 0 : type.lanes);
  });
  return { vector, start };
}

/** Constants are merged in all at once. */
function build({ type, operands }: Node, b: DagBuilder): Node {
  const isConstant = ({ op }: Node): boolean => op === Op.constant;
  const defined = operands.filter(({ op }) => op !== Op.undef);
  const known = b.vectorConstant(type, operands.map((lane) => constantOf(lane) ?? 0n));
  const others = defined.filter((lane) => !isConstant(lane));
  if (others.length === 0) return known;
  const unknown = others.every((lane) => lane === others[0])
    ? b.node(Op.splat, type, [others[0]])
    : merge(b, type, operands.map((lane) => isConstant(lane) ? b.leaf(Op.undef, lane.type) : lane))!.vector;
  if (others.length === defined.length) return unknown;
  return shuffled(b, unknown, known, (lane) => isConstant(operands[lane]) ? type.lanes + lane : lane);
}

export function laneActions(): ActionEntry[] {
  return [
    actions(splat, [Op.splat], VECTORS),
    actions(insert, [Op.insertElement], VECTORS),
    actions(extract, [Op.extractElement], VECTORS),
    actions(build, [Op.buildVector], VECTORS),
  ];
}
