/**
 * Floating-point arithmetic and conversions, on scalars and on vectors alike.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { emit, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { type Term, type Tree, tree, typed } from "../../../core/pattern/term.ts";
import { FLOAT } from "../registers.ts";
import {
  binary,
  BYTES,
  D,
  FLOAT_VECTORS,
  FLOATS,
  INTEGER_VECTORS,
  INTEGERS,
  pure,
  S,
  type TypedView,
  unary,
  view,
  W,
  X,
} from "../views.ts";
import { held, sized, x, y, z } from "./vocabulary.ts";

export const FLOAT_MNEMONICS: readonly (readonly [op: Op, mnemonic: string, operands: number])[] = [
  [Op.fadd, "fadd", 2],
  [Op.fsub, "fsub", 2],
  [Op.fmul, "fmul", 2],
  [Op.fdiv, "fdiv", 2],
  [Op.minnum, "fminnm", 2],
  [Op.maxnum, "fmaxnm", 2],
  [Op.minimum, "fmin", 2],
  [Op.maximum, "fmax", 2],
  [Op.fneg, "fneg", 1],
  [Op.fabs, "fabs", 1],
  [Op.sqrt, "fsqrt", 1],
  [Op.floor, "frintm", 1],
  [Op.ceil, "frintp", 1],
  [Op.ftrunc, "frintz", 1],
  [Op.rint, "frintx", 1],
  [Op.nearbyint, "frinti", 1],
  [Op.round, "frinta", 1],
  [Op.roundeven, "frintn", 1],
];

const fneg = (value: Term): Tree => tree(Op.fneg, [value]);
const fma = (...operands: Term[]): Tree => tree(Op.fma, operands);

export function arithmetic(r: TypedView): Pattern[] {
  return FLOAT_MNEMONICS.map(([op, mnemonic, count]) => {
    const operands = [x, y].slice(0, count);
    return pattern(
      typed(r.type, tree(op, operands)),
      emit((count === 1 ? unary : binary)(mnemonic, r), ...operands),
    );
  });
}

export function fusedProducts(r: TypedView): Pattern[] {
  const fused = (mnemonic: string, ...shapes: Tree[]): Pattern[] => {
    const output = r.type.lanes
      ? emit(pure(`${mnemonic} {0}, {2}, {3}`, [r.def, r.tied, r.use, r.use]), z, x, y)
      : emit(pure(`${mnemonic} {0}, {1}, {2}, {3}`, [r.def, r.use, r.use, r.use]), x, y, z);
    return shapes.map((shape) => pattern(typed(r.type, shape), output));
  };
  return [
    ...fused(r.type.lanes ? "fmla" : "fmadd", fma(x, y, z)),
    ...fused(r.type.lanes ? "fmls" : "fmsub", fma(fneg(x), y, z), fma(x, fneg(y), z)),
    ...(r.type.lanes ? [] : fused("fnmsub", fma(x, y, fneg(z)))),
    ...(r.type.lanes ? [] : fused("fnmadd", fma(fneg(x), y, fneg(z)), fma(x, fneg(y), fneg(z)))),
  ];
}

export function compounds(r: TypedView, hasNeon: boolean): Pattern[] {
  const rule = sized(r);
  const negatedProduct = rule(fneg(tree(Op.fmul, [x, y])), emit(binary("fnmul", r), x, y));
  const register = r.type.lanes ? BYTES : view(FLOAT, "8b");
  const lanes = r.type.lanes ? r : view(FLOAT, r === D ? "d" : `${64 / r.bits}${r.modifier}`);
  const insert = pure("bif {0}, {2}, {3}", [register.def, register.tied, register.use, register.use]);
  const ones = emit(pure("movi {0}, #255", [register.def]));
  const allButSign = emit(pure("ushr {0}, {1}, #1", [lanes.def, lanes.use]), ones);
  return [
    ...hasNeon ? [rule(tree(Op.fabs, [tree(Op.fsub, [x, y])]), emit(binary("fabd", r), x, y))] : [],
    rule(tree(Op.copysign, [x, y]), emit(insert, x, y, allButSign)),
    ...(r.type.lanes ? [] : [negatedProduct]),
  ];
}

const ROUNDINGS = [[Op.floor, "m"], [Op.ceil, "p"], [Op.round, "a"], [Op.roundeven, "n"], [Op.ftrunc, "z"]] as const;
const SIGNS = [["s", Op.fptosi, Op.fptosiSat], ["u", Op.fptoui, Op.fptouiSat]] as const;

export function conversion(op: Op, mnemonic: string, to: TypedView, from: TypedView): Pattern {
  return pattern(typed(to.type, tree(op, [held(from, x)])), emit(unary(mnemonic, to, from), x));
}

/** Conversions to an integer saturate, and give zero for NaN. */
export function conversions(integer: TypedView, float: TypedView): Pattern[] {
  return [
    ...[Op.fptosi, Op.fptosiSat].map((op) => conversion(op, "fcvtzs", integer, float)),
    ...[Op.fptoui, Op.fptouiSat].map((op) => conversion(op, "fcvtzu", integer, float)),
    ...ROUNDINGS.flatMap(([rounding, mode]) =>
      SIGNS.flatMap(([sign, ...ops]) => {
        const rounded = [tree(rounding, [held(float, x)])];
        const output = emit(unary(`fcvt${mode}${sign}`, integer, float), x);
        return ops.map((op) => sized(integer)(tree(op, rounded), output));
      })
    ),
    conversion(Op.sitofp, "scvtf", float, integer),
    conversion(Op.uitofp, "ucvtf", float, integer),
  ];
}

export function floatPatterns(hasNeon: boolean): Pattern[] {
  return [
    ...[...FLOATS, ...FLOAT_VECTORS].flatMap((r) => [...arithmetic(r), ...fusedProducts(r), ...compounds(r, hasNeon)]),
    ...FLOATS.flatMap((float) => INTEGERS.flatMap((integer) => conversions(integer, float))),
    ...FLOAT_VECTORS.flatMap((float) => conversions(INTEGER_VECTORS.find(({ bits }) => bits === float.bits)!, float)),
    conversion(Op.fpext, "fcvt", D, S),
    conversion(Op.fptrunc, "fcvt", S, D),
    ...[[W, S], [S, W], [X, D], [D, X]].map(([to, from]) => conversion(Op.bitcast, "fmov", to, from)),
  ];
}
