/**
 * Moves single lanes into and out of vectors. SSE2 reaches only lane 0 and the 16-bit lanes directly; SSE4.1 reaches
 * all but floats. A wide vector goes by its halves.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import { constantOf, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { i32, type ValueType } from "../../../core/dag/value_type.ts";
import { picking } from "../../kit/pieces.ts";
import { wordOf } from "../features.ts";
import { half, join } from "./halves.ts";
import { BROADCAST, EXTRACT_WORD, FROM_SCALAR, INSERT_WORD, PERMUTE, TO_SCALAR } from "./ops.ts";
import { ANY, selector, ZERO } from "./shuffles/masks.ts";
import { shuffle } from "./shuffles/shuffles.ts";
import { isWide, narrow, type Site, v4f32, v4i32, v8i16, viewAs } from "./types.ts";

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

export function lowerExtract({ type, operands: [vector, index] }: Node, site: Site): Node | "legal" | "expand" {
  const { b, has } = site;
  const lane = laneNumber(index, vector.type);
  const { bits, element, kind } = vector.type;
  if (lane === undefined) return "expand";
  if (isWide(vector.type)) {
    const step = 128 / bits;
    return b.node(Op.extractElement, type, [
      half(b, vector, Number(lane >= step)),
      b.constant(index.type, lane % step),
    ]);
  }
  if (!has("sse4.1") && bits < 32 && lane === 0) {
    return b.resize(b.binary(Op.and, b.node(TO_SCALAR, i32, [vector]), 2 ** bits - 1), type);
  }
  if (has("sse4.1") && kind === "integer" && (bits === 8 || bits >= 32 && lane !== 0)) return "legal";
  if (bits >= 32) {
    // A store can take a lane from behind a `pshufd`.
    const moved = bits === 32 && lane !== 0
      ? b.node(PERMUTE, v4i32, [vector], selector([lane, ANY, ANY, ANY]))
      : shuffle(site, vector, vector, maskOf(vector.type, (each) => each === 0 ? lane : ANY));
    return b.resize(b.node(TO_SCALAR, element, [moved]), type);
  }
  const word = b.node(EXTRACT_WORD, i32, [vector], lane * bits >> 4);
  return b.resize(bits === 16 ? word : lane & 1 ? b.binary(Op.lshr, word, 8) : b.binary(Op.and, word, 0xff), type);
}

export function lowerInsert({ type, operands: [vector, scalar, index] }: Node, site: Site): Node | "legal" | "expand" {
  const { b, has } = site;
  const lane = laneNumber(index, type);
  if (lane === undefined) return "expand";
  if (isWide(type)) {
    const step = 128 / type.bits;
    const halves = [half(b, vector, 0), half(b, vector, 1)];
    const which = Number(lane >= step);
    halves[which] = b.node(Op.insertElement, narrow(type), [
      halves[which],
      scalar,
      b.constant(index.type, lane % step),
    ]);
    return join(b, type, halves[0], halves[1]);
  }
  if (scalar.op === Op.undef) return vector;
  if (constantOf(scalar) === 0n) {
    return viewAs(
      b,
      type,
      shuffle(
        site,
        vector,
        vector,
        maskOf(type, (i) => i === lane ? ZERO : i),
      ),
    );
  }
  const isCleared = constantOf(vector) === 0n && type.bits >= 32 && (lane === 0 || type.kind === "float");
  if (insertsDirectly(type, has) && !isCleared && (lane !== 0 || vector.op !== Op.undef)) return "legal";
  if (type.bits >= 32 || lane === 0 && vector.op === Op.undef) {
    const mask = maskOf(type, (each) => each === lane ? type.lanes : each);
    return viewAs(b, type, shuffle(site, vector, inLaneZero(b, type, scalar), mask));
  }
  if (type.bits === 16) return b.node(INSERT_WORD, type, [vector, scalar], lane);
  const old = b.node(EXTRACT_WORD, i32, [vector], lane >> 1);
  const word = lane & 1
    ? joinBytes(b, old, scalar)
    : b.binary(Op.or, b.binary(Op.and, old, 0xff00), b.binary(Op.and, b.resize(scalar, i32), 0xff));
  return viewAs(b, type, b.node(INSERT_WORD, v8i16, [vector, word], lane >> 1));
}

function insertsDirectly(type: ValueType, has: Site["has"]): boolean {
  return has("sse4.1") && (type === v4f32 || type.kind === "integer" && type.bits !== 16);
}

function joinBytes(b: DagBuilder, low: Node, high: Node): Node {
  if (high.op === Op.undef || constantOf(high) === 0n && constantOf(low) === 0n) return low;
  const shifted = b.binary(Op.shl, b.resize(high, i32), 8);
  return low.op === Op.undef ? shifted : b.binary(Op.or, shifted, b.binary(Op.and, b.resize(low, i32), 0xff));
}

function isNumber({ op }: Node): boolean {
  return op === Op.constant;
}

function isVariable({ op }: Node): boolean {
  return op !== Op.constant && op !== Op.undef;
}

/** Starting from lane 0, or from a constant, cuts the dependence on the register's old value. */
function byInserting(type: ValueType, scalars: readonly Node[], { b, has }: Site): Node {
  const isBlank = isVariable(scalars[0]) && !scalars.some(isNumber);
  return scalars.reduce(
    (vector, scalar, lane) =>
      isVariable(scalar) ? b.node(Op.insertElement, type, [vector, scalar, b.constant(wordOf(has), lane)]) : vector,
    isBlank ? b.leaf(Op.undef, type) : b.vectorConstant(type, scalars.map((scalar) => constantOf(scalar) ?? 0n)),
  );
}

