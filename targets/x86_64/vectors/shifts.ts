/**
 * Shifts. SSE2 shifts all lanes by one count, never bytes, and 64-bit lanes only logically. AVX2 gives each 32 or
 * 64-bit lane a count of its own.
 *
 * @module
 */

import { Condition } from "../../../core/dag/condition.ts";
import { constantLanes, constantOf, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { i32, type ValueType } from "../../../core/dag/value_type.ts";
import { listOf } from "../../kit/pieces.ts";
import { SHIFT_LEFT, SHIFT_RIGHT, SHIFT_SIGNED } from "./ops.ts";
import { shuffle } from "./shuffles.ts";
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
  const known = constantOf(counts);
  if (known !== undefined) return byConstant(node, Number(known & BigInt(bits - 1)), site);
  if (bits === 64 && op === Op.ashr) {
    const sign = b.binary(Op.lshr, b.constant(type, 1n << 63n), counts);
    return b.binary(Op.sub, b.binary(Op.xor, b.binary(Op.lshr, value, counts), sign), sign);
  }
  if (bits >= 32 && has("avx2")) return "legal";
  const lanes = constantLanes(counts);
  if (lanes && op === Op.shl && bits < 64) {
    return b.binary(Op.mul, value, b.vectorConstant(type, lanes.map((count) => 1n << (count & BigInt(bits - 1)))));
  }
  if (bits >= 32) return viewAs(b, type, laneByLane(node, site));
  return listOf(Math.log2(bits), (bit) => 1 << bit).reduce((shifted, step) => {
    const stays = b.node(Op.setcc, type, [b.binary(Op.and, counts, step), b.constant(type, 0)], Condition.eq);
    return b.node(Op.select, type, [stays, shifted, b.binary(op, shifted, step)]);
  }, value);
}

function byConstant({ op, type, operands: [value] }: Node, count: number, site: Site): Node {
  const { b } = site;
  const { bits } = type;
  const native = uniformShift(op, type);
  if (op === Op.shl && count === 1) return b.binary(Op.add, value, value);
  if (native !== undefined) return b.node(native, type, [value, b.constant(i32, count)]);
  if (op !== Op.ashr) {
    const kept = op === Op.shl ? 0xff << count : 0xff >> count;
    return b.binary(Op.and, viewAs(b, type, b.binary(op, inLanesOf(b, 16, value), count)), kept);
  }
  if (count === 7 && bits === 8) return b.node(Op.setcc, type, [b.constant(type, 0), value], Condition.sgt);
  if (count === 63) {
    const signs = b.binary(Op.ashr, inLanesOf(b, 32, value), 31);
    return viewAs(b, type, shuffle(site, signs, signs, [1, 1, 3, 3]));
  }
  const sign = 1n << BigInt(bits - 1 - count);
  return b.binary(Op.sub, b.binary(Op.xor, b.binary(Op.lshr, value, count), sign), sign);
}

/** Shifts the whole vector by each lane's count, and keeps that lane. */
function laneByLane({ op, type, operands: [value, counts] }: Node, site: Site): Node {
  const { b } = site;
  const known = constantLanes(counts);
  const isQuads = type.lanes === 2;
  const each = listOf(type.lanes, (lane) => {
    if (known) return b.binary(op, value, known[lane]);
    const count = shuffle(site, counts, b.constant(type, 0), isQuads ? [lane, -1] : [lane, 4, -1, -1]);
    return b.node(uniformShift(op, type)!, type, [value, count]);
  });
  if (isQuads) return shuffle(site, each[0], each[1], [0, 3]);
  const front = shuffle(site, each[0], each[1], [0, 2]);
  const back = shuffle(site, each[2], each[3], [1, 3]);
  return shuffle(site, front, back, [0, 3, 4, 7]);
}
