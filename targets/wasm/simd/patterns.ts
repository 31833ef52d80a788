/**
 * The instructions that compute with vectors.
 *
 * @module
 */

import { Condition, INTEGER_CONDITIONS, isEquality, isSignedCondition } from "../../../core/dag/condition.ts";
import { Op } from "../../../core/dag/op.ts";
import { asInteger, i32, type ValueType } from "../../../core/dag/value_type.ts";
import { immediate, symbol } from "../../../core/machine/form.ts";
import { type Emit, emit, type Output, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, named, ofType, tree, typed } from "../../../core/pattern/term.ts";
import { and, bitcast, mul, neg, not, or, select, setcc, xor } from "../../../core/pattern/trees.ts";
import { constantForm, operation } from "../instructions.ts";
import { followedBy } from "../traits.ts";
import { FLOAT_VECTORS, I32, INTEGER_VECTORS, prefixOf, V128, VECTORS } from "../types.ts";
import { choices, comparison, FLOAT_MNEMONICS, FLOAT_TESTS } from "../patterns/scalar.ts";
import { apply, c, direct, s, x, y, z } from "../patterns/vocabulary.ts";
import { EXTEND, HIGH, inLanesOf, SHIFT_NAMES, SHIFTS, SHUFFLE, SIGNED } from "./ops.ts";

const upTo = (bits: number): ValueType[] => INTEGER_VECTORS.filter((type) => type.bits <= bits);

/** Each with the types that have it. */
// deno-fmt-ignore
export const LANE_MNEMONICS: readonly (readonly [Op, string, readonly ValueType[]])[] = [
  [Op.add, "add", upTo(64)], [Op.sub, "sub", upTo(64)], [Op.abs, "abs", upTo(64)], [Op.mul, "mul", upTo(64).slice(1)],
  [Op.smin, "min_s", upTo(32)], [Op.umin, "min_u", upTo(32)], [Op.smax, "max_s", upTo(32)], [Op.umax, "max_u", upTo(32)],
  [Op.saddSat, "add_sat_s", upTo(16)], [Op.uaddSat, "add_sat_u", upTo(16)], [Op.ssubSat, "sub_sat_s", upTo(16)],
  [Op.usubSat, "sub_sat_u", upTo(16)], [Op.ctpop, "popcnt", upTo(8)],
];

function integers(type: ValueType): Pattern[] {
  const bitwise = (name: string, ...inputs: Output[]): Emit => apply(`v128.${name}`, type, type, ...inputs);
  const tests = INTEGER_CONDITIONS.filter((each) => type.bits < 64 || isEquality(each) || isSignedCondition(each));
  const shifted = (name: string, value: Output): Emit =>
    emit(operation(`${prefixOf(type)}.${name}`, type, [type, i32]), value, emit(constantForm(I32), type.bits - 1));
  return [
    pattern(typed(type, setcc(Condition.ne, and(x, constant(1)), constant(0))), shifted("shr_s", shifted("shl", x))),
    ...tests.map((condition) => comparison(type, condition)),
    ...[Op.and, Op.or, Op.xor].map((op) => pattern(typed(type, tree(op, [x, y])), bitwise(Op[op], x, y))),
    pattern(typed(type, not(x)), bitwise("not", x)),
    pattern(typed(type, and(x, not(y))), bitwise("andnot", x, y)),
    pattern(typed(type, xor(y, and(z, xor(x, y)))), bitwise("bitselect", x, y, z)),
    pattern(typed(type, or(and(x, z), and(y, not(z)))), bitwise("bitselect", x, y, z)),
    pattern(typed(type, neg(x)), apply(`${prefixOf(type)}.neg`, type, type, x)),
    ...SHIFT_NAMES.map(([op, name]) =>
      pattern(
        typed(type, tree(SHIFTS.get(op)!, [x, y])),
        emit(operation(`${prefixOf(type)}.${name}`, type, [type, i32]), x, y),
      )
    ),
  ];
}

