/**
 * Arithmetic, comparisons, conversions and branches.
 *
 * @module
 */

import {
  Condition,
  INTEGER_CONDITIONS,
  invertCondition,
  isEquality,
  isFloatCondition,
  isSignedCondition,
} from "../../../core/dag/condition.ts";
import { defineOp, Op, OPS } from "../../../core/dag/op.ts";
import { asInteger, f32, f64, i32, i64, type ValueType } from "../../../core/dag/value_type.ts";
import { form } from "../../../core/machine/form.ts";
import { less, unsigned } from "../../../core/pattern/expressions.ts";
import { emit, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, ofType, tree, typed } from "../../../core/pattern/term.ts";
import { and, branch, select, setcc, sextInReg, xor } from "../../../core/pattern/trees.ts";
import {
  BRANCH_IF,
  BRANCH_TABLE,
  BRANCH_TO_LABEL,
  constantForm,
  NEGATE,
  operation,
  UNREACHABLE,
} from "../instructions.ts";
import { wasmTraits } from "../traits.ts";
import { classFor, FLOATS, INTEGERS, prefixOf, SCALARS } from "../types.ts";
import { apply, c, direct, x, y, z } from "./vocabulary.ts";

// deno-fmt-ignore
export const INTEGER_MNEMONICS: readonly (readonly [Op, string])[] = [
  [Op.add, "add"], [Op.sub, "sub"], [Op.mul, "mul"], [Op.sdiv, "div_s"], [Op.udiv, "div_u"], [Op.srem, "rem_s"],
  [Op.urem, "rem_u"], [Op.and, "and"], [Op.or, "or"], [Op.xor, "xor"], [Op.shl, "shl"], [Op.ashr, "shr_s"],
  [Op.lshr, "shr_u"], [Op.rotl, "rotl"], [Op.rotr, "rotr"], [Op.ctlz, "clz"], [Op.cttz, "ctz"], [Op.ctpop, "popcnt"],
];

/** For vectors too. */
// deno-fmt-ignore
export const FLOAT_MNEMONICS: readonly (readonly [Op, string])[] = [
  [Op.fadd, "add"], [Op.fsub, "sub"], [Op.fmul, "mul"], [Op.fdiv, "div"], [Op.minimum, "min"], [Op.maximum, "max"],
  [Op.fabs, "abs"], [Op.fneg, "neg"], [Op.sqrt, "sqrt"], [Op.ceil, "ceil"], [Op.floor, "floor"], [Op.ftrunc, "trunc"],
  [Op.rint, "nearest"], [Op.nearbyint, "nearest"], [Op.roundeven, "nearest"],
];

// deno-fmt-ignore
export const FLOAT_TESTS: readonly Condition[] = [
  Condition.foeq, Condition.fune, Condition.folt, Condition.fole, Condition.fogt, Condition.foge,
];

/** From a float that is in range. Attribute: whether the integer is signed. */
export const TRAPPING_CONVERSION: Op = defineOp("wasm.trappingConversion");

function comparisonMnemonic(type: ValueType, condition: Condition): string {
  const sign = isFloatCondition(condition) || isEquality(condition) ? "" : isSignedCondition(condition) ? "_s" : "_u";
  return `${prefixOf(type)}.${Condition[condition].slice(-2)}${sign}`;
}

export function comparison(type: ValueType, condition: Condition): Pattern {
  const inverse = invertCondition(condition);
  const hasOpposite = !type.lanes && (!isFloatCondition(inverse) || FLOAT_TESTS.includes(inverse));
  const opposite = hasOpposite ? form(comparisonMnemonic(type, inverse), []) : undefined;
  const result = type.lanes ? type : i32;
  const compare = operation(comparisonMnemonic(type, condition), result, [type, type], wasmTraits({ opposite }));
  return pattern(setcc(condition, ofType(type, x), y), emit(compare, x, y));
}

