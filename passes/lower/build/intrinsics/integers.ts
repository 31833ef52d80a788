/**
 * Intrinsics on integers and pointers.
 *
 * @module
 */

import { Condition } from "../../../../core/dag/condition.ts";
import { Op } from "../../../../core/dag/op.ts";
import { i1, withElement } from "../../../../core/dag/value_type.ts";
import { refuse } from "../../../../core/support/refusal.ts";
import { compare, select } from "../operations.ts";
import { argument, argumentsOf, direct, immediate, type Intrinsic, type IntrinsicTable } from "./intrinsic.ts";

export function integerIntrinsics(): IntrinsicTable {
  const binary = (op: Op): Intrinsic => direct("int int int", op);
  return {
    "smin": binary(Op.smin),
    "smax": binary(Op.smax),
    "umin": binary(Op.umin),
    "umax": binary(Op.umax),
    "sadd.sat": binary(Op.saddSat),
    "uadd.sat": binary(Op.uaddSat),
    "ssub.sat": binary(Op.ssubSat),
    "usub.sat": binary(Op.usubSat),
    "sshl.sat": saturatingShift(Op.ashr),
    "ushl.sat": saturatingShift(Op.lshr),
    "sadd.with.overflow": withOverflow(Op.add, Op.saddOverflow),
    "uadd.with.overflow": withOverflow(Op.add, Op.uaddOverflow),
    "ssub.with.overflow": withOverflow(Op.sub, Op.ssubOverflow),
    "usub.with.overflow": withOverflow(Op.sub, Op.usubOverflow),
    "smul.with.overflow": withOverflow(Op.mul, Op.smulOverflow),
    "umul.with.overflow": withOverflow(Op.mul, Op.umulOverflow),
    "abs": ["int int i1", (values, call, type) => values.b.node(Op.abs, type, [argument(values, call, 0)])],
    "ctlz": zeroCount(Op.ctlz),
    "cttz": zeroCount(Op.cttz),
    "ctpop": direct("int int", Op.ctpop),
    "bitreverse": direct("int int", Op.bitreverse),
    "bswap": ["int int", (values, call, type) => {
      if (type.bits % 16) refuse(`Cannot swap the bytes of ${type.name}: not an even number of them`, call.position);
      return values.b.node(Op.bswap, type, argumentsOf(values, call));
    }],
    "fshl": direct("int int int int", Op.fshl),
    "fshr": direct("int int int int", Op.fshr),
    "scmp": threeWay(Condition.sgt, Condition.slt),
    "ucmp": threeWay(Condition.ugt, Condition.ult),
    "ptrmask": ["pointers pointers int", (values, call, type) => {
      const { b } = values;
      const [address, mask] = argumentsOf(values, call);
      return b.binary(Op.and, address, b.resize(mask, type));
    }],
  };
}

function withOverflow(op: Op, test: Op): Intrinsic {
  return ["{int,bool} int int", (values, call) => {
    const { b } = values;
    const operands = argumentsOf(values, call);
    const { type } = operands[0];
    return [b.node(op, type, operands), b.node(test, withElement(type, i1), operands)];
  }];
}

function zeroCount(op: Op): Intrinsic {
  return [
    "int int i1",
    (values, call, type) => values.b.node(op, type, [argument(values, call, 0)], immediate(call, 1)),
  ];
}

function threeWay(greater: Condition, less: Condition): Intrinsic {
  return ["int2 int int", (values, call, type) => {
    const { b } = values;
    const [left, right] = argumentsOf(values, call);
    const isGreater = b.resize(compare(b, greater, left, right), type);
    return b.binary(Op.sub, isGreater, b.resize(compare(b, less, left, right), type));
  }];
}

/** Bits are lost if shifting back does not give the value again. */
function saturatingShift(back: Op): Intrinsic {
  return ["int int int", (values, call, type) => {
    const { b } = values;
    const [value, count] = argumentsOf(values, call);
    const shifted = b.binary(Op.shl, value, count);
    const limit = back === Op.lshr
      ? b.constant(type, -1)
      : b.binary(Op.xor, b.binary(Op.ashr, value, type.bits - 1), (1n << BigInt(type.bits - 1)) - 1n);
    return select(b, compare(b, Condition.eq, b.binary(back, shifted, count), value), shifted, limit);
  }];
}
