/**
 * Integer arithmetic, bit operations, and changes of width.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { i1, i16, i32, i64, type ValueType } from "../../../core/dag/value_type.ts";
import { immediate } from "../../../core/machine/form.ts";
import { all, bitAnd, fits, isPowerOfTwo, log2, plus, shiftLeft, within } from "../../../core/pattern/expressions.ts";
import { type Emit, emit, type Output, type Pattern, pattern, type PatternSet } from "../../../core/pattern/pattern.ts";
import { constant, type Expression, fragment, ofType, type Tree, tree } from "../../../core/pattern/term.ts";
import { add, and, lshr, mul, neg, not, sext, sextInReg, shl, sub, trunc, zext } from "../../../core/pattern/trees.ts";
import { bitsSuffix, input, operation, output, pure, source, typeSuffix } from "../instructions.ts";
import { INTEGERS, v2i16 } from "../registers.ts";
import { c, direct, giving, k, n, w, x, y, z } from "./vocabulary.ts";

// deno-fmt-ignore
const BINARY: readonly (readonly [Op, string])[] = [
  [Op.add, "add.s"], [Op.sub, "sub.s"], [Op.mul, "mul.lo.s"], [Op.mulhs, "mul.hi.s"], [Op.mulhu, "mul.hi.u"],
  [Op.sdiv, "div.s"], [Op.udiv, "div.u"], [Op.smin, "min.s"], [Op.smax, "max.s"], [Op.umin, "min.u"], [Op.umax, "max.u"],
];

const SHIFTS: readonly (readonly [Op, string])[] = [[Op.shl, "shl.b"], [Op.lshr, "shr.u"], [Op.ashr, "shr.s"]];

/** A shift's count, which has 32 bits whatever is shifted. */
const count = fragment("count");

function resized(to: ValueType, from: ValueType, value: Output, sign: "s" | "u" = "u"): Emit {
  return emit(operation(`cvt${typeSuffix(to, sign)}${typeSuffix(from, sign)}`, to, from), value);
}

export function countFragment(): PatternSet["fragments"] {
  return {
    count: [
      pattern(ofType(i32, x), x),
      pattern(zext(ofType(i32, x)), x, { recompute: true }),
      ...[i16, i64].map((type) => pattern(ofType(type, x), resized(i32, type, x))),
    ],
  };
}

function arithmetic(type: ValueType): Pattern[] {
  const { bits } = type;
  return [
    ...BINARY.map(([op, name]) => direct(op, name + bits, type, 2)),
    direct(Op.abs, `abs.s${bits}`, type, 1),
    giving(type, neg(x), emit(operation(`neg.s${bits}`, type, type), x)),
    giving(type, add(mul(x, y), z), emit(operation(`mad.lo.s${bits}`, type, type, type, type), x, y, z)),
    ...SHIFTS.flatMap(([op, name]) => [
      giving(type, tree(op, [x, count(n)]), emit(operation(name + bits, type, type, i32), x, n)),
      giving(
        type,
        tree(op, [x, constant(c)]),
        emit(pure(`${name}${bits} {0}, {1}, {2};`, [output(type), source(type), immediate]), x, bitAnd(c, bits - 1)),
      ),
    ]),
  ];
}

function logic(type: ValueType): Pattern[] {
  const suffix = bitsSuffix(type);
  return [
    ...[Op.and, Op.or, Op.xor].map((op) => direct(op, Op[op] + suffix, type, 2)),
    giving(type, not(x), emit(operation(`not${suffix}`, type, type), x)),
  ];
}

/** The whole product of two values that are half as wide as `wide`. */
function wideProducts(wide: ValueType, half: ValueType, sign: "s" | "u"): Pattern[] {
  const extend = sign === "s" ? sext : zext;
  const left = extend(ofType(half, x));
  const name = `mul.wide${typeSuffix(half, sign)}`;
  const byConstant = pure(`${name} {0}, {1}, {2};`, [output(wide), source(half), immediate]);
  const product = (match: Tree, result: Emit, when?: Expression): Pattern =>
    pattern({ ...match, type: wide }, result, { when, recompute: true, priority: 1 });
  return [
    product(mul(left, extend(ofType(half, y))), emit(operation(name, wide, half, half), x, y)),
    product(
      mul(left, constant(c)),
      emit(byConstant, x, c),
      sign === "s" ? fits(c, half.bits) : within(c, 0, 2 ** half.bits - 1),
    ),
    product(shl(left, constant(k)), emit(byConstant, x, shiftLeft(1, k)), within(k, 1, half.bits - 2)),
  ];
}

