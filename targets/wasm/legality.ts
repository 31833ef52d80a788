/**
 * What WebAssembly does directly.
 *
 * @module
 */

import type { DagBuilder } from "../../core/dag/builder.ts";
import { Condition, INTEGER_CONDITIONS, isEquality, isSignedCondition } from "../../core/dag/condition.ts";
import { constantOf, type Node } from "../../core/dag/dag.ts";
import { Op } from "../../core/dag/op.ts";
import { f128, f32, f64, i32, i64, none } from "../../core/dag/value_type.ts";
import type { Features } from "../../core/target/features.ts";
import { type ActionEntry, actions, type CustomLowering, type Legality } from "../../core/target/legality.ts";
import { perform, resultOf } from "../kit/legal.ts";
import { STACK_ALIGN } from "./abi.ts";
import { GET_STACK, MOVE_STACK } from "./instructions.ts";
import { FLOAT_MNEMONICS, FLOAT_TESTS, INTEGER_MNEMONICS, TRAPPING_CONVERSION } from "./patterns/scalar.ts";
import { LANE_MNEMONICS, SHIFTS, SHUFFLE } from "./patterns/vector.ts";
import { classFor, FLOAT_VECTORS, FLOATS, INTEGER_VECTORS, INTEGERS, SCALARS, VECTORS } from "./types.ts";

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

/** All lanes shift by one count. */
const shiftLanes: CustomLowering = ({ op, type, operands: [value, counts] }, b) => {
  const known = constantOf(counts);
  const count = known !== undefined ? b.constant(i32, known) : counts.op === Op.splat ? counts.operands[0] : undefined;
  return count ? b.node(SHIFTS.get(op)!, type, [value, b.resize(count, i32)]) : "expand";
};

const shuffleBytes: CustomLowering = ({ type, operands, data }, b) => {
  const step = type.bits / 8;
  const byteOf = (_: unknown, i: number): bigint =>
    BigInt(Math.max(0, (data as readonly number[])[Math.floor(i / step)]) * step + i % step);
  return b.node(SHUFFLE, type, [...operands, b.vectorConstant(INTEGER_VECTORS[0], Array.from({ length: 16 }, byteOf))]);
};

function isAnyLane({ operands }: Node): boolean {
  const lane = constantOf(operands.at(-1)!);
  return lane === undefined || lane < 0n || lane >= operands[0].type.lanes;
}

function vectorActions(): ActionEntry[] {
  const [, , words, longs] = INTEGER_VECTORS;
  const [floats] = FLOAT_VECTORS;
  const byLane = [Op.extractElement, Op.insertElement];
  const signedTests = INTEGER_CONDITIONS.filter((each) => isEquality(each) || isSignedCondition(each));
  return [
    ...LANE_MNEMONICS.map(([op, , types]) => actions("legal", [op], types)),
    actions("legal", [Op.and, Op.or, Op.xor, Op.setcc], INTEGER_VECTORS),
    actions("expand", [Op.setcc], [longs]),
    actions("legal", [Op.setcc], [longs], { attributes: signedTests }),
    actions(shiftLanes, [...SHIFTS.keys()], INTEGER_VECTORS),
    actions("legal", FLOAT_OPS, FLOAT_VECTORS),
    actions("legal", [Op.setcc], FLOAT_VECTORS, { attributes: FLOAT_TESTS }),
    actions("legal", [...TO_INTEGER, ...SATURATING], [words], { from: [floats] }),
    actions("legal", TO_FLOAT, [floats], { from: [words] }),
    actions("legal", [Op.bitcast], VECTORS, { from: VECTORS }),
    actions("legal", [Op.select, Op.splat, ...byLane], VECTORS),
    actions("expand", byLane, VECTORS, { when: isAnyLane }),
    actions(shuffleBytes, [Op.shuffle], VECTORS),
  ];
}

export function legality(features: Features): Legality {
  const hasVectors = features.has("simd128");
  return {
    classes: new Map([...SCALARS, ...hasVectors ? VECTORS : []].map((type) => [type, classFor(type)])),
    actions: [...scalarActions(features), ...hasVectors ? vectorActions() : []],
    runtimeIntegerBits: 128,
    longDouble: f128,
    hasOneThread: true,
    hasUnsignedOffsets: true,
  };
}
