/**
 * Moves single lanes into and out of vectors. SSE2 reaches only lane 0 and the 16-bit lanes directly.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import { constantOf, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { i32, type ValueType } from "../../../core/value_type.ts";
import { EXTRACT_WORD, FROM_SCALAR, INSERT_WORD, TO_SCALAR } from "./ops.ts";
import { shuffle } from "./shuffles.ts";
import { v4i32, v8i16, viewAs } from "./types.ts";

function laneNumber(index: Node, { lanes }: ValueType): number | undefined {
  const value = constantOf(index);
  return value === undefined ? undefined : Number(value & BigInt(lanes - 1));
}

function maskOf({ lanes }: ValueType, index: (lane: number) => number): number[] {
  return Array.from({ length: lanes }, (_, lane) => index(lane));
}

function inLaneZero(b: DagBuilder, type: ValueType, scalar: Node): Node {
  if (scalar.op === Op.undef) return b.leaf(Op.undef, type);
  return scalar.op === Op.constant ? b.constant(type, scalar.data as bigint) : b.node(FROM_SCALAR, type, [scalar]);
}

export function lowerExtract({ type, operands: [vector, index] }: Node, b: DagBuilder): Node | "expand" {
  const lane = laneNumber(index, vector.type), { bits, element } = vector.type;
  if (lane === undefined) return "expand";
  if (bits >= 32) {
    const moved = shuffle(b, vector, vector, maskOf(vector.type, (each) => each === 0 ? lane : -1));
    return b.resize(b.node(TO_SCALAR, element, [moved]), type);
  }
  const word = b.node(EXTRACT_WORD, i32, [vector], lane * bits >> 4);
  return b.resize(bits === 16 ? word : lane & 1 ? b.binary(Op.lshr, word, 8) : b.binary(Op.and, word, 0xff), type);
}

export function lowerInsert({ type, operands: [vector, scalar, index] }: Node, b: DagBuilder): Node | "expand" {
  const lane = laneNumber(index, type);
  if (lane === undefined) return "expand";
  if (type.bits >= 32 || lane === 0 && vector.op === Op.undef) {
    const mask = maskOf(type, (each) => each === lane ? type.lanes : each);
    return viewAs(b, type, shuffle(b, vector, inLaneZero(b, type, scalar), mask));
  }
  if (type.bits === 16) return b.node(INSERT_WORD, type, [vector, scalar], lane);
  const old = b.node(EXTRACT_WORD, i32, [vector], lane >> 1);
  const word = lane & 1
    ? joinBytes(b, old, scalar)
    : b.binary(Op.or, b.binary(Op.and, old, 0xff00), b.binary(Op.and, b.resize(scalar, i32), 0xff));
  return viewAs(b, type, b.node(INSERT_WORD, v8i16, [vector, word], lane >> 1));
}

function joinBytes(b: DagBuilder, low: Node, high: Node): Node {
  if (high.op === Op.undef) return low;
  const shifted = b.binary(Op.shl, b.resize(high, i32), 8);
  return low.op === Op.undef ? shifted : b.binary(Op.or, shifted, b.binary(Op.and, b.resize(low, i32), 0xff));
}

export function lowerBuild({ type, operands }: Node, b: DagBuilder): Node {
  if (type.bits >= 32) return viewAs(b, type, gather(b, type, operands));
  const words = type.bits === 16
    ? operands
    : maskOf(v8i16, (i) => i * 2).map((i) => joinBytes(b, operands[i], operands[i + 1]));
  // Starting from lane 0, or from zero, cuts the dependence on the register's old value.
  const start = words[0].op === Op.undef ? b.constant(v8i16, 0) : inLaneZero(b, v8i16, words[0]);
  const insert = (vector: Node, word: Node, lane: number): Node =>
    lane === 0 || word.op === Op.undef ? vector : b.node(INSERT_WORD, v8i16, [vector, word], lane);
  return viewAs(b, type, words.reduce(insert, start));
}

/** A vector that starts with the scalars, made by joining halves. */
function gather(b: DagBuilder, type: ValueType, scalars: readonly Node[]): Node {
  if (scalars.length === 1) return inLaneZero(b, type, scalars[0]);
  const half = scalars.length / 2;
  const mask = maskOf(type, (lane) => lane < half ? lane : lane < half * 2 ? type.lanes + lane - half : -1);
  return shuffle(b, gather(b, type, scalars.slice(0, half)), gather(b, type, scalars.slice(half)), mask);
}

/** Of a scalar that fills 32 or 64 bits, after repeating a narrower one. */
function splatOf(b: DagBuilder, type: ValueType, scalar: Node): Node {
  if (type.bits >= 32) {
    const single = inLaneZero(b, type, scalar);
    return shuffle(b, single, single, maskOf(type, () => 0));
  }
  const lane = b.binary(Op.and, b.resize(scalar, i32), 2 ** type.bits - 1);
  return splatOf(b, v4i32, b.binary(Op.mul, lane, type.bits === 8 ? 0x01010101 : 0x00010001));
}

export function lowerSplat({ type, operands: [scalar] }: Node, b: DagBuilder): Node {
  return viewAs(b, type, splatOf(b, type, scalar));
}
