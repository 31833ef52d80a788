/**
 * Float arithmetic and conversions, and the lanes of pairs.
 *
 * Sums and products always name their rounding. Without it `ptxas` would fuse them, whatever the program allows.
 *
 * @module
 */

import { Op } from "../../../core/dag/op.ts";
import { bf16, f16, f32, f64, i16, i32, i64, type ValueType } from "../../../core/dag/value_type.ts";
import { type Emit, emit, type Output, type Pattern, pattern } from "../../../core/pattern/pattern.ts";
import { constant, ofType, type Tree, tree } from "../../../core/pattern/term.ts";
import { bitcast } from "../../../core/pattern/trees.ts";
import { input, operation, output, pure, typeSuffix } from "../instructions.ts";
import { APPROXIMATE_QUOTIENT, APPROXIMATE_ROOT, TOWARD_ZERO } from "../ops.ts";
import { INTEGERS, v2bf16, v2f16 } from "../registers.ts";
import { direct, giving, x, y } from "./vocabulary.ts";

// deno-fmt-ignore
export const ROUNDINGS: readonly (readonly [Op, string])[] = [
  [Op.floor, "rmi"], [Op.ceil, "rpi"], [Op.ftrunc, "rzi"], [Op.rint, "rni"], [Op.nearbyint, "rni"], [Op.roundeven, "rni"],
];

// deno-fmt-ignore
const ARITHMETIC: readonly (readonly [Op, string, number])[] = [
  [Op.fadd, "add.rn", 2], [Op.fsub, "sub.rn", 2], [Op.fmul, "mul.rn", 2], [Op.fdiv, "div.rn", 2], [Op.fma, "fma.rn", 3],
  [Op.sqrt, "sqrt.rn", 1], [Op.minnum, "min", 2], [Op.maxnum, "max", 2],
];

export function flushing(type: ValueType): string {
  return type === f32 ? ".ftz?" : "";
}

/** Legality says which of these a type really has. */
function arithmetic(type: ValueType): Pattern[] {
  const suffix = typeSuffix(type);
  const flush = flushing(type);
  return [
    ...ARITHMETIC.map(([op, name, count]) => direct(op, name + flush + suffix, type, count)),
    direct(Op.minimum, `min${flush}.NaN${suffix}`, type, 2),
    direct(Op.maximum, `max${flush}.NaN${suffix}`, type, 2),
    direct(Op.fneg, `neg${suffix}`, type, 1),
    direct(Op.fabs, `abs${suffix}`, type, 1),
    giving(type, tree(Op.copysign, [x, y]), emit(operation(`copysign${suffix}`, type, type, type), y, x)),
    ...ROUNDINGS.map(([op, mode]) => direct(op, `cvt.${mode}${flush}${suffix}${suffix}`, type, 1)),
  ];
}

function conversion(
  op: Op,
  mode: string,
  to: ValueType,
  from: ValueType,
  sign?: "s" | "u",
  attribute?: number,
): Pattern {
  const name = `cvt${mode}${typeSuffix(to, sign)}${typeSuffix(from, sign)}`;
  return giving(
    to,
    tree(op, [ofType(from, x)], attribute),
    emit(pure(`${name} {0}, {1};`, [output(to), input(from)]), x),
  );
}

function conversions(): Pattern[] {
  const withInteger = (float: ValueType, whole: ValueType): Pattern[] => [
    ...[Op.fptosi, Op.fptosiSat].map((op) => conversion(op, ".rzi", whole, float, "s")),
    ...[Op.fptoui, Op.fptouiSat].map((op) => conversion(op, ".rzi", whole, float, "u")),
    conversion(Op.sitofp, ".rn", float, whole, "s"),
    conversion(Op.uitofp, ".rn", float, whole, "u"),
  ];
  return [
    ...[f16, f32, f64].flatMap((float) => INTEGERS.flatMap((whole) => withInteger(float, whole))),
    ...[[f16, f32, ""], [f16, f64, ""], [f32, f64, ".ftz?"]].flatMap((each) => {
      const [narrow, wide, flush] = each as [ValueType, ValueType, string];
      return [conversion(Op.fpext, flush, wide, narrow), conversion(Op.fptrunc, `.rn${flush}`, narrow, wide)];
    }),
    conversion(Op.fptrunc, ".rn", bf16, f32),
    conversion(TOWARD_ZERO, ".rz", f32, f64),
    conversion(TOWARD_ZERO, ".rz", f32, i64, "s", 0),
    conversion(TOWARD_ZERO, ".rz", f32, i64, "u", 1),
    pattern(bitcast(x), x),
  ];
}

/** Every pair has the same registers, so these serve all three types. */
function lanes(): Pattern[] {
  const pack = pure("mov.b32 {0}, {{{1}, {2}};", [output(i32), input(i16), input(i16)]);
  const unpack = ["{{{0}, {1}}", "{{{1}, {0}}"].map((parts) =>
    pure(`mov.b32 ${parts}, {2};`, [output(i16), output(i16), input(i32)])
  );
  const lane = (index: number): Emit => emit(unpack[index], x);
  const pair = (...parts: Output[]): Emit => emit(pack, ...parts);
  const inserting = (index: number): Tree => tree(Op.insertElement, [x, y, constant(index)]);
  return [
    pattern(tree(Op.buildVector, [x, y]), pair(x, y)),
    ...[0, 1].map((index) => pattern(tree(Op.extractElement, [x, constant(index)]), lane(index))),
    pattern(inserting(0), pair(y, lane(1))),
    pattern(inserting(1), pair(lane(0), y)),
  ];
}

export function floatPatterns(): Pattern[] {
  const reciprocal = (type: ValueType, one: bigint): Pattern =>
    giving(
      type,
      tree(Op.fdiv, [constant(one), x]),
      emit(operation(`rcp.rn${flushing(type)}${typeSuffix(type)}`, type, type), x),
    );
  return [
    ...[f16, bf16, v2f16, v2bf16, f32, f64].flatMap(arithmetic),
    reciprocal(f32, 0x3f800000n),
    reciprocal(f64, 0x3ffn << 52n),
    direct(APPROXIMATE_QUOTIENT, "div.full.ftz?.f32", f32, 2),
    direct(APPROXIMATE_ROOT, "sqrt.approx.ftz?.f32", f32, 1),
    ...conversions(),
    ...lanes(),
  ];
}
