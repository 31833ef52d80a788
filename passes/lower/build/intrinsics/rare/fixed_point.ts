/**
 * Fixed-point products and quotients. Each is computed exactly in a wider integer, rounded down as by `llc`, and then
 * clamped or truncated.
 *
 * @module
 */

import type { DagBuilder } from "../../../../../core/dag/builder.ts";
import { Condition } from "../../../../../core/dag/condition.ts";
import type { Node } from "../../../../../core/dag/dag.ts";
import { Op } from "../../../../../core/dag/op.ts";
import { i1, integer, withElement } from "../../../../../core/dag/value_type.ts";
import { lowMask, nextPowerOfTwo } from "../../../../../core/support/bits.ts";
import { refuse } from "../../../../../core/support/refusal.ts";
import { compare, select } from "../../operations.ts";
import { argument, immediate, type Intrinsic, type IntrinsicTable } from "../intrinsic.ts";

interface Arithmetic {
  /** How many bits the exact result may take. */
  readonly bitsFor: (bits: number, scale: number, isSigned: boolean) => number;
  readonly compute: (b: DagBuilder, left: Node, right: Node, scale: number, isSigned: boolean) => Node;
}

const PRODUCT: Arithmetic = {
  bitsFor: (bits) => 2 * bits,
  compute: (b, left, right, scale, isSigned) =>
    b.binary(isSigned ? Op.ashr : Op.lshr, b.binary(Op.mul, left, right), scale),
};

const QUOTIENT: Arithmetic = {
  // The most negative value over -1 takes one more bit.
  bitsFor: (bits, scale, isSigned) => bits + scale + Number(isSigned),
  compute(b, left, right, scale, isSigned): Node {
    const dividend = b.binary(Op.shl, left, scale);
    if (!isSigned) return b.binary(Op.udiv, dividend, right);
    const quotient = b.binary(Op.sdiv, dividend, right);
    const isInexact = compare(b, Condition.ne, b.binary(Op.mul, quotient, right), dividend);
    const isNegative = compare(b, Condition.slt, b.binary(Op.xor, left, right), 0);
    return b.binary(Op.sub, quotient, b.resize(b.binary(Op.and, isInexact, isNegative), quotient.type));
  },
};

function clamped(b: DagBuilder, value: Node, bits: number, isSigned: boolean): Node {
  if (!isSigned) return b.binary(Op.umin, value, lowMask(bits));
  const most = lowMask(bits - 1);
  return b.binary(Op.smax, b.binary(Op.smin, value, most), ~most);
}

/** With a scale of zero, which is how Zig multiplies with saturation, the overflow test is all that is needed. */
function saturatingProduct(b: DagBuilder, left: Node, right: Node, isSigned: boolean): Node {
  const { type } = left;
  const overflows = b.node(isSigned ? Op.smulOverflow : Op.umulOverflow, withElement(type, i1), [left, right]);
  const limit = isSigned
    ? b.binary(Op.xor, b.binary(Op.ashr, b.binary(Op.xor, left, right), type.bits - 1), lowMask(type.bits - 1))
    : b.constant(type, -1);
  return select(b, overflows, limit, b.binary(Op.mul, left, right));
}

function fixedPoint(arithmetic: Arithmetic, isSigned: boolean, saturates: boolean): Intrinsic {
  const { bitsFor, compute } = arithmetic;
  return ["int int int i32", (values, call, type) => {
    const { b } = values;
    const scale = immediate(call, 2);
    const most = type.bits - Number(isSigned);
    if (scale > most) {
      refuse(`Cannot use the scale ${scale} with ${type.name}: it may be at most ${most}`, call.position);
    }
    if (arithmetic === PRODUCT && saturates && scale === 0) {
      return saturatingProduct(b, argument(values, call, 0), argument(values, call, 1), isSigned);
    }
    const wide = withElement(type, integer(nextPowerOfTwo(bitsFor(type.bits, scale, isSigned))));
    const [left, right] = [0, 1].map((i) => b.resize(argument(values, call, i), wide, isSigned ? Op.sext : Op.zext));
    const exact = compute(b, left, right, scale, isSigned);
    return b.resize(saturates ? clamped(b, exact, type.bits, isSigned) : exact, type);
  }];
}

export function fixedPointIntrinsics(): IntrinsicTable {
  return {
    "smul.fix": fixedPoint(PRODUCT, true, false),
    "umul.fix": fixedPoint(PRODUCT, false, false),
    "smul.fix.sat": fixedPoint(PRODUCT, true, true),
    "umul.fix.sat": fixedPoint(PRODUCT, false, true),
    "sdiv.fix": fixedPoint(QUOTIENT, true, false),
    "udiv.fix": fixedPoint(QUOTIENT, false, false),
    "sdiv.fix.sat": fixedPoint(QUOTIENT, true, true),
    "udiv.fix.sat": fixedPoint(QUOTIENT, false, true),
  };
}
