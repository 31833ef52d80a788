/**
 * Comparisons, and conversions of numbers that are known to be small.
 *
 * @module
 */

import {
  Condition,
  invertCondition,
  isEquality,
  isFloatCondition,
  isSignedCondition,
} from "../../../../core/dag/condition.ts";
import { constantOf, type Node } from "../../../../core/dag/dag.ts";
import { unsignedBits } from "../../../../core/dag/known_bits.ts";
import { Op } from "../../../../core/dag/op.ts";
import { i1, i32, integer, withElement } from "../../../../core/dag/value_type.ts";
import { lanesFitSigned } from "../../../kit/idioms.ts";
import { packSigns } from "../conversions.ts";
import type { Site } from "../types.ts";

const SIGNED = new Map([
  [Condition.ult, Condition.slt],
  [Condition.ule, Condition.sle],
  [Condition.ugt, Condition.sgt],
  [Condition.uge, Condition.sge],
]);

/** Small numbers need neither the 64-bit comparisons, which SSE2 lacks, nor the unsigned ones. */
export function compareSmall({ type, operands, attribute }: Node, { b, has }: Site): Node | undefined {
  const from = operands[0].type;
  if (
    from.bits === 64 && !has("sse4.2") && constantOf(operands[1]) !== 0n &&
    operands.every((each) => lanesFitSigned(each, 32))
  ) {
    return b.node(Op.setcc, type, operands.map((each) => b.resize(each, withElement(from, i32))), attribute);
  }
  if (isEquality(attribute) || isSignedCondition(attribute)) return undefined;
  const areNatural = operands.every((each) => unsignedBits(each) < from.bits);
  return areNatural ? b.node(Op.setcc, type, operands, SIGNED.get(attribute)) : undefined;
}

/** Only scalars are converted from 64 bits. */
export function convertSmall({ op, type, operands: [value] }: Node, { b }: Site): Node | undefined {
  const fits = op === Op.sitofp ? lanesFitSigned(value, 32) : unsignedBits(value) < 32;
  return fits ? b.node(Op.sitofp, type, [b.resize(value, withElement(type, i32))]) : undefined;
}

/** The bits of a comparison. A test of the sign needs no mask, and an inverse is cheaper to take of the bits. */
export function packComparison({ type, operands: [test] }: Node, site: Site): Node | undefined {
  const { b } = site;
  const { operands: [x, y], attribute } = test;
  const whole = integer(test.type.lanes);
  if (isFloatCondition(attribute) || b.usesOf(test) > 1) return undefined;
  if (attribute === Condition.ne || attribute === Condition.sgt && constantOf(y) === -1n) {
    const [bound, condition] = attribute === Condition.ne
      ? [y, invertCondition(attribute)]
      : [b.constant(x.type, 0), Condition.slt];
    const inverse = b.node(Op.bitcast, whole, [b.node(Op.setcc, test.type, [x, bound], condition)]);
    return b.reinterpret(b.binary(Op.xor, inverse, -1), type);
  }
  const isSign = attribute === Condition.slt && constantOf(y) === 0n;
  const signs = isSign || test.type.lanes > 16
    ? packSigns(site, isSign ? x : b.resize(test, x.type, Op.sext))
    : undefined;
  return signs && b.reinterpret(signs, type);
}

/** Whether all lanes of a comparison hold, or any does. */
export function reduceComparison({ operands: [test], attribute }: Node, { b }: Site): Node {
  const bits = b.node(Op.bitcast, integer(test.type.lanes), [test]);
  const isAll = attribute === Op.and;
  return b.node(Op.setcc, i1, [bits, b.constant(bits.type, isAll ? -1 : 0)], isAll ? Condition.eq : Condition.ne);
}

/** Unless the second operand is NaN, a choice by a comparison will do, and that is one instruction. */
export function extremeOfNumbers({ op, type, operands }: Node, { b }: Site): Node {
  const test = b.node(Op.setcc, withElement(type, i1), operands, op === Op.minnum ? Condition.folt : Condition.fogt);
  return b.node(Op.select, type, [test, ...operands]);
}