function integers(type: ValueType): Pattern[] {
  const { name, bits } = type;
  const shifts = INTEGER_MNEMONICS.filter(([op]) => OPS[op].shifts);
  return [
    ...INTEGER_MNEMONICS.map(([op, stem]) => direct(op, stem, type)),
    ...INTEGER_CONDITIONS.map((condition) => comparison(type, condition)),
    pattern(
      setcc(Condition.eq, ofType(type, x), constant(0)),
      type === i32 ? emit(NEGATE, x) : apply("i64.eqz", i32, i64, x),
    ),
    // A count is taken modulo the width anyway.
    ...shifts.map(([op, stem]) =>
      pattern(typed(type, tree(op, [x, and(y, constant(bits - 1))])), apply(`${name}.${stem}`, type, type, x, y))
    ),
    ...[8, 16, 32].filter((from) => from < bits).map((from) =>
      pattern(typed(type, sextInReg(from, x)), apply(`${name}.extend${from}_s`, type, type, x))
    ),
    pattern(typed(type, constant(c)), emit(constantForm(classFor(type)), c)),
  ];
}

function floats(type: ValueType): Pattern[] {
  const bits = asInteger(type);
  const infinity = type === f32 ? 0x7f800000n : 0x7ffn << 52n;
  return [
    ...[...FLOAT_MNEMONICS, [Op.copysign, "copysign"] as const].map(([op, stem]) => direct(op, stem, type)),
    ...FLOAT_TESTS.map((condition) => comparison(type, condition)),
    direct(Op.bitcast, `reinterpret_${bits.name}`, type, bits),
    direct(Op.bitcast, `reinterpret_${type.name}`, bits, type),
    pattern(typed(type, constant(c)), emit(constantForm(classFor(type)), c)),
    // Assembly has no spelling for a NaN's payload.
    pattern(
      typed(type, constant(c)),
      apply(`${type.name}.reinterpret_${bits.name}`, type, bits, emit(constantForm(classFor(bits)), c)),
      { when: less(infinity, unsigned(c, type.bits - 1)), priority: 1 },
    ),
  ];
}

function conversions(whole: ValueType, real: ValueType): Pattern[] {
  return ([["s", Op.sitofp, Op.fptosi, Op.fptosiSat], ["u", Op.uitofp, Op.fptoui, Op.fptouiSat]] as const).flatMap((
    [sign, toFloat, ...toInteger],
  ) => [
    direct(toFloat, `convert_${whole.name}_${sign}`, real, whole),
    ...toInteger.map((op) => direct(op, `trunc_sat_${real.name}_${sign}`, whole, real)),
    pattern(
      typed(whole, tree(TRAPPING_CONVERSION, [ofType(real, x)], Number(sign === "s"))),
      apply(`${whole.name}.trunc_${real.name}_${sign}`, whole, real, x),
    ),
  ]);
}

/** By a scalar condition. */
export function choices(type: ValueType): Pattern[] {
  const choose = operation(`${classFor(type).name}.select`, type, [type, type, i32]);
  const isZero = setcc(Condition.eq, ofType(i32, z), constant(0));
  return [
    pattern(typed(type, select(ofType(i32, z), x, y)), emit(choose, x, y, z)),
    pattern(typed(type, select(setcc(Condition.ne, ofType(i32, z), constant(0)), x, y)), emit(choose, x, y, z), {
      recompute: true,
    }),
    pattern(typed(type, select(isZero, x, y)), emit(choose, y, x, z), { recompute: true }),
  ];
}

export function scalarPatterns(): Pattern[] {
  return [
    ...INTEGERS.flatMap(integers),
    ...FLOATS.flatMap(floats),
    ...INTEGERS.flatMap((whole) => FLOATS.flatMap((real) => conversions(whole, real))),
    ...SCALARS.flatMap(choices),
    direct(Op.trunc, "wrap_i64", i32, i64),
    direct(Op.sext, "extend_i32_s", i64, i32),
    ...[Op.zext, Op.anyext].map((op) => direct(op, "extend_i32_u", i64, i32)),
    direct(Op.fpext, "promote_f32", f64, f32),
    direct(Op.fptrunc, "demote_f64", f32, f64),
    pattern(branch(x), emit(BRANCH_IF, x)),
    pattern(branch(setcc(Condition.ne, ofType(i32, x), constant(0))), emit(BRANCH_IF, x), { recompute: true }),
    pattern(branch(xor(x, constant(1))), emit(BRANCH_IF, emit(NEGATE, x))),
    pattern(tree(Op.jumpTable, [x]), emit(BRANCH_TABLE, x)),
    pattern(tree(Op.indirectJump, [x]), emit(BRANCH_TO_LABEL, x)),
    ...[Op.trap, Op.debugTrap].map((op) => pattern(tree(op, []), emit(UNREACHABLE.form))),
    pattern(tree(Op.fence, []), emit(form("", []))),
  ];
}
