/**
 * Floats. Every processor compares and converts both kinds, and computes on `float`. V66 adds sums of `double`, and V67
 * the steps of their product. The runtime divides.
 *
 * @module
 */

import {
  type ActionEntry,
  actions,
  bitcast,
  c,
  compute,
  constant,
  type CustomLowering,
  f32,
  f64,
  type Features,
  i32,
  i64,
  ofType,
  Op,
  operations,
  type Pattern,
  pattern,
  type RegisterView,
  tree,
  typed,
  type ValueType,
  x,
  y,
  z,
} from "../../kit/mod.ts";
import { pairConstants } from "./pairs.ts";
import { D, HIGH, pure, R } from "./vocabulary.ts";
import { wordConstant } from "./words.ts";

/** A type, its registers, and its name in a conversion. */
type Kind = readonly [ValueType, RegisterView, string];
export const FLOATS: readonly Kind[] = [[f32, R, "sf"], [f64, D, "df"]];
const INTEGERS: readonly Kind[] = [[i32, R, "w"], [i64, D, "d"]];

function conversion(op: Op, [from, F, source]: Kind, [to, T, target]: Kind, rounding = ""): Pattern {
  return pattern(
    typed(to, tree(op, [ofType(from, x)])),
    pure`${T.out} = convert_${source}2${target}(${F(x)})${rounding}`,
  );
}

function conversions(): Pattern[] {
  const withIntegers = FLOATS.flatMap((float) =>
    INTEGERS.flatMap((signed) => {
      const unsigned: Kind = [signed[0], signed[1], `u${signed[2]}`];
      return [
        conversion(Op.sitofp, signed, float),
        conversion(Op.uitofp, unsigned, float),
        conversion(Op.fptosi, float, signed, ":chop"),
        conversion(Op.fptoui, float, unsigned, ":chop"),
      ];
    })
  );
  const casts = [[f32, i32], [i32, f32], [f64, i64], [i64, f64]].map(([to, from]) =>
    pattern(typed(to, bitcast(ofType(from, x))), x)
  );
  return [
    ...withIntegers,
    conversion(Op.fpext, FLOATS[0], FLOATS[1]),
    conversion(Op.fptrunc, FLOATS[1], FLOATS[0]),
    ...casts,
  ];
}

export function floatPatterns(features: Features): Pattern[] {
  const sums = { fadd: "add", fsub: "sub" };
  const extremes = { minnum: "min", maxnum: "max" };
  const signs = { fneg: "togglebit", fabs: "clrbit" };
  const doubles = { ...features.has("v66") && sums, ...features.has("v67") && extremes };
  return [
    pattern(typed(f32, constant(c)), wordConstant(c)),
    ...pairConstants(f64),
    ...operations(
      f32,
      [x, y],
      { ...sums, ...extremes, fmul: "mpy" },
      (name) => pure`${R.out} = sf${name}(${R(x)},${R(y)})`,
    ),
    ...operations(f64, [x, y], doubles, (name) => pure`${D.out} = df${name}(${D(x)},${D(y)})`),
    ...operations(f32, [x], signs, (name) => pure`${R.out} = ${name}(${R(x)},#31)`),
    ...operations(f64, [x], signs, (name) => pure`${HIGH.tied(x)} = ${name}(${HIGH.out},#31)`),
    pattern(typed(f32, tree(Op.fma, [x, y, z])), pure`${R.tied(z)} += sfmpy(${R(x)},${R(y)})`),
    pattern(typed(f32, tree(Op.fma, [tree(Op.fneg, [x]), y, z])), pure`${R.tied(z)} -= sfmpy(${R(x)},${R(y)})`),
    ...conversions(),
  ];
}

/** The factors are first scaled so that neither is subnormal. Their halves' products then add up, from the lowest. */
export function doubleProducts(): ActionEntry {
  const [fix, lows] = ["fix", "ll"].map((step) => pure`${D.out} = dfmpy${step}(${D(x)},${D(y)})`.form);
  const [cross, highs] = ["lh", "hh"].map((step) => pure`${D.tied(z)} += dfmpy${step}(${D(x)},${D(y)})`.form);
  const multiply: CustomLowering = ({ operands: [left, right] }, b) => {
    const first = compute(b, fix, f64, left, right);
    const second = compute(b, fix, f64, right, left);
    let sum = compute(b, lows, f64, first, second);
    sum = compute(b, cross, f64, sum, first, second);
    sum = compute(b, cross, f64, sum, second, first);
    return compute(b, highs, f64, sum, first, second);
  };
  return actions(multiply, [Op.fmul], [f64]);
}