export function lowerBuild({ type, operands }: Node, site: Site): Node {
  const { b, has } = site;
  if (isWide(type)) {
    const step = type.lanes / 2;
    const build = (lanes: readonly Node[]): Node => b.node(Op.buildVector, narrow(type), lanes);
    return join(b, type, build(operands.slice(0, step)), build(operands.slice(step)));
  }
  if (operands.every((lane) => lane.op === Op.undef)) return b.leaf(Op.undef, type);
  const variables = operands.filter(isVariable);
  const distinct = [...new Set(variables)];
  if (distinct.length * 2 <= variables.length && variables.length > 2 && !operands.some(isNumber)) {
    const once = b.node(
      Op.buildVector,
      type,
      operands.map((_, lane) => distinct[lane] ?? b.leaf(Op.undef, distinct[0].type)),
    );
    return picking(b, once, once, operands.map((scalar) => distinct.indexOf(scalar)));
  }
  if (insertsDirectly(type, has) || variables.length <= 1 && type.bits >= 16) return byInserting(type, operands, site);
  if (type.bits >= 32) return viewAs(b, type, gather(site, type, operands));
  const words = type.bits === 16
    ? operands
    : maskOf(v8i16, (i) => i * 2).map((i) => joinBytes(b, operands[i], operands[i + 1]));
  // Starting from lane 0, or from zero, cuts the dependence on the register's old value.
  const isZero = (word: Node): boolean => word.op === Op.undef || constantOf(word) === 0n;
  const isCleared = words[0].op === Op.undef || words.some((word) => constantOf(word) === 0n);
  const start = isCleared ? b.constant(v8i16, 0) : inLaneZero(b, v8i16, words[0]);
  const insert = (vector: Node, word: Node, lane: number): Node =>
    lane === 0 && !isCleared || isZero(word) ? vector : b.node(INSERT_WORD, v8i16, [vector, word], lane);
  return viewAs(b, type, words.reduce(insert, start));
}

/** A vector that starts with the scalars, made by joining halves. */
function gather(site: Site, type: ValueType, scalars: readonly Node[]): Node {
  if (scalars.length === 1) return inLaneZero(site.b, type, scalars[0]);
  if (scalars.every((scalar) => !isVariable(scalar))) {
    return site.b.vectorConstant(
      type,
      maskOf(type, (lane) => lane).map((lane) => constantOf(scalars[lane % scalars.length]) ?? 0n),
    );
  }
  const middle = scalars.length / 2;
  const mask = maskOf(type, (lane) => lane < middle ? lane : lane < middle * 2 ? type.lanes + lane - middle : -1);
  return shuffle(site, gather(site, type, scalars.slice(0, middle)), gather(site, type, scalars.slice(middle)), mask);
}

export function lowerSplat({ type, operands: [scalar] }: Node, site: Site): Node {
  const { b, has } = site;
  const piece = narrow(type);
  if (has("avx2") || has("avx") && type.bits >= 32 && scalar.op === Op.load) {
    return b.node(BROADCAST, type, [inLaneZero(b, piece, scalar)]);
  }
  if (isWide(type)) {
    const each = b.node(Op.splat, piece, [scalar]);
    return join(b, type, each, each);
  }
  if (type.bits === 8 && !has("ssse3")) {
    const byte = b.binary(Op.and, b.resize(scalar, i32), 0xff);
    return viewAs(b, type, b.node(Op.splat, v4i32, [b.binary(Op.mul, byte, 0x01010101)]));
  }
  const single = inLaneZero(b, type, scalar);
  return viewAs(b, type, shuffle(site, single, single, maskOf(type, () => 0)));
}