function fields(type: ValueType): Pattern[] {
  const extract = (sign: string, ...operands: Output[]): Emit =>
    emit(
      pure(`bfe.${sign}${type.bits} {0}, {1}, {2}, {3};`, [output(type), source(type), immediate, immediate]),
      ...operands,
    );
  const length = log2(plus(c, 1));
  return [
    giving(
      type,
      and(lshr(x, constant(k)), constant(c)),
      extract("u", x, k, length),
      all(isPowerOfTwo(plus(c, 1)), within(k, 1, type.bits - 1)),
    ),
    giving(type, sextInReg(n, x), extract("s", x, 0, n)),
  ];
}

function bitCounts(type: ValueType): Pattern[] {
  const counted = (name: string, value: Output): Emit => {
    const word = emit(operation(`${name}.b${type.bits}`, i32, type), value);
    return type === i32 ? word : resized(type, i32, word);
  };
  const reversed = emit(operation(`brev.b${type.bits}`, type, type), x);
  return [
    giving(type, tree(Op.bitreverse, [x]), reversed),
    giving(type, tree(Op.ctpop, [x]), counted("popc", x)),
    giving(type, tree(Op.ctlz, [x]), counted("clz", x)),
    giving(type, tree(Op.cttz, [x]), counted("clz", reversed)),
  ];
}

function permutations(): Pattern[] {
  const funnel = (side: string, low: Output, high: Output): Emit =>
    emit(operation(`shf.${side}.wrap.b32`, i32, i32, i32, i32), low, high, n);
  const swapped = (value: Output): Emit => emit(pure("prmt.b32 {0}, {1}, 0, 0x123;", [output(i32), input(i32)]), value);
  const high = resized(i32, i64, emit(pure("shr.u64 {0}, {1}, 32;", [output(i64), input(i64)]), x));
  const join = pure("mov.b64 {0}, {{{1}, {2}};", [output(i64), input(i32), input(i32)]);
  return [
    giving(i32, tree(Op.rotl, [x, n]), funnel("l", x, x)),
    giving(i32, tree(Op.rotr, [x, n]), funnel("r", x, x)),
    giving(i32, tree(Op.fshl, [x, y, n]), funnel("l", y, x)),
    giving(i32, tree(Op.fshr, [x, y, n]), funnel("r", y, x)),
    giving(i32, tree(Op.bswap, [x]), swapped(x)),
    giving(i64, tree(Op.bswap, [x]), emit(join, swapped(high), swapped(resized(i32, i64, x)))),
  ];
}

/** The upper word of a sum or a difference of two words each. The flag lives only within the form. */
function carries(): Pattern[] {
  const upper = (name: string): Emit =>
    emit(
      pure(`${name}.cc.s64 {1}, {2}, {3};\n${name}c.s64 {0}, {4}, {5};`, [
        [output(i64), output(i64)],
        [i64, i64, i64, i64].map(source),
      ]),
      x,
      y,
      z,
      w,
    );
  const below = operation("setp.lt.u64", i1, i64, i64);
  const carry = (op: Op): Tree => zext(tree(op, [ofType(i64, x), y]));
  return [
    giving(i64, add(add(z, w), carry(Op.uaddOverflow)), upper("add")),
    giving(i64, sub(sub(z, w), carry(Op.usubOverflow)), upper("sub")),
    pattern(tree(Op.uaddOverflow, [x, y]), emit(below, emit(operation("add.s64", i64, i64, i64), x, y), y)),
    pattern(tree(Op.usubOverflow, [x, y]), emit(below, x, y)),
  ];
}

function resizes(narrow: ValueType, wide: ValueType): Pattern[] {
  const value = ofType(narrow, x);
  return [
    giving(narrow, trunc(ofType(wide, x)), resized(narrow, wide, x)),
    giving(wide, sext(value), resized(wide, narrow, x, "s")),
    ...[Op.zext, Op.anyext].map((op) => giving(wide, tree(op, [value]), resized(wide, narrow, x))),
  ];
}

export function integerPatterns(): Pattern[] {
  const lowPartExtended = (type: ValueType, bits: number): Pattern =>
    giving(
      type,
      sextInReg(bits, x),
      emit(pure(`cvt.s${type.bits}.s${bits} {0}, {1};`, [output(type), input(type)]), x),
    );
  return [
    INTEGERS.flatMap(arithmetic),
    [i1, ...INTEGERS, v2i16].flatMap(logic),
    (["s", "u"] as const).flatMap((sign) => [...wideProducts(i32, i16, sign), ...wideProducts(i64, i32, sign)]),
    INTEGERS.flatMap((type) =>
      [8, 16, 32].filter((bits) => bits < type.bits).map((bits) => lowPartExtended(type, bits))
    ),
    [i32, i64].flatMap((type) => [...fields(type), ...bitCounts(type)]),
    permutations(),
    carries(),
    resizes(i16, i32),
    resizes(i16, i64),
    resizes(i32, i64),
  ].flat();
}
