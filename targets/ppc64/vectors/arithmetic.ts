/**
 * Arithmetic and comparisons, lane by lane.
 *
 * @module
 */

import {
  add,
  all,
  and,
  asInteger,
  asm,
  c,
  Condition,
  constant,
  fits,
  imm,
  isFalse,
  mul,
  not,
  ofType,
  Op,
  operations,
  or,
  type Output,
  type Pattern,
  pattern,
  select,
  setcc,
  signed,
  type Tree,
  tree,
  typed,
  type ValueType,
  x,
  xor,
  y,
  z,
} from "../../kit/mod.ts";
import { fusedShapes } from "../patterns/float.ts";
import { INTEGER_VECTORS, sizeLetter, V, v2f64, v4f32, v4i32, v8i16, vectorial, VECTORS, VS } from "./types.ts";

function logic(type: ValueType): Pattern[] {
  const rows: [Tree, Output][] = [
    [not(x), vectorial("xxlnor", x, x)],
    [not(or(x, y)), vectorial("xxlnor", x, y)],
    [not(and(x, y)), vectorial("xxlnand", x, y)],
    [not(xor(x, y)), vectorial("xxleqv", x, y)],
    [and(x, not(y)), vectorial("xxlandc", x, y)],
    [or(x, not(y)), vectorial("xxlorc", x, y)],
    [or(and(x, z), and(y, not(z))), vectorial("xxsel", y, x, z)],
  ];
  return [
    ...operations(type, [x, y], { and: "xxland", or: "xxlor", xor: "xxlxor" }, (name) => vectorial(name, x, y)),
    ...rows.map(([match, output]) => pattern(typed(type, match), output)),
  ];
}

/** Only the low bits of a count matter, so one that a splat cannot give may be made as a negative number. */
function shifts(type: ValueType): Pattern[] {
  const size = sizeLetter(type.bits);
  const stems = { shl: "vsl", lshr: "vsr", ashr: "vsra", rotl: "vrl" };
  const count = signed(c, Math.log2(type.bits));
  const counts = asm`vspltisb ${V.out}, ${imm(count)}`;
  return [
    ...operations(type, [x, y], stems, (stem) => vectorial(stem + size, x, y)),
    ...operations(type, [x, constant(c)], stems, (stem) => vectorial(stem + size, x, counts), {
      when: all(fits(count, 5), isFalse(fits(c, 5))),
    }),
  ];
}

function integerArithmetic(type: ValueType): Pattern[] {
  const size = sizeLetter(type.bits);
  const binary = {
    add: `vaddu${size}m`,
    sub: `vsubu${size}m`,
    smin: `vmins${size}`,
    smax: `vmaxs${size}`,
    umin: `vminu${size}`,
    umax: `vmaxu${size}`,
  };
  const saturating = {
    saddSat: `vadds${size}s`,
    uaddSat: `vaddu${size}s`,
    ssubSat: `vsubs${size}s`,
    usubSat: `vsubu${size}s`,
  };
  const comparisons = [[Condition.eq, "equ"], [Condition.sgt, "gts"], [Condition.ugt, "gtu"]] as const;
  return [
    ...operations(type, [x, y], { ...binary, ...type.bits < 64 && saturating }, (name) => vectorial(name, x, y)),
    ...operations(type, [x], { ctlz: "vclz", ctpop: "vpopcnt" }, (stem) => vectorial(stem + size, x)),
    ...comparisons.map(([condition, stem]) =>
      pattern(setcc(condition, ofType(type, x), y), vectorial(`vcmp${stem}${size}`, x, y))
    ),
  ];
}

function floatArithmetic(type: ValueType): Pattern[] {
  const format = type === v4f32 ? "sp" : "dp";
  const integers = asInteger(type);
  const size = sizeLetter(type.bits);
  // A conversion saturates, but makes the least integer of a NaN.
  const truncated = (sign: string, input: Output): Output => vectorial(`xvcv${format}${sign}x${size}s`, input);
  const withoutNaNs = vectorial("xxland", x, vectorial(`xvcmpeq${format}`, x, x));
  const binary = { fadd: "add", fsub: "sub", fmul: "mul", fdiv: "div", minnum: "min", maxnum: "max" };
  const roundings = { floor: "m", ceil: "p", ftrunc: "z", round: "", rint: "c", nearbyint: "c" };
  const comparisons = [[Condition.foeq, "eq"], [Condition.fogt, "gt"], [Condition.foge, "ge"]] as const;
  return [
    ...operations(type, [x, y], binary, (stem) => vectorial(`xv${stem}${format}`, x, y)),
    ...operations(type, [x], { fneg: "neg", fabs: "abs", sqrt: "sqrt" }, (stem) => vectorial(`xv${stem}${format}`, x)),
    ...operations(type, [x], roundings, (mode) => vectorial(`xvr${format}i${mode}`, x)),
    pattern(typed(type, tree(Op.copysign, [x, y])), vectorial(`xvcpsgn${format}`, y, x)),
    ...fusedShapes().map(([stem, match]) =>
      pattern(typed(type, match), asm`xv${stem}a${format} ${VS.tied(z)}, ${VS(x)}, ${VS(y)}`)
    ),
    ...comparisons.map(([condition, stem]) =>
      pattern(setcc(condition, ofType(type, x), y), vectorial(`xvcmp${stem}${format}`, x, y))
    ),
    ...operations(
      type,
      [ofType(integers, x)],
      { sitofp: "s", uitofp: "u" },
      (sign) => vectorial(`xvcv${sign}x${size}${format}`, x),
    ),
    ...operations(integers, [ofType(type, x)], { fptosi: "s", fptoui: "u" }, (sign) => truncated(sign, x)),
    ...operations(
      integers,
      [ofType(type, x)],
      { fptosiSat: "s", fptouiSat: "u" },
      (sign) => truncated(sign, withoutNaNs),
    ),
  ];
}

export function arithmeticPatterns(): Pattern[] {
  return [
    ...INTEGER_VECTORS.flatMap((type) => [...logic(type), ...shifts(type), ...integerArithmetic(type)]),
    ...[v4f32, v2f64].flatMap(floatArithmetic),
    pattern(typed(v4i32, mul(x, y)), vectorial("vmuluwm", x, y)),
    pattern(typed(v8i16, mul(x, y)), vectorial("vmladduhm", x, y, asm`vspltisb ${V.out}, 0`)),
    pattern(typed(v8i16, add(mul(x, y), z)), vectorial("vmladduhm", x, y, z)),
    ...VECTORS.map((type) =>
      pattern(typed(type, select(ofType(asInteger(type), x), y, z)), vectorial("xxsel", z, y, x), { priority: 1 })
    ),
  ];
}
