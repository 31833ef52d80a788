/**
 * Fills the gaps in SSE2's multiplications, shifts and comparisons.
 *
 * @module
 */

import { Condition, holdsWhen, invertCondition, swapCondition } from "../../../core/condition.ts";
import type { DagBuilder } from "../../../core/dag/builder.ts";
import { constantLanes, constantOf, type Node } from "../../../core/dag/dag.ts";
import { knownZeros } from "../../../core/dag/known_bits.ts";
import { Op } from "../../../core/dag/op.ts";
import { i32, type ValueType } from "../../../core/value_type.ts";
import { FROM_SCALAR, MULTIPLY_LOW_HALVES, PERMUTE, SHIFT_LEFT, SHIFT_RIGHT, SHIFT_SIGNED } from "./ops.ts";
import { shuffle } from "./shuffles.ts";
import { v2i64, v4i32, v8i16, viewAs } from "./types.ts";

function shifted(b: DagBuilder, op: Op, type: ValueType, value: Node, count: number): Node {
  return b.node(op, type, [value, b.constant(i32, count)]);
}

function permuted(b: DagBuilder, value: Node, mask: readonly number[]): Node {
  return viewAs(b, v4i32, shuffle(b, value, value, mask));
}

export function lowerMultiply({ op, type, operands: [x, y] }: Node, b: DagBuilder): Node {
  const product = (left: Node, right: Node): Node => b.node(MULTIPLY_LOW_HALVES, v2i64, [left, right]);
  if (type.bits === 8) {
    const left = viewAs(b, v8i16, x), right = viewAs(b, v8i16, y);
    const even = b.binary(Op.and, b.binary(Op.mul, left, right), 0xff);
    const odd = b.binary(Op.mul, shifted(b, SHIFT_RIGHT, v8i16, x, 8), b.binary(Op.and, right, 0xff00));
    return viewAs(b, type, b.binary(Op.or, even, odd));
  }
  if (type.bits === 32) {
    const odd = (value: Node): Node => value.op === Op.constant ? value : permuted(b, value, [1, -1, 3, -1]);
    const wanted = op === Op.mul ? [0, 2, -1, -1] : [1, 3, -1, -1];
    const [even, rest] = [product(x, y), product(odd(x), odd(y))].map((each) => permuted(b, each, wanted));
    return viewAs(b, type, shuffle(b, even, rest, [0, 4, 1, 5]));
  }
  const upper = (value: Node): Node =>
    value.op === Op.constant ? b.constant(type, constantOf(value)! >> 32n) : shifted(b, SHIFT_RIGHT, type, value, 32);
  const cross = [[x, y], [y, x]].filter(([wide]) => knownZeros(wide) >> 32n !== 0xffffffffn)
    .map(([wide, other]) => product(upper(wide), other));
  if (cross.length === 0) return product(x, y);
  const sum = cross.reduce((left, right) => b.binary(Op.add, left, right));
  return b.binary(Op.add, product(x, y), shifted(b, SHIFT_LEFT, type, sum, 32));
}

/** The scalar that a lowered `splat` of 32 or 64-bit lanes repeats. */
function repeatedScalar(vector: Node): Node | undefined {
  const { op, operands, attribute } = vector.op === Op.bitcast ? vector.operands[0] : vector, { bits } = vector.type;
  const repeats = op === PERMUTE && attribute === (bits === 64 ? 0x44 : 0) && operands[0].op === FROM_SCALAR;
  return repeats && operands[0].type === vector.type ? operands[0].operands[0] : undefined;
}

/** SSE2 shifts all lanes by one count, never bytes, and 64-bit lanes only logically. */
export function lowerShift({ op, type, operands: [value, counts] }: Node, b: DagBuilder): Node | "expand" {
  const { bits } = type, known = constantOf(counts);
  const native = op === Op.shl ? SHIFT_LEFT : op === Op.lshr ? SHIFT_RIGHT : SHIFT_SIGNED;
  const isNative = bits !== 8 && !(bits === 64 && op === Op.ashr);
  if (known === undefined) {
    const scalar = repeatedScalar(counts), lanes = constantLanes(counts);
    if (scalar && isNative) return b.node(native, type, [value, b.resize(scalar, i32)]);
    if (!lanes || op !== Op.shl) return "expand";
    return b.binary(Op.mul, value, b.vectorConstant(type, lanes.map((count) => 1n << (count & BigInt(bits - 1)))));
  }
  const count = Number(known & BigInt(bits - 1));
  if (isNative) return shifted(b, native, type, value, count);
  if (op !== Op.ashr) {
    const kept = op === Op.shl ? 0xff << count : 0xff >> count;
    return b.binary(Op.and, viewAs(b, type, shifted(b, native, v8i16, value, count)), kept);
  }
  const sign = 1n << BigInt(bits - 1 - count);
  return b.binary(Op.sub, b.binary(Op.xor, b.binary(Op.lshr, value, count), sign), sign);
}

/** Only `eq` and `sgt` exist, and not for 64-bit lanes. */
export function lowerIntegerCompare({ type, operands: [x, y], attribute }: Node, b: DagBuilder): Node | "legal" {
  const compare = (condition: Condition, left: Node, right: Node): Node =>
    b.node(Op.setcc, left.type, [left, right], condition);
  const flipped = (value: Node, bit: number): Node => b.binary(Op.xor, value, 1n << BigInt(bit));
  if (attribute === Condition.eq || attribute === Condition.sgt) {
    if (type.bits < 64) return "legal";
    // The low halves count as unsigned.
    const [left, right] = [x, y].map((each) => viewAs(b, v4i32, attribute === Condition.eq ? each : flipped(each, 31)));
    const same = compare(Condition.eq, left, right);
    if (attribute === Condition.eq) return viewAs(b, type, b.binary(Op.and, same, permuted(b, same, [1, 0, 3, 2])));
    const greater = compare(Condition.sgt, left, right);
    const byLow = b.binary(Op.and, permuted(b, same, [1, 1, 3, 3]), permuted(b, greater, [0, 0, 2, 2]));
    return viewAs(b, type, b.binary(Op.or, permuted(b, greater, [1, 1, 3, 3]), byLow));
  }
  if (attribute === Condition.ne || holdsWhen(attribute, "equal")) {
    return b.binary(Op.xor, compare(invertCondition(attribute), x, y), -1);
  }
  if (holdsWhen(attribute, "less")) return compare(swapCondition(attribute), y, x);
  return compare(Condition.sgt, flipped(x, type.bits - 1), flipped(y, type.bits - 1));
}

/** The two predicates that `cmpps` lacks. */
export function lowerFloatCompare({ type, operands, attribute }: Node, b: DagBuilder): Node {
  const compare = (condition: Condition): Node => b.node(Op.setcc, type, operands, condition);
  return attribute === Condition.fone
    ? b.binary(Op.and, compare(Condition.ford), compare(Condition.fune))
    : b.binary(Op.or, compare(Condition.funo), compare(Condition.foeq));
}
