/**
 * Fills the gaps in AVX-512's shifts and multiplications.
 *
 * @module
 */

import type { DagBuilder } from "../../../core/dag/builder.ts";
import { Condition } from "../../../core/dag/condition.ts";
import { constantLanes, constantOf, type Node } from "../../../core/dag/dag.ts";
import { Op } from "../../../core/dag/op.ts";
import { i16, i32, totalBits, type ValueType, withElement } from "../../../core/dag/value_type.ts";
import { listOf, picking } from "../../kit/pieces.ts";
import type { Has } from "../features.ts";
import { FLOAT_AND, FLOAT_XOR } from "../ops.ts";
import { lowerMultiply } from "../vectors/arithmetic.ts";
import * as sse from "../vectors/ops.ts";
import { inLanesOf, type Site, viewAs, withLaneBits } from "../vectors/types.ts";
import { FUSED } from "./ops.ts";
import { inFullRegisters, part } from "./parts.ts";
import { type FullSite, hasLanes, hasSize, isFull, isMaskable, type Outcome } from "./types.ts";

export function lowerShift(node: Node, site: FullSite): Outcome {
  const { b, has } = site;
  const { op, type, operands: [value, counts] } = node;
  const known = constantOf(counts);
  const isNew = type.bits === 64 && op === Op.ashr || type.bits <= 16 && known === undefined;
  // Words are shifted by constants with a multiplication.
  const wider = known === undefined && !(type.bits === 16 && op === Op.shl && counts.op === Op.vectorConstant)
    ? widerLanes(type, has)
    : undefined;
  if (wider) {
    const extended = b.resize(value, wider, op === Op.ashr ? Op.sext : Op.zext);
    const shifts = constantLanes(counts)?.map((count) => count & BigInt(type.bits - 1));
    return b.resize(b.binary(op, extended, shifts ? b.vectorConstant(wider, shifts) : b.resize(counts, wider)), type);
  }
  if (!isFull(type) && (!isNew || !hasLanes(type, has))) return site.usual(node);
  if (type.bits === 8) {
    return known === undefined ? shiftEachByte(node, b) : shiftBytes(node, Number(known & 7n), b);
  }
  if (!isMaskable(type, has)) return inFullRegisters(node, site);
  if (known === undefined) return "legal";
  if (op === Op.shl && known === 1n) return b.binary(Op.add, value, value);
  const uniform = op === Op.shl ? sse.SHIFT_LEFT : op === Op.lshr ? sse.SHIFT_RIGHT : sse.SHIFT_SIGNED;
  return b.node(uniform, type, [value, b.constant(i32, known & BigInt(type.bits - 1))]);
}

/** The vector in which each of so many bytes or words can be shifted, if their own width will not do. */
function widerLanes(type: ValueType, has: Has): ValueType | undefined {
  const wider = withElement(type, has("avx512bw") ? i16 : i32);
  return wider.bits > type.bits && totalBits(wider) <= (has("no-512-bit") ? 256 : 512) ? wider : undefined;
}

function shiftBytes({ op, type, operands: [value] }: Node, count: number, b: DagBuilder): Node {
  if (op === Op.shl && count === 1) return b.binary(Op.add, value, value);
  if (op !== Op.ashr) {
    const kept = op === Op.shl ? 0xff << count : 0xff >> count;
    return b.binary(Op.and, viewAs(b, type, b.binary(op, inLanesOf(b, 16, value), count)), kept);
  }
  if (count === 7) return b.node(Op.setcc, type, [value, b.constant(type, 0)], Condition.slt);
  return b.binary(Op.sub, b.binary(Op.xor, b.binary(Op.lshr, value, count), 0x80 >> count), 0x80 >> count);
}

/** Shifts words twice: by their low bytes' counts, and by their high bytes'. */
function shiftEachByte({ op, type, operands }: Node, b: DagBuilder): Node {
  const [value, counts] = operands.map((each) => inLanesOf(b, 16, each));
  const evenSource = op === Op.shl
    ? value
    : op === Op.lshr
    ? b.binary(Op.and, value, 0xff)
    : b.binary(Op.ashr, b.binary(Op.shl, value, 8), 8);
  const even = b.binary(op, evenSource, b.binary(Op.and, counts, 0xff));
  const odd = b.binary(op, op === Op.shl ? b.binary(Op.and, value, 0xff00) : value, b.binary(Op.lshr, counts, 8));
  return viewAs(b, type, b.binary(Op.xor, odd, b.binary(Op.and, b.binary(Op.xor, even, odd), 0xff)));
}

/** Of 512 bits: `mul` of bytes or of 64-bit lanes, and the high halves of 8 and 32-bit lanes. */
export function lowerFullMultiply(node: Node, site: Site): Node {
  const { b } = site;
  const { op, type, operands } = node;
  if (type.bits !== 32) return lowerMultiply(node, site);
  const native = op === Op.mulhs ? sse.MULTIPLY_SIGNED_HALVES : sse.MULTIPLY_LOW_HALVES;
  const odd = (value: Node): Node =>
    value.op === Op.constant ? value : picking(b, value, value, listOf(type.lanes, (i) => i | 1));
  const [even, rest] = [operands, operands.map(odd)].map((factors) =>
    viewAs(b, type, b.node(native, withLaneBits(type, 64), factors))
  );
  return picking(b, even, rest, listOf(type.lanes, (i) => i & 1 ? type.lanes + i : i + 1));
}

export function lowerFullByteSwap({ type, operands: [value] }: Node, { b }: Site): Node {
  const bytes = inLanesOf(b, 8, value);
  return viewAs(b, type, picking(b, bytes, bytes, listOf(64, (i) => i ^ type.bits / 8 - 1)));
}

export function lowerFullSign({ op, type, operands: [value] }: Node, { b }: Site): Node {
  const sign = 1n << BigInt(type.bits - 1);
  return op === Op.fneg ? b.binary(FLOAT_XOR, value, sign) : b.binary(FLOAT_AND, value, sign - 1n);
}

export function isNegation({ op, type, operands }: Node): boolean {
  return op === FLOAT_XOR && constantOf(operands[1]) === -1n << BigInt(type.bits - 1);
}

export function lowerFused({ type, operands }: Node, { b }: Site): Node {
  const [x, y, z] = operands.map(isNegation);
  const plain = operands.map((each) => isNegation(each) ? each.operands[0] : each);
  const signs = Number(x !== y) * 2 + Number(z);
  return signs === 0 ? b.node(Op.fma, type, plain) : b.node(FUSED, type, plain, signs);
}

/** For a shuffle that takes by turns a product less an addend, and the two added. */
export function alternatingFused({ type, operands, data }: Node, { b, has }: Site): Node | undefined {
  const subtracting = operands.findIndex(({ op, attribute }) => op === FUSED && attribute === 1);
  const sum = operands[1 - subtracting];
  if (subtracting < 0 || sum.op !== Op.fma || sum.type !== type || !hasSize(type, has)) return undefined;
  const isAlike = operands[subtracting].operands.every((each, i) => each === sum.operands[i]);
  const parity = [0, 1].find((subtracted) =>
    (data as readonly number[]).every((index, lane) =>
      index < 0 || index === lane + type.lanes * (lane % 2 === subtracted ? subtracting : 1 - subtracting)
    )
  );
  return isAlike && parity !== undefined ? b.node(FUSED, type, sum.operands, 4 + parity) : undefined;
}

export function lowerFullReduce({ op, type, operands: [value], attribute }: Node, { b }: Site): Node {
  return b.node(op, type, [b.binary(attribute, part(b, value, 256, 0), part(b, value, 256, 1))], attribute);
}