function lanes(type: ValueType): Pattern[] {
  const prefix = prefixOf(type);
  const lane = type.bits < 32 ? i32 : type.element;
  const extract = operation(
    `${prefix}.extract_lane${type.bits < 32 ? "_u" : ""}`,
    lane,
    [type, immediate],
    followedBy("lane"),
  );
  const replace = operation(`${prefix}.replace_lane`, type, [type, lane, immediate], followedBy("lane"));
  return [
    ...[Op.constant, Op.vectorConstant].map((op) =>
      pattern(named(s, typed(type, tree(op, []))), emit(constantForm(V128), s))
    ),
    pattern(typed(type, tree(Op.splat, [ofType(lane, x)])), apply(`${prefix}.splat`, type, lane, x)),
    pattern(typed(lane, tree(Op.extractElement, [ofType(type, x), constant(c)])), emit(extract, x, c)),
    pattern(typed(type, tree(Op.insertElement, [x, ofType(lane, y), constant(c)])), emit(replace, x, y, c)),
    pattern(
      typed(type, tree(SHUFFLE, [x, y, s])),
      emit(operation("i8x16.shuffle", type, [type, type, symbol], followedBy("constant")), x, y, s),
    ),
    pattern(typed(type, select(ofType(asInteger(type), z), x, y)), apply("v128.bitselect", type, type, x, y, z)),
    pattern(typed(type, bitcast(x)), x),
  ];
}

function extensions(type: ValueType): Pattern[] {
  const from = inLanesOf(type.bits / 2);
  return [0, SIGNED, HIGH, HIGH + SIGNED].flatMap((how) => {
    const suffix = `${how & HIGH ? "high" : "low"}_${prefixOf(from)}_${how & SIGNED ? "s" : "u"}`;
    const [left, right] = [x, y].map((source) => tree(EXTEND, [source], how));
    return [
      pattern(typed(type, left), apply(`${prefixOf(type)}.extend_${suffix}`, type, from, x)),
      pattern(typed(type, mul(left, right)), apply(`${prefixOf(type)}.extmul_${suffix}`, type, from, x, y), {
        recompute: true,
      }),
    ];
  });
}

/** Each gives its first operand unless the second is less, or greater. */
function pseudoExtremes(type: ValueType): Pattern[] {
  const [least, most] = ["pmin", "pmax"].map((name) => apply(`${prefixOf(type)}.${name}`, type, type, x, y));
  const cases = [
    [setcc(Condition.folt, y, x), least],
    [setcc(Condition.fogt, x, y), least],
    [setcc(Condition.folt, x, y), most],
    [setcc(Condition.fogt, y, x), most],
  ] as const;
  return cases.map(([test, output]) => pattern(typed(type, select(test, y, x)), output));
}

export function vectorPatterns(): Pattern[] {
  const words = INTEGER_VECTORS[2];
  const [floats] = FLOAT_VECTORS;
  return [
    ...LANE_MNEMONICS.flatMap(([op, name, types]) => types.map((type) => direct(op, name, type))),
    ...INTEGER_VECTORS.flatMap(integers),
    ...INTEGER_VECTORS.slice(1).flatMap(extensions),
    ...FLOAT_VECTORS.flatMap(pseudoExtremes),
    ...FLOAT_VECTORS.flatMap((type) => [
      ...FLOAT_MNEMONICS.map(([op, name]) => direct(op, name, type)),
      ...FLOAT_TESTS.map((condition) => comparison(type, condition)),
    ]),
    ...VECTORS.flatMap((type) => [...lanes(type), ...choices(type)]),
    ...[Op.fptosi, Op.fptosiSat].map((op) => direct(op, "trunc_sat_f32x4_s", words, floats)),
    ...[Op.fptoui, Op.fptouiSat].map((op) => direct(op, "trunc_sat_f32x4_u", words, floats)),
    direct(Op.sitofp, "convert_i32x4_s", floats, words),
    direct(Op.uitofp, "convert_i32x4_u", floats, words),
  ];
}
