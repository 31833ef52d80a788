/**
 * Floating-point intrinsics that become nodes.
 *
 * @module
 */

import type { DagBuilder } from "../../../../core/dag/builder.ts";
import { Condition } from "../../../../core/dag/condition.ts";
import type { Node } from "../../../../core/dag/dag.ts";
import { Flag } from "../../../../core/dag/flags.ts";
import { Op } from "../../../../core/dag/op.ts";
import { asInteger, f64, ppcf128, type ValueType, withElement } from "../../../../core/dag/value_type.ts";
import type { Call } from "../../../../core/ir/instruction.ts";
import { lowMask } from "../../../../core/support/bits.ts";
import { actionFor } from "../../../legalize/actions.ts";
import { compare, select } from "../operations.ts";
import type { Values } from "../values.ts";
import { argument, argumentsOf, direct, immediate, type Intrinsic, type IntrinsicTable } from "./intrinsic.ts";

export function floatIntrinsics(): IntrinsicTable {
  const unary = (op: Op): Intrinsic => direct("float float", op);
  const binary = (op: Op): Intrinsic => direct("float float float", op);
  return {
    "fabs": unary(Op.fabs),
    "sqrt": unary(Op.sqrt),
    "floor": unary(Op.floor),
    "ceil": unary(Op.ceil),
    "trunc": unary(Op.ftrunc),
    "rint": unary(Op.rint),
    "nearbyint": unary(Op.nearbyint),
    "round": unary(Op.round),
    "roundeven": unary(Op.roundeven),
    "copysign": binary(Op.copysign),
    "minnum": binary(Op.minnum),
    "maxnum": binary(Op.maxnum),
    "minimum": binary(Op.minimum),
    "maximum": binary(Op.maximum),
    "minimumnum": preferringNumbers(Op.minimum),
    "maximumnum": preferringNumbers(Op.maximum),
    "canonicalize": unary(Op.canonicalize),
    "fma": direct("float float float float", Op.fma),
    "fmuladd": ["float float float float", multiplyAdd],
    "fptosi.sat": direct("int float", Op.fptosiSat),
    "fptoui.sat": direct("int float", Op.fptouiSat),
    "is.fpclass": ["bool float i32", (values, call, type) => {
      return testClass(values.b, argument(values, call, 0), immediate(call, 1), type);
    }],
  };
}

function multiplyAdd(values: Values, call: Call, type: ValueType): Node {
  const { b, lowering: { target: { legality }, options } } = values;
  const operands = argumentsOf(values, call);
  const mayFuse = options.fpContract !== "off";
  const flags = mayFuse ? call.flags : call.flags & ~Flag.contract;
  if (mayFuse && legality.classes.has(type.element) && actionFor(legality, Op.fma, type.element) === "legal") {
    return b.node(Op.fma, type, operands, 0, undefined, flags);
  }
  return b.binary(Op.fadd, b.binary(Op.fmul, operands[0], operands[1], flags), operands[2], flags);
}

/** A NaN gives way to the other operand. */
function preferringNumbers(op: Op): Intrinsic {
  return ["float float float", (values, call) => {
    const { b } = values;
    const [left, right] = argumentsOf(values, call);
    const unlessNaN = (value: Node, other: Node): Node =>
      select(b, compare(b, Condition.funo, value, value), other, value);
    return b.binary(op, unlessNaN(left, right), unlessNaN(right, left));
  }];
}

const EXPONENT_BITS: Readonly<Record<string, number>> = { f16: 5, bf16: 8, f32: 8, f64: 11, f80: 15, f128: 15 };

/** From zero up to quiet NaN, the bit that asks for each class of magnitude. */
const POSITIVE_CLASSES = [6, 7, 8, 9, 0, 1];
const NEGATIVE_CLASSES = [5, 4, 3, 2, 0, 1];

/** Read as an integer, each class is a range; neighbouring ones are joined. Each is its start and its length less one. */
export function rangesOfClasses(
  element: ValueType,
  classes: number,
): { ignoresSign: boolean; ranges: [bigint, bigint][] } {
  const sign = 1n << BigInt(element.bits - 1);
  const smallestNormal = sign >> BigInt(EXPONENT_BITS[element.name]);
  // The x87 format stores the leading one.
  const leadingOne = element.name === "f80" ? smallestNormal >> 1n : 0n;
  const infinity = sign - smallestNormal + leadingOne;
  const quiet = (leadingOne || smallestNormal) >> 1n;
  const starts = [0n, 1n, smallestNormal, infinity, infinity + 1n, infinity + quiet, sign];
  const [positive, negative] = [POSITIVE_CLASSES, NEGATIVE_CLASSES].map((order) =>
    order.map((bit) => classes >> bit & 1)
  );

  const ignoresSign = positive.every((isAsked, i) => isAsked === negative[i]);
  const asked = ignoresSign ? positive : [...positive, ...negative];
  const start = (i: number): bigint => i < starts.length ? starts[i] : sign + starts[i - positive.length];
  const ranges: [bigint, bigint][] = [];
  for (let first = 0, i = 0; i < asked.length; i++) {
    if (!asked[i]) first = i + 1;
    else if (!asked[i + 1]) ranges.push([start(first), start(i + 1) - start(first) - 1n]);
  }
  return { ignoresSign, ranges };
}

function testClass(b: DagBuilder, value: Node, classes: number, type: ValueType): Node {
  // A double-double has the class of its high half.
  if (value.type.element === ppcf128) value = b.node(Op.fptrunc, withElement(value.type, f64), [value]);
  const { ignoresSign, ranges } = rangesOfClasses(value.type.element, classes);
  const pattern = b.node(Op.bitcast, asInteger(value.type), [value]);
  const key = ignoresSign ? b.binary(Op.and, pattern, lowMask(value.type.bits - 1)) : pattern;
  return ranges.reduce(
    (result, [start, more]) => b.binary(Op.or, compare(b, Condition.ule, b.binary(Op.add, key, -start), more), result),
    b.constant(type, 0),
  );
}
