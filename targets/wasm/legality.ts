/**
 * What WebAssembly does directly.
 *
 * @module
 */

import type { DagBuilder } from "../../core/dag/builder.ts";
import { Condition } from "../../core/dag/condition.ts";
import type { Node } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";
import { f128, f32, f64, i32, i64, none } from "../../core/dag/value_type.ts";
import type { Features } from "../../core/target/features.ts";
import { type ActionEntry, actions, type Legality } from "../../core/target/legality.ts";
import { perform, resultOf } from "../kit/legal.ts";
import { STACK_ALIGN } from "./abi.ts";
import { GET_STACK, MOVE_STACK } from "./instructions.ts";
import { FLOAT_MNEMONICS, FLOAT_TESTS, INTEGER_MNEMONICS, TRAPPING_CONVERSION } from "./patterns/scalar.ts";
import { classFor, FLOATS, INTEGERS, SCALARS } from "./types.ts";

const FLOAT_OPS = FLOAT_MNEMONICS.map(([op]) => op);
const TO_INTEGER = [Op.fptosi, Op.fptoui];
const SATURATING = [Op.fptosiSat, Op.fptouiSat];
const TO_FLOAT = [Op.sitofp, Op.uitofp];

function allocate({ operands: [size], attribute: align }: Node, b: DagBuilder): Node {
  const lowered = b.binary(Op.sub, resultOf(b, perform(b, GET_STACK), i32), size);
  const space = align > STACK_ALIGN ? b.binary(Op.and, lowered, -align) : lowered;
  perform(b, MOVE_STACK, space);
  return space;
}

/** The first conversions trap where IR gives poison, so they are kept from what is out of range. */
function convertInRange({ op, type, operands: [value] }: Node, b: DagBuilder): Node {
  const isSigned = op === Op.fptosi;
  const { bits } = value.type;
  const exponent = type.bits - (isSigned ? 1 : 0);
  const limit = b.constant(value.type, bits === 32 ? 127 + exponent << 23 : BigInt(1023 + exponent) << 52n);
  const compare = (left: Node, right: Node, condition: Condition): Node =>
    b.node(Op.setcc, i32, [left, right], condition);
  const zero = b.constant(value.type, 0);
  const isSmall = compare(b.node(Op.fabs, value.type, [value]), limit, Condition.folt);
  const fits = isSigned ? isSmall : b.binary(Op.and, isSmall, compare(value, zero, Condition.foge));
  const converted = b.node(
    TRAPPING_CONVERSION,
    type,
    [b.node(Op.select, value.type, [fits, value, zero])],
    Number(isSigned),
  );
  // The most negative integer is the one in range that is not small.
  return isSigned ? b.node(Op.select, type, [fits, converted, b.constant(type, 1n << BigInt(exponent))]) : converted;
}

function scalarActions(features: Features): ActionEntry[] {
  const parts = [Op.zextLoad, Op.sextLoad, Op.truncStore];
  const narrow = features.has("sign-ext") ? [Op.sextInReg, ...parts] : parts;
  return [
    actions("legal", [...INTEGER_MNEMONICS.map(([op]) => op), Op.setcc], INTEGERS),
    actions("legal", [Op.zext, Op.sext, Op.anyext], [i64], { from: [i32] }),
    actions("legal", [Op.trunc], [i32], { from: [i64] }),
    actions("legal", narrow, [i32], { attributes: [8, 16] }),
    actions("legal", narrow, [i64], { attributes: [8, 16, 32] }),
    actions("legal", [Op.select, Op.bitcast], SCALARS),
    actions("legal", [...FLOAT_OPS, Op.copysign], FLOATS),
    actions("legal", [Op.setcc], FLOATS, { attributes: FLOAT_TESTS }),
    actions("legal", [Op.fpext], [f64], { from: [f32] }),
    actions("legal", [Op.fptrunc], [f32], { from: [f64] }),
    actions("legal", TO_FLOAT, FLOATS, { from: INTEGERS }),
    features.has("nontrapping-fptoint")
      ? actions("legal", [...TO_INTEGER, ...SATURATING], INTEGERS, { from: FLOATS })
      : actions(convertInRange, TO_INTEGER, INTEGERS, { from: FLOATS }),
    actions(allocate, [Op.dynamicAlloca], [i32]),
    actions((_, b) => resultOf(b, perform(b, GET_STACK), i32), [Op.stackSave], [i32]),
    actions(({ operands }, b) => perform(b, MOVE_STACK, operands[0]), [Op.stackRestore], [none]),
    // Null is the answer for an address that cannot be told.
    actions((_, b) => b.constant(i32, 0), [Op.returnAddress], [i32]),
    actions("legal", [Op.frameAddress], [i32]),
    actions("legal", [Op.trap, Op.debugTrap, Op.fence], [none]),
  ];
}

export function legality(features: Features): Legality {
  return {
    classes: new Map(SCALARS.map((type) => [type, classFor(type)])),
    actions: scalarActions(features),
    runtimeIntegerBits: 128,
    longDouble: f128,
    hasOneThread: true,
    hasUnsignedOffsets: true,
  };
}
